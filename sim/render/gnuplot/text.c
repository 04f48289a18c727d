#include "sim/render/gnuplot/text.h"

#include <stdbool.h>

/* After the last word that fits ("a = 1" is one), or within a word that is too long. */
static const char *end_of_line(const char *start, int columns)
{
    const char *space = NULL, *next = start;
    for (; *next; next = g_utf8_next_char(next)) {
        if (*next == ' ' && next[1] != '=' && next[-1] != '=')
            space = next;
        columns -= glyph_columns(g_utf8_get_char(next));
        if (columns < 0 && next > start)
            return space ? space : next;
    }
    return next;
}

int gnuplot_append_text(GString *script, const char *text, int columns, int lines)
{
    g_autofree char *line = g_strstrip(glyphs_printable(text ? text : ""));
    g_autoptr(GString) wrapped = g_string_new("");
    int used = 0;
    for (const char *start = line; *start && used < lines; used++) {
        const char *end = end_of_line(start, columns);
        g_string_append_len(wrapped, start, end - start);
        for (start = end; *start == ' ';)
            start++;
        if (*start)
            g_string_append(wrapped, used + 1 < lines ? "\n" : "…");
    }
    /* gnuplot runs `commands` and expands @macros before it reads escapes, so all that is not
     * plainly harmless is escaped. The rest stays readable for those who edit the script. */
    g_string_append_c(script, '"');
    bool escaped = false;
    for (const char *byte = wrapped->str; *byte; byte++) {
        /* gnuplot would read a digit as more of the escape before it. */
        const bool plain = g_ascii_isdigit(*byte) ? !escaped
                                                  : g_ascii_isalpha(*byte) || *byte & 0x80 ||
                                                        strchr(" .,:=()/?%+-_", *byte);
        escaped = !plain;
        if (plain)
            g_string_append_c(script, *byte);
        else
            g_string_append_printf(script, "\\%03o", *byte);
    }
    g_string_append_c(script, '"');
    return used;
}
