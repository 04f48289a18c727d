/* working_set.h: how many operations it takes until some share of the keys has been used. */
#pragma once
#include "models/traffic/popularity.h"

struct working_set;

struct working_set *working_set_new(const struct popularity *popularity);
void working_set_free(struct working_set *set); /* Accepts NULL. */
/* The number of operations that name that share of the keys on average; INFINITY from 1 up. */
double working_set_operations(const struct working_set *set, double share);
