/* The links, scenarios, queries and commands in the manual work. */
#include <glob.h>
#include <string.h>

#include "tests/cli/scenarios.h"

static char *read_page(const char *page)
{
    char *text = NULL;
    assert_true(g_file_get_contents(page, &text, NULL, NULL));
    return text;
}

/* The first group of each match. */
static GPtrArray *find_all(const char *pattern, const char *page)
{
    g_autofree char *text = read_page(page);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    return found;
}

static void check_all(const char *pattern, void (*check)(const char *page, const char *found))
{
    glob_t pages;
    assert_int_equal(glob(SOURCE_DIR "/{.,docs,docs/*}/*.md", GLOB_BRACE, NULL, &pages), 0);
    guint count = 0;
    for (char **page = pages.gl_pathv; *page; page++) {
        g_autoptr(GPtrArray) found = find_all(pattern, *page);
        for (guint i = 0; i < found->len; i++, count++)
            check(*page, found->pdata[i]);
    }
    globfree(&pages);
    assert_true(count > 0);
}

static bool has_anchor(const char *page, const char *anchor)
{
    g_autoptr(GPtrArray) headings = find_all("^#+ (.*)$", page);
    g_autoptr(GRegex) punctuation = g_regex_new("[^\\w -]", 0, 0, NULL);
    for (guint i = 0; i < headings->len; i++) {
        g_autofree char *words =
            g_regex_replace_literal(punctuation, headings->pdata[i], -1, 0, "", 0, NULL);
        if (g_ascii_strcasecmp(g_strdelimit(words, " ", '-'), anchor) == 0)
            return true;
    }
    return false;
}

static void check_link(const char *page, const char *link)
{
    g_auto(GStrv) parts = g_strsplit(link, "#", 2);
    g_autofree char *folder = g_path_get_dirname(page);
    g_autofree char *target = *parts[0] ? g_build_filename(folder, parts[0], NULL) : g_strdup(page);
    if (!file_exists(target) || (parts[1] && !has_anchor(target, parts[1])))
        fail_msg("%s: the link to %s is broken", page, link);
}

static void links_lead_somewhere(G_GNUC_UNUSED void **state)
{
    check_all("\\]\\(([^):]+)\\)", check_link);
}

static void check_scenario(G_GNUC_UNUSED const char *page, const char *text)
{
    write_file("sample.yaml", text);
    assert_status(cachequake("check", "sample.yaml"), 0);
}

static void whole_scenarios_are_valid(G_GNUC_UNUSED void **state)
{
    check_all("^```yaml\\n(model:(?s).*?)^```", check_scenario);
}

static void check_query(G_GNUC_UNUSED const char *page, const char *statement)
{
    g_autofree char *then = g_strconcat(statement, "SELECT 'no error'", NULL);
    assert_contains(query("a.sqlite", then), "no error");
}

static void queries_run(G_GNUC_UNUSED void **state)
{
    assert_status(cachequake(RUN_FAILOVER), 0);
    check_all("^```sql\\n((?s).*?)^```", check_query);
}

/* The figures change with any change to the model or the sampler, and the columns and the ends of
 * lines move with them. */
static char *without_figures(const char *text)
{
    g_autoptr(GRegex) figures = g_regex_new("[-+]?\\d[\\d.,]*|\\s+", 0, 0, NULL);
    return g_regex_replace_literal(figures, text, -1, 0, "", 0, NULL);
}

/* Runs each line that starts with "$ ", and looks for the lines below it in what it prints. */
static void replay(const char *transcript)
{
    g_auto(GStrv) lines = g_strsplit(transcript, "\n", -1);
    g_autofree char *output = NULL;
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "$ ")) {
            g_autofree char *script =
                g_strconcat("cachequake() { \"$0\" \"$@\"; }; ", *line + strlen("$ "), NULL);
            struct outcome outcome = run_tool("sh", "-c", script, CACHEQUAKE_BINARY);
            assert_status(outcome, 0);
            g_free(output);
            output = without_figures(outcome.out);
        } else if (!g_str_equal(*line, "...")) {
            g_autofree char *shown = without_figures(*line);
            assert_non_null(output);
            assert_contains(output, shown);
        }
    }
}

/* Follows a page as its reader would, who adds each block of YAML to `file`. */
static void follow(const char *page, const char *file)
{
    g_autoptr(GPtrArray) blocks = find_all("^```((?:yaml|console)\\n(?s).*?)^```", page);
    g_autoptr(GString) scenario = g_string_new(NULL);
    assert_true(blocks->len > 0);
    for (guint i = 0; i < blocks->len; i++) {
        const char *block = blocks->pdata[i], *body = strchr(block, '\n') + 1;
        if (g_str_has_prefix(block, "yaml"))
            write_file(file, g_string_append(scenario, body)->str);
        else
            replay(body);
    }
}

static void the_readme_can_be_followed(G_GNUC_UNUSED void **state)
{
    follow(SOURCE_DIR "/README.md", "readme.yaml");
}

static void the_tutorial_can_be_followed(G_GNUC_UNUSED void **state)
{
    follow(SOURCE_DIR "/docs/tutorial.md", "shop.yaml");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_lead_somewhere),
        scenario_test(whole_scenarios_are_valid),
        scenario_test(queries_run),
        scratch_test(the_readme_can_be_followed),
        scratch_test(the_tutorial_can_be_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
