#include "models/memcached/cache/operation.h"

/* A reader that keeps finding another's lease loads the value itself in the end. */
enum { MOST_LEASE_WAITS = 10 };

bool read_is_unanimous(const struct operation *read, uint32_t reached)
{
    if (!reached)
        return false;
    const struct copy *first = &read->requests[__builtin_ctz(reached)].seen;
    bool unanimous = first->state == COPY_VALUE;
    FOR_EACH_MIRROR (mirror, reached & (reached - 1)) {
        const struct copy *seen = &read->requests[mirror].seen;
        unanimous &= seen->state == COPY_VALUE && seen->version == first->version &&
                     seen->timestamp == first->timestamp;
    }
    return unanimous;
}

static G_GNUC_NO_INLINE struct verdict settle(const struct memcached_settings *settings,
                                              const struct operation *read, uint32_t reached)
{
    struct mirror_reply replies[MOST_MIRRORS];
    uint32_t mirrors = (uint32_t)settings->mirrors;
    /* Where a delete leaves a tombstone, a mirror that lacks the key has nothing to say of it.
     * A reader that takes the first hit passes over it too. */
    enum reply_status lacking = settings->tombstones || settings->reads == READS_FIRST_HIT
                                    ? REPLY_UNREACHABLE
                                    : REPLY_MISSING;
    for (uint32_t mirror = 0; mirror < mirrors; mirror++) {
        const struct copy *seen = &read->requests[mirror].seen;
        replies[mirror].status = REPLY_UNREACHABLE;
        if (!(reached >> mirror & 1))
            continue;
        const uint32_t *version = &seen->version; /* It stands for the bytes. */
        replies[mirror] =
            (struct mirror_reply){copy_is_blank(seen) ? lacking : REPLY_FOUND, seen->timestamp,
                                  version, seen->state == COPY_VALUE ? sizeof *version : 0};
    }
    struct verdict verdict = arbitrate(replies, mirrors);
    bool all_blank = verdict.kind == VERDICT_ERROR && reached;
    bool deleted =
        verdict.kind == VERDICT_HIT && read->requests[verdict.mirror].seen.state != COPY_VALUE;
    if (all_blank || deleted)
        verdict.kind = VERDICT_MISS;
    return verdict;
}

struct verdict read_verdict(const struct memcached_settings *settings, const struct operation *read,
                            uint32_t reached)
{
    return read_is_unanimous(read, reached)
               ? (struct verdict){VERDICT_HIT, (uint32_t)__builtin_ctz(reached)}
               : settle(settings, read, reached);
}

bool read_waits(const struct operation *read, struct verdict verdict, uint32_t reached)
{
    if (verdict.kind != VERDICT_MISS)
        return false;
    bool held_by_another = false, granted = false;
    FOR_EACH_MIRROR (mirror, reached) {
        held_by_another |= read->requests[mirror].seen.state == COPY_LEASE;
        granted |= copy_is_fillable(&read->requests[mirror].seen);
    }
    return held_by_another && !granted && read->lease_waits < MOST_LEASE_WAITS;
}
