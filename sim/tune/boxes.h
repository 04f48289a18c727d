/* boxes.h: branch and bound over the settings that are numbers.
 *
 * The space is cut into boxes, and only their corners are simulated. Where the data show a trend,
 * the designs within a box are taken to lie between its corners; beside a dip, they may lie as low
 * as the slope into it leads. A box is cut again for as long as it may hold a better design. */
#pragma once
#include "sim/tune/ranking.h"

/* The first boxes, which cover the space. */
GArray *boxes_new(const struct question *question);
/* Cuts those that may hold a better design than the leader, which may be NULL, and adds to `wanted`
 * the corners that must be simulated before more can be told. */
void boxes_refine(GArray *boxes, struct rounds *rounds, const struct candidate *leader,
                  GPtrArray *wanted);
