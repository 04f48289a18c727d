/* config.h: a server's settings, from redis.conf or from the reply to CONFIG GET. Only the values
 * of modelled settings are kept, so that no password can travel any further. */
#pragma once
#include "sim/settings/param.h"

struct imported_config {
    struct tree *modelled;         /* NULL if it has none. */
    const char *const *unmodelled; /* Names, sorted; NULL-terminated. */
    const char *const *remarks;    /* NULL-terminated. */
    const char *version; /* The oldest `redis.version` that has all its settings, or NULL. */
};

/* Returns a struct imported_config, and supplies the modelled settings. The last of each wins. */
const void *config_import(struct param_file *file, GError **error);
