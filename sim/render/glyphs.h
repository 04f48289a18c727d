/* glyphs.h: any bytes as text to show, and the room that it takes. */
#pragma once
#include <glib.h>

/* Valid UTF-8 on one line. What a terminal would obey, or XML forbids, becomes a space. Free it. */
char *glyphs_printable(const char *text);
/* A Japanese character takes two columns, and an accent none. */
int glyph_columns(gunichar character);
int text_columns(const char *text);
