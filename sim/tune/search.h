/* search.h: finds the best design within the limits. docs/guides/tuning.md has the method. */
#pragma once
#include "sim/tune/rounds.h"

/* The winner, whose limits hold on fresh samples; or if there is none, the nearest, with such
 * samples too. Today's design has evidence as well. NULL on failure, with no error if the runner
 * stopped. */
struct candidate *search_best(struct rounds *rounds);
/* On a curve: roughly the lowest value, from the winner's up, that meets the limits under a further
 * override, which may multiply it by about `guess`. INFINITY if there is none, and NAN on failure.
 */
double search_under_stress(struct rounds *rounds, const struct candidate *winner,
                           const char *override, double guess);
