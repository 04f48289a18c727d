/* collector.h: the work of `collect`: finds a deployment from one address, and watches all its
 * servers, keeping a folder up to date. */
#pragma once
#include "models/redis/live/journal.h"
#include "models/redis/live/remote.h"

struct collection {
    struct address seed;
    const struct access *access, *sentinel_access; /* The latter is NULL unless it differs. */
    const char *master;                            /* For a sentinel that monitors several. */
    const char *folder;
    double duration_s;
    void (*say)(const char *note);
    /* Called once the folder is ready. From then on, setting *stop from the main context ends it.
     */
    void (*on_start)(int servers, bool *stop);
    /* Out. */
    int watched;
    double elapsed_s;
    int counts[ENTRY_KINDS];
};

/* On a failure the folder keeps what was collected. */
bool collector_run(struct collection *collection, GError **error);
