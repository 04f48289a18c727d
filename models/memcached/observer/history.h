/* history.h: the recent past of all keys, from which one stale read of each cause is told. */
#pragma once
#include "models/memcached/observer/oracle.h"

enum happening {
    HAPPENED_SET,
    HAPPENED_DELETE,
    HAPPENED_LOAD,
    HAPPENED_STORE,
    HAPPENED_REMOVAL,
    HAPPENED_FAILURE,     /* Of a write or a fill. */
    HAPPENED_DETOUR,      /* A write went to `server` instead of the key's home. */
    HAPPENED_FAULT_BEGAN, /* `version` is the fault. */
    HAPPENED_FAULT_ENDED,
    HAPPENED_EJECTION,
    HAPPENED_RETURN,
    HAPPENED_FLUSH,
};

struct record {
    int64_t at_ns; /* On the calendar. */
    enum happening what;
    uint32_t key, version;
    uint16_t client, server; /* Hosts. The second is NO_SERVER if none is involved. */
};

struct stale_read {
    struct record read; /* With the version returned and the server that held it. */
    uint32_t key_number, due_version;
    uint32_t failed_mirrors;
    struct staleness staleness;
};

struct history;

/* Appends to the batch's incidents. */
struct history *history_new(const struct deployment *deployment, struct batch *batch);
void history_free(struct history *history);   /* Accepts NULL. */
void history_forget(struct history *history); /* Call this or the next before any other. */
/* Goes on from the past of `from`, which must add nothing until `to` has been left. */
void history_branch(struct history *to, const struct history *from);
void history_add(struct history *history, struct record record);
void history_tell(struct history *history, const struct stale_read *stale);
