#include "sim/scenario/fingerprint.h"

#include <string.h>

enum { FILE_BYTES_READ = 4 << 20 }; /* A trace may have gigabytes. */

static void add_text(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static bool add_file(GChecksum *checksum, const char *name)
{
    g_autoptr(GMappedFile) file =
        g_file_test(name, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(name, false, NULL) : NULL;
    if (!file)
        return false;
    size_t bytes = g_mapped_file_get_length(file);
    g_autofree char *size = g_strdup_printf("%zu", bytes);
    add_text(checksum, size);
    g_checksum_update(checksum, (const guchar *)g_mapped_file_get_contents(file),
                      (gssize)MIN(bytes, FILE_BYTES_READ));
    return true;
}

static void add_tree(GChecksum *checksum, const struct tree *tree, const char *path)
{
    if (tree->kind == TREE_NULL || g_str_equal(path, ".run.max-time") ||
        g_str_equal(path, ".run.seed"))
        return;
    if (!g_str_equal(path, ".run")) /* It may be there for those two alone. */
        add_text(checksum, path);
    if (tree->kind == TREE_SCALAR && !(tree->names_file && add_file(checksum, tree->text)))
        add_text(checksum, tree->text);
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree *child = tree->children[i];
        g_autofree char *longer =
            g_strjoin(".", path, tree->kind == TREE_MAP ? child->key : "", NULL);
        add_tree(checksum, child, longer);
    }
}

char *fingerprint_of(const struct tree *scenario)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    add_tree(checksum, scenario, "");
    return g_strdup(g_checksum_get_string(checksum));
}
