#include "cli/common/request.h"
#include "cli/common/simulate.h"

static int run(char **argv, GError **error)
{
    struct request request = {0};
    struct scenario_input input = {0};
    struct results *results = NULL;
    struct progress progress = progress_start(false);
    bool interrupted = false;
    gboolean every_metric = false;
    const GOptionEntry own[] = {
        ALL_METRICS_OPTION(&every_metric),
        ROWS_OPTION(&request.rows),
        TEXT_OPTION("shard", &request.shard,
                    "Run only part K of N; `auto` takes them from mpirun or Slurm", "K/N"),
        {0},
    };
    if (request_open(&request, &input, &run_command, own, argv, error))
        results = simulate(&input, &request, &progress, &interrupted, error);
    int status = ERROR_INPUT;
    if (results) {
        request_print_estimates(&request, results, every_metric);
        status = request_conclude(&request, results, NULL, interrupted);
    }
    results_free(results);
    scenario_input_close(&input);
    request_clear(&request);
    return status;
}

const struct command run_command = {
    "run", "SCENARIO", "Simulate a scenario, print the answer, and store and draw the results",
    run};
