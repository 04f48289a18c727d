#include <stdio.h>

#include "cli/request.h"
#include "cli/simulate.h"
#include "sim/render/export.h"
#include "sim/render/summary.h"

static void print_estimates(const struct request *request, const struct results *results,
                            bool every_metric)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (request->format == FORMAT_JSON)
        export_estimates_json(text, results);
    else if (request->format == FORMAT_CSV)
        export_estimates_csv(text, results);
    else
        summary_estimates(text, results, every_metric);
    fputs(text->str, stdout);
    fflush(stdout);
}

static int run(char **argv, GError **error)
{
    struct request request = {0};
    struct scenario_input input = {0};
    struct results *results = NULL;
    bool interrupted = false;
    gboolean every_metric = false;
    const GOptionEntry own[] = {
        FLAG_OPTION("all-metrics", &every_metric, "Show every metric in the table"),
        {0},
    };
    if (request_open(&request, &input, &run_command, own, argv, error))
        results =
            simulate(&input, request.database, request.exact, request.jobs, &interrupted, error);
    int status = ERROR_INPUT;
    if (results) {
        print_estimates(&request, results, every_metric);
        status = request_conclude(&request, input.scenario, results, NULL, interrupted);
    }
    results_free(results);
    scenario_input_close(&input);
    request_clear(&request);
    return status;
}

const struct command run_command = {
    "run", "SCENARIO", "Simulate, store the study, print its estimates and draw its figures", run};
