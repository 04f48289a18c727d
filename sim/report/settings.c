#include "sim/report/settings.h"

#include "sim/yaml/tree.h"

#define STORED ((struct tree_origin){.name = "the stored scenario"})

struct listing {
    const char *scenario;
    GArray *settings;
};

static void clear_setting(void *element)
{
    struct setting *setting = element;
    g_free(setting->path);
    g_free(setting->value);
    g_free(setting->remark);
}

/* A stored scenario ends in comments such as "# network.rtt read 900 durations". */
static char *file_remark(const char *scenario, const char *path)
{
    g_autofree char *start = g_strconcat("\n# ", path, " ", NULL);
    const char *found = strstr(scenario, start);
    if (!found)
        return NULL;
    found += strlen(start);
    return g_strndup(found, strcspn(found, "\n"));
}

static void add_setting(struct listing *listing, const char *path, const struct tree *value,
                        enum setting_source source)
{
    struct setting setting = {g_strdup(path),
                              value->kind == TREE_SCALAR ? g_strdup(value->text)
                                                         : tree_write(value, true),
                              source, file_remark(listing->scenario, path)};
    const struct setting *replaced = settings_find(listing->settings, path); /* By the sweep. */
    if (replaced)
        g_array_remove_index(listing->settings,
                             replaced - (struct setting *)listing->settings->data);
    g_array_append_val(listing->settings, setting);
}

static void add_members(struct listing *listing, const struct tree *map, const char *parent,
                        const struct param *table);

/* `param` is NULL for what the model does not declare, such as `run`. */
static void add_tree(struct listing *listing, const struct tree *tree, const char *path,
                     const struct param *param)
{
    const enum param_type type = param ? param->type : PARAM_SECTION;
    const struct param *members = param ? param->members : NULL;
    if (tree->kind == TREE_MAP && tree->count && type == PARAM_ENTRIES) {
        for (size_t i = 0; i < tree->count; i++) {
            g_autofree char *entry = g_strjoin(".", path, tree->children[i]->key, NULL);
            add_members(listing, tree->children[i], entry, members);
        }
    } else if (tree->kind == TREE_MAP && tree->count && type == PARAM_SECTION) {
        add_members(listing, tree, path, members);
    } else if (tree->kind != TREE_NULL) {
        const bool measured =
            type == PARAM_FILE || (type == PARAM_DISTRIBUTION && tree_child(tree, "file"));
        add_setting(listing, path, tree, measured ? SOURCE_MEASURED : SOURCE_GIVEN);
    }
}

static void add_members(struct listing *listing, const struct tree *map, const char *parent,
                        const struct param *table)
{
    for (size_t i = 0; map->kind == TREE_MAP && i < map->count; i++) {
        const struct tree *child = map->children[i];
        const struct param *param = table ? param_find(table, child->key) : NULL;
        g_autofree char *path =
            g_strconcat(parent, *parent ? "." : "", param ? param->name : child->key, NULL);
        add_tree(listing, child, path, param);
    }
}

static void add_sweep(struct listing *listing, const struct tree *sweep)
{
    for (size_t i = 0; sweep->kind == TREE_MAP && i < sweep->count; i++) {
        const struct tree *axis = sweep->children[i];
        for (size_t j = 0; axis->kind == TREE_MAP && j < axis->count; j++) {
            g_autofree char *path = g_strjoin(": ", axis->key, axis->children[j]->key, NULL);
            add_setting(listing, path, axis->children[j], SOURCE_SWEPT);
        }
        if (axis->kind != TREE_MAP)
            add_setting(listing, axis->key, axis, SOURCE_SWEPT);
    }
}

/* What a file gave for its section's other settings, in a remark "gave {name: value}", becomes
 * settings of their own, unless the scenario overrides them. */
static void add_supplied(struct listing *listing, guint index, GPtrArray *arena)
{
    struct setting *file = &g_array_index(listing->settings, struct setting, index);
    if (!file->remark || !g_str_has_prefix(file->remark, "gave "))
        return;
    g_autofree char *remark = g_steal_pointer(&file->remark);
    const char *map = strchr(remark, ' '), *file_path = file->path;
    const int section_length = (int)strcspn(file_path, ".");
    const struct tree *gave = tree_parse(arena, map, strlen(map), STORED, NULL);
    for (size_t i = 0; gave && gave->kind == TREE_MAP && i < gave->count; i++) {
        g_autofree char *path =
            g_strdup_printf("%.*s.%s", section_length, file_path, gave->children[i]->key);
        if (settings_find(listing->settings, path))
            continue;
        add_setting(listing, path, gave->children[i], SOURCE_MEASURED);
        g_array_index(listing->settings, struct setting, listing->settings->len - 1).remark =
            g_strconcat("from ", file_path, NULL);
    }
}

/* A redis.conf setting may be a bare number in a unit of its own. */
static void add_unit(struct setting *setting, const struct param *table)
{
    g_auto(GStrv) names = g_strsplit(setting->path, ".", -1);
    const struct param *param = NULL;
    for (char **name = names; *name; name++) {
        param = table ? param_find(table, *name) : NULL;
        table = param ? param->members : NULL;
    }
    g_autofree char *value = g_steal_pointer(&setting->value);
    const bool bare = param && param->bare_unit && !value[strspn(value, "0123456789")];
    setting->value = g_strconcat(value, bare ? param->bare_unit : "", NULL);
}

static void add_scenario(struct listing *listing, const struct param *params)
{
    g_autoptr(GPtrArray) arena = arena_new();
    const struct tree *root =
        tree_parse(arena, listing->scenario, strlen(listing->scenario), STORED, NULL);
    if (!root || root->kind != TREE_MAP)
        return;
    const struct tree *sweep = tree_child(root, "sweep");
    struct tree rest = {TREE_MAP, .children = arena_allocate(arena, root->count, sizeof(void *))};
    for (size_t i = 0; i < root->count; i++) {
        struct tree *child = root->children[i];
        if (child != sweep && child != tree_child(root, "name") &&
            child != tree_child(root, "description") && child != tree_child(root, "expect"))
            rest.children[rest.count++] = child;
    }
    add_members(listing, &rest, "", params);
    if (sweep)
        add_sweep(listing, sweep);
    for (guint i = 0; i < listing->settings->len; i++)
        add_supplied(listing, i, arena);
}

GArray *settings_of(const struct report_study *study)
{
    struct listing listing = {study->entry->scenario,
                              g_array_new(false, false, sizeof(struct setting))};
    g_array_set_clear_func(listing.settings, clear_setting);
    add_scenario(&listing, study->model ? study->model->params : NULL);
    const GArray *defaults = study->results->defaults;
    for (guint i = 0; i < defaults->len; i++) {
        const struct result_default *left = &g_array_index(defaults, struct result_default, i);
        struct setting setting = {g_strdup(left->path), g_strdup(left->value ? left->value : ""),
                                  SOURCE_DEFAULT,
                                  left->ideal ? g_strconcat("ideal: ", left->ideal, NULL) : NULL};
        g_array_append_val(listing.settings, setting);
    }
    for (guint i = 0; study->model && i < listing.settings->len; i++)
        add_unit(&g_array_index(listing.settings, struct setting, i), study->model->params);
    return listing.settings;
}

const struct setting *settings_find(const GArray *settings, const char *path)
{
    for (guint i = 0; i < settings->len; i++)
        if (g_str_equal(g_array_index(settings, struct setting, i).path, path))
            return &g_array_index(settings, struct setting, i);
    return NULL;
}
