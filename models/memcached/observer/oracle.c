#include "models/memcached/observer/oracle.h"

/* A copy's mark holds its cause in the low bits, and above them the millisecond when it arose. */
enum { CAUSE_BITS = 3 };
G_STATIC_ASSERT(CAUSE_COUNT <= 1 << CAUSE_BITS);

/* Marks a copy as out of date from now on, unless it already is. */
static void outdate(struct copy *copy, enum stale_cause cause, int64_t now_ns)
{
    if (!copy_is_outdated(copy))
        copy->mark = now_ns / NS_PER_MS << CAUSE_BITS | cause;
}

void oracle_age(struct copy *copy, int64_t by_ns)
{
    if (copy_is_outdated(copy))
        copy->mark -= by_ns / NS_PER_MS * (1 << CAUSE_BITS);
}

struct staleness oracle_judge(const struct operation *read, uint32_t mirror, uint32_t reached,
                              uint32_t due_version)
{
    const struct copy *served = &read->requests[mirror].seen;
    if (!copy_is_outdated(served))
        return (struct staleness){CAUSE_RACE, 0};
    int64_t now_ms = read->now_ns / NS_PER_MS;
    struct staleness staleness = {(enum stale_cause)(served->mark & ((1 << CAUSE_BITS) - 1)),
                                  (double)MAX(0, now_ms - (served->mark >> CAUSE_BITS))};
    FOR_EACH_MIRROR (other, reached) {
        const struct copy *seen = &read->requests[other].seen;
        bool outvoted =
            seen->state != COPY_ABSENT && seen->state != COPY_LEASE && seen->version >= due_version;
        if (outvoted && staleness.cause != CAUSE_RACE)
            staleness.cause = CAUSE_CLOCK;
    }
    return staleness;
}

bool oracle_has_outdated_copy(const struct contents *contents, uint32_t record)
{
    for (uint32_t mirror = 0; mirror < contents->mirrors; mirror++)
        for (uint32_t index = contents_home(contents, record, mirror); index;
             index = contents_next(contents, index))
            if (copy_is_outdated(contents_copy(contents, index)))
                return true;
    return false;
}

void oracle_note_store(struct contents *contents, const struct operation *operation,
                       uint32_t mirror)
{
    struct copy *copy = contents_copy(contents, operation->requests[mirror].copy);
    g_assert(copy->server == operation->requests[mirror].server);
    g_assert(copy->version <= contents_key(contents, operation->record)->origin_version);
    if (copy->version < oracle_due_version(contents, operation->record))
        outdate(copy, CAUSE_RACE, operation->now_ns);
}

/* Marks every copy in a mirror that the write has left behind. */
static void outdate_copies(struct contents *contents, const struct operation *write,
                           uint32_t mirror)
{
    uint32_t home = contents_home(contents, write->record, mirror);
    for (uint32_t index = home; index; index = contents_next(contents, index)) {
        struct copy *copy = contents_copy(contents, index);
        if (G_LIKELY(copy->version >= write->item.version))
            continue;
        bool sent = (write->mirrors.attempted & ~write->mirrors.withheld) >> mirror & 1;
        bool aimed_at = sent && index == write->requests[mirror].copy;
        enum stale_cause cause = CAUSE_FLAP;
        if (aimed_at && (operation_successes(write) & ~write->mirrors.unconfirmed) >> mirror & 1)
            cause = CAUSE_RACE;
        else if (aimed_at || index == home)
            cause = write->item.state == COPY_VALUE ? CAUSE_MISSED_WRITE : CAUSE_MISSED_DELETE;
        outdate(copy, cause, write->now_ns);
    }
}

void oracle_note_finished_write(struct contents *contents, const struct operation *write)
{
    struct key_record *key = contents_key(contents, write->record);
    g_assert(write->item.version > 0 && write->item.version <= key->origin_version);
    key->mark = MAX(key->mark, write->item.version);
    for (uint32_t mirror = 0; mirror < contents->mirrors; mirror++)
        outdate_copies(contents, write, mirror);
}

void oracle_check_read(const struct contents *contents, const struct operation *read,
                       struct verdict verdict)
{
    uint32_t reached = operation_successes(read);
    g_assert(read->now_ns >= read->began_ns);
    if (verdict.kind != VERDICT_HIT) {
        g_assert((verdict.kind == VERDICT_ERROR) == !reached);
        return;
    }
    const struct copy *served = &read->requests[verdict.mirror].seen;
    g_assert(reached >> verdict.mirror & 1 && served->state == COPY_VALUE);
    g_assert(served->version <= contents_key(contents, read->record)->origin_version);
}
