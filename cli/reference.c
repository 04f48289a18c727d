#include <stdio.h>

#include "cli/common/command.h"
#include "cli/common/man_page.h"
#include "models/registry.h"
#include "sim/scenario/reference.h"
#include "sim/scenario/schema.h"

static int reference(char **argv, GError **error)
{
    gboolean wants_schema = false, wants_manual = false;
    const GOptionEntry options[] = {
        FLAG_OPTION("schema", &wants_schema, "Print the JSON Schema of scenarios instead"),
        FLAG_OPTION("man", &wants_manual, "Print the man page of the commands instead"),
        {0},
    };
    g_auto(GStrv) operands = command_parse(&reference_command, options, argv, error);
    if (!operands)
        return ERROR_INPUT;
    if (operands[0] || (wants_schema && wants_manual)) {
        fail_with(error, ERROR_INPUT, "reference takes no operand, and prints one whole page");
        return ERROR_INPUT;
    }
    g_autofree char *page = wants_schema   ? schema_json(all_models)
                            : wants_manual ? man_page()
                                           : reference_markdown(all_models);
    fputs(page, stdout);
    return EXIT_SUCCESS;
}

const struct command reference_command = {"reference", "",
                                          "List every setting and metric, in Markdown", reference};
