/* docs/guides/development.md: includes point one way between all folders, so they form no cycle. */
#include <glib.h>

#include "sim/base/pattern.h"
#include "tests/support/check.h"

/* Every folder with code. Each may include only itself and those before it. */
static const char *const folders[] = {
    "sim/base",
    "sim/kernel",
    "sim/stats",
    "sim/yaml",
    "sim/settings",
    "sim/measured",
    "sim/prometheus",
    "sim/draft",
    "sim/scenario",
    "sim/world",
    "sim/study",
    "sim/harm",
    "sim/rare",
    "sim/store",
    "sim/render",
    "sim/render/figure",
    "sim/render/gnuplot",
    "sim/report",
    "sim/tune",
    "models/keys",
    "models/traffic/trace",
    "models/traffic",
    "models/client",
    "models/memcached",
    "models/memcached/cache",
    "models/memcached/observer",
    "models/memcached/sampling",
    "models/memcached/study",
    "models/memcached/init",
    "models/redis/server",
    "models/redis/common",
    "models/redis/cluster",
    "models/redis/cluster/node",
    "models/redis/cluster/reshard",
    "models/redis/cluster/runtime",
    "models/redis/sentinel",
    "models/redis/clients",
    "models/redis/import",
    "models/redis/trial",
    "models/redis/trial/cluster",
    "models/redis/trial/sentinel",
    "models/redis/study",
    "models/redis/advice",
    "models/redis",
    "models/redis/live",
    "models/redis/init",
    "models/redis/backtest",
    "models",
    "cli/common",
    "cli",
};

/* Patterns for a file, and for the headers that it may not include although they come before it. */
static const struct {
    const char *file, *header;
} barriers[] = {
    {"^models/redis/", "^models/memcached/"},
    /* The protocol's state is private. */
    {"^(?!models/redis/cluster/)", "^models/redis/cluster/.*/"},
    {"^(?!models/redis/sentinel/)", "^models/redis/sentinel/state\\.h"},
    /* The two protocols know nothing of each other, and what they share knows neither. */
    {"^models/redis/(sentinel/|clients/|trial/sentinel/|trial/[^/]*$)",
     "^models/redis/(trial/)?cluster/"},
    {"^models/redis/(clients/|trial/[^/]*$)", "^models/redis/sentinel/"},
    /* The insides of a server, and of a client, are private too. */
    {"^(?!models/redis/server/)", "^models/redis/server/link\\.h"},
    {"^(?!models/redis/clients/)", "^models/redis/clients/state\\.h"},
    {"^(?!models/memcached/sampling/)", "^models/memcached/sampling/state\\.h"},
    {"^(?!sim/world/)", "^sim/world/internal\\.h"},
    /* Protocol code knows nothing of weights and scores. */
    {"^models/redis/(server|common|cluster|sentinel)/", "^sim/(rare|harm|stats)/"},
};

struct findings {
    GString *complaints;
    int includes;
    int files_in[G_N_ELEMENTS(folders)];
};

/* The place of a file's folder in the list, or -1. */
static int place_of(const char *file)
{
    g_autofree char *folder = g_path_get_dirname(file);
    for (size_t place = 0; place < G_N_ELEMENTS(folders); place++)
        if (g_str_equal(folder, folders[place]))
            return (int)place;
    return -1;
}

static bool may_include(const char *file, const char *header)
{
    for (size_t i = 0; i < G_N_ELEMENTS(barriers); i++)
        if (line_matches(barriers[i].file, file) && line_matches(barriers[i].header, header))
            return false;
    return place_of(header) >= 0 && place_of(header) <= place_of(file);
}

static void check_file(struct findings *findings, const char *file, const char *text)
{
    if (place_of(file) < 0) {
        g_string_append_printf(findings->complaints,
                               "%s: list its folder here and in docs/guides/development.md\n",
                               file);
        return;
    }
    findings->files_in[place_of(file)]++;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) header = line_match("^\\s*#\\s*include\\s*\"(.*?)\"", *line);
        findings->includes += header != NULL;
        if (header && !may_include(file, header[1]))
            g_string_append_printf(findings->complaints, "%s must not include %s\n", file,
                                   header[1]);
    }
}

/* A file, or all that is under a folder. */
static void check_path(struct findings *findings, const char *path)
{
    g_autofree char *whole = g_build_filename(SOURCE_DIR, path, NULL);
    g_autoptr(GDir) folder = g_dir_open(whole, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        check_path(findings, inner);
    }
    g_autofree char *text = NULL;
    if (line_matches("\\.[ch]$", path) && g_file_get_contents(whole, &text, NULL, NULL))
        check_file(findings, path, text);
}

static void includes_point_one_way(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) complaints = g_string_new(NULL);
    struct findings findings = {.complaints = complaints};
    check_path(&findings, "sim");
    check_path(&findings, "models");
    check_path(&findings, "cli");
    for (size_t place = 0; place < G_N_ELEMENTS(folders); place++)
        if (!findings.files_in[place])
            g_string_append_printf(complaints, "%s is listed, but has no code\n", folders[place]);
    assert_string_equal(complaints->str, "");
    assert_true(findings.includes > 500);
}

static void the_check_objects_to_each_kind_of_wrong_include(G_GNUC_UNUSED void **state)
{
    assert_true(
        may_include("models/redis/trial/cluster/backend.c", "models/redis/cluster/serving.h"));
    assert_false(may_include("sim/settings/bind.c", "sim/scenario/scenario.h"));
    assert_false(may_include("sim/render/export.c", "sim/render/figure/figure.h"));
    assert_false(may_include("models/redis/server/server.c", "models/redis/cluster/cluster.h"));
    assert_false(may_include("models/redis/clients/call.c", "models/redis/cluster/node/state.h"));
    assert_false(may_include("models/redis/model.c", "models/memcached/model.h"));
    assert_false(may_include("cli/run.c", "../sim/base/error.h"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(includes_point_one_way),
        cmocka_unit_test(the_check_objects_to_each_kind_of_wrong_include),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
