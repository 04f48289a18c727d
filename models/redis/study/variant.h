/* variant.h: the steps of a point's setup that differ between Cluster and Sentinel. Each that takes
 * an error returns false on bad input. */
#pragma once
#include "models/redis/study/setup.h"
#include "sim/scenario/scenario.h"

struct variant {
    const struct protocol *protocol;
    /* The setting by which a failure is detected, and the fact that gives its value. */
    const char *timeout_path, *timeout_fact;
    /* First of all: checks its own settings, and completes the shared ones. */
    bool (*settle)(struct setup *setup, const struct point *point, GError **error);
    /* Before the faults are planned: adds its own hosts to the layout, and describes that. */
    bool (*prepare)(struct setup *setup, const struct point *point,
                    struct point_description *description, GError **error);
    /* Once they are. May be NULL. */
    bool (*check)(const struct setup *setup, const struct point *point,
                  struct point_description *description, GError **error);
    void (*complete)(struct setup *setup, struct point_description *description);
};

extern const struct variant cluster_variant, sentinel_variant;

static inline const struct variant *variant_of(bool has_sentinels)
{
    return has_sentinels ? &sentinel_variant : &cluster_variant;
}

static inline const struct variant *point_variant(const struct point *point)
{
    return variant_of(redis_config_has_sentinels(point->config));
}
