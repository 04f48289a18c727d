/* report_table.h: the failure reports that one node holds (R26): when each reporter last accused
 * each suspect. Only those that have occurred get a row or a column. A message's reports share a
 * row, so they stay in the cache when a whole zone is suspected. A zeroed table is empty. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct report_column {
    uint16_t count;      /* Lapsed reports count until they are noticed. 0: the column is free. */
    uint16_t witness;    /* A row whose report was lately valid, and so the first to check. */
    uint32_t witness_ms; /* A copy of its cell, which is seldom in the cache. */
};

struct report_table {
    struct report_place {
        uint16_t row, column; /* Each plus one; 0 for none. */
    } * places;               /* For each node; NULL until the first report. */
    struct report_column *columns;
    uint32_t *heard_ms; /* Row by row; 0 is none. The times wrap round. */
    int row_count, row_room, column_count;
};

void report_table_copy(struct report_table *to, const struct report_table *from, int node_count);
void report_table_free(struct report_table *table);

void report_table_add(struct report_table *table, int node_count, int reporter, int suspect,
                      uint32_t heard_ms);

/* The rest is for a suspect on whom the table holds a report. */

static inline int report_table_held(const struct report_table *table, int suspect)
{
    return table->places[suspect].column ? table->columns[table->places[suspect].column - 1].count
                                         : 0;
}

void report_table_remove(struct report_table *table, int reporter, int suspect);
void report_table_remove_all(struct report_table *table, int suspect);
/* Counts the reports from since_ms on, no further than `enough`, and removes older ones that it
 * passes. */
int report_table_count(struct report_table *table, int suspect, uint32_t since_ms, int enough);
