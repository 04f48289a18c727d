#include <stdio.h>

#include "cli/common/command.h"
#include "cli/common/inputs.h"
#include "models/redis/backtest/backtest.h"
#include "sim/render/timeline.h"

#define ANY (-1)
#define LONG_BACKTEST_S 3

struct selection {
    int64_t point, incident; /* As the user numbers them, or ANY. */
    gboolean slowest, list;
    char *cause;
};

static int slowest_first(const void *left, const void *right)
{
    const struct incident *one = (*(const struct stored_incident *const *)left)->incident;
    const struct incident *other = (*(const struct stored_incident *const *)right)->incident;
    return incident_is_slower(other, one) - incident_is_slower(one, other);
}

static GPtrArray *select_incidents(GArray *incidents, const struct selection *selection)
{
    GPtrArray *selected = g_ptr_array_new();
    for (guint i = 0; i < incidents->len; i++) {
        struct stored_incident *stored = &g_array_index(incidents, struct stored_incident, i);
        if ((selection->point == ANY || selection->point == (int64_t)stored->point + 1) &&
            (selection->incident == ANY || selection->incident == stored->incident->number))
            g_ptr_array_add(selected, stored);
    }
    if (selection->slowest)
        g_ptr_array_sort(selected, slowest_first);
    return selected;
}

/* At the chosen point, or else at the first that has the cause. */
static bool print_cause(const struct results *results, GArray *incidents,
                        const struct selection *selection, GError **error)
{
    g_autoptr(GPtrArray) selected = select_incidents(incidents, selection);
    g_autoptr(GPtrArray) causes = g_ptr_array_new();
    const struct stored_incident *first = NULL;
    for (guint i = 0; i < selected->len; i++) {
        const struct stored_incident *stored = selected->pdata[i];
        const char *cause = stored->incident->cause;
        if (cause && !g_ptr_array_find(causes, cause, NULL))
            g_ptr_array_add(causes, (char *)cause);
        if (!first && g_strcmp0(cause, selection->cause) == 0)
            first = stored;
    }
    g_ptr_array_add(causes, NULL);
    g_autofree char *known = g_strjoinv(", ", (char **)causes->pdata);
    if (!first)
        return fail_with(error, ERROR_INPUT, "--cause: no incident of '%s' was kept; %s%s",
                         selection->cause, *known ? "there are some of " : "leave the option out",
                         known);
    g_autoptr(GPtrArray) told = timeline_of_cause(incidents, first->point, selection->cause);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < told->len; i++)
        timeline_tell(g_string_append(text, i ? "\n" : ""), results, told->pdata[i]);
    fputs(text->str, stdout);
    return true;
}

static bool print_incidents(const struct stored_input *input, const struct selection *selection,
                            GError **error)
{
    const struct results *results = input->results;
    g_autoptr(GArray) incidents = store_read_incidents(input->store, results->study, error);
    if (!incidents)
        return false;
    if (!incidents->len) {
        printf("Study %" G_GINT64_FORMAT " recorded no incident.\n", results->study);
        return true;
    }
    if (selection->cause)
        return print_cause(results, incidents, selection, error);
    g_autoptr(GPtrArray) selected = select_incidents(incidents, selection);
    if (!selected->len)
        return fail_with(error, ERROR_INPUT,
                         "no such incident was kept; a study keeps only a few for each point, and "
                         "--list shows them");
    g_autoptr(GString) text = g_string_new(NULL);
    if (selection->list)
        timeline_list(text, results, selected);
    else
        timeline_tell(text, results, selected->pdata[0]);
    fputs(text->str, stdout);
    return true;
}

static void warn_of_long_backtest(int crashes, double seconds)
{
    if (seconds > LONG_BACKTEST_S)
        fprintf(stderr, "cachequake: simulating %d crashes, which takes about %.0f s\n", crashes,
                seconds);
}

static void print_backtest(const char *file, char **overrides, const char *log, GError **error)
{
    struct scenario_input input = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    if (scenario_input_open(&input, file, overrides, false, error) &&
        backtest_text(text, input.scenario, log, warn_of_long_backtest, error))
        fputs(text->str, stdout);
    scenario_input_close(&input);
}

static int explain(char **argv, GError **error)
{
    g_autofree char *study = NULL;
    g_autofree char *point = NULL;
    g_autofree char *incident = NULL;
    g_autofree char *log = NULL;
    g_autofree char *cause = NULL;
    g_auto(GStrv) overrides = NULL;
    struct selection selection = {.point = ANY, .incident = ANY};
    const GOptionEntry options[] = {
        TEXT_OPTION("cause", &cause, "Show a typical and the worst incident of this cause", "NAME"),
        FLAG_OPTION("slowest", &selection.slowest,
                    "Show the slowest incident instead of the first"),
        FLAG_OPTION("list", &selection.list, "List the incidents that were kept"),
        STUDY_OPTION(&study),
        TEXT_OPTION("point", &point, "Look only at this point of the sweep, counted from 1", "N"),
        TEXT_OPTION("incident", &incident, "Show the incident that has this number in --list", "N"),
        TEXT_OPTION("log", &log,
                    "Compare a server's or a sentinel's log with what SCENARIO predicts", "FILE"),
        SET_OPTION(&overrides),
        {0},
    };
    g_autofree char *file = command_parse_one(&explain_command, options, argv, error);
    if (!file)
        return ERROR_INPUT;
    struct stored_input input = {0};
    const bool picked = incident || selection.slowest || selection.list;
    selection.cause = cause;
    if (cause && picked)
        fail_with(error, ERROR_INPUT,
                  "--cause picks the incidents; leave out --incident, --slowest and --list");
    else if (log && (study || point || cause || picked))
        fail_with(error, ERROR_INPUT, "--log takes a scenario, and no other option but --set");
    else if (log)
        print_backtest(file, overrides, log, error);
    else if (overrides)
        fail_with(error, ERROR_INPUT, "--set needs --log; a stored study cannot be changed");
    else if (stored_input_find(&input, file, study, error))
        input.results = store_read_outline(input.store, input.entry->study, error);
    if (input.results &&
        command_number("--point", point, 1, input.results->points->len, &selection.point, error) &&
        command_number("--incident", incident, 0, G_MAXINT64, &selection.incident, error))
        print_incidents(&input, &selection, error);
    stored_input_close(&input);
    return EXIT_SUCCESS;
}

const struct command explain_command = {
    "explain", "DB|SCENARIO",
    "Show an incident's timeline, or compare a real failover with a scenario", explain};
