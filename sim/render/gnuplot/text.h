/* text.h: any text as a gnuplot string that is only ever shown. */
#pragma once
#include "sim/render/glyphs.h"

/* Appends a string literal, wrapped at `columns` (a Japanese character takes two) and cut with an
 * ellipsis after `lines`. Line breaks and control characters in the text become spaces. The
 * command must say `noenhanced`. NULL is the empty text. Returns the number of lines. */
int gnuplot_append_text(GString *script, const char *text, int columns, int lines);
