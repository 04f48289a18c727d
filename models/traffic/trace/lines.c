#include "models/traffic/trace/lines.h"

#include <string.h>

/* Adds to the unfinished line, and ends the last one if the file does not. */
static bool read_more(struct lines *lines, GError **error)
{
    struct text_file *file = &lines->file;
    if (file->ended ||
        !text_file_advance(file, lines->next ? lines->next : file->held->str, lines->number, error))
        return false;
    if (strlen(file->held->str) < file->held->len)
        return fail_with(error, ERROR_INPUT,
                         "%s: this is not plain text; save it as UTF-8, or pipe it through its "
                         "decompressor to /dev/stdin",
                         file->name);
    if (!lines->next)
        lines->ending = text_file_line_end(file);
    if (file->ended)
        g_string_append_c(file->held, lines->ending);
    lines->next = lines->next ? file->held->str : text_file_start(file);
    return true;
}

static struct line trimmed(char *start, char *end)
{
    while (start < end && g_ascii_isspace(end[-1]))
        end--;
    *end = '\0';
    while (g_ascii_isspace(*start))
        start++;
    return (struct line){start, end};
}

struct line lines_next(struct lines *lines, GError **error)
{
    for (;;) {
        lines->number++;
        char *end;
        while (!lines->next || !(end = strchr(lines->next, lines->ending)))
            if (!read_more(lines, error))
                return (struct line){0};
        struct line line = trimmed(lines->next, end);
        lines->next = end + 1;
        if (line.start < line.end)
            return line;
    }
}
