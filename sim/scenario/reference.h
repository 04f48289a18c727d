/* reference.h: the manual page of every setting and metric, made from their tables. */
#pragma once
#include "sim/scenario/model.h"

/* Markdown. `models` ends with NULL. Free it. */
char *reference_markdown(const struct model *const *models);
