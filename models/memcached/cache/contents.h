/* contents.h: what the servers hold. A key has a *home* copy in each mirror, and gets *away* copies
 * on whatever other servers it is sent to. Copies are named by index, and making one may move all.
 */
#pragma once
#include "models/memcached/deployment.h"
#include "sim/world/pool.h"

enum copy_state { COPY_VALUE, COPY_ABSENT, COPY_TOMBSTONE, COPY_LEASE };

/* Why a copy is out of date. */
enum stale_cause {
    CAUSE_NONE,
    CAUSE_MISSED_WRITE,
    CAUSE_MISSED_DELETE,
    CAUSE_FLAP,
    CAUSE_CLOCK,
    CAUSE_RACE,
    CAUSE_COUNT
};

/* 20 bytes, since there may be tens of millions. Zeroed, it is warm: version 0, older than any
 * write. */
struct __attribute__((packed, aligned(4))) copy {
    int64_t timestamp;
    uint32_t version;     /* Stands for the value's bytes too. For a lease, its token. */
    uint32_t outdated_ms; /* The oracle's: since when it has had a cause. Wraps around. */
    uint16_t server_plus_one;
    uint8_t generation; /* It is gone unless this is its server's. */
    uint8_t state : 4, cause : 4;
};

/* A lease on a tombstone keeps its timestamp, and goes on saying that the key was deleted. */
static inline bool copy_marks_delete(const struct copy *copy)
{
    return copy->state == COPY_TOMBSTONE || (copy->state == COPY_LEASE && copy->timestamp);
}

/* Neither a value nor word of a delete. */
static inline bool copy_is_blank(const struct copy *copy)
{
    return copy->state != COPY_VALUE && !copy_marks_delete(copy);
}

struct shelf;

struct contents {
    const struct deployment *deployment;
    uint32_t mirrors, home_count;
    struct pool copies; /* The homes come first, key by key. */
    struct pool notes;  /* Beside them, for expiry, eviction and away copies. */
    bool annotated;     /* Otherwise there are no notes. */
    uint64_t capacity;  /* Items on a server; 0 for no limit. */
    struct shelf *shelves;
    bool shelves_used;
};

void contents_init(struct contents *contents, const struct deployment *deployment,
                   uint32_t key_count);
void contents_clear(struct contents *contents);
/* Forgets everything, homes included. */
void contents_reset(struct contents *contents);

static inline uint32_t contents_home(const struct contents *contents, uint32_t key, uint32_t mirror)
{
    return 1 + key * contents->mirrors + mirror;
}

static inline struct copy *contents_copy(const struct contents *contents, uint32_t index)
{
    return POOL_AT(&contents->copies, struct copy, index);
}

static inline uint32_t contents_home_server(const struct contents *contents, uint32_t key,
                                            uint32_t mirror)
{
    return contents_copy(contents, contents_home(contents, key, mirror))->server_plus_one - 1U;
}

/* Gives a key its homes, holding it warm as of time 0: at a random age if items expire. */
void contents_warm(struct contents *contents, uint32_t key, const uint16_t *servers,
                   struct random *random);
/* The key's copy on a server, given its home in that mirror. A new one is absent. */
uint32_t contents_find(struct contents *contents, uint32_t home, uint32_t server);
/* The next of the key's copies in the same mirror, starting from its home; 0 after the last. */
uint32_t contents_next(const struct contents *contents, uint32_t index);

/* The copy as of now, absent if it has expired or been flushed. Looking counts as a use. */
struct copy *contents_look(struct contents *contents, uint32_t index, int64_t now_ns);
/* Takes the timestamp, version and state of `item`, and may evict another copy. */
void contents_store(struct contents *contents, uint32_t index, struct copy item, int64_t now_ns);
void contents_flush(struct contents *contents, uint32_t server);
