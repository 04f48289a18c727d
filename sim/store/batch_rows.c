/* Batches in their tables. Blobs are little-endian 64-bit words, so that sums can be redone exactly
 * on any machine. */
#include <string.h>

#include "sim/store/point_rows.h"

enum { SUMS_PER_BIN = 6 };

static void pack(GByteArray *blob, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, &numbers[i], sizeof word);
        word = GUINT64_TO_LE(word);
        g_byte_array_append(blob, (const guint8 *)&word, sizeof word);
    }
}

/* Reads the record at `index` of a blob of records of `count` numbers. False past its end. */
static bool unpack(sqlite3_stmt *row, int column, size_t index, double *numbers, size_t count)
{
    const char *blob = sqlite3_column_blob(row, column);
    if ((size_t)sqlite3_column_bytes(row, column) < (index + 1) * count * sizeof(double))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, blob + (index * count + i) * sizeof word, sizeof word);
        word = GUINT64_FROM_LE(word);
        memcpy(&numbers[i], &word, sizeof word);
    }
    return true;
}

static void write_sums(const struct point_rows *rows, const struct batch *batch, size_t metric)
{
    const struct tally *tally = &batch->tallies[metric];
    g_autoptr(GByteArray) blob = g_byte_array_new();
    g_autoptr(GArray) buckets = tally->histogram ? histogram_buckets(tally->histogram) : NULL;
    for (guint i = 0; buckets && i < buckets->len; i++) {
        const struct histogram_bucket *bucket = &g_array_index(buckets, struct histogram_bucket, i);
        pack(blob, (double[]){bucket->value, bucket->weight}, 2);
    }
    sql_run(rows->store, "INSERT INTO batch_sums VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(batch->index),
                       SQL_TEXT(rows->metrics[metric].name), SQL_INTEGER(tally->episodes),
                       SQL_REAL(tally->x), SQL_REAL(tally->y), SQL_REAL(tally->xx),
                       SQL_REAL(tally->xy), SQL_REAL(tally->yy),
                       SQL_BLOB((const char *)blob->data, blob->len)));
}

static void write_series(const struct point_rows *rows, const struct batch *batch, guint position)
{
    const struct time_series *series = batch->series->pdata[position];
    g_autoptr(GByteArray) blob = g_byte_array_new();
    for (const struct tally *bin = series->bins; bin < series->bins + series->bin_count; bin++)
        pack(blob, (double[]){(double)bin->episodes, bin->x, bin->y, bin->xx, bin->xy, bin->yy},
             SUMS_PER_BIN);
    sql_run(rows->store, "INSERT INTO batch_series VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(batch->index), SQL_INTEGER(position),
                       SQL_TEXT(series->name), SQL_INTEGER(series->kind),
                       SQL_INTEGER(series->span_ns),
                       SQL_BLOB((const char *)blob->data, blob->len)));
}

void rows_write_batch(const struct point_rows *rows, const struct batch *batch)
{
    sql_run(rows->store, "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?)",
            SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(batch->index), SQL_INTEGER(batch->seed),
                       SQL_INTEGER(batch->first_replication), SQL_INTEGER(batch->replications),
                       SQL_INTEGER(batch->pilot)));
    for (size_t metric = 0; metric < batch->metric_count; metric++)
        if (rows->measured >> metric & 1)
            write_sums(rows, batch, metric);
    for (guint i = 0; batch->series && i < batch->series->len; i++)
        write_series(rows, batch, i);
}

static void read_sums(const struct point_rows *rows, struct batch *batch, size_t metric)
{
    sqlite3_stmt *row =
        sql_query(rows->store,
                  "SELECT episodes, x, y, xx, xy, yy, histogram FROM batch_sums "
                  "WHERE study = ? AND point_number = ? AND batch = ? AND metric = ?",
                  SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(batch->index),
                             SQL_TEXT(rows->metrics[metric].name)));
    while (sql_next(rows->store, row)) {
        struct tally *tally = &batch->tallies[metric];
        *tally = (struct tally){sqlite3_column_int64(row, 0),
                                sql_column_real(row, 1),
                                sql_column_real(row, 2),
                                sql_column_real(row, 3),
                                sql_column_real(row, 4),
                                sql_column_real(row, 5),
                                NULL};
        double bucket[2];
        for (size_t i = 0; unpack(row, 6, i, bucket, G_N_ELEMENTS(bucket)); i++)
            tally_duration(tally, bucket[0], bucket[1]);
    }
}

static void read_series(const struct point_rows *rows, struct batch *batch)
{
    sqlite3_stmt *row = sql_query(rows->store,
                                  "SELECT name, kind, span_ns, bins FROM batch_series WHERE "
                                  "study = ? AND point_number = ? AND batch = ? ORDER BY position",
                                  SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(batch->index)));
    while (sql_next(rows->store, row)) {
        struct time_series *series =
            time_series_open(batch->series, sql_column_text(row, 0), sqlite3_column_int(row, 1),
                             sqlite3_column_int64(row, 2));
        double sums[SUMS_PER_BIN];
        for (size_t i = 0; i < series->bin_count && unpack(row, 3, i, sums, SUMS_PER_BIN); i++)
            series->bins[i] = (struct tally){(uint64_t)sums[0], sums[1], sums[2], sums[3],
                                             sums[4],           sums[5], NULL};
    }
}

void rows_read_batches(const struct point_rows *rows,
                       void (*visit)(void *context, size_t point, const struct batch *batch),
                       void *context)
{
    sqlite3_stmt *row = sql_query(
        rows->store, "SELECT batch FROM batches WHERE study = ? AND point_number = ? ORDER BY 1",
        SQL_VALUES(POINT_KEY(rows)));
    while (sql_next(rows->store, row)) {
        struct batch *batch = batch_new(rows->metrics, sqlite3_column_int64(row, 0));
        for (size_t metric = 0; metric < batch->metric_count; metric++)
            if (rows->measured >> metric & 1)
                read_sums(rows, batch, metric);
        if (batch->series)
            read_series(rows, batch);
        visit(context, rows->point, batch);
        batch_free(batch);
    }
}
