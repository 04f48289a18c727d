/* settling.h: when a cache has settled since a fault last began or ended, so that one moment is
 * like another until the next does; and how time then passes without being simulated. */
#pragma once
#include "models/memcached/sampling/reach.h"
#include "models/memcached/sampling/system_plan.h"

/* The stages come in this order. */
enum settling_stage {
    SETTLING_REQUESTS, /* Those under way or held up at the change have yet to end. */
    SETTLING_CLIENTS,  /* They have yet to notice it. */
    SETTLING_KEYS,     /* Some key that it touched has not been written, or expired, since. */
    SETTLING_MIXING,   /* The last has only just been. */
    SETTLED,
};

struct settling {
    const struct system_plan *plan;
    struct cache *cache;
    const struct reach *reach;
    const struct key_sample *sample;
    enum settling_stage stage;
    int64_t due_ns; /* Call settling_review then. */
    bool *renewed;  /* For each of the sample's keys. */
    uint32_t unrenewed;
    bool touches_all; /* Keys may have changed without an operation on them. */
};

/* Borrows its arguments. */
struct settling settling_new(const struct system_plan *plan, struct cache *cache,
                             const struct reach *reach);
void settling_clear(struct settling *settling);
void settling_clone(struct settling *to, const struct settling *from);
/* At the start, and whenever a fault begins or ends. */
void settling_disturb(struct settling *settling, bool touches_all);
/* Of each read and write that concludes. */
void settling_note(struct settling *settling, const struct operation *operation);
void settling_review(struct settling *settling, struct random *random);
/* The mean time between two writes of the sample's coldest key, or two reads if there are none. */
double settling_cycle_ns(const struct settling *settling);
/* Once settled. The copies that requests would have kept renewing stay as they are, and the others
 * age. */
void settling_fast_forward(struct settling *settling, int64_t fast_forwarded_ns);
/* The same for a key that got no operations, while so much time was simulated for others. */
void settling_wake_key(struct settling *settling, uint32_t key, int64_t slept_ns);
