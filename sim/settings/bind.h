/* bind.h: fills the structs that `struct param` tables describe from a tree. */
#pragma once
#include "sim/settings/param.h"
#include "sim/yaml/tree.h"

struct distribution;

struct binder {
    GPtrArray *arena;     /* Owns all that the fields point to. */
    GArray *assumptions;  /* struct assumption: each default that was used, once */
    GHashTable *assumed;  /* Their paths. */
    GHashTable *files;    /* What each gave: it is read once, however many points name it. */
    GHashTable *defaults; /* The tree of each `fallback`, and */
    GStringChunk *paths;  /* each path, which all points share. */
    GString *file_notes;  /* YAML comments that record what the files gave. */
    /* Reads a well-formed {file: ...} or {samples: ...}, knowing these forms besides its own. */
    bool (*bind_measured)(struct binder *binder, const struct tree *map, const char *path,
                          bool of_events, struct distribution *field, GError **error);
    const struct measurement_form *measurement_forms;
};

void binder_init(struct binder *binder);
void binder_clear(struct binder *binder);

/* `path` names the value in messages. On the way the tree's keys get their tables' spelling and its
 * file names become absolute. A section without `members` is left to the caller. */
bool bind_value(struct binder *binder, const struct param *param, struct tree *tree,
                const char *path, void *field, GError **error);
/* A count, number, probability, duration, rate or size, checked against its range. */
bool bind_quantity(const struct param *param, const struct tree *tree, const char *path,
                   double *value, GError **error);
/* The row of `table` called `name`; or NULL, and an error at `at` that suggests another. */
const struct param *bind_find(const struct param *table, const char *name, const struct tree *at,
                              const char *path, GError **error);
const char *bind_path(struct binder *binder, const char *parent, const char *name);
