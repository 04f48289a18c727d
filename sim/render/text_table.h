/* text_table.h: columns and paragraphs for a terminal. Widths count wide characters twice. */
#pragma once
#include <glib.h>

enum { TEXT_WIDTH = 100 };

struct text_table {
    GPtrArray *rows; /* GPtrArray of char * */
    GArray *widths;  /* int */
};

struct text_table *text_table_new(void);
void text_table_row(struct text_table *table); /* Starts a row; call it before the first cell. */
void text_table_cell(struct text_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void text_table_take(struct text_table *table, char *cell); /* The same; it frees the text. */
void text_table_free(struct text_table *table);
/* Appends the table and frees it. Empty columns take no room. */
void text_table_finish(struct text_table *table, GString *out);

/* Appends `lead`, then the text broken at spaces, with later lines indented to match. */
void text_paragraph(GString *out, const char *lead, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Starts the next item of a comma-separated list. */
GString *text_list_item(GString *list);
