/* bind_measured.h: a distribution written as {file: ...} or {samples: [...]}. */
#pragma once
#include "sim/kernel/distribution.h"
#include "sim/settings/bind.h"

/* For the binder's member of that name. */
bool bind_measured(struct binder *binder, const struct tree *map, const char *path, bool of_events,
                   struct distribution *field, GError **error);
