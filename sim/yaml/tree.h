/* tree.h: a YAML document whose every value remembers where it was written. Trees share their
 * branches, so a sweep's points cost little. */
#pragma once
#include "sim/base/arena.h"
#include "sim/base/error.h"

enum { TREE_MOST_DEPTH = 32, TREE_MOST_VALUES = 100000, TREE_MOST_MEGABYTES = 1 };

enum tree_kind { TREE_NULL, TREE_SCALAR, TREE_LIST, TREE_MAP };

struct tree_origin {
    const char *name; /* A file, or "--set PATH=VALUE". */
    bool is_file;     /* Otherwise it has no lines, and its paths start at the working directory. */
};

struct tree {
    enum tree_kind kind;
    const char *key;  /* Its name in the map that holds it. */
    const char *text; /* Scalars and nulls only. */
    bool names_file;  /* Set by binding. */
    struct tree **children;
    struct tree **by_key; /* NULL, or the children as tree_index sorts them. */
    size_t count;
    const struct tree_origin *origin;
    size_t line; /* Of its key, if it has one. */
};

/* Resolves aliases and merge keys, and refuses repeated keys. Empty text gives a TREE_NULL. */
struct tree *tree_parse(GPtrArray *arena, const char *text, size_t length,
                        struct tree_origin origin, GError **error);
/* YAML, on one line or as a document. Free it. */
char *tree_write(const struct tree *tree, bool one_line);
/* About the length of that text. */
size_t tree_bytes(const struct tree *tree);

/* The child of a map with a matching name. NULL if there is none, or `map` is NULL or no map. */
struct tree *tree_child(const struct tree *map, const char *key);
/* Makes tree_child quick on a large map, whose keys must not change afterwards. */
void tree_index(GPtrArray *arena, struct tree *map);
/* Follows a dotted path as far as it goes; *complete says whether that was to its end. */
struct tree *tree_descend(struct tree *tree, const char *path, bool *complete);
/* A copy under another key, sharing the children. */
struct tree *tree_renamed(GPtrArray *arena, const struct tree *tree, const char *key);
/* A copy of a map or list with `child` in place of `old`. Either may be NULL, to remove or to add.
 */
struct tree *tree_replacing(GPtrArray *arena, const struct tree *parent, const struct tree *old,
                            struct tree *child);
/* A copy of a map or list with one more child. NULL stands for an empty map. */
struct tree *tree_with(GPtrArray *arena, const struct tree *parent, struct tree *child);

/* Sets the input error "file:line: path: message", leaving out an empty path. Returns false. */
bool tree_refuse(const struct tree *at, const char *path, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* The same, saying "expected ..., found ...". */
bool tree_expected(const struct tree *at, const char *path, GError **error, const char *expected);
/* The same, for a `kind` of name, such as "setting", that is not among `names`. */
bool tree_unknown(const struct tree *at, const char *path, GError **error, const char *kind,
                  const char *name, const char *const *names);
