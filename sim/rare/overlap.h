/* overlap.h: failure biasing. When a branch gets a branch with one more fault, and with which. */
#pragma once
#include "sim/rare/forest.h"

/* Numbers from 0 to 1, which decide what a branch of a branch is given. */
enum { DRAW_TIME, DRAW_STRATUM, DRAW_CLASS, DRAW_LENGTH, OVERLAP_DRAWS };
struct overlap_draws {
    double of[OVERLAP_DRAWS];
};

struct overlap_draws overlap_draws_new(struct random *random);

/* A Kronecker sequence from a random start: each point is uniform, and together they are even. The
 * dimension after the last of overlap_draws is that of a first fault's length. */
static inline double kronecker_next(double *position, int dimension)
{
    static const double steps[OVERLAP_DRAWS + 1] = {G_SQRT2 - 1, 0.6457513110645906,
                                                    0.7320508075688772, 0.1622776601683795,
                                                    0.6180339887498949};
    *position += steps[dimension];
    return *position -= *position >= 1;
}

enum { MOST_OVERLAP_SITES = 3 };
struct overlap_sites {
    int count;
    struct overlap_site {
        int64_t at_ns;
        struct overlap_draws draws;
    } items[MOST_OVERLAP_SITES]; /* The latest first. */
};

/* For a branch that has just been given an occurrence, which is its `given`th. */
struct overlap_sites overlap_plan(const struct forest *forest, const struct occurrence *occurrence,
                                  int given, struct random *random);

static inline int64_t overlap_next_ns(const struct overlap_sites *sites)
{
    return sites->count ? sites->items[sites->count - 1].at_ns : TIME_NEVER;
}

/* An occurrence that is about to be. Its targets are in forest->targets. */
struct candidate_fault {
    int stratum, danger;
    uint32_t target_count, host_count; /* The hosts are in forest->hosts. */
};

/* Draws the targets as they would truly be drawn. `fault` is NULL for the background. */
struct candidate_fault candidate_draw(const struct forest *forest, void *system, int stratum,
                                      const struct fault *fault, struct random *random);
/* Draws the fault of a branch of a branch, which is likeliest where it would hurt. */
struct candidate_fault overlap_draw(const struct forest *forest, void *system,
                                    struct overlap_draws draws, struct random *random);
/* How many times as likely as in truth that makes a candidate's targets. */
double overlap_aim(const struct forest *forest, void *system, struct candidate_fault candidate);
