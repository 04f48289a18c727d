/* long_run.h: a batch of weighted excursions, which stands for years of a cluster's life. */
#pragma once
#include "models/redis/study/setup.h"

void long_run_sample(const struct setup *setup, struct batch *batch); /* Needs setup->bands. */
