/* operation.h: one thing that a client does to a key, as a request to each of some mirrors. */
#pragma once
#include "models/memcached/arbitration.h"
#include "models/memcached/cache/contents.h"

/* The functions below rely on this order. */
enum operation_type {
    OPERATION_READ,
    OPERATION_PROBE,        /* Names no key, and only asks whether one server answers. */
    OPERATION_EARLY_RETURN, /* Of a write that enough mirrors have confirmed. It sends nothing. */
    OPERATION_WRITE,        /* A set or a delete. */
    OPERATION_DISCARD,      /* Of copies that conflict. */
    OPERATION_FILL,
    OPERATION_REPAIR,
    OPERATION_FORWARD, /* From one server of a replicating pair to the other. */
    OPERATION_REPLAY,  /* Of a delete that missed one mirror. */
};

/* Whether the application waits for it. */
static inline bool operation_is_awaited(enum operation_type type)
{
    return type < OPERATION_FILL;
}

static inline bool operation_stores(enum operation_type type)
{
    return type >= OPERATION_WRITE;
}

/* Whether it comes from a log, and so does not pass through a client library. */
static inline bool operation_is_relayed(enum operation_type type)
{
    return type >= OPERATION_FORWARD;
}

/* Whether it stores only over an older timestamp. */
static inline bool operation_is_conditional(enum operation_type type)
{
    return type == OPERATION_REPAIR || type == OPERATION_FORWARD;
}

enum { NO_SERVER = UINT16_MAX };

struct mirror_request {
    uint32_t copy;    /* The index of the key's copy on that server. */
    uint32_t server;  /* NO_SERVER if it was not sent. */
    struct copy seen; /* What the server held when it served a read, even if it then failed it. */
    uint32_t token;   /* Of the lease that it was given, or fills with. */
};

/* What has become of an operation's requests, with a bit for each mirror. Not bytes, since a store
 * to one would make the compiler reload everything. */
struct progress {
    uint16_t unsent, round, attempted; /* Yet to be asked; being asked; asked so far. */
    uint16_t withheld;                 /* Failed by the client itself, without being sent. */
    uint16_t answered;                 /* Even if with an error. */
    uint16_t timed_out, errors, flushes, leased;
    uint16_t unconnected; /* They needed a new connection, which could not be made. */
    uint16_t unconfirmed; /* Of a write that returns to the application without their replies. */
    uint16_t retries;     /* A count, of the times that failed requests were sent again. */
};

struct operation {
    uint32_t key;    /* Its place among the cache's keys. */
    uint32_t record; /* The key's, in the contents. */
    uint32_t index;  /* Its own: a small number, which no other operation under way has. */
    uint32_t client; /* The host that sends. */
    enum operation_type type;
    uint16_t events; /* Pending; it is freed when none is left. */
    uint16_t lease_waits;
    struct progress mirrors;
    int64_t began_ns, now_ns;
    int64_t fast_forwarded_ns; /* Fast-forwarded while it waited for a fault to end. */
    int64_t unheld_until_ns;   /* The last of its waiting steps that no fast-forward will move. */
    int64_t replies_ns;        /* When the client has heard of all requests of the round. */
    struct copy item;          /* What it stores. */
    struct mirror_request requests[];
};

#define FOR_EACH_MIRROR(mirror, mask)                                                              \
    for (uint32_t left = (mask), (mirror) = 0;                                                     \
         left && ((mirror) = (uint32_t)__builtin_ctz(left), true); left &= left - 1)

/* The mirrors that answered without an error. */
static inline uint32_t operation_successes(const struct operation *operation)
{
    return operation->mirrors.answered & ~operation->mirrors.errors;
}

/* The mirrors of the latest round to which a request was sent, and failed. */
static inline uint32_t operation_failed_requests(const struct operation *operation)
{
    return operation->mirrors.round & ~operation_successes(operation) &
           ~operation->mirrors.withheld;
}

/* Whether some mirrors were reached, and all hold the same value with the same timestamp. */
bool read_is_unanimous(const struct operation *read, uint32_t reached);
/* What a read returns, given the mirrors that answered it without an error. */
struct verdict read_verdict(const struct memcached_settings *settings, const struct operation *read,
                            uint32_t reached);
/* Whether it then waits for another client's lease, and looks again. */
bool read_waits(const struct operation *read, struct verdict verdict, uint32_t reached);
