#include "sim/render/text_table.h"

#include <stdbool.h>

#include "sim/render/glyphs.h"

enum { COLUMN_GAP = 2 };

static char *printable(const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    return glyphs_printable(raw);
}

struct text_table *text_table_new(void)
{
    struct text_table *table = g_new(struct text_table, 1);
    table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    table->widths = g_array_new(false, true, sizeof(int));
    return table;
}

void text_table_row(struct text_table *table)
{
    g_ptr_array_add(table->rows, g_ptr_array_new_with_free_func(g_free));
}

void text_table_cell(struct text_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cell = printable(format, arguments);
    va_end(arguments);
    GPtrArray *row = table->rows->pdata[table->rows->len - 1];
    g_ptr_array_add(row, cell);
    g_array_set_size(table->widths, MAX(table->widths->len, row->len));
    /* A row's last cell pushes nothing aside, so it may be a long remark. */
    if (row->len == 1)
        return;
    int *width = &g_array_index(table->widths, int, row->len - 2);
    *width = MAX(*width, text_columns(row->pdata[row->len - 2]));
}

void text_table_take(struct text_table *table, char *cell)
{
    text_table_cell(table, "%s", cell);
    g_free(cell);
}

void text_table_free(struct text_table *table)
{
    g_ptr_array_unref(table->rows);
    g_array_unref(table->widths);
    g_free(table);
}

void text_table_finish(struct text_table *table, GString *out)
{
    for (guint i = 0; i < table->rows->len; i++) {
        const GPtrArray *row = table->rows->pdata[i];
        int padding = 0;
        for (guint column = 0; column < row->len; column++) {
            const char *cell = row->pdata[column];
            int width = g_array_index(table->widths, int, column);
            if (*cell) {
                g_string_append_printf(out, "%*s%s", padding, "", cell);
                padding = 0;
            }
            padding += width ? width - text_columns(cell) + COLUMN_GAP : 0;
        }
        g_string_append_c(out, '\n');
    }
    text_table_free(table);
}

void text_paragraph(GString *out, const char *lead, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = printable(format, arguments);
    va_end(arguments);
    g_auto(GStrv) words = g_strsplit(g_strstrip(text), " ", -1);
    int indent = text_columns(lead);
    int column = indent;
    g_string_append(out, lead);
    for (char **word = words; *word; word++) {
        if (column > indent && column + 1 + text_columns(*word) > TEXT_WIDTH) {
            g_string_append_printf(out, "\n%*s", indent, "");
            column = indent;
        } else if (column > indent) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append(out, *word);
        column += text_columns(*word);
    }
    g_string_append_c(out, '\n');
}

GString *text_list_item(GString *list)
{
    return list->len ? g_string_append(list, ", ") : list;
}
