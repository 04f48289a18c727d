/* sentinel_config.h: one primary's group, from a sentinel.conf. A running sentinel adds the
 * replicas and the other sentinels that it has found to that file. No password is kept. */
#pragma once
#include "sim/settings/param.h"

struct group_member {
    const char *host; /* NULL ends a list. */
    int port;
};

struct imported_group {
    const char *name;
    const char *own_host; /* Of the sentinel whose file it is; NULL unless it announces one. */
    struct group_member primary;
    const struct group_member *replicas, *other_sentinels;
    int replica_count, other_sentinel_count;
    struct tree *settings; /* `quorum`, and those that the file gives of sentinel_setting_names. */
};

/* As sentinel.conf and SENTINEL MASTER both name them; NULL-terminated. */
extern const char *const sentinel_setting_names[];

/* Whether a file looks like a sentinel.conf. */
bool sentinel_config_recognises(const char *file);
/* `name` may be NULL if the file monitors one primary alone. NULL on bad input. */
const struct imported_group *sentinel_config_import(const struct param_file *file, const char *name,
                                                    GError **error);
