/* random_scenario.h: small scenarios of every model, with every feature and kind of fault. */
#pragma once
#include <stdbool.h>

#include "sim/kernel/random.h"

#define DAY_S 86400.0

enum family {
    MEMCACHED_STEADY,
    REDIS_STEADY,
    MEMCACHED_TIMED,
    REDIS_TIMED,
    SENTINEL_STEADY,
    SENTINEL_TIMED,
    FAMILIES
};
enum { MOST_RANDOM_FAULTS = 4 };

static inline bool family_is_sentinel(enum family family)
{
    return family == SENTINEL_STEADY || family == SENTINEL_TIMED;
}

static inline bool family_is_redis(enum family family)
{
    return family == REDIS_STEADY || family == REDIS_TIMED || family_is_sentinel(family);
}

static inline bool family_is_steady(enum family family)
{
    return family == MEMCACHED_STEADY || family == REDIS_STEADY || family == SENTINEL_STEADY;
}

/* The range of a fault's `every`. */
struct gaps {
    double shortest_s, longest_s;
};

/* Each power of ten is as likely as another. */
double gaps_draw_s(struct gaps gaps, struct random *random);

struct random_scenario {
    char system[1024]; /* The YAML of all but the faults and the run. */
    int fault_count;
    struct random_fault {
        char kind[200]; /* And the other settings that follow it, but for `every`. */
        double every_s; /* 0 if it happens once. */
    } faults[MOST_RANDOM_FAULTS];
    double duration_s; /* 0 for a steady state. */
};

/* It follows from the arguments alone, and has room for one more fault. */
struct random_scenario random_scenario(enum family family, uint64_t number, struct gaps gaps);
void random_scenario_add_fault(struct random_scenario *scenario, const char *kind, double every_s);
/* The YAML, with these settings in its `run` section. The caller frees it. */
char *random_scenario_text(const struct random_scenario *scenario, const char *run);
