/* docs/development.md: includes point one way. */
#include <glib.h>
#include <string.h>

#include "sim/base/pattern.h"
#include "tests/support/check.h"

/* A folder may include those above it in this list. A file belongs to the innermost. */
static const char *const layers[] = {
    "sim/base/",
    "sim/kernel/",
    "sim/yaml/",
    "sim/settings/",
    "sim/measured/",
    "sim/stats/",
    "sim/scenario/",
    "sim/world/",
    "sim/study/",
    "sim/rare/",
    "sim/store/",
    "sim/render/",
    "sim/report/",
    "models/keys/",
    "models/traffic/",
    "models/memcached/",
    "models/memcached/cache/",
    "models/memcached/observer/",
    "models/memcached/sampling/",
    "models/memcached/study/",
    "models/redis/server/",
    "models/redis/",
    "models/registry.",
    "cli/",
};

static size_t layer_of(const char *path)
{
    size_t layer = G_N_ELEMENTS(layers), longest = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        if (g_str_has_prefix(path, layers[i]) && strlen(layers[i]) > longest) {
            layer = i;
            longest = strlen(layers[i]);
        }
    }
    if (layer == G_N_ELEMENTS(layers))
        fail_msg("%s is in no layer; give it one here and in docs/development.md", path);
    return layer;
}

static bool may_include(const char *file, const char *header)
{
    bool crosses_models =
        g_str_has_prefix(file, "models/redis/") && g_str_has_prefix(header, "models/memcached/");
    return layer_of(header) <= layer_of(file) && !crosses_models;
}

/* Returns the number of includes in a file, or under a folder. */
static int check_includes(const char *path)
{
    g_autofree char *whole = g_build_filename(SOURCE_DIR, path, NULL);
    g_autoptr(GDir) folder = g_dir_open(whole, 0, NULL);
    int count = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        count += check_includes(inner);
    }
    g_autofree char *text = NULL;
    if (!line_matches("\\.[ch]$", path) || !g_file_get_contents(whole, &text, NULL, NULL))
        return count;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) header = line_match("^#include \"(.*?)\"", *line);
        if (header && !may_include(path, header[1]))
            fail_msg("%s must not include %s", path, header[1]);
        count += header != NULL;
    }
    return count;
}

static void includes_point_one_way(G_GNUC_UNUSED void **state)
{
    assert_false(may_include("sim/settings/bind.c", "sim/scenario/scenario.h"));
    assert_true(check_includes("sim") > 100);
    assert_true(check_includes("models") > 100);
    assert_true(check_includes("cli") > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(includes_point_one_way)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
