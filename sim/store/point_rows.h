/* point_rows.h: one point's batches, timelines and estimates in their tables. Private to the store;
 * each call belongs inside a transaction. */
#pragma once
#include "sim/store/incident_sample.h"
#include "sim/store/sql.h"
#include "sim/study/results.h"

struct point_rows {
    struct store *store;
    int64_t study;
    size_t point;                 /* From 0. */
    const struct metric *metrics; /* Ends with {0}. */
    uint64_t measured, chosen;    /* As in point_description.metrics. */
};

/* The first two columns of most tables. Points are numbered from 1, as users see them. */
#define POINT_KEY(rows) SQL_INTEGER((rows)->study), SQL_INTEGER((rows)->point + 1)

#define ESTIMATE_VALUES(estimate)                                                                  \
    SQL_REAL((estimate).value), SQL_REAL((estimate).ci_low), SQL_REAL((estimate).ci_high)

/* A point's batches that count in its estimates, as shard_owns has it. */
#define OWN_BATCHES                                                                                \
    " JOIN studies USING (study) WHERE study = ?1 AND point_number = ?2 "                          \
    "AND (batch + point_number - 1) % shards + 1 = shard"

extern const char *const metric_kind_names[]; /* By enum metric_kind; ends with NULL. */

/* All of a batch but its incidents. */
void rows_write_batch(const struct point_rows *rows, const struct batch *batch);
void rows_write_batch_causes(const struct point_rows *rows, const struct batch *batch);
/* Adds one metric of the batches that count in the point's estimates. It needs no `metrics`. */
void rows_read_groups(const struct point_rows *rows, const char *metric,
                      struct batch_groups *groups);
/* Calls `visit` with each stored batch in index order, exact to the last bit. */
void rows_read_batches(const struct point_rows *rows,
                       void (*visit)(void *context, size_t point, const struct batch *batch),
                       void *context);
/* From the columns episodes, x, y, xx, xy, yy, allowance and neglected, which start at `first`. */
struct tally rows_column_sums(sqlite3_stmt *row, int first);
/* Replaces the stored timelines. Examples are marked, and numbered after the rest. */
void rows_write_incidents(const struct point_rows *rows, struct incident_sample *sample);
/* Appends the stored timelines in order of number. */
void rows_read_incidents(const struct point_rows *rows, GPtrArray *incidents);
void rows_write_outcome(const struct point_rows *rows, const struct point_outcome *outcome);
/* Parts of that, from the stored batches. */
void rows_write_causes(const struct point_rows *rows, const struct point_outcome *outcome);
void rows_write_outages(const struct point_rows *rows, const struct point_outcome *outcome);
/* Fills in a point's `rows`. Only `paired` ones can be given to result_difference. */
void rows_read_estimates(const struct point_rows *rows, bool paired, struct result_point *point);
/* Of each point from the first, once all have their outcomes. */
void rows_write_differences(struct store *store, int64_t study);
/* Gives the stored percentiles their intervals, from the stored batches. It needs no `metrics`. */
void rows_bound_percentiles(const struct point_rows *rows);
int64_t rows_count_points(struct store *store, int64_t study);
/* Once every point has its outcome: marks the study complete or partial. */
void rows_end_study(struct store *store, int64_t study);
