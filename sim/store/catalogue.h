/* catalogue.h: what a database holds as its user sees it. A `tune` is one entry, although each of
 * its rounds is a study. */
#pragma once
#include "sim/store/store.h"

#define CATALOGUE_LATEST 0

struct catalogue_entry {
    int64_t study; /* Of a tuning, the round that simulated its choice. */
    char *scenario, *program_version, *started_at;
    json_t *advice; /* As given to catalogue_add_tuning; NULL for a run. */
};

/* `rounds` is an array of study numbers, and `scenario` is the one that they all vary. */
bool catalogue_add_tuning(struct store *store, int64_t study, const json_t *rounds,
                          const char *scenario, const json_t *advice, GError **error);
/* A study that has ended, which may be a tuning's round; or the latest entry. Where there is none,
 * the error says why. */
struct catalogue_entry *catalogue_find(struct store *store, int64_t study, GError **error);
void catalogue_entry_free(struct catalogue_entry *entry); /* Accepts NULL. */
/* The int64_t studies of the entries, oldest first, less those that a later one repeated. */
GArray *catalogue_distinct(struct store *store, GError **error);
