/* files.h: the other files that a scenario names. A value with a line break is no name, but the
 * contents themselves. */
#pragma once
#include "sim/settings/bind.h"

struct known_file {
    struct param_file file;
    const void *contents;
};

/* Makes a scalar the absolute name of a file. */
void files_anchor(struct binder *binder, struct tree *name);
/* Reads a PARAM_FILE, unless it was read before, and makes its name in the tree absolute. NULL on
 * bad input. `section` may be NULL after files_supply, which has then read it. */
const struct known_file *files_read(struct binder *binder, const struct param *section,
                                    const struct param *param, struct tree *name, const char *path,
                                    GError **error);
/* The map, with what its files supply after its own settings, which are therefore found first. */
struct tree *files_supply(struct binder *binder, const struct param *members, struct tree *map,
                          const char *path, GError **error);
