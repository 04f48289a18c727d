/* durability.h: a point's persistence and replication settings, worked out and judged. */
#pragma once
#include "models/redis/study/setup.h"

/* Completes setup->settings->server from its texts, the version and the workload. */
bool durability_prepare(struct setup *setup, const struct point *point, GError **error);
/* In a study of recurring faults, the forks of saves become one more. */
void durability_plan_forks(struct setup *setup);
void durability_describe(const struct setup *setup, struct point_description *description);
/* Whether the scenario or its config-file gives a setting of the `redis` section. */
bool durability_is_given(const struct redis_section *section, const struct point *point,
                         const char *name);
/* Turns shutdown-on-sigterm into flags. `path` is for the message. */
bool durability_read_shutdown(struct redis_settings *settings, const struct point *point,
                              const char *path, GError **error);
