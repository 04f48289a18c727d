#include "sim/yaml/tree.h"

#include <stdlib.h>
#include <string.h>

#include "sim/yaml/names.h"

size_t tree_bytes(const struct tree *tree)
{
    size_t bytes = 1 + (tree->kind == TREE_SCALAR ? strlen(tree->text) : 0);
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree *child = tree->children[i];
        bytes += tree_bytes(child) + (tree->kind == TREE_MAP ? strlen(child->key) : 0);
    }
    return bytes;
}

static int compare_keys(const void *a, const void *b)
{
    return names_compare((*(struct tree *const *)a)->key, (*(struct tree *const *)b)->key);
}

void tree_index(GPtrArray *arena, struct tree *map)
{
    if (map->by_key || !map->count)
        return;
    map->by_key = arena_keep(arena, g_memdup2(map->children, map->count * sizeof(struct tree *)));
    qsort(map->by_key, map->count, sizeof(struct tree *), compare_keys);
}

struct tree *tree_child(const struct tree *map, const char *key)
{
    if (!map || map->kind != TREE_MAP || !key)
        return NULL;
    if (map->by_key) {
        const struct tree *wanted = &(struct tree){.key = key};
        struct tree **found =
            bsearch(&wanted, map->by_key, map->count, sizeof(struct tree *), compare_keys);
        return found ? *found : NULL;
    }
    for (size_t i = 0; i < map->count; i++)
        if (names_match(map->children[i]->key, key))
            return map->children[i];
    return NULL;
}

struct tree *tree_descend(struct tree *tree, const char *path, bool *complete)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    char **key = keys;
    for (struct tree *child; *key && (child = tree_child(tree, *key)); key++)
        tree = child;
    *complete = !*key;
    return tree;
}

struct tree *tree_renamed(GPtrArray *arena, const struct tree *tree, const char *key)
{
    struct tree *copy = arena_allocate(arena, 1, sizeof *copy);
    *copy = *tree;
    copy->key = key;
    return copy;
}

struct tree *tree_replacing(GPtrArray *arena, const struct tree *parent, const struct tree *old,
                            struct tree *child)
{
    struct tree *copy = tree_renamed(arena, parent, parent->key);
    copy->children = arena_allocate(arena, parent->count + 1, sizeof(struct tree *));
    copy->by_key = NULL;
    copy->count = 0;
    for (size_t i = 0; i < parent->count; i++) {
        struct tree *kept = parent->children[i] == old ? child : parent->children[i];
        if (kept)
            copy->children[copy->count++] = kept;
    }
    if (!old)
        copy->children[copy->count++] = child;
    return copy;
}

struct tree *tree_with(GPtrArray *arena, const struct tree *parent, struct tree *child)
{
    const struct tree empty = {TREE_MAP, .text = "", .origin = child->origin, .line = child->line};
    return tree_replacing(arena, parent ? parent : &empty, NULL, child);
}

bool tree_refuse(const struct tree *at, const char *path, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = at->origin->is_file ? g_strdup_printf(":%zu", at->line) : g_strdup("");
    return fail_with(error, ERROR_INPUT, "%s%s: %s%s%s", at->origin->name, line, path,
                     *path ? ": " : "", message);
}

bool tree_expected(const struct tree *at, const char *path, GError **error, const char *expected)
{
    enum { QUOTED_LETTERS = 60 };
    if (at->kind == TREE_NULL)
        return tree_refuse(at, path, error, "expected %s, found nothing", expected);
    g_autofree char *whole = at->kind == TREE_SCALAR ? g_strdup(at->text) : tree_write(at, true);
    bool cut = g_utf8_strlen(whole, -1) > QUOTED_LETTERS;
    if (cut)
        *g_utf8_offset_to_pointer(whole, QUOTED_LETTERS) = '\0';
    return tree_refuse(at, path, error, "expected %s, found '%s%s'", expected, whole,
                       cut ? "..." : "");
}

bool tree_unknown(const struct tree *at, const char *path, GError **error, const char *kind,
                  const char *name, const char *const *names)
{
    g_autofree char *hint = names_hint(names, name);
    return tree_refuse(at, path, error, "unknown %s '%s'; %s", kind, name, hint);
}
