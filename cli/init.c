#include <stdio.h>
#include <string.h>

#include "cli/common/command.h"
#include "cli/common/examples.h"
#include "models/memcached/init/draft.h"
#include "models/redis/init/draft.h"
#include "models/redis/init/exported.h"
#include "models/registry.h"
#include "sim/prometheus/query.h"
#include "sim/settings/bind_distribution.h"
#include "sim/settings/quantity.h"
#include "sim/study/study.h"
#include "sim/yaml/names.h"

#define USUAL_PERIOD_NS (7 * 86400.0 * NS_PER_S)

/* The options that take a value. */
enum {
    FROM,
    PROMETHEUS,
    SELECTOR,
    PERIOD,
    CACERT,
    NODES,
    CONFIG,
    INFO,
    SENTINEL,
    MASTER,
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
    static const int needs[][2] = {
        {SELECTOR, PROMETHEUS}, {PERIOD, PROMETHEUS}, {CACERT, PROMETHEUS}, {WATCHED, STALLS},
        {COLUMN, STALLS},       {UNIT, STALLS},       {ROWS, STALLS}};
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        if (lists[needs[i][0]] && !lists[needs[i][1]])
            return fail_with(error, ERROR_INPUT, "--%s needs --%s", options[needs[i][0]].long_name,
                             options[needs[i][1]].long_name);
    for (int i = 0; i < VALUE_OPTIONS; i++)
        if (lists[i] && lists[i][1])
            return fail_with(error, ERROR_INPUT, "--%s is given twice", options[i].long_name);
    return !!lists[FROM] + !!lists[PROMETHEUS] + !!lists[INFO] <= 1 ||
           fail_with(error, ERROR_INPUT,
                     "--from, --prometheus and --info tell the same; give one of them");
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

static bool read_period(const char *option, const char *text, double *period_ns, GError **error)
{
    return !text || (quantity_parse(PARAM_DURATION, text, NULL, period_ns) && *period_ns > 0) ||
           fail_with(error, ERROR_INPUT, "%s: expected a period such as 12h or 7d", option);
}

static struct metrics *load_metrics(const char *const *values, GError **error)
{
    const char *source = values[PROMETHEUS], *token = g_getenv("PROMETHEUS_TOKEN");
    double period_ns = USUAL_PERIOD_NS;
    if (!read_period("--period", values[PERIOD], &period_ns, error))
        return NULL;
    if (line_matches("^(?i)https?://", source))
        return prometheus_fetch(
            &(struct prometheus_query){source, values[SELECTOR], period_ns / NS_PER_S,
                                       token && *token ? token : NULL, values[CACERT]},
            (const struct exporter *const[]){&redis_exporter, &memcached_exporter, NULL}, error);
    if (!g_file_test(source, G_FILE_TEST_EXISTS))
        fail_with(error, ERROR_INPUT,
                  "--prometheus: expected a URL that begins with http:// or https://, or a file "
                  "that exists");
    else if (values[SELECTOR] || values[PERIOD] || values[CACERT])
        fail_with(error, ERROR_INPUT,
                  "--selector, --period and --cacert are for a URL; a saved reply is read whole");
    else
        return metrics_read(source, error);
    return NULL;
}

static char *draft_from_metrics(const char *const *values, const struct draft_sources *sources,
                                GPtrArray *warnings, GError **error)
{
    bool has_redis = metrics_have(sources->metrics, redis_exporter.prefix), has_files = false;
    for (int i = NODES; i < VALUE_OPTIONS; i++)
        has_files |= values[i] != NULL;
    if (has_redis == metrics_have(sources->metrics, memcached_exporter.prefix))
        fail_with(error, ERROR_INPUT,
                  "%s: expected the series of either redis_exporter or memcached_exporter, with "
                  "their names; "
                  "query them as they are, without rate() or sum()",
                  sources->metrics->about);
    else if (!has_redis && has_files)
        fail_with(error, ERROR_INPUT,
                  "the series are memcached's, and the other files are for Redis; leave them out");
    else
        return has_redis ? draft_scenario(sources, warnings, error)
                         : memcached_draft_scenario(sources->metrics, warnings, error);
    return NULL;
}

static char *draft(const char *const *values, GPtrArray *warnings, GError **error)
{
    struct draft_sources sources = {
        values[NODES], values[CONFIG],           values[INFO],   values[SENTINEL], values[ZONES],
        values[RTT],   values[CROSS_ZONE_RTT],   values[STALLS], values[COLUMN],   values[UNIT],
        values[ROWS],  .master = values[MASTER], values[FROM]};
    if (!read_period("--watched", values[WATCHED], &sources.watched_ns, error))
        return NULL;
    if (!values[PROMETHEUS])
        return draft_scenario(&sources, warnings, error);
    struct metrics *metrics = load_metrics(values, error);
    sources.metrics = metrics;
    char *text = metrics ? draft_from_metrics(values, &sources, warnings, error) : NULL;
    metrics_free(metrics);
    return text;
}

static bool print_draft(char **const *lists, GError **error)
{
    const char *values[VALUE_OPTIONS];
    for (int i = 0; i < VALUE_OPTIONS; i++)
        values[i] = lists[i] ? *lists[i] : NULL;
    if (values[UNIT] && quantity_time_unit_ns(values[UNIT]) == 0)
        return fail_with(error, ERROR_INPUT, "--unit: expected a unit such as us, ms or s");
    if (values[ROWS] && names_find(distribution_row_names, values[ROWS]) < 0)
        return fail_with(error, ERROR_INPUT, "--rows: expected events or gauge");
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *text = draft(values, warnings, error);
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
        VALUE_OPTION(FROM, "from", "A folder that `collect` has written", "FOLDER"),
        VALUE_OPTION(PROMETHEUS, "prometheus",
                     "A server, with any token in PROMETHEUS_TOKEN; or a saved reply", "URL|FILE"),
        VALUE_OPTION(SELECTOR, "selector", "The labels of one deployment, such as job=\"redis\"",
                     "LABELS"),
        VALUE_OPTION(PERIOD, "period", "How far back to query (default: 7d)", "PERIOD"),
        VALUE_OPTION(CACERT, "cacert", "The authorities to trust (default: the system's)", "FILE"),
        VALUE_OPTION(NODES, "nodes", "CLUSTER NODES, CLUSTER SHARDS or nodes.conf", "FILE"),
        VALUE_OPTION(CONFIG, "config", "redis.conf or CONFIG GET", "FILE"),
        VALUE_OPTION(INFO, "info", "A primary's INFO ALL", "FILE"),
        VALUE_OPTION(SENTINEL, "sentinel", "sentinel.conf, for a primary under Sentinel", "FILE"),
        VALUE_OPTION(MASTER, "master", "Which of its primaries", "NAME"),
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
    "init", "[EXAMPLE]", "Print a scenario: an example, or one made from your own cluster", init};
