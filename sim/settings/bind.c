#include "sim/settings/bind.h"

#include <string.h>

#include "sim/settings/bind_distribution.h"
#include "sim/settings/files.h"
#include "sim/settings/quantity.h"
#include "sim/yaml/names.h"

void binder_init(struct binder *binder)
{
    *binder = (struct binder){.arena = arena_new(),
                              .file_notes = g_string_new(""),
                              .assumptions = g_array_new(FALSE, FALSE, sizeof(struct assumption)),
                              .assumed = g_hash_table_new(g_str_hash, g_str_equal),
                              .defaults = g_hash_table_new(NULL, NULL),
                              .paths = g_string_chunk_new(4096),
                              .files = g_hash_table_new(g_str_hash, g_str_equal)};
}

void binder_clear(struct binder *binder)
{
    g_string_free(binder->file_notes, TRUE);
    g_string_chunk_free(binder->paths);
    g_hash_table_unref(binder->defaults);
    g_hash_table_unref(binder->files);
    g_hash_table_unref(binder->assumed);
    g_array_unref(binder->assumptions);
    g_ptr_array_unref(binder->arena);
}

const char *bind_path(struct binder *binder, const char *parent, const char *name)
{
    g_autofree char *path = g_strconcat(parent, *parent ? "." : "", name, NULL);
    return g_string_chunk_insert_const(binder->paths, path);
}

const struct param *bind_find(const struct param *table, const char *name, const struct tree *at,
                              const char *path, GError **error)
{
    const struct param *param = param_find(table, name);
    if (param)
        return param;
    for (const struct param *section = table; section->name; section++)
        if (section->type == PARAM_SECTION && section->members &&
            param_find(section->members, name)) {
            tree_refuse(at, path, error, "'%s' belongs under '%s', so its path is %s%s%s.%s", name,
                        section->name, path, *path ? "." : "", section->name, name);
            return NULL;
        }
    g_autofree const char **names = param_names(table);
    tree_unknown(at, path, error, "setting", name, names);
    return NULL;
}

bool bind_quantity(const struct param *param, const struct tree *tree, const char *path,
                   double *value, GError **error)
{
    if (tree->kind == TREE_LIST)
        return tree_expected(tree, path, error,
                             "one value (to try several, list them under `sweep`)");
    if (tree->kind != TREE_SCALAR ||
        !quantity_parse(param->type, tree->text, param->bare_unit, value))
        return tree_expected(tree, path, error, quantity_description(param->type));
    if (*value >= param->min && *value <= param_max(param))
        return true;
    g_autofree char *range = param_range(param);
    const bool is_percentage =
        param->type == PARAM_PROBABILITY && *value > 1 && *value <= 100 && !strchr(tree->text, '%');
    g_autofree char *expected =
        g_strconcat(range, is_percentage ? ", or a percentage with its % sign" : "", NULL);
    return tree_expected(tree, path, error, expected);
}

static bool bind_integer(const struct param *param, const struct tree *tree, const char *path,
                         int64_t *field, GError **error)
{
    double value = 0;
    if (!bind_quantity(param, tree, path, &value, error))
        return false;
    gint64 exact; /* A seed may have more digits than a double holds. */
    bool plain = param->type == PARAM_COUNT &&
                 g_ascii_string_to_signed(tree->text, 10, G_MININT64, G_MAXINT64, &exact, NULL);
    *field = plain ? exact : (int64_t)value;
    return true;
}

static bool bind_text(const struct tree *tree, const char *path, const char **field, GError **error)
{
    *field = tree->text;
    return tree->kind == TREE_SCALAR || tree_expected(tree, path, error, "text");
}

static bool bind_names(struct binder *binder, struct tree *tree, const char *path,
                       const char ***field, GError **error)
{
    bool is_list = tree->kind == TREE_LIST;
    size_t count = is_list ? tree->count : 1;
    if (count == 0 || (!is_list && tree->kind != TREE_SCALAR))
        return tree_expected(tree, path, error, "a name or a list of names");
    *field = arena_allocate(binder->arena, count + 1, sizeof **field);
    for (size_t i = 0; i < count; i++)
        if (!bind_text(is_list ? tree->children[i] : tree, path, &(*field)[i], error))
            return false;
    return true;
}

