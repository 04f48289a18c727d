/* point_rows.h: one point's batches, timelines and estimates in their tables. Private to the store;
 * each call belongs inside a transaction. */
#pragma once
#include "sim/store/sql.h"
#include "sim/study/outcome.h"

struct point_rows {
    struct store *store;
    int64_t study;
    size_t point;                 /* From 0. */
    const struct metric *metrics; /* Ends with {0}. */
    uint64_t measured, chosen;    /* As in survey.metrics. */
};

/* The first two columns of most tables. Points are numbered from 1, as users see them. */
#define POINT_KEY(rows) SQL_INTEGER((rows)->study), SQL_INTEGER((rows)->point + 1)

extern const char *const metric_kind_names[]; /* By enum metric_kind; ends with NULL. */

/* All of a batch but its incidents. */
void rows_write_batch(const struct point_rows *rows, const struct batch *batch);
/* Calls `visit` with each stored batch in index order, exact to the last bit. */
void rows_read_batches(const struct point_rows *rows,
                       void (*visit)(void *context, size_t point, const struct batch *batch),
                       void *context);
/* From the columns episodes, x, y, xx, xy, yy and allowance, which start at `first`. */
struct tally rows_column_sums(sqlite3_stmt *row, int first);
/* Replaces the stored timelines with these struct incident. */
void rows_write_incidents(const struct point_rows *rows, const GPtrArray *incidents);
/* Appends the stored timelines in order of number. */
void rows_read_incidents(const struct point_rows *rows, GPtrArray *incidents);
void rows_write_outcome(const struct point_rows *rows, const struct point_outcome *outcome);
/* Gives the stored percentiles their intervals, from the stored batches. It needs no `metrics`. */
void rows_bound_percentiles(const struct point_rows *rows);
int64_t rows_count_points(struct store *store, int64_t study);
/* Once every point has its outcome: marks the study complete or partial. */
void rows_end_study(struct store *store, int64_t study);
