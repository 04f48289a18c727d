#include "models/memcached/observer/scores.h"

/* Every latency counts towards the mean; one in so many feeds the percentiles. */
enum { LATENCY_STRIDE = 17 };

void scores_reset(struct scores *scores)
{
    *scores = (struct scores){scores->score, .history_ratio = 1,
                              .latencies_to_pass = scores->latencies_to_pass};
}

void scores_open_courses(struct scores *scores, const struct deployment *deployment, GPtrArray *set,
                         int64_t span_ns)
{
    const struct param_entries *resizes = &deployment->config->memcached.resizes;
    const struct param_entries *changes = &deployment->config->workload.rate_changes;
    if (!deployment->plan && !resizes->count && !changes->count)
        return;
    struct courses *courses = &scores->courses;
    courses->errors = time_series_open(set, "errors", TIME_SHARE, span_ns);
    courses->misses = time_series_open(set, "misses", TIME_SHARE, span_ns);
    courses->stale_reads = time_series_open(set, "stale reads", TIME_SHARE, span_ns);
    courses->origin_loads = time_series_open(set, "origin loads", TIME_RATE, span_ns);
    for (size_t i = 0; i < resizes->count; i++) {
        const struct resize *resize = (const struct resize *)resizes->items + i;
        time_series_mark(set, resize->name, resize->at_ns);
    }
    for (size_t i = 0; i < changes->count; i++) {
        const struct rate_change *change = (const struct rate_change *)changes->items + i;
        time_series_mark(set, change->name, change->at_ns);
    }
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        if (!fault->config->every_ns && !fault->has_random_phase)
            time_series_mark(set, fault->config->name, fault->config->at_ns);
    }
    if (deployment->client.health.failure_limit)
        courses->ejected = time_series_open(set, "ejected", TIME_SHARE, span_ns);
}

void courses_turn_to(struct courses *courses, int64_t at_ns)
{
    if (!courses->errors)
        return;
    time_series_add(courses->errors, courses->bin_start_ns, 0, courses->hits);
    time_series_add(courses->misses, courses->bin_start_ns, 0, courses->hits);
    time_series_add(courses->stale_reads, courses->bin_start_ns, 0, courses->hits);
    courses->hits = 0;
    courses->bin_start_ns = at_ns - at_ns % courses->errors->bin_ns;
}

void scores_add_stale(struct scores *scores, struct staleness staleness, double reads)
{
    double weight = reads * scores->history_ratio;
    scores->sums.stale_reads[staleness.cause] += weight;
    score_duration(scores->score, STALE_AGE_MS, staleness.age_ms, weight);
}

static G_GNUC_NO_INLINE void sample_latency(struct scores *scores, double weight,
                                            int64_t latency_ns)
{
    const struct score *score = scores->score;
    scores->latencies_to_pass = LATENCY_STRIDE - 1;
    if (score->tallies && score->weight > 0)
        tally_duration(&score->tallies[LATENCY_MS], (double)latency_ns / NS_PER_MS,
                       weight * score->weight);
}

void scores_add_latency(struct scores *scores, double operations, int64_t latency_ns)
{
    double weight = operations * scores->history_ratio;
    scores->sums.completions += weight;
    scores->sums.latency_ns += weight * (double)latency_ns;
    if (scores->latencies_to_pass-- <= 0)
        sample_latency(scores, weight, latency_ns);
}

/* A peak is the sum of its rises, and each of those can take the weight of its moment. */
void scores_add_origin_load(struct scores *scores, int64_t at_ns)
{
    struct origin_loads *origin = &scores->origin;
    int64_t second = at_ns / NS_PER_S;
    size_t place = (size_t)second % ORIGIN_SECONDS;
    origin->counts[place] = origin->seconds[place] == second ? origin->counts[place] + 1 : 1;
    origin->seconds[place] = second;
    scores->sums.origin_peak_rise += origin->counts[place] > origin->peak;
    origin->peak = MAX(origin->peak, origin->counts[place]);
    time_series_add(scores->courses.origin_loads, at_ns, 1, 1);
}

void scores_collect(struct scores *scores)
{
    const struct sums *sums = &scores->sums;
    struct score *score = scores->score;
    double stale = 0;
    for (int cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        score_add(score, STALE_BY_CAUSE + cause - 1, sums->stale_reads[cause], sums->reads);
        stale += sums->stale_reads[cause];
    }
    score_add(score, STALE_READ_RATE, stale, sums->reads);
    score_requests(score, UNAVAILABILITY, sums->key_errors + sums->late, sums->operations);
    score_add(score, KEY_ERROR_RATE, sums->key_errors, sums->operations);
    score_add(score, NODE_ERROR_RATE, sums->failed_attempts, sums->attempts);
    score_add(score, MISS_RATE, sums->misses, sums->reads);
    score_add(score, REQUEST_ERROR_RATE, sums->origin_errors, sums->operations);
    score_add(score, LATENCY_MS, sums->latency_ns / NS_PER_MS, sums->completions);
    score_add(score, REQUESTS_PER_OPERATION, sums->requests, sums->completions);
    score_add(score, ORIGIN_PEAK_PER_S, sums->origin_peak_rise, 0);
    scores->sums = (struct sums){0};
}
