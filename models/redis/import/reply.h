/* reply.h: redis-cli numbers and types the parts of a reply on a terminal, and not in a pipe. */
#pragma once
#include <string.h>

#include <glib.h>

/* What follows any `2) 1) (integer) `. Strings keep their quotes. */
static inline const char *reply_item(const char *line)
{
    for (size_t digits; (digits = strspn(line, "0123456789")) > 0 && line[digits] == ')';)
        line += digits + 1 + strspn(line + digits + 1, " \t");
    return g_str_has_prefix(line, "(integer) ") ? line + strlen("(integer) ") : line;
}
