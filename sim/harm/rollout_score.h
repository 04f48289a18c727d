/* rollout_score.h: what every model measures of rollouts. */
#pragma once
#include "sim/harm/score.h"
#include "sim/world/world.h"

/* Two rows of a model's table of metrics, one after the other. */
#define ROLLOUT_METRICS                                                                            \
    {"rollout_ms", METRIC_DURATION,                                                                \
     "From a rollout's start until its last target is ready, if it finished", true,                \
     .label = "mean time of a rollout"},                                                           \
    {                                                                                              \
        "rollout_unfinished_share", METRIC_SHARE,                                                  \
            "Share of rollouts that stalled, or that a repair or the replication's end cut short", \
            true, .label = "chance that a rollout does not finish", .negligible = 0.02,            \
                  .denominator = "rollouts"                                                        \
    }

/* `first` is the number of the first of those metrics. */
static inline void score_rollout_ended(struct score *score, int first,
                                       const struct world_event *event)
{
    score_duration(score, first, (double)event->length_ns / NS_PER_MS, 1);
    score_add(score, first + 1, 0, 1);
}

static inline void score_rollouts_given_up(struct score *score, int first,
                                           const struct world *world)
{
    score_add(score, first + 1, world->rollouts, world->rollouts);
}
