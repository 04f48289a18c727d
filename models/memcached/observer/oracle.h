/* oracle.h: knows each key's true latest version, and so which reads are stale and why. It keeps
 * that in the marks of the contents, and stops the run if the cache does the impossible. */
#pragma once
#include "models/memcached/cache/operation.h"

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

/* The oldest version that is not stale for a read that begins now: that of the last finished write.
 */
static inline uint32_t oracle_due_version(const struct contents *contents, uint32_t record)
{
    return contents_key(contents, record)->mark;
}

static inline bool copy_is_outdated(const struct copy *copy)
{
    return copy->mark;
}

static inline bool read_is_stale(const struct operation *read, struct verdict verdict,
                                 uint32_t due_version)
{
    return verdict.kind == VERDICT_HIT && read->requests[verdict.mirror].seen.version < due_version;
}

struct staleness {
    enum stale_cause cause;
    double age_ms; /* How long the copy had been out of date. */
};

/* Of a stale read that got its copy from `mirror`, one of those `reached`. */
struct staleness oracle_judge(const struct operation *read, uint32_t mirror, uint32_t reached,
                              uint32_t due_version);
/* If the copy is out of date, it has now been so for that much longer. */
void oracle_age(struct copy *copy, int64_t by_ns);
bool oracle_has_outdated_copy(const struct contents *contents, uint32_t record);
void oracle_note_store(struct contents *contents, const struct operation *operation,
                       uint32_t mirror);
void oracle_note_finished_write(struct contents *contents, const struct operation *write);
/* Asserts that a concluded read could have come about. */
void oracle_check_read(const struct contents *contents, const struct operation *read,
                       struct verdict verdict);
