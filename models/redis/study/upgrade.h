/* upgrade.h: the version and settings with which a rollout brings nodes back. */
#pragma once
#include "models/redis/trial/setup.h"

/* Call this once the faults are planned, and the first settings are final. */
bool upgrade_prepare(struct setup *setup, const struct point *point, GError **error);
