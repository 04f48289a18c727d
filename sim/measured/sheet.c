#include "sim/measured/sheet.h"

#include <csv.h>
#include <string.h>

#include "sim/measured/transcript.h"

struct reading {
    struct sheet *sheet;
    struct sheet_row row;
};

static void add_cell(void *bytes, size_t length, void *context)
{
    struct reading *reading = context;
    struct sheet *sheet = reading->sheet;
    char *text = g_strstrip(g_string_chunk_insert_len(sheet->texts, bytes, (gssize)length));
    g_ptr_array_add(sheet->cells, text);
    if (*text)
        reading->row.width = sheet->cells->len - reading->row.first_cell;
}

static void end_row(G_GNUC_UNUSED int terminator, void *context)
{
    struct reading *reading = context;
    if (reading->row.width > 0)
        g_array_append_val(reading->sheet->rows, reading->row);
    g_ptr_array_set_size(reading->sheet->cells,
                         (gint)(reading->row.first_cell + reading->row.width));
    reading->row.first_cell = reading->sheet->cells->len;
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

struct sheet *sheet_parse(const char *text)
{
    struct sheet *sheet = g_new(struct sheet, 1);
    *sheet = (struct sheet){g_array_new(FALSE, FALSE, sizeof(struct sheet_row)), g_ptr_array_new(),
                            g_string_chunk_new(4096)};
    struct reading reading = {.sheet = sheet};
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
    return sheet;
}

void sheet_free(struct sheet *sheet)
{
    g_array_unref(sheet->rows);
    g_ptr_array_unref(sheet->cells);
    g_string_chunk_free(sheet->texts);
    g_free(sheet);
}

const char *sheet_cell(const struct sheet *sheet, size_t row, size_t column)
{
    const struct sheet_row *place = sheet_row(sheet, row);
    return column < place->width ? sheet->cells->pdata[place->first_cell + column] : "";
}
