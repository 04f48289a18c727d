#include "cli/common/keys.h"

#include <errno.h>
#include <stdio.h>

static void print_for_each_line(key_printer *print, void *context, GError **error)
{
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    while ((length = getline(&line, &capacity, stdin)) > 0 && !ferror(stdout)) {
        if (line[length - 1] == '\n')
            length -= length > 1 && line[length - 2] == '\r' ? 2 : 1;
        print(line, length, context);
    }
    if (length < 0 && !feof(stdin))
        fail_with(error, ERROR_ENVIRONMENT, "cannot read the keys: %s", g_strerror(errno));
    free(line);
}

void print_for_each_key(char **operands, key_printer *print, void *context, GError **error)
{
    if (!operands[0])
        print_for_each_line(print, context, error);
    for (char **key = operands; *key; key++)
        print(*key, strlen(*key), context);
}
