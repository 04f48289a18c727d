/* search.h: finds the best design within the limits. docs/methods/tuning.md has the method. */
#pragma once
#include "sim/tune/rounds.h"

/* The winner, whose limits hold on fresh samples; or if there is none, the nearest, with such
 * samples too. Today's design has evidence as well. NULL on failure, with no error if the runner
 * stopped. */
struct candidate *search_best(struct rounds *rounds);
