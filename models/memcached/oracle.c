#include "models/memcached/oracle.h"

void oracle_score_origin_load(struct oracle *oracle, int64_t at_ns)
{
    if (at_ns / NS_PER_S != oracle->origin_second) {
        oracle->origin_second = at_ns / NS_PER_S;
        oracle->origin_loads = 0;
    }
    oracle->origin_loads++;
    oracle->origin_peak = MAX(oracle->origin_peak, oracle->origin_loads);
}

void oracle_tally(const struct oracle *oracle, int64_t mirrors, double history_weight,
                  struct tally *tallies)
{
    double operations = (double)oracle->operations;
    double reads = (double)oracle->reads;
    tally_episode(&tallies[KEY_ERROR_RATE], oracle->key_errors, operations);
    tally_episode(&tallies[NODE_ERROR_RATE], oracle->failed_requests, operations * (double)mirrors);
    tally_episode(&tallies[STALE_READ_RATE], history_weight * oracle->stale_reads, reads);
    tally_episode(&tallies[MISS_RATE], history_weight * oracle->misses, reads);
}
