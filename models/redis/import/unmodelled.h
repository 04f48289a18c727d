/* unmodelled.h: settings that the model leaves out, although they can change availability or loss.
 */
#pragma once
#include <stdbool.h>

/* Whether `name` is one of those, and `value` is not the one that the model takes it to have. */
bool unmodelled_matters(const char *name, const char *value);
