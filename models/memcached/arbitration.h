/* arbitration.h: what a read returns when a key is mirrored on several memcached servers, each
 * copy stamped with its writer's clock. Needs the C library alone, and keeps no state. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum reply_status { REPLY_UNREACHABLE, REPLY_MISSING, REPLY_FOUND };

/* One mirror's answer to a get. The other fields are read only for REPLY_FOUND. */
struct mirror_reply {
    enum reply_status status;
    int64_t timestamp; /* In any unit; greater is newer. */
    const void *bytes; /* May be NULL if `length` is 0. Equal pointers spare a comparison. */
    size_t length;
};

/* The first of these that applies is the verdict. */
enum verdict_kind {
    VERDICT_ERROR,    /* No mirror answered. */
    VERDICT_MISS,     /* A mirror lacks the key: the others may have missed a delete. */
    VERDICT_CONFLICT, /* The newest copies differ. Delete the key everywhere; it reads as a miss. */
    VERDICT_HIT,
};

struct verdict {
    enum verdict_kind kind;
    uint32_t mirror; /* For a hit, the first reply with the newest timestamp. */
};

/* Unreachable mirrors are skipped. The kind does not depend on the order of the replies. */
struct verdict arbitrate(const struct mirror_reply *replies, size_t count);
