/* html.h: appends HTML in which only the format is markup, and every argument stays text. */
#pragma once
#include "sim/render/text_table.h"

void html_add(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* An element around the text, which it frees. `attributes` may be empty. */
void html_element(GString *page, const char *tag, const char *attributes, char *text);
/* A table whose first row holds its headings. It frees the table. */
void html_table(GString *page, struct text_table *table);
/* A list of the notes that text_paragraph wrote with leads such as "Finding:   ". */
void html_notes(GString *page, const char *notes);
/* The start of a page, up to its body. The page can load nothing and run nothing. */
void html_head(GString *page, const char *title);

/* Around a table's rows, so that a wide one scrolls and the page does not. */
#define TABLE_START "<div class=\"scroll\"><table>\n"
#define TABLE_END "</table></div>\n"
#define NUMERIC " class=\"number\""
