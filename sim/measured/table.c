#include "sim/measured/table.h"

#include <csv.h>
#include <string.h>

#include "sim/measured/transcript.h"

struct reading {
    struct table *table;
    struct table_row row;
};

static void add_cell(void *bytes, size_t length, void *context)
{
    struct reading *reading = context;
    struct table *table = reading->table;
    char *text = g_string_chunk_insert_len(table->texts, bytes, (gssize)length);
    if (!g_str_is_ascii(text)) {
        g_autofree char *normal = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
        g_autofree char *spaced = line_replace("\u00a0|\u2009|\u202f", normal, " ");
        text = g_string_chunk_insert(table->texts, spaced);
    }
    g_strstrip(text);
    g_ptr_array_add(table->cells, text);
    if (*text)
        reading->row.width = table->cells->len - reading->row.first_cell;
}

static void end_row(G_GNUC_UNUSED int terminator, void *context)
{
    struct reading *reading = context;
    if (reading->row.width > 0)
        g_array_append_val(reading->table->rows, reading->row);
    g_ptr_array_set_size(reading->table->cells,
                         (gint)(reading->row.first_cell + reading->row.width));
    reading->row.first_cell = reading->table->cells->len;
    reading->row.width = 0;
}

/* A spreadsheet's errors, such as #N/A and #REF!, are cells. */
static bool is_comment(const char *line)
{
    if (g_str_has_prefix(line, "```"))
        return true;
    if (*line != '#')
        return false;
    size_t capitals = strspn(line + 1, G_CSET_A_2_Z);
    return capitals == 0 || strspn(line + 1 + capitals, "/!?") == 0;
}

/* The one on most lines. A comma loses a near tie, because it may be a decimal mark. */
static char find_separator(const char *text)
{
    static const char separators[] = "\t;,";
    size_t lines[3] = {0};
    for (const char *line = text; *line; line = line_after(line))
        for (size_t i = 0; i < G_N_ELEMENTS(lines) && !is_comment(line); i++)
            lines[i] += memchr(line, separators[i], strcspn(line, "\r\n")) != NULL;
    size_t best = lines[1] > lines[0];
    return separators[2 * lines[best] > lines[2] ? best : 2];
}

struct table *table_parse(const char *text)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){g_array_new(FALSE, FALSE, sizeof(struct table_row)), g_ptr_array_new(),
                            g_string_chunk_new(4096)};
    struct reading reading = {.table = table};
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL);
    csv_set_delim(&parser, (unsigned char)find_separator(text));
    for (const char *line = text; *line; line = line_after(line)) {
        reading.row.line++;
        if (!is_comment(line))
            csv_parse(&parser, line, (size_t)(line_after(line) - line), add_cell, end_row,
                      &reading);
    }
    csv_fini(&parser, add_cell, end_row, &reading);
    csv_free(&parser);
    return table;
}

void table_free(struct table *table)
{
    g_array_unref(table->rows);
    g_ptr_array_unref(table->cells);
    g_string_chunk_free(table->texts);
    g_free(table);
}

const char *table_cell(const struct table *table, size_t row, size_t column)
{
    const struct table_row *place = table_row(table, row);
    return column < place->width ? table->cells->pdata[place->first_cell + column] : "";
}
