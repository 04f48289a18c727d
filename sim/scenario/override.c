#include "sim/scenario/override.h"

#include <string.h>

#include "sim/yaml/names.h"

struct tree *override_parse(GPtrArray *arena, const char *text, GError **error)
{
    struct tree_origin origin = {.name = arena_printf(arena, "--set %s", text)};
    const char *equals = strchr(text, '=');
    if (!equals || !equals[1] || !g_utf8_validate(text, -1, NULL)) {
        fail_with(error, ERROR_INPUT, "%s: expected PATH=VALUE, such as run.precision=1%%",
                  origin.name);
        return NULL;
    }
    struct tree *value = tree_parse(arena, equals + 1, strlen(equals + 1), origin, error);
    if (value)
        value->key = g_strstrip(arena_keep(arena, g_strndup(text, (size_t)(equals - text))));
    return value;
}

/* `replications` and `precision` are two answers to one question, so setting one of them takes the
 * file's other away. */
static bool drop_rival(struct sweep *sweep, const char *name, const struct tree *override,
                       GError **error)
{
    static const char *const rivals[] = {"run.replications", "run.precision", NULL};
    int index = names_find(rivals, name);
    if (index < 0 || override->kind == TREE_NULL)
        return true;
    struct path path;
    if (!path_resolve(sweep->binder, sweep->table, rivals[!index], override, &path, error))
        return false;
    const struct tree *rival = path_get(sweep_tree(sweep, 0), &path, 0);
    return (rival && !rival->origin->is_file) ||
           sweep_set_value(sweep, &path, &(struct tree){.kind = TREE_NULL}, error);
}

bool override_apply(struct sweep *sweep, struct tree *override, GError **error)
{
    static const char prefix[] = "sweep.";
    if (names_match(override->key, "sweep"))
        return sweep_read(sweep, override, error);
    if (g_ascii_strncasecmp(override->key, prefix, strlen(prefix)) == 0) {
        const char *swept = override->key + strlen(prefix);
        return sweep_set_axis(sweep, swept, override, error) &&
               drop_rival(sweep, swept, override, error);
    }
    struct path path;
    if (!path_resolve(sweep->binder, sweep->table, override->key, override, &path, error))
        return false;
    /* No table could catch a misspelling of a name that the user chose. */
    if (override->kind == TREE_NULL && !path.param && !path_get(sweep->root, &path, 0))
        return tree_refuse(override, "", error, "the scenario has no %s to remove", path.text);
    return sweep_set_value(sweep, &path, override, error) &&
           drop_rival(sweep, path.text, override, error);
}
