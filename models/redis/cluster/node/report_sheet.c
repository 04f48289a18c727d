#include "models/redis/cluster/node/report_sheet.h"

#include <glib.h>
#include <string.h>

static size_t cell_bytes(const struct report_sheet *sheet)
{
    return (size_t)sheet->row_room * sheet->column_count * sizeof *sheet->heard_ms;
}

static uint32_t *cell_at(const struct report_sheet *sheet, int row, int column)
{
    return &sheet->heard_ms[(size_t)row * sheet->column_count + column];
}

void report_sheet_free(struct report_sheet *sheet)
{
    g_free(sheet->places);
    g_free(sheet->columns);
    g_free(sheet->heard_ms);
}

void report_sheet_copy(struct report_sheet *to, const struct report_sheet *from, int node_count)
{
    report_sheet_free(to);
    *to = *from;
    to->places = g_memdup2(from->places, node_count * sizeof *from->places);
    to->columns = g_memdup2(from->columns, from->column_count * sizeof *from->columns);
    to->heard_ms = g_memdup2(from->heard_ms, cell_bytes(from));
}

static int grown(int count)
{
    return count + count / 4 + 1;
}

static void resize(struct report_sheet *sheet, int row_room, int column_count)
{
    uint32_t *cells = g_new0(uint32_t, (size_t)row_room * column_count);
    for (int row = 0; row < sheet->row_count; row++)
        memcpy(cells + (size_t)row * column_count, cell_at(sheet, row, 0),
               sheet->column_count * sizeof *cells);
    g_free(sheet->heard_ms);
    sheet->heard_ms = cells;
    sheet->row_room = row_room;
    sheet->columns = g_renew(struct report_column, sheet->columns, column_count);
    while (sheet->column_count < column_count)
        sheet->columns[sheet->column_count++] = (struct report_column){0};
}

static int column_for(struct report_sheet *sheet, int suspect)
{
    if (!sheet->places[suspect].column) {
        int column = 0;
        while (column < sheet->column_count && sheet->columns[column].count)
            column++;
        if (column == sheet->column_count)
            resize(sheet, sheet->row_room, grown(column));
        sheet->places[suspect].column = column + 1;
    }
    return sheet->places[suspect].column - 1;
}

static int row_for(struct report_sheet *sheet, int reporter)
{
    if (!sheet->places[reporter].row) {
        if (sheet->row_count == sheet->row_room)
            resize(sheet, grown(sheet->row_room), sheet->column_count);
        sheet->places[reporter].row = ++sheet->row_count;
    }
    return sheet->places[reporter].row - 1;
}

void report_sheet_add(struct report_sheet *sheet, int node_count, int reporter, int suspect,
                      uint32_t heard_ms)
{
    if (!sheet->places)
        sheet->places = g_new0(struct report_place, node_count);
    int column = column_for(sheet, suspect), row = row_for(sheet, reporter);
    uint32_t *cell = cell_at(sheet, row, column);
    sheet->columns[column].count += !*cell;
    sheet->columns[column].witness = row;
    sheet->columns[column].witness_ms = *cell = MAX(heard_ms, 1);
}

static void clear_cell(struct report_sheet *sheet, int row, int suspect)
{
    int column = sheet->places[suspect].column - 1;
    uint32_t *cell = cell_at(sheet, row, column);
    if (*cell && --sheet->columns[column].count == 0)
        sheet->places[suspect].column = 0;
    *cell = 0;
    if (sheet->columns[column].witness == row)
        sheet->columns[column].witness_ms = 0;
}

void report_sheet_remove(struct report_sheet *sheet, int reporter, int suspect)
{
    if (sheet->places[reporter].row)
        clear_cell(sheet, sheet->places[reporter].row - 1, suspect);
}

void report_sheet_remove_all(struct report_sheet *sheet, int suspect)
{
    for (int row = 0; sheet->places[suspect].column; row++)
        clear_cell(sheet, row, suspect);
}

int report_sheet_count(struct report_sheet *sheet, int suspect, uint32_t since_ms, int enough)
{
    int column = sheet->places[suspect].column - 1, valid = 0;
    struct report_column *header = &sheet->columns[column];
    for (int row = header->witness; valid < MIN(enough, header->count);
         row = row + 1 < sheet->row_count ? row + 1 : 0) {
        uint32_t heard_ms =
            row == header->witness ? header->witness_ms : *cell_at(sheet, row, column);
        if (heard_ms && (int32_t)(heard_ms - since_ms) >= 0) {
            valid++;
            header->witness = row;
            header->witness_ms = heard_ms;
        } else {
            clear_cell(sheet, row, suspect);
        }
    }
    return valid;
}
