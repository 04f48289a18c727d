#include "models/redis/cluster/node/report_table.h"

#include <glib.h>
#include <string.h>

static size_t cell_bytes(const struct report_table *table)
{
    return (size_t)table->row_room * table->column_count * sizeof *table->heard_ms;
}

static uint32_t *cell_at(const struct report_table *table, int row, int column)
{
    return &table->heard_ms[(size_t)row * table->column_count + column];
}

void report_table_free(struct report_table *table)
{
    g_free(table->places);
    g_free(table->columns);
    g_free(table->heard_ms);
}

void report_table_copy(struct report_table *to, const struct report_table *from, int node_count)
{
    report_table_free(to);
    *to = *from;
    to->places = g_memdup2(from->places, node_count * sizeof *from->places);
    to->columns = g_memdup2(from->columns, from->column_count * sizeof *from->columns);
    to->heard_ms = g_memdup2(from->heard_ms, cell_bytes(from));
}

static int grown(int count)
{
    return count + count / 4 + 1;
}

static void resize(struct report_table *table, int row_room, int column_count)
{
    uint32_t *cells = g_new0(uint32_t, (size_t)row_room * column_count);
    for (int row = 0; row < table->row_count; row++)
        memcpy(cells + (size_t)row * column_count, cell_at(table, row, 0),
               table->column_count * sizeof *cells);
    g_free(table->heard_ms);
    table->heard_ms = cells;
    table->row_room = row_room;
    table->columns = g_renew(struct report_column, table->columns, column_count);
    while (table->column_count < column_count)
        table->columns[table->column_count++] = (struct report_column){0};
}

static int column_for(struct report_table *table, int suspect)
{
    if (!table->places[suspect].column) {
        int column = 0;
        while (column < table->column_count && table->columns[column].count)
            column++;
        if (column == table->column_count)
            resize(table, table->row_room, grown(column));
        table->places[suspect].column = column + 1;
    }
    return table->places[suspect].column - 1;
}

static int row_for(struct report_table *table, int reporter)
{
    if (!table->places[reporter].row) {
        if (table->row_count == table->row_room)
            resize(table, grown(table->row_room), table->column_count);
        table->places[reporter].row = ++table->row_count;
    }
    return table->places[reporter].row - 1;
}

void report_table_add(struct report_table *table, int node_count, int reporter, int suspect,
                      uint32_t heard_ms)
{
    if (!table->places)
        table->places = g_new0(struct report_place, node_count);
    int column = column_for(table, suspect), row = row_for(table, reporter);
    uint32_t *cell = cell_at(table, row, column);
    table->columns[column].count += !*cell;
    table->columns[column].witness = row;
    table->columns[column].witness_ms = *cell = MAX(heard_ms, 1);
}

static void clear_cell(struct report_table *table, int row, int suspect)
{
    int column = table->places[suspect].column - 1;
    uint32_t *cell = cell_at(table, row, column);
    if (*cell && --table->columns[column].count == 0)
        table->places[suspect].column = 0;
    *cell = 0;
    if (table->columns[column].witness == row)
        table->columns[column].witness_ms = 0;
}

void report_table_remove(struct report_table *table, int reporter, int suspect)
{
    if (table->places[reporter].row)
        clear_cell(table, table->places[reporter].row - 1, suspect);
}

void report_table_remove_all(struct report_table *table, int suspect)
{
    for (int row = 0; table->places[suspect].column; row++)
        clear_cell(table, row, suspect);
}

int report_table_count(struct report_table *table, int suspect, uint32_t since_ms, int enough)
{
    int column = table->places[suspect].column - 1, valid = 0;
    struct report_column *header = &table->columns[column];
    for (int row = header->witness; valid < MIN(enough, header->count);
         row = row + 1 < table->row_count ? row + 1 : 0) {
        uint32_t heard_ms =
            row == header->witness ? header->witness_ms : *cell_at(table, row, column);
        if (heard_ms && (int32_t)(heard_ms - since_ms) >= 0) {
            valid++;
            header->witness = row;
            header->witness_ms = heard_ms;
        } else {
            clear_cell(table, row, suspect);
        }
    }
    return valid;
}
