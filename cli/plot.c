#include <stdio.h>

#include "cli/command.h"
#include "cli/figures.h"
#include "cli/inputs.h"

static int plot(char **argv, GError **error)
{
    g_autofree char *study = NULL;
    const GOptionEntry options[] = {STUDY_OPTION(&study), {0}};
    g_autofree char *database = command_parse_one(&plot_command, options, argv, error);
    g_autoptr(GString) report = g_string_new(NULL);
    struct stored_input input = {0};
    if (database && stored_input_open(&input, database, study, error))
        draw_figures(database, input.results, report, error);
    fputs(report->str, stdout);
    stored_input_close(&input);
    return EXIT_SUCCESS;
}

const struct command plot_command = {"plot", "DB", "Draw a stored study's figures again", plot};
