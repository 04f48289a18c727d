/* config.h: a server's settings, from redis.conf or from the reply to CONFIG GET. Only the values
 * of settings that are known to matter are kept, so that no password can travel any further. */
#pragma once
#include "sim/settings/param.h"

struct imported_config {
    struct tree *modelled;         /* NULL if it has none. */
    const char *const *unmodelled; /* Those that can matter, sorted; NULL-terminated. */
    int other_count;               /* The rest that are not modelled. */
    const char *const *remarks;    /* NULL-terminated. */
    const char *version; /* The oldest `redis.version` that has all its settings, or NULL. */
    const char *text; /* The modelled settings and those that can matter, as lines of redis.conf. */
    const char *why_no_cluster; /* A message, if it is no cluster's node; or NULL. */
};

/* Returns a struct imported_config, and supplies `version` and the modelled settings. The last of
 * each wins, except that lines of `save` and of client-output-buffer-limit add up. Refuses the
 * settings of a server that is not in a cluster. */
const void *config_import(struct param_file *file, GError **error);
/* The same for a server that is in no cluster. */
const void *server_config_import(struct param_file *file, GError **error);

/* Adds a line of redis.conf for what a server reported. Passes over anything that is NULL, or that
 * would not read back as one setting. */
void config_append(GString *text, const char *name, const char *value);
