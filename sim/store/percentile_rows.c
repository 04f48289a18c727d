/* The intervals of percentiles follow from how the stored batches' histograms differ. */
#include <math.h>

#include "sim/stats/percentiles.h"
#include "sim/store/point_rows.h"

struct grouping {
    struct shard shard;
    struct batch_groups *groups;
};

static void group_batch(void *context, size_t point, const struct batch *batch)
{
    struct grouping *grouping = context;
    if (shard_owns(grouping->shard, point, batch->index))
        batch_groups_add(grouping->groups, batch->tallies);
}

void rows_read_groups(const struct point_rows *rows, const char *metric,
                      struct batch_groups *groups)
{
    struct grouping grouping = {UNSHARDED, groups};
    sqlite3_stmt *row = sql_query(rows->store, "SELECT shard, shards FROM studies WHERE study = ?",
                                  SQL_VALUES(SQL_INTEGER(rows->study)));
    while (sql_next(rows->store, row))
        grouping.shard = (struct shard){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    struct point_rows one = *rows;
    one.metrics = (const struct metric[]){{.name = metric}, {0}};
    one.measured = 1;
    rows_read_batches(&one, group_batch, &grouping);
}

#define ENDS(percentile) SQL_REAL((percentile).ci_low), SQL_REAL((percentile).ci_high)

static void bound_metric(const struct point_rows *rows, const char *metric,
                         struct estimate estimate)
{
    struct batch_groups groups = {0};
    rows_read_groups(rows, metric, &groups);
    percentiles_bound(&groups, &estimate);
    batch_groups_clear(&groups);
    const struct percentile *bounded = estimate.percentiles;
    sql_run(rows->store,
            "UPDATE point_estimates SET (p10_ci_low, p10_ci_high, p50_ci_low, p50_ci_high, "
            "p90_ci_low, p90_ci_high, p99_ci_low, p99_ci_high) = (?, ?, ?, ?, ?, ?, ?, ?) "
            "WHERE study = ? AND point_number = ? AND metric = ?",
            SQL_VALUES(ENDS(bounded[P10]), ENDS(bounded[P50]), ENDS(bounded[P90]),
                       ENDS(bounded[P99]), POINT_KEY(rows), SQL_TEXT(metric)));
}

void rows_bound_percentiles(const struct point_rows *rows)
{
    /* Sorting reads all the rows before the first is updated. */
    sqlite3_stmt *row =
        sql_query(rows->store,
                  "SELECT metric, samples, p10, p50, p90, p99 FROM point_estimates "
                  "WHERE study = ? AND point_number = ? AND p50 NOT NULL ORDER BY p50",
                  SQL_VALUES(POINT_KEY(rows)));
    while (sql_next(rows->store, row)) {
        struct estimate estimate = {.samples = sqlite3_column_int64(row, 1)};
        for (int i = 0; i < PERCENTILE_COUNT; i++)
            estimate.percentiles[i] = (struct percentile){sql_column_real(row, 2 + i), NAN, NAN};
        bound_metric(rows, sql_column_text(row, 0), estimate);
    }
}
