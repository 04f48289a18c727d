#include <stdio.h>
#include <string.h>

#include "cli/common/command.h"
#include "cli/common/examples.h"
#include "models/redis/init/draft.h"
#include "models/registry.h"
#include "sim/settings/bind_distribution.h"
#include "sim/settings/quantity.h"
#include "sim/study/study.h"
#include "sim/yaml/names.h"

/* The options that take a value. The files come first. */
enum {
    NODES,
    CONFIG,
    ZONES,
    RTT,
    CROSS_ZONE_RTT,
    STALLS,
    WATCHED,
    COLUMN,
    UNIT,
    ROWS,
    VALUE_OPTIONS
};

/* Collected as lists, so that one given twice is noticed. */
#define VALUE_OPTION(index, name, help, placeholder)                                               \
    [index] = {name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &lists[index], help, placeholder}

/* Each opens with a comment that asks its question. */
static void list_examples(void)
{
    for (size_t i = 0; example_names[i]; i++) {
        const char *text = example_texts[i];
        g_autoptr(GString) question = g_string_new_len(text, (gssize)strcspn(text, "?"));
        g_string_replace(question, "\n#", "", 0);
        const char *start = question->str + strspn(question->str, "# ");
        printf("%-20s %.*s?\n", example_names[i], (int)strcspn(start, "\n"), start);
    }
}

static void print_example(const char *name, GError **error)
{
    int index = names_find(example_names, name);
    g_autofree char *hint = names_hint(example_names, name);
    if (index >= 0)
        fputs(example_texts[index], stdout);
    else
        fail_with(error, ERROR_INPUT, "unknown example '%s'; %s", name, hint);
}

static bool check_options(const GOptionEntry *options, char **const *lists, GError **error)
{
    static const int needs[][2] = {{ZONES, NODES},   {CROSS_ZONE_RTT, ZONES}, {WATCHED, STALLS},
                                   {COLUMN, STALLS}, {UNIT, STALLS},          {ROWS, STALLS}};
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        if (lists[needs[i][0]] && !lists[needs[i][1]])
            return fail_with(error, ERROR_INPUT, "--%s needs --%s", options[needs[i][0]].long_name,
                             options[needs[i][1]].long_name);
    for (int i = 0; i < VALUE_OPTIONS; i++) {
        if (lists[i] && lists[i][1])
            return fail_with(error, ERROR_INPUT, "--%s is given twice", options[i].long_name);
        if (lists[i] && i <= STALLS && !g_file_test(*lists[i], G_FILE_TEST_IS_REGULAR))
            return fail_with(error, ERROR_INPUT,
                             "--%s %s: no such file; the scenario will refer to it, so it must be "
                             "saved, not piped",
                             options[i].long_name, *lists[i]);
    }
    return true;
}

/* What init prints must run, so a value that the simulator refuses is reported now. */
static bool check_draft(const char *text, GError **error)
{
    struct scenario *scenario = scenario_parse(text, "the new scenario", NULL, all_models, error);
    struct study *study = scenario ? study_new(scenario, false, error) : NULL;
    bool valid = study;
    g_clear_pointer(&study, study_free);
    scenario_free(scenario);
    return valid;
}

static bool print_draft(char **const *lists, GError **error)
{
    const char *values[VALUE_OPTIONS];
    for (int i = 0; i < VALUE_OPTIONS; i++)
        values[i] = lists[i] ? *lists[i] : NULL;
    struct draft_sources sources = {
        values[NODES],  values[CONFIG], values[ZONES], values[RTT],  values[CROSS_ZONE_RTT],
        values[STALLS], values[COLUMN], values[UNIT],  values[ROWS], 0};
    if (values[WATCHED] &&
        !(quantity_parse(PARAM_DURATION, values[WATCHED], NULL, &sources.watched_ns) &&
          sources.watched_ns > 0))
        return fail_with(error, ERROR_INPUT, "--watched: expected a period such as 12h or 7d");
    if (sources.unit && quantity_time_unit_ns(sources.unit) == 0)
        return fail_with(error, ERROR_INPUT, "--unit: expected a unit such as us, ms or s");
    if (sources.rows && names_find(distribution_row_names, sources.rows) < 0)
        return fail_with(error, ERROR_INPUT, "--rows: expected events or gauge");
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *text = draft_scenario(&sources, warnings, error);
    if (!text || !check_draft(text, error))
        return false;
    for (size_t i = 0; i < warnings->len; i++)
        fprintf(stderr, "cachequake: %s\n", (const char *)warnings->pdata[i]);
    fputs(text, stdout);
    return true;
}

static void print_asked(char **examples, bool wants_list, char **const *lists, GError **error)
{
    bool has_files = false;
    for (int i = 0; i < VALUE_OPTIONS; i++)
        has_files |= lists[i] != NULL;
    if (g_strv_length(examples) + wants_list + has_files > 1)
        fail_with(error, ERROR_INPUT, "give one example, --list, or your own files");
    else if (wants_list)
        list_examples();
    else if (examples[0])
        print_example(examples[0], error);
    else
        print_draft(lists, error);
}

static int init(char **argv, GError **error)
{
    char **lists[VALUE_OPTIONS] = {0};
    gboolean wants_list = false;
    const GOptionEntry options[] = {
        VALUE_OPTION(NODES, "nodes", "CLUSTER NODES or nodes.conf", "FILE"),
        VALUE_OPTION(CONFIG, "config", "redis.conf or CONFIG GET", "FILE"),
        VALUE_OPTION(ZONES, "zones", "A host and its zone on each line", "FILE"),
        VALUE_OPTION(RTT, "rtt", "ping, fping or a CSV of round trips", "FILE"),
        VALUE_OPTION(CROSS_ZONE_RTT, "cross-zone-rtt", "The same, between zones", "FILE"),
        VALUE_OPTION(STALLS, "stalls",
                     "One node's --latency-history, LATENCY HISTORY, SLOWLOG or CSV", "FILE"),
        VALUE_OPTION(WATCHED, "watched", "The period that the stalls cover, such as 7d", "PERIOD"),
        VALUE_OPTION(COLUMN, "column", "The CSV column that has the stalls", "HEADING"),
        VALUE_OPTION(UNIT, "unit", "The unit of that column's bare numbers, such as ms", "UNIT"),
        VALUE_OPTION(ROWS, "rows", "What its rows are: events, or a gauge's readings",
                     "events|gauge"),
        FLAG_OPTION("list", &wants_list, "List the examples"),
        {0},
    };
    g_auto(GStrv) examples = command_parse(&init_command, options, argv, error);
    if (examples && check_options(options, lists, error))
        print_asked(examples, wants_list, lists, error);
    for (int i = 0; i < VALUE_OPTIONS; i++)
        g_strfreev(lists[i]);
    return EXIT_SUCCESS;
}

const struct command init_command = {
    "init", "[EXAMPLE]", "Print a scenario: an example, or one made from your cluster's files",
    init};
