/* sheet.h: the cells of a file with commas, semicolons or tabs between them. */
#pragma once
#include "sim/base/error.h"

struct sheet_row {
    size_t line;
    size_t first_cell, width; /* Empty cells at the end do not count. */
};

struct sheet {
    GArray *rows; /* struct sheet_row; no empty rows, and no lines that start with # */
    GPtrArray *cells;
    GStringChunk *texts;
};

struct sheet *sheet_parse(const char *text);
void sheet_free(struct sheet *sheet);

static inline const struct sheet_row *sheet_row(const struct sheet *sheet, size_t row)
{
    return &g_array_index(sheet->rows, struct sheet_row, row);
}

/* Without the space around it; "" past the row's end. */
const char *sheet_cell(const struct sheet *sheet, size_t row, size_t column);
