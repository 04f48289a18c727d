/* schema.h: the JSON Schema of a scenario file, made from the parameter tables, for editors.
 * It knows each name in its usual spelling, and each value's form; only loading checks the rest. */
#pragma once
#include "sim/scenario/model.h"

/* Draft 7. `models` ends with NULL. Free it. */
char *schema_json(const struct model *const *models);
