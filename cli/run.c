#include <stdio.h>

#include "cli/command.h"
#include "cli/expect.h"
#include "cli/figures.h"
#include "cli/simulate.h"
#include "sim/render/export.h"
#include "sim/render/summary.h"

enum { MOST_JOBS = 1024, LONGEST_FILE_STEM = 50 };

struct request {
    char *file, *database;
    char **overrides;
    int64_t jobs;
    gboolean exact, no_plot, every_metric;
    enum format format;
};

static void add_seed_override(struct request *request, const char *seed)
{
    guint count = request->overrides ? g_strv_length(request->overrides) : 0;
    request->overrides = g_renew(char *, request->overrides, count + 2);
    request->overrides[count] = g_strconcat("run.seed=", seed, NULL);
    request->overrides[count + 1] = NULL;
}

static bool read_request(struct request *request, char **argv, GError **error)
{
    g_autofree char *seed = NULL;
    g_autofree char *jobs = NULL;
    g_autofree char *format = NULL;
    const GOptionEntry options[] = {
        SET_OPTION(&request->overrides),
        TEXT_OPTION("db", &request->database, "Database (default: results/NAME.sqlite)", "FILE"),
        TEXT_OPTION("seed", &seed, "Short for --set run.seed=N", "N"),
        TEXT_OPTION("jobs", &jobs, "Threads (default: all cores); the numbers stay the same", "N"),
        FLAG_OPTION("exact", &request->exact, "Draw every event with its true probability"),
        FLAG_OPTION("no-plot", &request->no_plot, "Draw no figures"),
        FLAG_OPTION("all-metrics", &request->every_metric, "Show every metric in the table"),
        FORMAT_OPTION(&format),
        {0},
    };
    request->file = command_parse_one(&run_command, options, argv, error);
    if (!request->file)
        return false;
    if (seed)
        add_seed_override(request, seed);
    request->jobs = g_get_num_processors();
    return command_number("--jobs", jobs, 1, MOST_JOBS, &request->jobs, error) &&
           command_format(format, &request->format, error);
}

/* Keeps the name's letters and digits, of any script, so that the path needs no quoting. */
static char *default_database(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autoptr(GString) stem = g_string_new(NULL);
    bool gap = false;
    const char *next = valid;
    for (int i = 0; *next && i < LONGEST_FILE_STEM; i++, next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        bool kept = g_unichar_isalnum(character) || character == '_';
        if (kept && gap && stem->len)
            g_string_append_c(stem, '-');
        if (kept)
            g_string_append_unichar(stem, character);
        gap = !kept;
    }
    return g_strdup_printf("results/%s.sqlite", stem->len ? stem->str : "study");
}

static void print_estimates(const struct request *request, const struct results *results)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (request->format == FORMAT_JSON)
        export_estimates_json(text, results);
    else if (request->format == FORMAT_CSV)
        export_estimates_csv(text, results);
    else
        summary_estimates(text, results, request->every_metric);
    fputs(text->str, stdout);
    fflush(stdout);
}

/* A failure to draw only sets the exit status if nothing worse has. */
static int draw_and_note(const struct request *request, const struct results *results,
                         GString *notes)
{
    g_autoptr(GError) failure = NULL;
    if (draw_figures(request->database, results, notes, &failure))
        return EXIT_SUCCESS;
    fprintf(stderr, "cachequake: %s\n", failure->message);
    g_string_append(notes, "Figures:   could not be drawn; `cachequake plot` draws them later\n");
    return ERROR_ENVIRONMENT;
}

static int report(const struct request *request, const struct scenario *scenario,
                  const struct results *results, bool interrupted)
{
    print_estimates(request, results);
    g_autoptr(GString) notes = g_string_new(NULL);
    bool expected = expectations_hold(scenario, results, notes);
    summary_notes(notes, results);
    g_string_append_printf(notes, "Database:  %s, study %" G_GINT64_FORMAT "\n", request->database,
                           results->study);
    int status =
        request->no_plot || interrupted ? EXIT_SUCCESS : draw_and_note(request, results, notes);
    fputs(notes->str, request->format == FORMAT_TABLE ? stdout : stderr);
    if (interrupted)
        return EXIT_INTERRUPTED;
    return expected ? status : EXIT_EXPECTATION_FAILED;
}

static int run(char **argv, GError **error)
{
    struct request request = {0};
    struct scenario_input input = {0};
    struct results *results = NULL;
    bool interrupted = false;
    if (read_request(&request, argv, error) &&
        scenario_input_open(&input, request.file, request.overrides, request.exact, error)) {
        if (!request.database)
            request.database = default_database(input.scenario->name);
        results =
            simulate(&input, request.database, request.exact, request.jobs, &interrupted, error);
    }
    int status = results ? report(&request, input.scenario, results, interrupted) : ERROR_INPUT;
    results_free(results);
    scenario_input_close(&input);
    g_strfreev(request.overrides);
    g_free(request.database);
    g_free(request.file);
    return status;
}

const struct command run_command = {
    "run", "SCENARIO", "Simulate, store the study, print its estimates and draw its figures", run};
