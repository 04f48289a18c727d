/* contents.h: what the servers hold. A key gets a *record* when it is first used, so memory follows
 * the keys that are touched. The record has a *home* copy in each mirror, and the key gets *away*
 * copies on whatever other servers it is sent to. Records and copies are named by index, and making
 * one may move all. */
#pragma once
#include "models/memcached/deployment.h"

enum copy_state { COPY_VALUE, COPY_ABSENT, COPY_TOMBSTONE, COPY_LEASE };

/* 24 bytes, since there may be tens of millions. Zeroed, it is warm: version 0, older than any
 * write. */
struct __attribute__((packed, aligned(4))) copy {
    int64_t timestamp;
    int64_t mark;     /* For an observer to use. It is 0 whenever the copy is stored. */
    uint32_t version; /* Stands for the value's bytes too. For a lease, its token. */
    uint16_t server;
    uint8_t generation; /* It is gone unless this is its server's. */
    uint8_t state;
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

/* A read of it is given a lease, where there are leases. */
static inline bool copy_is_fillable(const struct copy *copy)
{
    return copy->state == COPY_ABSENT || copy->state == COPY_TOMBSTONE;
}

/* The start of a record. Its home copies follow. */
struct key_record {
    uint32_t origin_version;
    uint32_t mark; /* For an observer to use; 0 at first. */
};

/* A copy is followed by those extras that the scenario needs. In words; 0 for one that is absent.
 */
struct copy_layout {
    uint32_t expiry_at, order_at, use_at, away_at, words;
};

/* One server. It is zeroed while all is well. */
struct lru {
    uint32_t oldest, newest, items;
    uint8_t generation; /* Emptying it takes a new one, not a pass over its copies. */
    /* Where it evicts by age: the clients that have ejected it, and that cannot reach it; and how
     * far the turnovers of its memory, as a line in time, are from those of a healthy server. */
    uint32_t ejections, cut_off;
    double extra_turnovers, extra_per_ns;
};

struct contents {
    const struct deployment *deployment;
    uint32_t mirrors, key_count;
    struct copy_layout layout;
    uint32_t *words; /* Records and away copies, from index 1. */
    uint32_t used_words, allocated_words;
    /* For each key, its record plus `reset_words`, which a reset raises above all that are here. */
    uint32_t *records;
    uint32_t reset_words;

    struct lru *lrus;
    bool may_drop; /* By expiry or eviction. */
    bool flushed, lrus_changed;
};

/* About what they take after so many of the workload's operations. */
double contents_bytes(const struct deployment *deployment, double operations);
void contents_init(struct contents *contents, const struct deployment *deployment,
                   uint32_t key_count);
void contents_clear(struct contents *contents);
/* `to` was made with the same arguments. */
void contents_clone(struct contents *to, const struct contents *from);
/* Begins anew, warm. Where keys compete for memory, the first that fit are held. */
void contents_reset(struct contents *contents, struct random *random);

#define WORDS_OF(type) ((uint32_t)(sizeof(type) / sizeof(uint32_t)))

static inline void *contents_at(const struct contents *contents, uint32_t index)
{
    return &contents->words[index];
}

/* 0 if the key has none yet. */
static inline uint32_t contents_record(const struct contents *contents, uint32_t key)
{
    return MAX(contents->records[key], contents->reset_words) - contents->reset_words;
}

/* Gives a key its record, as it was at time 0: at a random age if items expire. `number` is the
 * key's in the workload. */
uint32_t contents_add(struct contents *contents, uint32_t key, uint32_t number,
                      struct random *random);

static inline struct key_record *contents_key(const struct contents *contents, uint32_t record)
{
    return contents_at(contents, record);
}

static inline uint32_t contents_home(const struct contents *contents, uint32_t record,
                                     uint32_t mirror)
{
    return record + WORDS_OF(struct key_record) + mirror * contents->layout.words;
}

static inline struct copy *contents_copy(const struct contents *contents, uint32_t index)
{
    return contents_at(contents, index);
}

static inline uint32_t contents_home_server(const struct contents *contents, uint32_t record,
                                            uint32_t mirror)
{
    return contents_copy(contents, contents_home(contents, record, mirror))->server;
}

/* Hints. Name each operation's key as `later_key`, and then as `sooner_key`. As a function of
 * its own it would be dropped, since the compiler sees no effect in it. */
static inline __attribute__((always_inline)) void
contents_prefetch(const struct contents *contents, uint32_t later_key, uint32_t sooner_key)
{
    uint32_t record = contents_record(contents, sooner_key);
    __builtin_prefetch(&contents->records[later_key]);
    __builtin_prefetch(contents_at(contents, record));
    __builtin_prefetch(
        contents_at(contents, contents_home(contents, record, contents->mirrors) - 1));
}

/* The key's copy on a server, given its home in that mirror. A new one is absent. */
uint32_t contents_find(struct contents *contents, uint32_t home, uint32_t server);
/* The next of the key's copies in the same mirror, starting from its home; 0 after the last. */
uint32_t contents_next(const struct contents *contents, uint32_t index);

/* For contents_look alone. */
struct copy *contents_review(struct contents *contents, uint32_t index, int64_t now_ns);

/* The copy as of now, absent if it has expired or been flushed. Looking counts as a use. */
static inline struct copy *contents_look(struct contents *contents, uint32_t index, int64_t now_ns)
{
    bool may_be_gone = contents->flushed || contents->may_drop;
    return may_be_gone ? contents_review(contents, index, now_ns) : contents_copy(contents, index);
}

/* Whether a look would find a value. This does not count as a use. */
bool contents_hold_value(const struct contents *contents, uint32_t index, int64_t now_ns);

/* Takes the timestamp, version and state of `item`, and may evict another copy. */
void contents_store(struct contents *contents, uint32_t index, struct copy item, int64_t now_ns);
/* Makes a copy that much older: its expiry comes nearer, and its timestamp and last use lie further
 * back. */
void contents_age(struct contents *contents, uint32_t index, int64_t by_ns);
/* Moves a value on through its cycle of expiring and being filled again at once. */
void contents_cycle(struct contents *contents, uint32_t index, int64_t by_ns, int64_t now_ns);
void contents_flush(struct contents *contents, uint32_t server);
/* Where servers evict by age, a copy goes once its server's memory has turned over since its last
 * use. */
void contents_set_turnover(struct contents *contents, uint32_t server, double per_ns,
                           int64_t now_ns);
