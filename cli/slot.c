#include <stdio.h>

#include "cli/common/command.h"
#include "cli/common/keys.h"
#include "models/keys/slots.h"

static void print_slot(const char *key, size_t length, G_GNUC_UNUSED void *context)
{
    printf("%u\n", slot_of_key(key, length));
}

static int slot(char **argv, GError **error)
{
    g_auto(GStrv) keys = command_parse(&slot_command, (const GOptionEntry[]){{0}}, argv, error);
    if (keys)
        print_for_each_key(keys, print_slot, NULL, error);
    return EXIT_SUCCESS;
}

const struct command slot_command = {
    "slot", "[KEY...]", "Print the hash slot of each key, or of each line of input", slot};
