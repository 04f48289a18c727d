/* saved.h: a tuning in the database, so that its advice and figures can be shown again. */
#pragma once
#include "models/redis/tune/tuner.h"
#include "sim/store/catalogue.h"

/* The rounds are already in the store. */
bool tuning_save(struct store *store, const struct tuning *tuning, const char *scenario,
                 GError **error);
/* From an entry that has advice. It has only the rounds on the curve. NULL on failure. */
struct tuning *tuning_restore(struct store *store, const struct catalogue_entry *entry,
                              GError **error);
