/* table.h: the cells of a file with commas, semicolons or tabs between them. */
#pragma once
#include "sim/base/error.h"

struct table_row {
    size_t line;
    size_t first_cell, width; /* Empty cells at the end do not count. */
};

struct table {
    GArray *rows; /* struct table_row; no empty rows, and no lines that start with # */
    GPtrArray *cells;
    GStringChunk *texts;
};

/* The text is valid UTF-8. Cells come in one Unicode form (NFC), with plain spaces. */
struct table *table_parse(const char *text);
void table_free(struct table *table);

static inline const struct table_row *table_row(const struct table *table, size_t row)
{
    return &g_array_index(table->rows, struct table_row, row);
}

/* Without the space around it; "" past the row's end. */
const char *table_cell(const struct table *table, size_t row, size_t column);
