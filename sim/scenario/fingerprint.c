#include "sim/scenario/fingerprint.h"

#include <string.h>

static void add_text(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* A file stands as its number, which tells the settings that share one. */
static void add_file(GChecksum *checksum, GHashTable *numbers, const char *name)
{
    if (!g_hash_table_contains(numbers, name))
        g_hash_table_insert(numbers, (void *)name,
                            g_strdup_printf("%u", g_hash_table_size(numbers)));
    add_text(checksum, g_hash_table_lookup(numbers, name));
}

static void add_tree(GChecksum *checksum, GHashTable *files, const struct tree *tree,
                     const char *path)
{
    if (g_str_equal(path, ".run.max-time") || g_str_equal(path, ".run.seed") ||
        (tree->kind == TREE_NULL && !g_str_has_prefix(path, ".sweep.")))
        return;
    if (!g_str_equal(path, ".run")) /* It may be there for those two alone. */
        add_text(checksum, path);
    if (tree->names_file)
        add_file(checksum, files, tree->text);
    else if (tree->kind == TREE_SCALAR)
        add_text(checksum, tree->text);
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree *child = tree->children[i];
        g_autofree char *longer =
            g_strjoin(".", path, tree->kind == TREE_MAP ? child->key : "", NULL);
        add_tree(checksum, files, child, longer);
    }
}

void fingerprint_add(GChecksum *checksum, const struct tree *scenario)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    add_tree(checksum, files, scenario, "");
}
