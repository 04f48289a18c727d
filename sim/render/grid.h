/* grid.h: a study's points by their value of one swept path, and by all else that is swept. */
#pragma once
#include "sim/study/results.h"

/* The coordinate that tells studies apart, where their points are joined to be compared. */
#define STUDY_PATH "study"

/* Distinct texts in order of first appearance, and which of them each point has. */
struct grid_side {
    GPtrArray *names; /* char * */
    guint *of_point;
    guint *first_point; /* Of each name. */
};

struct grid {
    const char *path;        /* Borrowed. */
    bool numeric;            /* The path was swept, and only through numbers. */
    struct grid_side values; /* Of the path, as words_value gives them. */
    struct grid_side lines;  /* The rest, as words_place gives it. */
};

static inline const char *grid_name(const struct grid_side *side, guint point)
{
    return side->names->pdata[side->of_point[point]];
}

/* What a point is compared with: the first of its line. */
static inline guint grid_baseline(const struct grid *grid, guint point)
{
    return grid->lines.first_point[grid->lines.of_point[point]];
}

/* With NULL, or a path that was not swept, each point is a value and all are on one line. */
struct grid *grid_new(const struct results *results, const char *path);
/* The other way about: the values of a swept path are the lines. */
struct grid *grid_across(const struct results *results, const char *path);
void grid_free(struct grid *grid);
typedef struct grid grid_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grid_t, grid_free)

bool results_sweeps(const struct results *results, const char *path);
/* `preferred` (may be NULL) if it was swept; else the path that makes the best x axis, a numeric
 * one with the most values; else NULL. */
const char *results_x_path(const struct results *results, const char *preferred);
/* The swept path whose values the user is choosing between, or NULL. It is a setting of the system
 * if any is swept, since faults, loads and cases are the conditions under which it is tried. */
const char *results_asked_path(const struct results *results);
