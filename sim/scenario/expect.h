/* expect.h: the metrics that a scenario names, and its limits on them. */
#pragma once
#include "sim/scenario/scenario.h"
#include "sim/settings/bind.h"

/* The model's metric called `name`; or NULL, and an error at `at` that suggests another. */
const struct metric *metric_find(const struct model *model, const char *name, const struct tree *at,
                                 const char *path, GError **error);
/* Reads {min: X, max: Y} into an expectation whose ends are infinite. */
bool expect_read_limits(const struct metric *metric, const struct tree *map, const char *path,
                        struct expectation *expectation, GError **error);
/* Fills the scenario's expectations from its `expect` section, which may be NULL. */
bool expect_read(struct binder *binder, struct tree *section, struct scenario *scenario,
                 GError **error);
