#include "sim/measured/transcript.h"

#include <string.h>

/* A terminal's codes for colour, for moving along a line and for erasing it. */
static const char escape_pattern[] = "\033\\[[\\d;]*[mGK]";

/* A crash can leave NULs in a log. They become bytes that are not UTF-8, like any other damage. */
static void mark_nuls(GString *text)
{
    for (char *byte = strchr(text->str, '\0'), *end = text->str + text->len; byte < end; byte++)
        *byte = (char)(*byte ? *byte : '\xff');
}

static void rewind_lines(struct transcript *lines)
{
    g_assert(!lines->streams);
    lines->next = text_file_start(&lines->file);
    lines->number = 0;
    lines->continues = false;
}

static bool open_head(struct transcript *lines, const char *file, const char *text, GError **error)
{
    *lines = (struct transcript){.line = g_string_new("")};
    if (text)
        text_file_hold(&lines->file, file, text);
    else if (!text_file_open(&lines->file, file, error))
        return false;
    if (!text_file_fill(&lines->file, (size_t)TRANSCRIPT_HEAD_MB << 20, error))
        return false;
    GString *head = lines->file.held;
    if (memchr(head->str, '\0', MIN(head->len, 16)))
        return fail_with(error, ERROR_INPUT, "%s: not UTF-8 text; save it as plain text in UTF-8",
                         file);
    mark_nuls(head);
    lines->ending = text_file_line_end(&lines->file);
    rewind_lines(lines);
    return true;
}

bool transcript_open_log(struct transcript *lines, const char *file, GError **error)
{
    return open_head(lines, file, NULL, error);
}

bool transcript_open(struct transcript *lines, const char *file, const char *text, GError **error)
{
    return open_head(lines, file, text, error) &&
           text_file_load(&lines->file, TRANSCRIPT_HEAD_MB, error);
}

void transcript_stream(struct transcript *lines)
{
    lines->streams = true;
}

bool transcript_close(struct transcript *lines, GError **error)
{
    text_file_close(&lines->file);
    g_string_free(lines->line, TRUE);
    if (!lines->failure)
        return true;
    g_clear_error(error);
    g_propagate_error(error, lines->failure);
    return false;
}

char *transcript_whole(struct transcript *lines, size_t limit_megabytes, GError **error)
{
    if (!text_file_load(&lines->file, limit_megabytes, error))
        return NULL;
    mark_nuls(lines->file.held);
    g_autofree char *text = g_utf8_make_valid(text_file_start(&lines->file), -1);
    return strchr(text, '\033') ? line_replace(escape_pattern, text, "") : g_steal_pointer(&text);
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

/* Reads on until the next line and the start of another are held, and returns its length. */
static size_t hold_line(struct transcript *lines)
{
    for (;;) {
        size_t length = strcspn(lines->next, "\r\n");
        const char *end = lines->next + length;
        if ((end[0] && *line_after(end)) || !lines->streams || lines->file.ended || lines->failure)
            return length;
        if (!text_file_advance(&lines->file, lines->next, lines->number + 1, &lines->failure))
            g_string_truncate(lines->file.held, 0);
        mark_nuls(lines->file.held);
        lines->next = lines->file.held->str;
    }
}

static void replace_line(GString *line, char *replacement)
{
    g_string_assign(line, replacement);
    g_free(replacement);
}

/* Does what a terminal would: erases, and shows no codes. */
static void obey_escapes(GString *line)
{
    static const char erase_line[] = "\033[2K";
    const char *erased = g_strrstr(line->str, erase_line);
    replace_line(
        line, line_replace(escape_pattern, erased ? erased + strlen(erase_line) : line->str, ""));
}

/* Moves past the next line, to the start of the one after it. */
static void pass_line(struct transcript *lines, const char *after)
{
    lines->number += !lines->continues;
    lines->continues = lines->ending == '\n' && after > lines->next && after[-1] == '\r';
    lines->next = after;
}

const char *transcript_next_verbatim(struct transcript *lines)
{
    size_t length = hold_line(lines);
    GString *line =
        g_string_append_len(g_string_truncate(lines->line, 0), lines->next, (gssize)length);
    pass_line(lines, line_after(lines->next + length));
    if (strchr(line->str, '\033'))
        obey_escapes(line);
    if (!g_str_is_ascii(line->str)) {
        replace_line(line, g_utf8_make_valid(line->str, -1));
        replace_line(line, line_replace("\u00a0", line->str, " "));
    }
    return g_strstrip(line->str);
}

const char *transcript_next_filled(struct transcript *lines)
{
    /* Until the end, hold_line keeps a character in hand. */
    while (*lines->next) {
        const char *line = transcript_next_verbatim(lines);
        if (*line && !is_prompt(line))
            return line;
    }
    return NULL;
}

enum { BLOCK_BYTES = 64 };

static bool starts_line(const char *text)
{
    return (text[-1] == '\n') | ((text[-1] == '\r') & (text[0] != '\n'));
}

/* How many lines start in a block; -1 unless each is alike and follows the file's own ending. The
 * loops have a fixed length and no branch, so that the compiler vectorises them. */
static int count_alike(const struct transcript *lines, const char *block, size_t length)
{
    uint8_t starts[BLOCK_BYTES], count = 0, differs = 0;
    for (int i = 0; i < BLOCK_BYTES; i++) {
        starts[i] = starts_line(block + i);
        count += starts[i];
        differs |= starts[i] & (block[i - 1] != lines->ending);
    }
    for (size_t column = 0; column < length; column++)
        for (int i = 0; i < BLOCK_BYTES; i++)
            differs |= starts[i] & (block[column + i] != lines->line->str[column]);
    return differs ? -1 : count;
}

/* A day's log has millions of lines, so most are passed a block at a time. */
static void skip_alike_blocks(struct transcript *lines, size_t length)
{
    const char *text = lines->next, *end = lines->file.held->str + lines->file.held->len;
    for (int count; (size_t)(end - text) > BLOCK_BYTES + length &&
                    (count = count_alike(lines, text, length)) >= 0;
         text += BLOCK_BYTES)
        lines->number += count;
    for (int kept = 0; kept < 2 && text > lines->next;)
        if (starts_line(--text)) {
            kept++;
            lines->number--;
        }
    lines->next = text;
}

void transcript_skip_alike(struct transcript *lines, size_t length)
{
    skip_alike_blocks(lines, length);
    const char *start = lines->line->str, *previous = lines->next;
    for (const char *line = previous; strncmp(line, start, length) == 0; line = line_after(line)) {
        if (previous > lines->next)
            pass_line(lines, previous);
        previous = line;
    }
}

char *transcript_pass_title(struct transcript *lines, bool (*looks_own)(const char *line))
{
    enum { LONGEST_TITLE = 4 };
    rewind_lines(lines);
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
    rewind_lines(lines);
    return NULL;
}

bool transcript_refuse(const struct transcript *lines, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail_with(error, ERROR_INPUT, "%s:%zu: %s", lines->file.name, lines->number, message);
}
