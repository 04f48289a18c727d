/* resharding.h: what `redis.reshard` adds to a study. */
#pragma once
#include "models/redis/study/setup.h"

/* Checks the section. If it asks for a resharding, adds any new hosts to the layout. */
bool resharding_prepare(struct setup *setup, const struct point *point, struct survey *survey,
                        GError **error);
/* Sets setup->reshard, once the demand is complete. */
void resharding_complete(struct setup *setup, struct survey *survey);
