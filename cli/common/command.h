/* command.h: what the commands share. */
#pragma once
#include "sim/base/error.h"

/* Statuses 2 and 3 are the codes of errors. */
enum { EXIT_EXPECTATION_FAILED = 1, EXIT_INTERRUPTED = 130 };

#define PROGRAM_PURPOSE "Simulates how memcached, Redis and Valkey deployments fail"
#define EXIT_STATUSES                                                                              \
    "0 for success, 1 if an expectation failed or is undecided, 2 for bad input,\n3 if the disk, " \
    "memory or gnuplot failed, and 130 if interrupted"

struct command {
    const char *name;
    const char *operands; /* As the usage line shows them. */
    const char *summary;
    /* argv[0] is the command's name. Returns the exit status, unless it sets *error. */
    int (*run)(char **argv, GError **error);
};

extern const struct command run_command, tune_command, check_command, plot_command, explain_command,
    report_command, merge_command, slot_command, place_command, complete_command, reference_command,
    init_command, collect_command;

extern const struct command *const all_commands[]; /* Ends with NULL. */

/* A command's options, ending with {0}, for their names and help. Free the array alone. It starts
 * the command, so each must call command_parse first, and return if that gives NULL. */
GOptionEntry *command_options(const struct command *command);

/* Reads the options, and exits after --help. Returns the operands, to free with g_strfreev; or
 * NULL. Text options should be of the FILENAME kinds, which pass any bytes in any locale. */
char **command_parse(const struct command *command, const GOptionEntry *options, char **argv,
                     GError **error);
/* The same for a command that takes exactly one operand. */
char *command_parse_one(const struct command *command, const GOptionEntry *options, char **argv,
                        GError **error);
/* Reads an option's whole number. Leaves *number alone if `text` is NULL. */
bool command_number(const char *option, const char *text, int64_t min, int64_t max, int64_t *number,
                    GError **error);
/* Reads an option's word as its index in `names`. Leaves *index alone if `text` is NULL. */
bool command_choice(const char *option, const char *text, const char *const *names, int *index,
                    GError **error);

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };
extern const char *const format_names[];

/* NULL is the table. */
bool command_format(const char *text, enum format *format, GError **error);

/* An option that takes text: a char * to free, or a char ** if it is repeatable. */
#define TEXT_OPTION(name, target, help, placeholder)                                               \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME, target, help, placeholder                               \
    }
#define LIST_OPTION(name, target, help, placeholder)                                               \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, placeholder                         \
    }
#define FLAG_OPTION(name, target, help)                                                            \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL                                          \
    }
#define FORMAT_OPTION(target)                                                                      \
    TEXT_OPTION("format", target, "Print a table (the default), csv or json", "FORMAT")
#define STUDY_OPTION(target)                                                                       \
    TEXT_OPTION("study", target, "Use study N of the database (default: the latest)", "N")
#define SET_OPTION(target)                                                                         \
    LIST_OPTION("set", target, "Change a setting, as in redis.shards=5; repeatable", "PATH=VALUE")
