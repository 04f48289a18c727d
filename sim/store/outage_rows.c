/* The curve of outages, from the lengths in the stored batches' histograms. */
#include "sim/scenario/slo.h"
#include "sim/store/point_rows.h"

#define MINUTE 60
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

static const int lengths_s[] = {
    0,          1,          2,           5,           10,          20,       30,       MINUTE,
    2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 20 * MINUTE, 30 * MINUTE, HOUR,     2 * HOUR, 4 * HOUR,
    8 * HOUR,   12 * HOUR,  DAY,         2 * DAY,     7 * DAY,     30 * DAY, 365 * DAY};

static struct estimate longer_than(const struct batch_groups *groups, double over_ms,
                                   double allowance, double neglected)
{
    struct tally longer = {.neglected = neglected};
    tally_allow(&longer, allowance);
    for (const struct tally *group = groups->groups; group < groups->groups + PERCENTILE_GROUPS;
         group++) {
        double weight = 0;
        for (struct histogram_bucket bucket = {0};
             group->histogram && histogram_next(group->histogram, &bucket);)
            weight += histogram_edge(bucket.value, false) > over_ms ? bucket.weight : 0;
        tally_episode(&longer, weight, group->y);
    }
    return tally_estimate(&longer, METRIC_COUNT);
}

void rows_write_outages(const struct point_rows *rows, const struct point_outcome *outcome)
{
    int metric = slo_metric(rows->metrics, SLO_OUTAGES);
    if (!(rows->measured & slo_bit(rows->metrics, SLO_OUTAGES)) || outcome->tallies[metric].y <= 0)
        return;
    struct batch_groups groups = {0};
    rows_read_groups(rows, rows->metrics[metric].name, &groups);
    double allowance = outcome->tallies[metric].allowance;
    sqlite3_stmt *row =
        sql_query(rows->store, "SELECT max(long_outage_allowance) FROM batches" OWN_BATCHES,
                  SQL_VALUES(POINT_KEY(rows)));
    while (sql_next(rows->store, row))
        allowance = MIN(allowance, sqlite3_column_double(row, 0));
    struct estimate estimate = tally_estimate(&outcome->tallies[metric], METRIC_COUNT);
    for (size_t i = 0; i < G_N_ELEMENTS(lengths_s) && (i == 0 || estimate.value > 0); i++) {
        double over_ms = 1000.0 * lengths_s[i];
        if (i > 0)
            estimate = longer_than(&groups, over_ms, allowance, outcome->tallies[metric].neglected);
        sql_run(rows->store, "INSERT INTO point_outages VALUES (?, ?, ?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(rows), SQL_REAL(over_ms), ESTIMATE_VALUES(estimate)));
    }
    batch_groups_clear(&groups);
}
