/* batch.h: the replications, the stretch or the weighted excursions that make up one batch. */
#pragma once
#include "models/redis/study/setup.h"

void batch_run(const struct setup *setup, struct batch *batch);
