/* The intervals of percentiles follow from how the stored batches' histograms differ. */
#include <math.h>

#include "sim/stats/percentiles.h"
#include "sim/store/point_rows.h"

struct grouping {
    struct shard shard;
    struct batch_groups groups;
};

static void group_batch(void *context, size_t point, const struct batch *batch)
{
    struct grouping *grouping = context;
    if (shard_owns(grouping->shard, point, batch->index))
        batch_groups_add(&grouping->groups, batch->tallies);
}

#define ENDS(percentile) SQL_REAL((percentile).ci_low), SQL_REAL((percentile).ci_high)

static void bound_metric(struct point_rows rows, struct shard shard, const char *metric,
                         struct estimate estimate)
{
    struct grouping grouping = {.shard = shard};
    rows.metrics = (const struct metric[]){{.name = metric}, {0}};
    rows.measured = 1;
    rows_read_batches(&rows, group_batch, &grouping);
    percentiles_bound(&grouping.groups, &estimate);
    batch_groups_clear(&grouping.groups);
    const struct percentile *bounded = estimate.percentiles;
    sql_run(rows.store,
            "UPDATE point_estimates SET (p10_ci_low, p10_ci_high, p50_ci_low, p50_ci_high, "
            "p90_ci_low, p90_ci_high, p99_ci_low, p99_ci_high) = (?, ?, ?, ?, ?, ?, ?, ?) "
            "WHERE study = ? AND point_number = ? AND metric = ?",
            SQL_VALUES(ENDS(bounded[P10]), ENDS(bounded[P50]), ENDS(bounded[P90]),
                       ENDS(bounded[P99]), POINT_KEY(&rows), SQL_TEXT(metric)));
}

void rows_bound_percentiles(const struct point_rows *rows)
{
    /* Sorting reads all the rows before the first is updated. */
    sqlite3_stmt *row = sql_query(
        rows->store,
        "SELECT metric, shard, shards, samples, p10, p50, p90, p99 FROM point_estimates JOIN "
        "studies "
        "USING (study) WHERE study = ? AND point_number = ? AND p50 NOT NULL ORDER BY p50",
        SQL_VALUES(POINT_KEY(rows)));
    while (sql_next(rows->store, row)) {
        struct estimate estimate = {.samples = sqlite3_column_int64(row, 3)};
        for (int i = 0; i < PERCENTILE_COUNT; i++)
            estimate.percentiles[i] = (struct percentile){sql_column_real(row, 4 + i), NAN, NAN};
        struct shard shard = {sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2)};
        bound_metric(*rows, shard, sql_column_text(row, 0), estimate);
    }
}
