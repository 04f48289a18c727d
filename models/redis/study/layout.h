/* layout.h: lays a cluster out. Primaries go round the zones, and a shard's replicas go round the
 * zones that its primary is not in. A nodes-file gives the shards and names instead. */
#pragma once
#include "models/redis/study/settings.h"
#include "models/redis/trial/layout.h"
#include "sim/scenario/model.h"

int64_t layout_hosts(const struct redis_section *section,
                     const struct redis_settings *settings); /* Before any resharding. */
struct layout layout_new(const struct redis_section *section, const struct redis_settings *settings,
                         int zones);
/* Appends a shard with no slots, whose hosts are strangers until a resharding brings them in. */
void layout_add_shard(struct layout *layout, int hosts);
/* On the machine of that name, which is added if it is new or NULL. Returns the sentinel's zone:
 * that of a machine which is in use, or else `zone`, or with NOBODY the one with the fewest
 * sentinels. */
int layout_add_sentinel(struct layout *layout, const char *machine_name, int zone);
void layout_clear(struct layout *layout);
int layout_assigned_slots(const struct layout *layout);
/* Adds the layout's facts. */
void layout_describe(const struct layout *layout, struct point_description *description);
