#include "sim/settings/path.h"

#include "sim/settings/bind_distribution.h"
#include "sim/yaml/names.h"

static bool take_step(struct path *path, const struct param **table, const char *name,
                      const struct tree *at, GError **error)
{
    const struct param *parent = path->param;
    struct path_step *step = &path->steps[path->length++];
    *step = (struct path_step){.name = name};
    path->param = NULL;
    if (parent && parent->type != PARAM_SECTION && !*table)
        return tree_refuse(at, path->text, error, "is one value, with no '%s' within it", name);
    if (!*table || (parent && parent->type == PARAM_ENTRIES))
        return true;
    path->param = bind_find(*table, name, at, path->text, error);
    if (!path->param)
        return false;
    *step = (struct path_step){path->param->name, path->param->alias,
                               parent ? param_word_member(parent) : NULL};
    *table = path->param->type == PARAM_DISTRIBUTION ? distribution_params : path->param->members;
    return true;
}

bool path_resolve(struct binder *binder, const struct param *table, const char *text,
                  const struct tree *at, struct path *path, GError **error)
{
    *path = (struct path){.text = ""};
    g_auto(GStrv) names = g_strsplit(text, ".", -1);
    if (!*names || g_strv_contains((const char *const *)names, "") ||
        g_strv_length(names) > PATH_MOST_STEPS)
        return tree_refuse(at, "", error, "expected a path such as run.duration, found '%s'", text);
    for (char **name = names; *name; name++) {
        if (!take_step(path, &table, arena_keep(binder->arena, g_strdup(*name)), at, error))
            return false;
        path->text = bind_path(binder, path->text, path->steps[path->length - 1].name);
    }
    return true;
}

bool path_holds(const struct path *outer, const struct path *inner)
{
    for (size_t i = 0; i < outer->length; i++)
        if (i == inner->length || !names_match(outer->steps[i].name, inner->steps[i].name))
            return false;
    return true;
}

static struct tree *step_into(const struct tree *map, const struct path_step *step)
{
    struct tree *child = tree_child(map, step->name);
    return child ? child : tree_child(map, step->alias);
}

struct tree *path_get(struct tree *tree, const struct path *path, size_t skipped)
{
    for (size_t i = skipped; i < path->length; i++)
        tree = step_into(tree, &path->steps[i]);
    return tree;
}

/* What takes the place of `old`, which may be NULL; NULL if nothing does. */
static struct tree *replace(GPtrArray *arena, struct tree *old, const char *key,
                            const struct path_step *steps, size_t length, const struct tree *value)
{
    if (length == 0)
        return value->kind == TREE_NULL ? NULL : tree_renamed(arena, value, key);
    if (old && old->kind == TREE_SCALAR && steps->word_member)
        old = tree_with(arena, NULL, tree_renamed(arena, old, steps->word_member));
    struct tree *old_child = step_into(old, steps);
    struct tree *child = replace(arena, old_child, old_child ? old_child->key : steps->name,
                                 steps + 1, length - 1, value);
    if (child == old_child)
        return old;
    const struct tree empty = {TREE_MAP, .text = "", .origin = value->origin, .line = value->line};
    struct tree *map =
        tree_replacing(arena, old && old->kind == TREE_MAP ? old : &empty, old_child, child);
    map->key = key;
    return map;
}

struct tree *path_set(GPtrArray *arena, struct tree *root, const struct path *path,
                      const struct tree *value)
{
    return replace(arena, root, NULL, path->steps, path->length, value);
}
