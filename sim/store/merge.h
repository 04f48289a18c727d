/* merge.h: joins shards into the study that one run would have made. It needs the databases alone:
 * neither the scenario's files nor its model. */
#pragma once
#include "sim/store/parts.h"

/* Adds the study, whole or not at all, and returns its number, or 0. `parts` comes from parts_find;
 * none may be in the store's own file. */
int64_t store_merge(struct store *store, const GArray *parts, GError **error);
