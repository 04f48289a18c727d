#include "models/memcached/observer/scores.h"

/* Every latency counts towards the mean; one in so many feeds the percentiles. */
enum { LATENCY_STRIDE = 17 };

void scores_reset(struct scores *scores)
{
    *scores = (struct scores){
        scores->tallies, scores->courses, 1, 1, 1, .latencies_to_pass = scores->latencies_to_pass};
}

void scores_weigh(struct scores *scores, double weight, double fault_ratio, double history_ratio)
{
    scores->weight = weight;
    scores->fault_weight = weight * fault_ratio;
    scores->history_weight = scores->fault_weight * history_ratio;
}

void scores_add_attempts(struct scores *scores, double operations, uint32_t attempted,
                         uint32_t failed, double ratio)
{
    scores->attempts += operations * scores->weight * attempted;
    if (!failed)
        return;
    double weight = ratio * operations * scores->fault_weight;
    scores->failed_attempts += weight * failed;
    scores->key_errors += weight * (failed == attempted);
}

void scores_add_stale(struct scores *scores, struct staleness staleness, double reads)
{
    double weight = reads * scores->history_weight;
    scores->stale_reads[staleness.cause] += weight;
    scores->stale_age_ms += weight * staleness.age_ms;
    tally_duration(&scores->tallies[STALE_AGE_MS], staleness.age_ms, weight);
}

void scores_add_latency(struct scores *scores, double operations, int64_t latency_ns)
{
    double weight = operations * scores->history_weight;
    scores->completions += weight;
    scores->latency_ns += weight * (double)latency_ns;
    if (scores->latencies_to_pass-- > 0)
        return;
    scores->latencies_to_pass = LATENCY_STRIDE - 1;
    tally_duration(&scores->tallies[LATENCY_MS], (double)latency_ns / NS_PER_MS, weight);
}

void scores_add_origin_load(struct scores *scores, int64_t at_ns)
{
    int64_t second = at_ns / NS_PER_S;
    size_t place = (size_t)second % ORIGIN_SECONDS;
    if (scores->origin[place].second != second) {
        scores->origin[place].second = second;
        scores->origin[place].loads = 0;
    }
    scores->origin[place].loads++;
    scores->origin_peak = MAX(scores->origin_peak, scores->origin[place].loads);
    time_series_add(scores->courses.origin_loads, at_ns, 1, 1);
}

static void add(const struct scores *scores, int metric, double x, double y)
{
    tally_episode(&scores->tallies[metric], x, y);
}

void scores_tally(const struct scores *scores)
{
    double reads = scores->reads;
    double stale = 0;
    for (int cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        add(scores, STALE_BY_CAUSE + cause - 1, scores->stale_reads[cause], reads);
        stale += scores->stale_reads[cause];
    }
    add(scores, STALE_READ_RATE, stale, reads);
    if (stale > 0) /* Ages are known only from the episodes that had any. */
        add(scores, STALE_AGE_MS, scores->stale_age_ms, stale);
    add(scores, KEY_ERROR_RATE, scores->key_errors, scores->operations);
    add(scores, NODE_ERROR_RATE, scores->failed_attempts, scores->attempts);
    add(scores, MISS_RATE, scores->misses, reads);
    add(scores, REQUEST_ERROR_RATE, scores->origin_errors, scores->operations);
    add(scores, LATENCY_MS, scores->latency_ns / NS_PER_MS, scores->completions);
    add(scores, REQUESTS_PER_OPERATION, scores->requests, scores->completions);
}
