#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/common/command.h"
#include "sim/yaml/names.h"

const struct command *const all_commands[] = {
    &collect_command, &init_command,      &run_command,      &tune_command,  &check_command,
    &plot_command,    &report_command,    &explain_command,  &merge_command, &slot_command,
    &place_command,   &reference_command, &complete_command, NULL,
};

static void print_usage(FILE *stream)
{
    fputs("Usage: cachequake COMMAND [OPTION...]\n\n" PROGRAM_PURPOSE ".\n\n", stream);
    for (size_t i = 0; all_commands[i]; i++) {
        g_autofree char *call =
            g_strjoin(" ", all_commands[i]->name, all_commands[i]->operands, NULL);
        fprintf(stream, "  %-20s %s\n", call, all_commands[i]->summary);
    }
    fputs("\nTo begin: cachequake init nines > nines.yaml && cachequake run nines.yaml\n"
          "`cachequake COMMAND --help` lists a command's options, and `--version` gives the "
          "version.\n"
          "Exit status: " EXIT_STATUSES ".\n",
          stream);
}

static int run_named_command(char **argv, GError **error)
{
    const char *names[G_N_ELEMENTS(all_commands)] = {0};
    for (size_t i = 0; all_commands[i]; i++)
        names[i] = all_commands[i]->name;
    int index = names_find(names, argv[0]);
    if (index >= 0)
        return all_commands[index]->run(argv, error);
    g_autofree char *hint = names_hint(names, argv[0]);
    fail_with(error, ERROR_INPUT, "unknown command '%s'; %s", argv[0], hint);
    return ERROR_INPUT;
}

static int dispatch(char **argv, GError **error)
{
    if (!argv[0]) {
        print_usage(stderr);
        return ERROR_INPUT;
    }
    if (g_str_equal(argv[0], "help") && argv[1])
        return run_named_command((char *[]){argv[1], "--help", NULL}, error);
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0]))
        print_usage(stdout);
    else if (g_str_equal(argv[0], "--version"))
        puts("cachequake " CACHEQUAKE_VERSION);
    else
        return run_named_command(argv, error);
    return EXIT_SUCCESS;
}

/* GLib would dump core, and a scheduler's limit on memory is no bug. */
static void exit_if_out_of_memory(const char *domain, GLogLevelFlags level, const char *message,
                                  void *context)
{
    if (strstr(message, "failed to allocate")) {
        fputs("cachequake: out of memory; lower --jobs, or use fewer keys, nodes or points\n",
              stderr);
        _exit(ERROR_ENVIRONMENT);
    }
    g_log_default_handler(domain, level, message, context);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* All output is UTF-8, and numbers keep the C locale's decimal point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGXFSZ, SIG_IGN); /* A limit on file size is then reported like a full disk. */
    g_log_set_default_handler(exit_if_out_of_memory, NULL);
    g_autoptr(GError) error = NULL;
    int status = dispatch(argv + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
        fail_with(&error, ERROR_ENVIRONMENT, "cannot write the output: %s", g_strerror(errno));
    if (!error)
        return status;
    fprintf(stderr, "cachequake: %s\n", error->message);
    return error->code;
}
