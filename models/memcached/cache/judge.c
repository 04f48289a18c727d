/* The oracle's look at concluded exchanges: whether a read is stale, and why. */
#include "models/memcached/cache/state.h"

struct verdict read_verdict(const struct cache *cache, const struct exchange *read, uint32_t errors)
{
    struct mirror_reply replies[MOST_MIRRORS];
    uint32_t reached = read->mirrors.answered & ~errors;
    /* Where a delete leaves a tombstone, a mirror that lacks the key has nothing to say of it. */
    enum reply_status lacking = cache->settings->tombstones ? REPLY_UNREACHABLE : REPLY_MISSING;
    const uint32_t *version = NULL;
    for (uint32_t mirror = 0; mirror < cache->mirrors; mirror++) {
        const struct copy *seen = &read->legs[mirror].seen;
        replies[mirror].status = REPLY_UNREACHABLE;
        if (!(reached >> mirror & 1))
            continue;
        /* The version stands for the bytes. Pointing equal ones at one place spares a comparison.
         */
        version = version && *version == seen->version ? version : &seen->version;
        replies[mirror] =
            (struct mirror_reply){copy_is_blank(seen) ? lacking : REPLY_FOUND, seen->timestamp,
                                  version, seen->state == COPY_VALUE ? sizeof *version : 0};
    }
    struct verdict verdict = arbitrate(replies, cache->mirrors);
    bool all_blank = verdict.kind == VERDICT_ERROR && reached;
    bool deleted =
        verdict.kind == VERDICT_HIT && read->legs[verdict.mirror].seen.state != COPY_VALUE;
    if (all_blank || deleted)
        verdict.kind = VERDICT_MISS;
    return verdict;
}

/* Quicker than the library call that a portable build makes of a popcount. */
static uint32_t count_mirrors(uint32_t mask)
{
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    G_STATIC_ASSERT(MOST_MIRRORS <= 8);
    return counts[mask & 15] + counts[mask >> 4];
}

/* Under the second draw of the errors, if there is one. */
static bool all_failed(const struct exchange *exchange)
{
    return !(exchange->mirrors.answered & ~exchange->mirrors.redrawn_errors);
}

static void score_attempts(struct cache *cache, const struct exchange *exchange, double stands_for)
{
    uint32_t failed = exchange->mirrors.attempted &
                      ~(exchange->mirrors.answered & ~exchange->mirrors.redrawn_errors);
    oracle_score_attempts(&cache->oracle, stands_for, count_mirrors(exchange->mirrors.attempted),
                          count_mirrors(failed), all_failed(exchange), exchange->errors_weight);
}

/* With its last round of attempts. */
static void score_operation(struct cache *cache, const struct exchange *exchange)
{
    score_attempts(cache, exchange, exchange->stands_for);
    cache->oracle.operations += cache->oracle.multiplicity * exchange->stands_for;
    if (cache->oracle.courses.errors)
        time_series_add(cache->oracle.courses.errors, exchange->began_ns,
                        all_failed(exchange) * exchange->errors_weight, 1);
}

static enum stale_cause cause_of(const struct exchange *read, uint32_t reached,
                                 const struct copy *served)
{
    enum stale_cause cause = served->cause ? served->cause : CAUSE_RACE;
    FOR_EACH_MIRROR (mirror, reached) {
        const struct copy *seen = &read->legs[mirror].seen;
        bool outvoted = seen->state != COPY_ABSENT && seen->state != COPY_LEASE &&
                        seen->version >= read->due_version;
        if (outvoted && cause != CAUSE_RACE)
            return CAUSE_CLOCK;
    }
    return cause;
}

static void score_stale(struct cache *cache, const struct exchange *read, uint32_t errors,
                        uint32_t mirror, double weight)
{
    const struct leg *leg = &read->legs[mirror];
    uint32_t reached = read->mirrors.answered & ~errors;
    struct stale_read stale = {
        .read = {read->now_ns, .key = read->key, .version = leg->seen.version,
                 .client = (uint16_t)read->client, .server = leg->server},
        .key_number = key_number(cache, read),
        .due_version = read->due_version,
        .failed_mirrors = read->mirrors.attempted & ~reached,
        .cause = cause_of(read, reached, &leg->seen),
        .age_ms = leg->seen.cause ? oracle_age_ms(&cache->oracle, &leg->seen, read->now_ns) : 0,
    };
    if (leg->index != contents_home(&cache->contents, read->record, mirror))
        stale.age_ms += contents_skipped_ms(&cache->contents, leg->index);
    oracle_score_stale(&cache->oracle, stale.cause, stale.age_ms, weight);
    if (cache->history)
        history_tell(cache->history, &stale);
}

