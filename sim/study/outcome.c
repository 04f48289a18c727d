#include "sim/study/outcome.h"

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
                                  .series = time_series_set_new()};
}

void outcome_add(struct point_outcome *outcome, const struct batch *batch)
{
    for (size_t metric = 0; metric < outcome->metric_count; metric++)
        tally_merge(&outcome->tallies[metric], &batch->tallies[metric]);
    time_series_merge(outcome->series, batch->series);
    outcome->batches_done++;
}

void outcome_clear(struct point_outcome *outcome)
{
    free_tallies(outcome->tallies, outcome->metric_count);
    g_ptr_array_unref(outcome->series);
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
        .series = index < TIME_SERIES_BATCHES ? time_series_set_new() : NULL,
    };
    return batch;
}

void batch_free(struct batch *batch)
{
    free_tallies(batch->tallies, batch->metric_count);
    g_ptr_array_unref(batch->incidents);
    g_clear_pointer(&batch->series, g_ptr_array_unref);
    g_free(batch);
}
