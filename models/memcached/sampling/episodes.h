/* episodes.h: the steady state, one key at a time. Where nothing couples keys, episodes are
 * independent, and their ratio of sums is the whole cache's long-run rate. */
#pragma once
#include "models/memcached/observer/observer.h"
#include "models/memcached/sampling/batches.h"
#include "models/memcached/sampling/races.h"

/* Of a cycle's operations, so many at least are played before its reads are thinned. */
enum { UNTHINNED_OPERATIONS = 16 };

struct episode_plan {
    const struct deployment *deployment;
    bool exact;
    struct races races;
    double settling_ns; /* How long a key is watched before what is in flight is typical. */
    double longest_gap_ns;
    double fault_memory_ns; /* Almost no chain of overlapping faults lasts longer. */
    double read_stride;     /* Once reads can change nothing, one in so many is played. */
    int64_t forgetting_cycles, scored_cycles;
    int64_t episodes_per_batch;
};

bool episodes_check(const struct point *point, GError **error);
/* The deployment's keys must be placed. */
struct episode_plan episodes_plan(const struct deployment *deployment, bool exact);
void episodes_run(const struct episode_plan *plan, struct batch *batch);