static bool bind_flag(const struct tree *tree, const char *path, bool *field, GError **error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", NULL};
    int index = names_find(words, tree->text);
    *field = index % 2 == 1;
    return index >= 0 || tree_expected(tree, path, error, "yes or no");
}

static bool bind_choice(const struct param *param, const struct tree *tree, const char *path,
                        int *field, GError **error)
{
    *field = names_find(param->choices, tree->text);
    if (*field >= 0)
        return true;
    if (tree->kind == TREE_SCALAR)
        return tree_unknown(tree, path, error, "value", tree->text, param->choices);
    g_autofree char *list = g_strjoinv(" or ", (char **)param->choices);
    return tree_expected(tree, path, error, list);
}

static bool bind_file(struct binder *binder, const struct param *param, struct tree *tree,
                      const char *path, const void **field, GError **error)
{
    const struct known_file *known = files_read(binder, NULL, param, tree, path, error);
    *field = known ? known->contents : NULL;
    return known;
}

/* A default that differs between points is listed with each of its values. */
static void assume(struct binder *binder, const struct param *param, const char *path,
                   const char *value)
{
    if (!g_hash_table_contains(binder->assumed, path)) {
        bool is_ideal = !param->fallback || g_str_equal(value, param->fallback);
        struct assumption assumption = {path, value, is_ideal ? param->ideal : NULL};
        g_hash_table_add(binder->assumed, (void *)path);
        g_array_append_val(binder->assumptions, assumption);
        return;
    }
    for (guint i = 0; param->implied && i < binder->assumptions->len; i++) {
        struct assumption *known = &g_array_index(binder->assumptions, struct assumption, i);
        if (known->path == path && !strstr(known->value, value))
            known->value = arena_printf(binder->arena, "%s or %s", known->value, value);
    }
}

static struct tree *default_tree(struct binder *binder, const char *text, GError **error)
{
    struct tree *tree = g_hash_table_lookup(binder->defaults, text);
    if (!tree) {
        tree = tree_parse(binder->arena, text, strlen(text),
                          (struct tree_origin){.name = "default"}, error);
        g_hash_table_insert(binder->defaults, (void *)text, tree);
    }
    return tree;
}

static bool bind_default(struct binder *binder, const struct param *param, const char *path,
                         void *field, GError **error)
{
    const char *text =
        param->implied ? param->implied((char *)field - param->offset) : param->fallback;
    if (text) {
        struct tree *tree = default_tree(binder, text, error);
        assume(binder, param, path, text);
        return tree && bind_value(binder, param, tree, path, field, error);
    }
    if (param->ideal)
        assume(binder, param, path, "none");
    if (param->type != PARAM_SECTION)
        return true;
    for (const struct param *member = param->members; member && member->name; member++)
        if (!bind_default(binder, member, bind_path(binder, path, member->name),
                          (char *)field + member->offset, error))
            return false;
    return true;
}

static bool respell_keys(const struct param *members, struct tree *map, const char *path,
                         GError **error)
{
    for (size_t i = 0; i < map->count; i++) {
        struct tree *child = map->children[i];
        const struct param *member = bind_find(members, child->key, child, path, error);
        if (!member)
            return false;
        child->key = member->name;
        if (tree_child(map, member->name) != child)
            return tree_refuse(child, path, error, "'%s' and '%s' are one setting; keep one",
                               member->name, member->alias);
    }
    return true;
}

static bool bind_member(struct binder *binder, const struct param *member, struct tree *map,
                        const char *parent, void *field, GError **error)
{
    const char *path = bind_path(binder, parent, member->name);
    struct tree *child = tree_child(map, member->name);
    /* A heading whose lines are all commented out is as good as absent. */
    bool is_heading = member->type == PARAM_SECTION || member->type == PARAM_ENTRIES;
    if (child && !(is_heading && child->kind == TREE_NULL))
        return bind_value(binder, member, child, path, field, error);
    if (member->required)
        return tree_refuse(map, parent, error, "'%s' is missing%s%s", member->name,
                           member->help ? ". " : "", member->help ? member->help : "");
    return bind_default(binder, member, path, field, error);
}

