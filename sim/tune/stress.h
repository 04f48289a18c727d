/* stress.h: how far along a curve the advice would move if an input were worse. */
#pragma once
#include "sim/tune/rounds.h"

/* Whether some limit is strained less at the curve's highest simulated value than at its lowest. If
 * none is, a higher value cannot make up for a stress. */
bool stress_can_be_eased(const struct rounds *rounds);
/* Roughly the least value, from the winner's up, that meets the limits with one more override. The
 * guess is a multiple of the least without it. INFINITY if there is none, and NAN after an error.
 */
double stress_least_value(struct rounds *rounds, const struct candidate *winner,
                          const char *override, double guess);
