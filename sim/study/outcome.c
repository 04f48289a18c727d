#include "sim/study/outcome.h"

#include "sim/stats/miss_share.h"

size_t metrics_count(const struct metric *metrics)
{
    size_t count = 0;
    while (metrics[count].name)
        count++;
    return count;
}

static void free_tallies(struct tally *tallies, size_t count)
{
    for (size_t metric = 0; metric < count; metric++)
        tally_clear(&tallies[metric]);
    g_free(tallies);
}

struct point_outcome outcome_new(const struct metric *metrics)
{
    size_t count = metrics_count(metrics);
    return (struct point_outcome){.metric_count = count,
                                  .tallies = g_new0(struct tally, count),
                                  .series = time_series_set_new(),
                                  .miss_share = slo_metric(metrics, SLO_MISS_SHARE)};
}

void outcome_add(struct point_outcome *outcome, const struct batch *batch)
{
    for (size_t metric = 0; metric < outcome->metric_count; metric++)
        tally_merge(&outcome->tallies[metric], &batch->tallies[metric]);
    time_series_merge(outcome->series, batch->series);
    if (outcome->miss_share >= 0 && batch->tallies[outcome->miss_share].y > 0)
        batch_groups_grow(&outcome->windows, &batch->tallies[outcome->miss_share]);
    outcome->batches_done++;
}

void outcome_conclude(struct point_outcome *outcome)
{
    if (!outcome->windows)
        return;
    tally_clear(&outcome->tallies[outcome->miss_share]);
    outcome->tallies[outcome->miss_share] = miss_share_tally(outcome->windows, NULL);
}

void outcome_clear(struct point_outcome *outcome)
{
    free_tallies(outcome->tallies, outcome->metric_count);
    g_ptr_array_unref(outcome->series);
    batch_groups_free(outcome->windows);
}

struct batch *batch_new(const struct metric *metrics, uint64_t index)
{
    struct batch *batch = g_new(struct batch, 1);
    size_t count = metrics_count(metrics);
    *batch = (struct batch){
        .index = index,
        .metric_count = count,
        .tallies = g_new0(struct tally, count),
        .incidents = incident_list_new(),
        .causes = g_array_new(FALSE, FALSE, sizeof(struct cause_sums)),
        .examples = incident_list_new(),
        .series = index < TIME_SERIES_BATCHES ? time_series_set_new() : NULL,
    };
    return batch;
}

void batch_free(struct batch *batch)
{
    free_tallies(batch->tallies, batch->metric_count);
    g_ptr_array_unref(batch->incidents);
    g_ptr_array_unref(batch->examples);
    g_array_unref(batch->causes);
    g_clear_pointer(&batch->series, g_ptr_array_unref);
    g_free(batch);
}
