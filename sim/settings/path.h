/* path.h: a dotted path to a setting, as --set and sweeps write it. */
#pragma once
#include "sim/settings/bind.h"

enum { PATH_MOST_STEPS = 8 };

struct path {
    const char *text; /* In the tables' spelling. */
    size_t length;
    struct path_step {
        const char *name, *alias;
        const char *word_member; /* What a bare word in place of the parent stands for; or NULL. */
    } steps[PATH_MOST_STEPS];
    const struct param *param; /* NULL for a whole entry, and within a section without members. */
};

/* Checks each step against `table`. An error is placed at `at`. */
bool path_resolve(struct binder *binder, const struct param *table, const char *text,
                  const struct tree *at, struct path *path, GError **error);
/* Whether `inner` is `outer` or lies within it. */
bool path_holds(const struct path *outer, const struct path *inner);
/* What `tree`, which stands for the first `skipped` steps, holds at the path; or NULL. */
struct tree *path_get(struct tree *tree, const struct path *path, size_t skipped);
/* A tree with `value` at the path, or without the path if the value is a TREE_NULL. */
struct tree *path_set(GPtrArray *arena, struct tree *root, const struct path *path,
                      const struct tree *value);
