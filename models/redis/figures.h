/* figures.h: the figures of a Redis Cluster study, chosen by what it swept. */
#pragma once
#include "sim/study/results.h"

/* Appends `struct figure *`s: none if the study swept nothing that they show. */
void redis_cluster_figures(const struct results *results, GPtrArray *figures);
void redis_sentinel_figures(const struct results *results, GPtrArray *figures);
