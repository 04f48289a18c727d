/* allotment.h: how a batch's work is shared among the bands. It affects the noise alone. */
#pragma once
#include "models/redis/sampling/bands.h"

/* Gives every band at least `rounds` samples, and those that decide the results several times as
 * many. One that can move a primary gets besides as many as would really strike in `stretch_s`. */
void allot_samples(struct bands *bands, int64_t rounds, double stretch_s);
/* A batch's noticeable excursions and rehearsals, on average. */
double allotted_runs(const struct bands *bands);
/* The quiet time that a batch stands for, chosen so that one false failover weighs about 1: the
 * bound on an event that is never seen assumes as much. */
double allotted_quiet_s(const struct bands *bands);
