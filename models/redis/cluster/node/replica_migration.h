/* replica_migration.h: a spare replica moves to a primary that has none left (R60, R61). */
#pragma once
#include "models/redis/cluster/node/state.h"

/* Returns whether time alone could change the outcome, so that the next tick must look again. */
bool replica_migration_step(struct view *view);
