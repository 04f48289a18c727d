/* catalogue.h: what a database holds as its user sees it. A `tune` is one entry, although each of
 * its rounds is a study. */
#pragma once
#include "sim/store/store.h"

struct catalogue_entry {
    int64_t study; /* Of a tuning, the round that simulated its choice. */
    char *scenario, *program_version, *started_at;
    json_t *advice; /* As given to catalogue_add_tuning; NULL for a run. */
    bool is_round;  /* One of a tuning's other rounds. */
    bool repeated;  /* A later entry had the same scenario and options. */
};

/* `rounds` is an array of study numbers, and `scenario` is the one that they all vary. */
bool catalogue_add_tuning(struct store *store, int64_t study, const json_t *rounds,
                          const char *scenario, const json_t *advice, GError **error);
/* The studies that have ended, oldest first: an array that owns its struct catalogue_entry. */
GArray *catalogue_read(struct store *store, GError **error);