static bool refuse_section(struct binder *binder, const struct param *param,
                           const struct tree *tree, const char *path, GError **error)
{
    g_autofree const char **names = param_names(param->members);
    g_autofree char *members = g_strjoinv(", ", (char **)names);
    g_autofree char *words = param->choices ? g_strjoinv(", ", (char **)param->choices) : NULL;
    return tree_expected(tree, path, error,
                         arena_printf(binder->arena, "%s%ssettings as 'name: value' (%s)",
                                      words ? words : "", words ? " or " : "", members));
}

static bool bind_section(struct binder *binder, const struct param *param, struct tree *tree,
                         const char *path, void *field, GError **error)
{
    if (tree->kind == TREE_SCALAR && param_word_member(param))
        tree = tree_with(binder->arena, NULL,
                         tree_renamed(binder->arena, tree, param_word_member(param)));
    if (tree->kind != TREE_MAP && !(param->choices && names_find(param->choices, tree->text) >= 0))
        return refuse_section(binder, param, tree, path, error);
    if (!respell_keys(param->members, tree, path, error))
        return false;
    tree = files_supply(binder, param->members, tree, path, error);
    if (!tree)
        return false;
    for (const struct param *member = param->members; member->name; member++)
        if (!bind_member(binder, member, tree, path, (char *)field + member->offset, error))
            return false;
    return true;
}

static bool is_entry_name(const char *name)
{
    for (const char *letter = name; *letter; letter = g_utf8_next_char(letter)) {
        GUnicodeType type = g_unichar_type(g_utf8_get_char(letter));
        if (*letter == '.' || type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
            type == G_UNICODE_PARAGRAPH_SEPARATOR)
            return false;
    }
    return *name;
}

static bool bind_entries(struct binder *binder, const struct param *param, struct tree *tree,
                         const char *path, struct param_entries *field, GError **error)
{
    if (tree->kind != TREE_MAP)
        return tree_expected(tree, path, error, "entries that you name, as 'my-name: {...}'");
    tree_index(binder->arena, tree);
    char *items = arena_allocate(binder->arena, tree->count, param->entry_bytes);
    *field = (struct param_entries){items, tree->count};
    for (size_t i = 0; i < tree->count; i++) {
        struct tree *entry = tree->children[i];
        void *item = items + i * param->entry_bytes;
        if (!is_entry_name(entry->key))
            return tree_refuse(entry, path, error, "'%s' needs a name on one line, without dots",
                               entry->key);
        if (entry->kind == TREE_SCALAR && param_find(param->members, entry->key))
            return tree_refuse(entry, path, error, "put '%s' under a name, as 'my-name: {%s: ...}'",
                               entry->key, entry->key);
        *(const char **)item = entry->key;
        if (!bind_section(binder, param, entry, bind_path(binder, path, entry->key), item, error))
            return false;
    }
    return true;
}

bool bind_value(struct binder *binder, const struct param *param, struct tree *tree,
                const char *path, void *field, GError **error)
{
    switch (param->type) {
    case PARAM_TEXT:
        return bind_text(tree, path, field, error);
    case PARAM_NAMES:
        return bind_names(binder, tree, path, field, error);
    case PARAM_FLAG:
        return bind_flag(tree, path, field, error);
    case PARAM_CHOICE:
        return bind_choice(param, tree, path, field, error);
    case PARAM_COUNT:
    case PARAM_DURATION:
    case PARAM_SIZE:
        return bind_integer(param, tree, path, field, error);
    case PARAM_DISTRIBUTION:
        return bind_distribution(binder, param, tree, path, field, error);
    case PARAM_FILE:
        return bind_file(binder, param, tree, path, field, error);
    case PARAM_SECTION:
        return !param->members || bind_section(binder, param, tree, path, field, error);
    case PARAM_ENTRIES:
        return bind_entries(binder, param, tree, path, field, error);
    default:
        return bind_quantity(param, tree, path, field, error);
    }
}
