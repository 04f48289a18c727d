/* report_sheet.h: the failure reports that one node holds (R26): when each reporter last accused
 * each suspect. Only those that have occurred get a row or a column. A message's reports share a
 * row, so they stay in the cache when a whole zone is suspected. A zeroed sheet is empty. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct report_column {
    uint16_t count;      /* Lapsed reports count until they are noticed. 0: the column is free. */
    uint16_t witness;    /* A row whose report was lately valid, and so the first to check. */
    uint32_t witness_ms; /* A copy of its cell, which is seldom in the cache. */
};

struct report_sheet {
    struct report_place {
        uint16_t row, column; /* Each plus one; 0 for none. */
    } * places;               /* For each node; NULL until the first report. */
    struct report_column *columns;
    uint32_t *heard_ms; /* Row by row; 0 is none. The times wrap round. */
    int row_count, row_room, column_count;
};

void report_sheet_copy(struct report_sheet *to, const struct report_sheet *from, int node_count);
void report_sheet_free(struct report_sheet *sheet);

void report_sheet_add(struct report_sheet *sheet, int node_count, int reporter, int suspect,
                      uint32_t heard_ms);

/* The rest is for a suspect on whom the sheet holds a report. */

static inline int report_sheet_held(const struct report_sheet *sheet, int suspect)
{
    return sheet->places[suspect].column ? sheet->columns[sheet->places[suspect].column - 1].count
                                         : 0;
}

void report_sheet_remove(struct report_sheet *sheet, int reporter, int suspect);
void report_sheet_remove_all(struct report_sheet *sheet, int suspect);
/* Counts the reports from since_ms on, no further than `enough`, and removes older ones that it
 * passes. */
int report_sheet_count(struct report_sheet *sheet, int suspect, uint32_t since_ms, int enough);
