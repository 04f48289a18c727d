/* Batches in their tables. Blobs are little-endian doubles, so that sums can be redone exactly on
 * any machine. They are compressed, since one batch's latencies can fill thousands of buckets. */
#include <math.h>
#include <string.h>

#include "sim/store/point_rows.h"

enum { SUMS_PER_BIN = 6 };

/* NULL, with the store's failure set, if the input is damaged. */
static GBytes *convert(struct store *store, void *converter, const void *input, size_t size)
{
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    g_autoptr(GOutputStream) stream = g_converter_output_stream_new(memory, converter);
    g_converter_reset(converter);
    if (g_output_stream_write_all(stream, input, size, NULL, NULL, NULL) &&
        g_output_stream_close(stream, NULL, NULL))
        return g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory));
    if (!store->failure)
        fail_with(&store->failure, ERROR_INPUT, "%s: a batch is damaged; run the study again",
                  store->path);
    return NULL;
}

/* To little-endian, or back. */
static void order_bytes(GArray *numbers)
{
    for (guint i = 0; i < numbers->len; i++) {
        uint64_t word;
        memcpy(&word, &g_array_index(numbers, double, i), sizeof word);
        word = GUINT64_TO_LE(word);
        memcpy(&g_array_index(numbers, double, i), &word, sizeof word);
    }
}

static GArray *numbers_new(void)
{
    return g_array_new(false, false, sizeof(double));
}

/* NULL if there are no numbers. It may reorder their bytes. */
static GBytes *pack(struct store *store, GArray *numbers)
{
    if (!numbers->len)
        return NULL;
    order_bytes(numbers);
    return convert(store, store->compressor, numbers->data, numbers->len * sizeof(double));
}

static struct sql_value blob_value(GBytes *blob)
{
    return (struct sql_value)SQL_BLOB(blob ? g_bytes_get_data(blob, NULL) : NULL,
                                      blob ? g_bytes_get_size(blob) : 0);
}

static GArray *unpack(struct store *store, sqlite3_stmt *row, int column)
{
    GArray *numbers = numbers_new();
    const void *blob = sqlite3_column_blob(row, column);
    g_autoptr(GBytes) bytes =
        blob ? convert(store, store->decompressor, blob, sqlite3_column_bytes(row, column)) : NULL;
    if (bytes)
        g_array_append_vals(numbers, g_bytes_get_data(bytes, NULL),
                            g_bytes_get_size(bytes) / sizeof(double));
    order_bytes(numbers);
    return numbers;
}

static void write_sums(const struct point_rows *rows, const struct batch *batch, size_t metric)
{
    const struct tally *tally = &batch->tallies[metric];
    g_autoptr(GArray) numbers = numbers_new();
    for (struct histogram_bucket bucket = {0};
         tally->histogram && histogram_next(tally->histogram, &bucket);)
        g_array_append_vals(numbers, (double[]){bucket.value, bucket.weight}, 2);
    g_autoptr(GBytes) blob = pack(rows->store, numbers);
    sql_run(rows->store, "INSERT INTO batch_sums VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(batch->index),
                       SQL_TEXT(rows->metrics[metric].name), SQL_INTEGER(tally->episodes),
                       SQL_REAL(tally->x), SQL_REAL(tally->y), SQL_REAL(tally->xx),
                       SQL_REAL(tally->xy), SQL_REAL(tally->yy), blob_value(blob),
                       SQL_REAL(tally->has_allowance ? tally->allowance : NAN),
                       SQL_REAL(tally->neglected)));
}

