#include "sim/measured/transcript.h"

#include <string.h>

#include "sim/base/text_file.h"

enum { MOST_MEGABYTES = 512 }; /* A log of 100 probes a second grows by over 100 MB a day. */

static const GRegex *compiled(const char *pattern)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(known, pattern))
        g_hash_table_insert(known, (void *)pattern, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    return g_hash_table_lookup(known, pattern);
}

bool transcript_open(struct transcript *lines, const char *file, GError **error)
{
    static const char byte_order_mark[] = "\ufeff";
    *lines = (struct transcript){0};
    size_t length;
    g_autofree char *bytes = text_file_read(file, MOST_MEGABYTES, &length, error);
    if (!bytes)
        return false;
    if (memchr(bytes, '\0', MIN(length, 16)))
        return fail_with(error, ERROR_INPUT, "%s: not UTF-8 text; save it as plain text in UTF-8",
                         file);
    size_t mark = g_str_has_prefix(bytes, byte_order_mark) ? strlen(byte_order_mark) : 0;
    lines->file = g_strdup(file);
    lines->text = g_utf8_make_valid(bytes + mark, (gssize)(length - mark));
    lines->line = g_string_new("");
    transcript_rewind(lines);
    return true;
}

void transcript_close(struct transcript *lines)
{
    g_free(lines->file);
    g_free(lines->text);
    if (lines->line)
        g_string_free(lines->line, TRUE);
}

void transcript_rewind(struct transcript *lines)
{
    lines->next = lines->text;
    lines->number = 0;
}

const char *line_after(const char *line)
{
    line += strcspn(line, "\r\n");
    line += *line == '\r';
    return line + (*line == '\n');
}

static bool is_prompt(const char *line)
{
    if (*line == '#' || g_str_has_prefix(line, "```"))
        return true;
    /* What the client says on standard error, a shell's prompt, or the client's own. */
    return strpbrk(line, "$#>'") &&
           line_matches(
               "^(Warning: Using a password|(\\S+@\\S+[$#]|\\$)( |$)|\\S+:\\d+(\\[\\d+\\])?>( |$))",
               line);
}

static void remove_colours(GString *line)
{
    g_autofree char *plain =
        g_regex_replace_literal(compiled("\033\\[[\\d;]*m"), line->str, -1, 0, "", 0, NULL);
    g_string_assign(line, plain);
}

const char *transcript_next_verbatim(struct transcript *lines)
{
    static const char erase_line[] = "\033[2K";
    g_string_truncate(lines->line, 0);
    g_string_append_len(lines->line, lines->next, (gssize)strcspn(lines->next, "\r\n"));
    lines->next = line_after(lines->next);
    lines->number++;
    g_string_replace(lines->line, "\u00a0", " ", 0);
    if (strchr(lines->line->str, '\033'))
        remove_colours(lines->line);
    char *erased = g_strrstr(lines->line->str, erase_line);
    return g_strstrip(erased ? erased + strlen(erase_line) : lines->line->str);
}

const char *transcript_next_filled(struct transcript *lines)
{
    while (*lines->next) {
        const char *line = transcript_next_verbatim(lines);
        if (*line && !is_prompt(line))
            return line;
    }
    return NULL;
}

char *transcript_pass_title(struct transcript *lines, bool (*looks_own)(const char *line))
{
    enum { LONGEST_TITLE = 4 };
    transcript_rewind(lines);
    struct transcript title = *lines;
    const char *line;
    for (int i = 0; i <= LONGEST_TITLE && (line = transcript_next_filled(lines)); i++) {
        if (looks_own(line)) {
            *lines = title;
            return i ? g_strdup_printf(
                           "the text down to line %zu is taken for a title, and left out",
                           title.number)
                     : NULL;
        }
        title = *lines;
    }
    transcript_rewind(lines);
    return NULL;
}

bool transcript_refuse(const struct transcript *lines, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail_with(error, ERROR_INPUT, "%s:%zu: %s", lines->file, lines->number, message);
}

char **line_match(const char *pattern, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(compiled(pattern), line, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

bool line_matches(const char *pattern, const char *line)
{
    return g_regex_match(compiled(pattern), line, 0, NULL);
}
