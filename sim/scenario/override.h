/* override.h: --set PATH=VALUE. */
#pragma once
#include "sim/scenario/sweep.h"

/* Its YAML value, whose `key` is the path. NULL on bad input. */
struct tree *override_parse(GPtrArray *arena, const char *text, GError **error);
bool override_apply(struct sweep *sweep, struct tree *override, GError **error);
