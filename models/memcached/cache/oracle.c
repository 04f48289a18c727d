#include "models/memcached/cache/oracle.h"

/* Every latency counts towards the mean; one in so many feeds the percentiles. */
enum { LATENCY_STRIDE = 17 };

void oracle_reset(struct oracle *oracle)
{
    *oracle = (struct oracle){
        oracle->tallies, oracle->courses, 1, 1, 1, .latencies_to_pass = oracle->latencies_to_pass};
}

void oracle_weigh(struct oracle *oracle, double multiplicity, double fault_ratio,
                  double history_ratio)
{
    oracle->multiplicity = multiplicity;
    oracle->fault_weight = multiplicity * fault_ratio;
    oracle->history_weight = oracle->fault_weight * history_ratio;
}

void oracle_score_attempts(struct oracle *oracle, double operations, uint32_t attempted,
                           uint32_t failed, bool all_failed, double weight)
{
    weight *= operations * oracle->fault_weight;
    oracle->attempts += operations * oracle->multiplicity * attempted;
    oracle->failed_attempts += weight * failed;
    oracle->key_errors += weight * all_failed;
}

void oracle_score_stale(struct oracle *oracle, enum stale_cause cause, double age_ms, double weight)
{
    weight *= oracle->history_weight;
    oracle->stale_reads[cause] += weight;
    oracle->stale_age_ms += weight * age_ms;
    tally_duration(&oracle->tallies[STALE_AGE_MS], age_ms, weight);
}

void oracle_score_latency(struct oracle *oracle, double operations, int64_t latency_ns)
{
    double weight = operations * oracle->history_weight;
    oracle->completions += weight;
    oracle->latency_ns += weight * (double)latency_ns;
    if (oracle->latencies_to_pass-- > 0)
        return;
    oracle->latencies_to_pass = LATENCY_STRIDE - 1;
    tally_duration(&oracle->tallies[LATENCY_MS], (double)latency_ns / NS_PER_MS, weight);
}

void oracle_score_origin_load(struct oracle *oracle, int64_t at_ns)
{
    int64_t second = at_ns / NS_PER_S;
    size_t place = (size_t)second % ORIGIN_SECONDS;
    if (oracle->origin[place].second != second) {
        oracle->origin[place].second = second;
        oracle->origin[place].loads = 0;
    }
    oracle->origin[place].loads++;
    oracle->origin_peak = MAX(oracle->origin_peak, oracle->origin[place].loads);
    time_series_add(oracle->courses.origin_loads, at_ns, 1, 1);
}

static void add(const struct oracle *oracle, int metric, double x, double y)
{
    tally_episode(&oracle->tallies[metric], x, y);
}

void oracle_tally(const struct oracle *oracle)
{
    double reads = oracle->reads;
    double stale = 0;
    for (int cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        add(oracle, STALE_BY_CAUSE + cause - 1, oracle->stale_reads[cause], reads);
        stale += oracle->stale_reads[cause];
    }
    add(oracle, STALE_READ_RATE, stale, reads);
    if (stale > 0) /* Ages are known only from the episodes that had any. */
        add(oracle, STALE_AGE_MS, oracle->stale_age_ms, stale);
    add(oracle, KEY_ERROR_RATE, oracle->key_errors, oracle->operations);
    add(oracle, NODE_ERROR_RATE, oracle->failed_attempts, oracle->attempts);
    add(oracle, MISS_RATE, oracle->misses, reads);
    add(oracle, REQUEST_ERROR_RATE, oracle->origin_errors, oracle->operations);
    add(oracle, LATENCY_MS, oracle->latency_ns / NS_PER_MS, oracle->completions);
    add(oracle, REQUESTS_PER_OPERATION, oracle->requests, oracle->completions);
}
