/* store.h: the SQLite file that holds studies. docs/reference/database.md describes its tables. */
#pragma once
#include "sim/study/results.h"

struct store;

enum store_access { STORE_READ, STORE_WRITE /* Creates the file and its folders if need be. */ };

/* A file that is not ours, or is from a newer version, is an input error and is left alone.
 * One of an older format is upgraded if it is to be written, and otherwise read through a copy. */
struct store *store_open(const char *path, enum store_access access, GError **error);
void store_close(struct store *store); /* Accepts NULL. */

/* A study whose run has ended, be it cut short. */
struct results *store_read_results(struct store *store, int64_t study, GError **error);
/* The same without its estimates, facts and series, which is much quicker. */
struct results *store_read_outline(struct store *store, int64_t study, GError **error);

struct stored_incident {
    size_t point; /* Index in the results' points. */
    struct incident *incident;
};

/* A study's timelines, by point and then by number: an array that owns its struct stored_incident.
 */
GArray *store_read_incidents(struct store *store, int64_t study, GError **error);

/* One that never recovered is slower than any that did. */
static inline bool incident_is_slower(const struct incident *one, const struct incident *other)
{
    if (one->recovered != other->recovered)
        return other->recovered;
    return one->duration_ms > other->duration_ms;
}
