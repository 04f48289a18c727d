/* request.h: what `run`, `tune` and `merge` share: their options, and all that follows their
 * results. */
#pragma once
#include "cli/common/command.h"
#include "cli/common/inputs.h"

struct request {
    char *file, *database, *shard;
    char **overrides;
    int64_t jobs;
    gboolean exact, no_plot, resume;
    enum format format;
    char *rows;      /* What a CSV lists in place of the estimates; or NULL. */
    bool risks_told; /* With the estimates, so that the notes leave them out. */
};

#define NO_PLOT_OPTION(target) FLAG_OPTION("no-plot", target, "Draw no figures")
#define ALL_METRICS_OPTION(target)                                                                 \
    FLAG_OPTION("all-metrics", target, "Show every metric, not only the chosen ones")

#define ROWS_OPTION(target)                                                                        \
    TEXT_OPTION("rows", target, "With csv: estimates (default), causes, differences or outages",   \
                "KIND")

/* Once the format is known. */
bool request_check_rows(const struct request *request, GError **error);
/* Reads the command line into a zeroed request, and opens its scenario. `own` are the command's
 * further options, ending with {0}. Clear both whether or not this succeeds. */
bool request_open(struct request *request, struct scenario_input *input,
                  const struct command *command, const GOptionEntry *own, char **argv,
                  GError **error);
void request_clear(struct request *request);

void request_print_estimates(struct request *request, const struct results *results,
                             bool every_metric);
/* Prints the verdicts of `expect`, the notes and where the files went, and draws `figures` (NULL
 * for the study's own). Returns the exit status. */
int request_conclude(const struct request *request, const struct results *results,
                     GPtrArray *figures, bool interrupted);
