/* figures.h: the figures of a Redis Cluster study, chosen by what it swept. */
#pragma once
#include "sim/study/results.h"

/* Appends `struct figure *`s: none if the study swept nothing that they show. */
void redis_figures(const struct results *results, GPtrArray *figures);
