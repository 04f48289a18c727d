/* tuner.h: finds the cluster-node-timeout with the least downtime within a scenario's limits.
 * It works in rounds, each an ordinary study that sweeps the timeout: a rough one over the whole
 * range, precise ones at the likely answer, and rough ones with worse stalls. */
#pragma once
#include "models/redis/study/goals.h"
#include "models/redis/trial/metrics.h"
#include "sim/scenario/scenario.h"
#include "sim/study/results.h"
#include "sim/study/search.h"

#define TUNE_PATH "redis.cluster-node-timeout"

/* Runs the scenario with further overrides (NULL-terminated). Returns NULL to stop the search. */
struct round_runner {
    struct results *(*run)(void *context, const char *const *overrides, GError **error);
    void *context;
    bool exact;
};

enum { WORSE_LONGER, WORSE_MORE_FREQUENT, WORSE_KINDS };

/* saved.c stores these members. */
struct tuning {
    struct tune_goals goals; /* With the range that was really searched. */
    double today_ms;
    enum redis_metric cost; /* Downtime; with a workload, the outage that the clients see. */
    /* Its setting is a timeout that was simulated. Unless `feasible`, that is only the nearest. */
    struct choice choice;
    bool lacks_data; /* The stalls measured are too few to recommend anything. */
    bool has_stalls;
    /* The answers with stalls twice as bad. If not feasible, `setting` is the longest tried. */
    struct choice worse[WORSE_KINDS];
    GPtrArray *caveats; /* char * */

    struct results curve;         /* Every timeout tried, in order. It borrows from the rounds. */
    const struct results *chosen; /* The round that has the choice alone. */
    GPtrArray *rounds;            /* struct results * */
};

/* NULL on failure, with *error unset if the runner stopped without one. */
struct tuning *tune_timeout(const struct scenario *scenario, struct round_runner runner,
                            GError **error);
struct tuning *tuning_new(bool has_workload); /* With no rounds yet. */
void tuning_free(struct tuning *tuning);      /* Accepts NULL. */

double tuning_timeout_ms(const struct result_point *point);
const struct result_point *tuning_point(const struct tuning *tuning,
                                        double timeout_ms); /* Or NULL. */

static inline const struct estimate *estimate_of(const struct result_point *point,
                                                 enum redis_metric metric)
{
    return result_estimate(point, redis_metrics[metric].name);
}

static inline bool tuning_has_workload(const struct tuning *tuning)
{
    return tuning->cost == REDIS_CLIENT_OUTAGE_S_PER_YEAR;
}

static inline bool tuning_recommends(const struct tuning *tuning)
{
    return tuning->choice.feasible && !tuning->lacks_data;
}
