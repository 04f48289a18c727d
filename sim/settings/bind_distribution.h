/* bind_distribution.h: a constant, {dist: ...} or {file: ...}. */
#pragma once
#include "sim/kernel/distribution.h"
#include "sim/settings/bind.h"

/* Every name that may appear between the braces. */
extern const struct param distribution_params[];
/* The values of `rows`. */
extern const char *const distribution_row_names[];

/* The range and bare unit of `param` apply to a constant. */
bool bind_distribution(struct binder *binder, const struct param *param, struct tree *tree,
                       const char *path, struct distribution *field, GError **error);
