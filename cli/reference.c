#include <stdio.h>

#include "cli/command.h"
#include "models/registry.h"
#include "sim/scenario/reference.h"

static int reference(char **argv, GError **error)
{
    g_auto(GStrv) operands =
        command_parse(&reference_command, (const GOptionEntry[]){{0}}, argv, error);
    if (!operands)
        return ERROR_INPUT;
    if (operands[0]) {
        fail_with(error, ERROR_INPUT, "reference takes no operand, and prints the whole page");
        return ERROR_INPUT;
    }
    g_autofree char *page = reference_markdown(all_models);
    fputs(page, stdout);
    return EXIT_SUCCESS;
}

const struct command reference_command = {"reference", "",
                                          "List every setting and metric, in Markdown", reference};
