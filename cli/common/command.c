#include "cli/common/command.h"

#include "sim/yaml/names.h"

static char *option_hint(const GOptionEntry *options, const char *unknown)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const GOptionEntry *option = options; option->long_name; option++) {
        g_autofree char *name = g_strconcat("--", option->long_name, NULL);
        g_strv_builder_add(builder, name);
    }
    g_strv_builder_add(builder, "--help");
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *name = g_strndup(unknown, strcspn(unknown, "="));
    return names_hint((const char *const *)names, name);
}

static void refuse_options(const GOptionEntry *options, const GError *refusal, GError **error)
{
    /* GLib ends this message with the option as it was typed. */
    const char *unknown = strstr(refusal->message, " -");
    if (refusal->code == G_OPTION_ERROR_UNKNOWN_OPTION && unknown) {
        g_autofree char *hint = option_hint(options, unknown + 1);
        fail_with(error, ERROR_INPUT, "unknown option%s; %s", unknown, hint);
    } else {
        fail_with(error, ERROR_INPUT, "%s", refusal->message);
    }
}

static GArray *listed_options; /* Set while command_options runs. */

GOptionEntry *command_options(const struct command *command)
{
    listed_options = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    command->run((char *[]){(char *)command->name, NULL}, NULL);
    return (GOptionEntry *)g_array_free(g_steal_pointer(&listed_options), FALSE);
}

char **command_parse(const struct command *command, const GOptionEntry *options, char **argv,
                     GError **error)
{
    if (listed_options) {
        for (const GOptionEntry *option = options; option->long_name; option++)
            g_array_append_vals(listed_options, option, 1);
        return NULL;
    }
    g_auto(GStrv) operands = NULL;
    const GOptionEntry remaining[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, command->operands},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, command->summary);
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, remaining, NULL);
    g_autofree char *title = g_strconcat("cachequake ", command->name, NULL);
    g_set_prgname(title);

    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) refusal = NULL;
    if (!g_option_context_parse_strv(context, &words, &refusal)) {
        refuse_options(options, refusal, error);
        return NULL;
    }
    return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
}

char *command_parse_one(const struct command *command, const GOptionEntry *options, char **argv,
                        GError **error)
{
    g_auto(GStrv) operands = command_parse(command, options, argv, error);
    if (!operands)
        return NULL;
    if (g_strv_length(operands) == 1)
        return g_strdup(operands[0]);
    fail_with(error, ERROR_INPUT, "%s takes one %s and was given %u; see `cachequake %s --help`",
              command->name, command->operands, g_strv_length(operands), command->name);
    return NULL;
}

bool command_number(const char *option, const char *text, int64_t min, int64_t max, int64_t *number,
                    GError **error)
{
    return !text || g_ascii_string_to_signed(text, 10, min, max, number, NULL) ||
           fail_with(error, ERROR_INPUT,
                     "%s: expected a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                     ", not '%s'",
                     option, min, max, text);
}

bool command_choice(const char *option, const char *text, const char *const *names, int *index,
                    GError **error)
{
    if (!text)
        return true;
    *index = names_find(names, text);
    g_autofree char *hint = names_hint(names, text);
    return *index >= 0 ||
           fail_with(error, ERROR_INPUT, "%s: unknown value '%s'; %s", option, text, hint);
}

const char *const format_names[] = {"table", "csv", "json", NULL};

bool command_format(const char *text, enum format *format, GError **error)
{
    int index = FORMAT_TABLE;
    bool known = command_choice("--format", text, format_names, &index, error);
    *format = index;
    return known;
}
