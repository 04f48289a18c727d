/* results.h: a study as the database holds it: all that tables and figures are drawn from. */
#pragma once
#include <jansson.h>

#include "sim/study/model.h"

struct result_row {
    char *metric;
    bool chosen; /* One of the metrics that answer the question. */
    struct estimate estimate;
};

struct result_point {
    json_t *coordinates; /* Swept path to value, in the sweep's order; durations in milliseconds. */
    bool partial;
    GArray *rows;  /* struct result_row */
    GArray *facts; /* struct fact */
};

struct results {
    int64_t study;
    char *name, *description, *model;
    GArray *points; /* struct result_point */
};

const struct estimate *result_estimate(const struct result_point *point,
                                       const char *metric);                         /* Or NULL. */
const struct fact *result_fact(const struct result_point *point, const char *name); /* Or NULL. */
void results_free(struct results *results);
