/* registry.h: every model that a scenario can name. */
#pragma once
#include "sim/scenario/model.h"

extern const struct model *const all_models[]; /* Ends with NULL. */
