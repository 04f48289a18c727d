/* standing.h: how one alternative stands to another over the cases that they share. A difference is
 * claimed only where its own 95% interval, from the paired batches, leaves out 0. */
#pragma once
#include "sim/study/results.h"

bool clearly_below(const struct result_point *one, const struct result_point *other,
                   const char *metric);

/* Start with all but `metric` zeroed. */
struct standing {
    const struct metric *metric;
    guint cases, lower, higher;
    /* Of the clear differences, the largest; else the first case. */
    const struct result_point *own, *baseline;
    double gap;
};

/* Counts the case if both have an estimate. `baseline` may be NULL. */
void standing_add(struct standing *standing, const struct result_point *own,
                  const struct result_point *baseline);

/* How a sentence refers to the two: "in" or "with" each name. */
struct rivals {
    const char *preposition, *own, *baseline;
    const char *path; /* The swept path that sets them apart, or NULL. */
};
/* Needs at least one case. Free it. */
char *standing_sentence(const struct standing *standing, struct rivals rivals);
