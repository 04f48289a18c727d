#include "sim/settings/files.h"

#include <string.h>

static const char *absolute_name(struct binder *binder, const struct tree *name)
{
    if (g_path_is_absolute(name->text))
        return name->text;
    g_autofree char *folder = g_path_get_dirname(name->origin->is_file ? name->origin->name : ".");
    g_autofree char *absolute_folder = g_canonicalize_filename(folder, NULL);
    return arena_keep(binder->arena, g_build_filename(absolute_folder, name->text, NULL));
}

static bool holds_contents(const struct tree *value)
{
    return strchr(value->text, '\n');
}

void files_anchor(struct binder *binder, struct tree *name)
{
    if (holds_contents(name))
        return;
    name->text = absolute_name(binder, name);
    name->names_file = true;
}

const struct known_file *files_read(struct binder *binder, const struct param *section,
                                    const struct param *param, struct tree *name, const char *path,
                                    GError **error)
{
    if (name->kind != TREE_SCALAR) {
        tree_expected(name, path, error, "the name of a file");
        return NULL;
    }
    files_anchor(binder, name);
    char *key = arena_printf(binder->arena, "%s=%s", param->name, name->text);
    struct known_file *known = g_hash_table_lookup(binder->files, key);
    if (known)
        return known;
    g_autoptr(GError) cause = NULL;
    known = arena_allocate(binder->arena, 1, sizeof *known);
    known->file = (struct param_file){name->text, .arena = binder->arena, .section = section};
    if (holds_contents(name)) {
        known->file.text = name->text;
        known->file.name = arena_printf(binder->arena, "the text of %s", param->name);
    }
    known->contents = param->read_file ? param->read_file(&known->file, &cause) : name->text;
    if (cause) {
        tree_refuse(name, path, error, "%s", cause->message);
        return NULL;
    }
    g_hash_table_insert(binder->files, key, known);
    if (known->file.supplied) {
        g_autofree char *values = tree_write(known->file.supplied, true);
        g_string_append_printf(binder->file_notes, "# %s gave %s\n", path, values);
    }
    return known;
}

struct tree *files_supply(struct binder *binder, const struct param *members, struct tree *map,
                          const char *path, GError **error)
{
    struct tree *filled = map;
    for (const struct param *member = members; member->name; member++) {
        struct tree *name = member->type == PARAM_FILE ? tree_child(map, member->name) : NULL;
        if (!name)
            continue;
        const struct known_file *known =
            files_read(binder, members, member, name, bind_path(binder, path, member->name), error);
        if (!known)
            return NULL;
        for (size_t i = 0; known->file.supplied && i < known->file.supplied->count; i++)
            filled = tree_with(binder->arena, filled, known->file.supplied->children[i]);
    }
    return filled;
}
