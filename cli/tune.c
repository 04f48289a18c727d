#include <stdio.h>

#include "cli/common/request.h"
#include "cli/common/simulate.h"
#include "models/redis/tune/advice.h"
#include "models/redis/tune/saved.h"
#include "sim/render/export.h"

struct rounds {
    const struct request *request;
    struct progress progress;
    bool interrupted;
};

static struct results *run_round(void *context, const char *const *further, GError **error)
{
    struct rounds *rounds = context;
    const struct request *request = rounds->request;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (request->overrides)
        g_strv_builder_addv(builder, (const char **)request->overrides);
    g_strv_builder_addv(builder, (const char **)further);
    g_auto(GStrv) overrides = g_strv_builder_end(builder);
    struct scenario_input input = {0};
    struct results *results = NULL;
    if (scenario_input_open(&input, request->file, overrides, request->exact, error))
        results = simulate(&input, request, &rounds->progress, &rounds->interrupted, error);
    scenario_input_close(&input);
    if (rounds->interrupted)
        g_clear_pointer(&results, results_free);
    return results;
}

static void print_advice(enum format format, const struct tuning *tuning)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (format == FORMAT_JSON)
        export_estimates_json_with(text, &tuning->curve, advice_json(tuning));
    else if (format == FORMAT_CSV)
        export_estimates_csv(text, &tuning->curve);
    else
        advice_text(text, tuning);
    fputs(text->str, stdout);
    fflush(stdout);
    if (format != FORMAT_TABLE) {
        advice_verdict(g_string_truncate(text, 0), tuning);
        fputs(text->str, stderr);
    }
}

static void save(const struct request *request, const struct scenario *scenario,
                 const struct tuning *tuning, GError **error)
{
    struct store *store = store_open(request->database, STORE_WRITE, error);
    if (store)
        tuning_save(store, tuning, scenario->resolved_yaml, error);
    store_close(store);
}

/* The advice has just said them. */
static void drop_repeated_findings(const struct tuning *tuning)
{
    GPtrArray *findings = results_point(tuning->chosen, 0)->findings;
    for (guint i = findings->len; i-- > 0;)
        if (g_ptr_array_find_with_equal_func(tuning->caveats, findings->pdata[i], g_str_equal,
                                             NULL))
            g_ptr_array_remove_index(findings, i);
}

static int tune(char **argv, GError **error)
{
    struct request request = {0};
    struct scenario_input input = {0};
    struct rounds rounds = {&request, progress_start(true), false};
    struct tuning *tuning = NULL;
    if (request_open(&request, &input, &tune_command, (GOptionEntry[]){{0}}, argv, error))
        tuning = tune_timeout(input.scenario,
                              (struct round_runner){run_round, &rounds, request.exact}, error);
    int status = ERROR_INPUT;
    if (tuning) {
        print_advice(request.format, tuning);
        save(&request, input.scenario, tuning, error);
        g_autoptr(GPtrArray) figures = advice_figures(tuning);
        drop_repeated_findings(tuning);
        status = request_conclude(&request, tuning->chosen, figures, false);
    } else if (rounds.interrupted) {
        fprintf(stderr,
                "cachequake: interrupted before any advice; the estimates so far are in %s\n",
                request.database);
        status = EXIT_INTERRUPTED;
    }
    tuning_free(tuning);
    scenario_input_close(&input);
    request_clear(&request);
    return status;
}

const struct command tune_command = {
    "tune", "SCENARIO", "Recommend cluster-node-timeout, with the trade-off curve", tune};
