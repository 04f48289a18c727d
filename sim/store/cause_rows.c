/* Each cause's part of a metric. A batch stores only the sums of its numerators, since the
 * denominators are the metric's own. */
#include <float.h>

#include "sim/store/point_rows.h"

void rows_write_batch_causes(const struct point_rows *rows, const struct batch *batch)
{
    for (guint i = 0; i < batch->causes->len; i++) {
        const struct cause_sums *sums = &g_array_index(batch->causes, struct cause_sums, i);
        if (rows->measured >> sums->metric & 1)
            sql_run(rows->store, "INSERT INTO batch_causes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(batch->index),
                               SQL_TEXT(rows->metrics[sums->metric].name), SQL_TEXT(sums->cause),
                               SQL_REAL(sums->x), SQL_REAL(sums->xx), SQL_REAL(sums->xy)));
    }
}

static void write_causes(const struct point_rows *rows, const struct metric *metric,
                         const struct tally *whole)
{
    sqlite3_stmt *row =
        sql_query(rows->store,
                  "SELECT cause, sum(x), sum(xx), sum(xy) FROM batch_causes" OWN_BATCHES
                  " AND metric = ?3 GROUP BY cause",
                  SQL_VALUES(POINT_KEY(rows), SQL_TEXT(metric->name)));
    while (sql_next(rows->store, row)) {
        struct tally part = tally_scaled(whole, 1);
        part.x = sql_column_real(row, 1);
        if (part.x < DBL_EPSILON * whole->x) /* It is lost in the rounding of the whole. */
            continue;
        part.xx = sql_column_real(row, 2);
        part.xy = sql_column_real(row, 3);
        struct estimate estimate = tally_estimate(&part, metric->kind);
        sql_run(rows->store, "INSERT INTO point_causes VALUES (?, ?, ?, ?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(rows), SQL_TEXT(metric->name),
                           SQL_TEXT(sql_column_text(row, 0)), ESTIMATE_VALUES(estimate)));
    }
}

void rows_write_causes(const struct point_rows *rows, const struct point_outcome *outcome)
{
    for (size_t metric = 0; metric < outcome->metric_count; metric++)
        if (rows->measured >> metric & 1 && metric_kind_is_harm(rows->metrics[metric].kind) &&
            outcome->tallies[metric].x > 0)
            write_causes(rows, &rows->metrics[metric], &outcome->tallies[metric]);
}
