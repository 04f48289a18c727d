#include <errno.h>
#include <stdio.h>

#include "cli/command.h"
#include "models/keys/slots.h"

static void print_slot(const char *key, size_t length)
{
    printf("%u\n", slot_of_key(key, length));
}

static void print_slots_of_input(GError **error)
{
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    while ((length = getline(&line, &capacity, stdin)) > 0 && !ferror(stdout)) {
        if (line[length - 1] == '\n')
            length -= length > 1 && line[length - 2] == '\r' ? 2 : 1;
        print_slot(line, length);
    }
    if (ferror(stdin))
        fail_with(error, ERROR_ENVIRONMENT, "cannot read the keys: %s", g_strerror(errno));
    free(line);
}

static int slot(char **argv, GError **error)
{
    g_auto(GStrv) keys = command_parse(&slot_command, (const GOptionEntry[]){{0}}, argv, error);
    if (!keys)
        return ERROR_INPUT;
    if (!keys[0])
        print_slots_of_input(error);
    for (char **key = keys; *key; key++)
        print_slot(*key, strlen(*key));
    return EXIT_SUCCESS;
}

const struct command slot_command = {
    "slot", "[KEY...]", "Print the hash slot of each key, or of each line of input", slot};
