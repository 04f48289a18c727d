/* The scripts in packaging/completion/ ask this command, so they hold no names of their own. */
#include <stdio.h>

#include "cli/common/command.h"
#include "cli/common/examples.h"
#include "models/keys/placement.h"
#include "models/registry.h"
#include "sim/scenario/scenario.h"

struct completion {
    const char *typed;   /* The word under the cursor. */
    const char *lead;    /* What comes before each candidate in that word, such as "--format=". */
    GHashTable *offered; /* Models share settings. */
};

static void offer(struct completion *completion, const char *start, const char *end,
                  const char *help)
{
    char *word = g_strconcat(completion->lead, start, end, NULL);
    if (g_hash_table_add(completion->offered, word) && g_str_has_prefix(word, completion->typed))
        printf("%s\t%s\n", word, help ? help : "");
}

static void offer_each(struct completion *completion, const char *start, const char *const *names)
{
    for (const char *const *name = names; name && *name; name++)
        offer(completion, start, *name, NULL);
}

/* One step at a time: a section, then a setting in it, then that setting's choices. */
static void offer_setting(const struct param *param, const char *path, void *context)
{
    struct completion *completion = context;
    const char *typed = completion->typed + strlen(completion->lead);
    g_autofree char *assignment = g_strconcat(path, "=", NULL);
    if (g_str_has_prefix(typed, assignment))
        offer_each(completion, assignment, param->choices);
    else if (strncmp(typed, path, strlen(path) - strlen(param->name)) == 0 &&
             !strstr(path, ".NAME."))
        offer(completion, path, param->type < PARAM_SECTION || param->choices ? "=" : ".",
              param->help);
}

static void offer_values(struct completion *completion, const GOptionEntry *option)
{
    if (g_str_equal(option->arg_description, "FORMAT")) {
        offer_each(completion, "", format_names);
    } else if (g_str_equal(option->arg_description, "SCHEME")) {
        offer_each(completion, "", placement_scheme_names);
    } else if (g_str_equal(option->arg_description, "PATH=VALUE")) {
        param_walk(scenario_params, offer_setting, completion);
        for (const struct model *const *model = all_models; *model; model++)
            param_walk((*model)->params, offer_setting, completion);
    }
}

static void offer_arguments(struct completion *completion, const struct command *command,
                            const char *previous)
{
    g_autofree GOptionEntry *options = command_options(command);
    for (const GOptionEntry *option = options; option->long_name; option++) {
        g_autofree char *apart = g_strconcat("--", option->long_name, NULL);
        g_autofree char *joined = g_strconcat(apart, "=", NULL);
        bool is_joined = g_str_has_prefix(completion->typed, joined);
        if (option->arg_description && (is_joined || g_str_equal(previous, apart))) {
            struct completion value = {completion->typed, is_joined ? joined : "",
                                       completion->offered};
            offer_values(&value, option);
            return;
        }
    }
    if (completion->typed[0] == '-') {
        for (const GOptionEntry *option = options; option->long_name; option++)
            offer(completion, "--", option->long_name, option->description);
        offer(completion, "--", "help", "List the options");
    } else if (command == &init_command) {
        offer_each(completion, "", example_names);
    }
}

static int complete(char **argv, GError **error)
{
    g_auto(GStrv) words =
        command_parse(&complete_command, (const GOptionEntry[]){{0}}, argv, error);
    if (!words)
        return ERROR_INPUT;
    const guint count = g_strv_length(words);
    g_autoptr(GHashTable) offered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct completion completion = {count ? words[count - 1] : "", "", offered};
    for (const struct command *const *command = all_commands; *command; command++)
        if (count <= 1)
            offer(&completion, (*command)->name, "", (*command)->summary);
        else if (g_str_equal(words[0], (*command)->name))
            offer_arguments(&completion, *command, words[count - 2]);
    if (count == 1 && completion.typed[0] == '-')
        offer_each(&completion, "--", (const char *[]){"help", "version", NULL});
    return EXIT_SUCCESS;
}

const struct command complete_command = {
    "complete", "WORD...", "List the completions of a command line, for a shell", complete};
