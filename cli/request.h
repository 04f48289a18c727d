/* request.h: what `run` and `tune` share: their options, and all that follows their results. */
#pragma once
#include "cli/command.h"
#include "cli/inputs.h"

struct request {
    char *file, *database;
    char **overrides;
    int64_t jobs;
    gboolean exact, no_plot;
    enum format format;
};

/* Reads the command line into a zeroed request, and opens its scenario. `own` are the command's
 * further options, ending with {0}. Clear both whether or not this succeeds. */
bool request_open(struct request *request, struct scenario_input *input,
                  const struct command *command, const GOptionEntry *own, char **argv,
                  GError **error);
void request_clear(struct request *request);

/* Prints the verdicts of `expect`, the notes and where the files went, and draws `figures` (NULL
 * for the study's own). Returns the exit status. */
int request_conclude(const struct request *request, const struct scenario *scenario,
                     const struct results *results, GPtrArray *figures, bool interrupted);