static bool is_stale(const struct exchange *read, struct verdict verdict)
{
    return verdict.kind == VERDICT_HIT &&
           read->legs[verdict.mirror].seen.version < read->due_version;
}

static void score_verdict(struct cache *cache, const struct exchange *read, struct verdict verdict,
                          uint32_t errors, double weight)
{
    weight *= read->stands_for * read->key_weight;
    if (verdict.kind != VERDICT_HIT)
        cache->oracle.misses += weight * cache->oracle.history_weight;
    else if (is_stale(read, verdict))
        score_stale(cache, read, errors, verdict.mirror, weight);
}

/* Whether any of the mirrors that answered would by itself give the same fresh value. */
static bool is_unanimous(const struct exchange *read)
{
    uint32_t version = read->legs[0].seen.version;
    bool unanimous = read->mirrors.answered & 1 && version >= read->due_version;
    FOR_EACH_MIRROR (mirror, read->mirrors.answered)
        unanimous &= read->legs[mirror].seen.state == COPY_VALUE &&
                     read->legs[mirror].seen.version == version;
    return unanimous;
}

static void score_redrawn(struct cache *cache, const struct exchange *read)
{
    uint32_t errors = read->mirrors.redrawn_errors;
    if (is_unanimous(read)) {
        cache->oracle.misses += all_failed(read) * read->errors_weight * read->stands_for *
                                cache->oracle.history_weight;
    } else if (errors) {
        struct verdict verdict = read_verdict(cache, read, errors);
        if (verdict.kind != VERDICT_MISS || !application_would_wait(read, errors))
            score_verdict(cache, read, verdict, errors, read->errors_weight);
    }
}

/* Where errors are redrawn, the second draw stands only for the reads that have any, and so adds no
 * noise to the rest. */
void judge_read(struct cache *cache, const struct exchange *read, struct verdict actual)
{
    score_operation(cache, read);
    cache->oracle.reads += cache->oracle.multiplicity * read->stands_for;
    if (cache->oracle.courses.misses) {
        time_series_add(cache->oracle.courses.misses, read->began_ns, actual.kind != VERDICT_HIT,
                        1);
        time_series_add(cache->oracle.courses.stale_reads, read->began_ns,
                        is_stale(read, actual) * read->key_weight, 1);
    }
    if (read->scoring != SCORING_REDRAWN || !read->mirrors.errors)
        score_verdict(cache, read, actual, read->mirrors.errors, 1);
    if (read->scoring == SCORING_REDRAWN)
        score_redrawn(cache, read);
}

/* Its requests count, and under a second draw of their errors it might have ended here. */
void judge_waiting_read(struct cache *cache, const struct exchange *read)
{

    /* Unlike a last round, whether there is this one depends on what the mirrors hold. */
    const struct oracle *oracle = &cache->oracle;
    if (oracle->fault_weight > 0)
        score_attempts(cache, read,
                       read->stands_for * oracle->history_weight / oracle->fault_weight);
    if (read->scoring == SCORING_REDRAWN)
        score_redrawn(cache, read);
}

/* Marks every copy that the finished write has left behind. */
static void outdate_copies(struct cache *cache, const struct exchange *write, uint32_t mirror)
{
    uint32_t home = contents_home(&cache->contents, write->record, mirror);
    const struct leg *leg = &write->legs[mirror];
    bool sent = write->mirrors.attempted >> mirror & 1 && leg->server != NO_SERVER;
    bool applied = successes(write) >> mirror & 1;
    enum stale_cause missed =
        write->item.state == COPY_VALUE ? CAUSE_MISSED_WRITE : CAUSE_MISSED_DELETE;
    for (uint32_t index = home; index; index = contents_next(&cache->contents, index)) {
        struct copy *copy = contents_copy(&cache->contents, index);
        if (copy->version >= write->item.version)
            continue;
        bool aimed_at = sent && index == leg->index;
        if (aimed_at && applied)
            oracle_outdate(copy, CAUSE_RACE, write->now_ns);
        else
            oracle_outdate(copy, aimed_at || index == home ? missed : CAUSE_FLAP, write->now_ns);
    }
}

void judge_write(struct cache *cache, const struct exchange *write)
{
    struct key_versions *versions = versions_of(cache, write);
    versions->finished = MAX(versions->finished, write->item.version);
    for (uint32_t mirror = 0; mirror < cache->mirrors; mirror++)
        outdate_copies(cache, write, mirror);
    if (cache->key_weights)
        errors_forget_key(cache, write);
    if (write->scoring != SCORING_NONE)
        score_operation(cache, write);
}
