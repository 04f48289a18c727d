/* setup.h: a point of a study, checked and worked out once for all its batches. */
#pragma once
#include "models/redis/sentinel/settings.h"
#include "models/redis/study/layout.h"
#include "models/redis/study/what_if.h"
#include "models/redis/trial/setup.h"
#include "sim/scenario/tune_section.h"

/* The members that Redis adds to the `tune` section are short ways to ask for a timeout. */
struct tune_settings {
    struct tune_section common;
    const char *const *range;
    /* Each is 0 if not given. */
    double max_false_failovers_per_s, max_lost_writes_per_s;
    int64_t max_recovery_ns;
};

struct redis_config {
    struct redis_section redis;
    struct sentinel_settings sentinel; /* Zeroed in a cluster. */
    struct network_config network;
    struct workload_config workload;
    struct param_entries faults;
    struct what_if what_if;
    struct tune_settings tune;
};

static inline bool redis_config_has_sentinels(const struct redis_config *config)
{
    return config->sentinel.sentinels;
}

/* The model's `prepare` and `complete`. NULL on bad input. Borrows the point's config. */
struct setup *setup_prepare(const struct point *point, bool exact,
                            struct point_description *description, GError **error);
void setup_complete(struct setup *setup, const struct point *point,
                    struct point_description *description);
/* Both of those. */
struct setup *setup_new(const struct point *point, bool exact,
                        struct point_description *description, GError **error);
void setup_free(struct setup *setup);
