/* discovery.h: asks a cluster's node, or a sentinel, for the layout; and a server for its settings.
 */
#pragma once
#include "models/redis/import/info.h"
#include "models/redis/live/remote.h"
#include "sim/settings/param.h"

enum { DISCOVERY_MOST_SERVERS = 3000 };

struct member {
    const char *name; /* As a scenario knows it. */
    const char *id;   /* It may outlive the address. */
    struct address address;
    bool is_replica;
};

struct live_layout {
    GPtrArray *arena;
    const char *file, *text; /* What it is saved as: NODES_FILE or SENTINEL_FILE. */
    const char *master;      /* Sentinel's name for it; NULL for a cluster. */
    GArray *servers;         /* struct member */
    GArray *guides;          /* Likewise: those that can be asked for the layout. */
};

/* Whether it is a cluster's node or a sentinel; MODE_UNKNOWN, with an error, for anything else. */
enum server_mode discover_mode(struct remote *remote, double timeout_s, GError **error);
/* `master` may be NULL if the sentinel monitors one primary alone. NULL on a failure. */
struct live_layout *discover_layout(struct remote *remote, enum server_mode mode,
                                    const char *master, double timeout_s, GError **error);
/* The one that a folder holds. NULL, with no error, if it has none. */
struct live_layout *layout_load(const char *folder, GError **error);
void layout_free(struct live_layout *layout); /* Accepts NULL. */
/* Whether they may be of one deployment, at different times. */
bool layouts_are_akin(const struct live_layout *one, const struct live_layout *other);

/* The settings that matter to a scenario, as lines of redis.conf to free; NULL if CONFIG fails. */
char *discover_settings(struct remote *remote, double timeout_s, GError **error);