static void write_series(const struct point_rows *rows, const struct batch *batch, guint position)
{
    const struct time_series *series = batch->series->pdata[position];
    g_autoptr(GArray) numbers = numbers_new();
    for (const struct tally *bin = series->bins; bin < series->bins + series->bin_count; bin++)
        g_array_append_vals(
            numbers, (double[]){(double)bin->episodes, bin->x, bin->y, bin->xx, bin->xy, bin->yy},
            SUMS_PER_BIN);
    g_autoptr(GBytes) blob = pack(rows->store, numbers);
    sql_run(rows->store, "INSERT INTO batch_series VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(batch->index), SQL_INTEGER(position),
                       SQL_TEXT(series->name), SQL_INTEGER(series->kind),
                       SQL_INTEGER(series->span_ns), blob_value(blob)));
}

void rows_write_batch(const struct point_rows *rows, const struct batch *batch)
{
    sql_run(rows->store, "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(batch->index), SQL_INTEGER(batch->seed),
                       SQL_INTEGER(batch->first_replication), SQL_INTEGER(batch->replications),
                       SQL_INTEGER(batch->first_stage), SQL_REAL(batch->long_outage_allowance),
                       SQL_REAL(batch->work_s)));
    rows_write_batch_causes(rows, batch);
    for (size_t metric = 0; metric < batch->metric_count; metric++)
        if (rows->measured >> metric & 1)
            write_sums(rows, batch, metric);
    for (guint i = 0; batch->series && i < batch->series->len; i++)
        write_series(rows, batch, i);
}

struct tally rows_column_sums(sqlite3_stmt *row, int first)
{
    struct tally tally = {sqlite3_column_int64(row, first), sql_column_real(row, first + 1),
                          sql_column_real(row, first + 2),  sql_column_real(row, first + 3),
                          sql_column_real(row, first + 4),  .yy = sql_column_real(row, first + 5)};
    double allowance = sql_column_real(row, first + 6);
    if (!isnan(allowance))
        tally_allow(&tally, allowance);
    tally.neglected = sql_column_real(row, first + 7);
    return tally;
}

static void read_sums(const struct point_rows *rows, struct batch *batch, size_t metric)
{
    sqlite3_stmt *row = sql_query(
        rows->store,
        "SELECT episodes, x, y, xx, xy, yy, allowance, neglected, histogram FROM batch_sums "
        "WHERE study = ? AND point_number = ? AND batch = ? AND metric = ?",
        SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(batch->index),
                   SQL_TEXT(rows->metrics[metric].name)));
    while (sql_next(rows->store, row)) {
        struct tally *tally = &batch->tallies[metric];
        *tally = rows_column_sums(row, 0);
        g_autoptr(GArray) buckets = unpack(rows->store, row, 8);
        for (guint i = 0; i + 1 < buckets->len; i += 2)
            tally_duration(tally, g_array_index(buckets, double, i),
                           g_array_index(buckets, double, i + 1));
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
        g_autoptr(GArray) bins = unpack(rows->store, row, 3);
        for (size_t i = 0; i < MIN(series->bin_count, bins->len / SUMS_PER_BIN); i++) {
            const double *sums = &g_array_index(bins, double, i *SUMS_PER_BIN);
            series->bins[i] = (struct tally){(uint64_t)sums[0], sums[1], sums[2],          sums[3],
                                             sums[4],           sums[5], .histogram = NULL};
        }
    }
}

void rows_read_batches(const struct point_rows *rows,
                       void (*visit)(void *context, size_t point, const struct batch *batch),
                       void *context)
{
    sqlite3_stmt *row = sql_query(
        rows->store,
        "SELECT batch, work_s FROM batches WHERE study = ? AND point_number = ? ORDER BY 1",
        SQL_VALUES(POINT_KEY(rows)));
    while (sql_next(rows->store, row)) {
        struct batch *batch = batch_new(rows->metrics, sqlite3_column_int64(row, 0));
        batch->work_s = sqlite3_column_double(row, 1);
        for (size_t metric = 0; metric < batch->metric_count; metric++)
            if (rows->measured >> metric & 1)
                read_sums(rows, batch, metric);
        if (batch->series)
            read_series(rows, batch);
        visit(context, rows->point, batch);
        batch_free(batch);
    }
}
