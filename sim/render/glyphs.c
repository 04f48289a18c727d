#include "sim/render/glyphs.h"

#include <stdbool.h>

static bool is_printable(gunichar character)
{
    const GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR && character != 0xfffe && character != 0xffff;
}

char *glyphs_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_new(NULL);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        const gunichar character = g_utf8_get_char(next);
        g_string_append_unichar(line, is_printable(character) ? character : ' ');
    }
    return g_string_free(line, false);
}

int glyph_columns(gunichar character)
{
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int text_columns(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    int columns = 0;
    for (const char *next = valid; *next; next = g_utf8_next_char(next))
        columns += glyph_columns(g_utf8_get_char(next));
    return columns;
}
