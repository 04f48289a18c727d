#include <stdio.h>

#include "cli/common/command.h"
#include "models/registry.h"
#include "sim/scenario/reference.h"
#include "sim/scenario/schema.h"

static const char man_opening[] =
    ".TH CACHEQUAKE 1 \"\" \"cachequake " CACHEQUAKE_VERSION "\"\n"
    ".SH NAME\n"
    "cachequake \\- " PROGRAM_PURPOSE "\n"
    ".SH SYNOPSIS\n"
    ".B cachequake\n"
    ".IR COMMAND \" [\" OPTION ...]\n"
    ".SH DESCRIPTION\n"
    "A scenario is a YAML file that describes a cache, its load and its faults.\n"
    "cachequake simulates it event by event, prints estimates with 95% intervals,\n"
    "stores the study in SQLite and draws its figures with gnuplot.\n"
    "Results go to standard output; progress and errors go to standard error.\n"
    ".SH COMMANDS\n";

static const char man_closing[] =
    ".SH EXIT STATUS\n" EXIT_STATUSES ".\n"
    ".SH FILES\n"
    "Under the installation's prefix, such as /usr:\n"
    ".TP\n.I share/cachequake/scenarios/\nStudies that are ready to run.\n"
    ".TP\n.I share/cachequake/scenario.schema.json\nThe JSON Schema of scenarios, for editors.\n"
    ".TP\n.I share/doc/cachequake/\nThe manual.\n"
    ".SH EXAMPLES\n"
    ".nf\n"
    "cachequake init failover > failover.yaml\n"
    "cachequake run failover.yaml \\-\\-set redis.shards=5\n"
    "cachequake explain results/failover.sqlite \\-\\-slowest\n"
    ".fi\n"
    ".SH SEE ALSO\n"
    ".BR gnuplot (1),\n"
    ".BR sqlite3 (1)\n";

/* Adds roff's `markup`, then `text` as it stands. */
static void write_text(GString *page, const char *markup, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_append_printf(page, "%s\\&%s", markup, escaped->str);
}

static void write_command(GString *page, const struct command *command)
{
    write_text(page, ".SS ", command->name);
    write_text(page, " ", command->operands);
    write_text(page, "\n", command->summary);
    g_string_append(page, ".\n");
    g_autofree GOptionEntry *options = command_options(command);
    for (const GOptionEntry *option = options; option->long_name; option++) {
        write_text(page, ".TP\n\\fB\\-\\-", option->long_name);
        if (option->arg_description)
            write_text(page, " \\fI", option->arg_description);
        write_text(page, "\\fR\n", option->description);
        g_string_append(page, ".\n");
    }
}

/* cachequake(1) in roff, made from the table of commands. Free it. */
static char *man_page(void)
{
    GString *page = g_string_new(man_opening);
    for (const struct command *const *command = all_commands; *command; command++)
        write_command(page, *command);
    return g_string_free(g_string_append(page, man_closing), FALSE);
}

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
