/* What a concluded operation adds to the scores. */
#include <string.h>

#include "models/memcached/observer/state.h"

/* Quicker than the library call that a portable build makes of a popcount. */
static uint32_t count_mirrors(uint32_t mask)
{
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    G_STATIC_ASSERT(MOST_MIRRORS <= 8);
    return counts[mask & 15] + counts[mask >> 4];
}

void scoring_add_requests(struct observer *observer, const struct operation *operation,
                          uint32_t mirrors)
{
    uint32_t sent = count_mirrors(mirrors & ~operation->mirrors.withheld);
    observer->scores.sums.requests += observer->scores.history_ratio *
                                      observation_of(observer, operation)->treatment.weight * sent;
}

/* The mirrors that answered, under the second draw of the errors if there is one. */
static uint32_t judged_successes(const struct observation *observation,
                                 const struct operation *operation)
{
    return scoring_redraws_errors(observation->treatment.scoring)
               ? operation->mirrors.answered & ~observation->redrawn_errors
               : operation_successes(operation);
}

/* A request that leaves and fails is seen on every key, where the keys left out of a sample still
 * send theirs. So that failure has a weight of its own. */
G_GNUC_NO_INLINE void scoring_add_failures(struct observer *observer,
                                           const struct operation *operation, double ratio)
{
    const struct observation *observation = observation_of(observer, operation);
    const struct treatment *treatment = &observation->treatment;
    uint32_t successes = judged_successes(observation, operation);
    uint32_t failed = operation->mirrors.attempted & ~successes;
    double weight =
        ratio * observation->errors_ratio *
        (failed & ~operation->mirrors.withheld ? treatment->failure_weight : treatment->weight);
    observer->scores.sums.failed_attempts += weight * count_mirrors(failed);
    observer->scores.sums.key_errors += weight * !successes;
}

void scoring_add_retried(struct observer *observer, const struct operation *operation)
{
    const struct treatment *treatment = &observation_of(observer, operation)->treatment;
    uint32_t failed = operation_failed_requests(operation);
    if (operation_is_awaited(operation->type))
        scoring_add_requests(observer, operation, failed);
    if (treatment->scoring == SCORING_NONE)
        return;
    observer->scores.sums.attempts += treatment->weight * count_mirrors(failed);
    observer->scores.sums.failed_attempts += treatment->failure_weight * count_mirrors(failed);
}

/* `judged` is the operation as its second draw of the errors has it. */
static void add_attempts(struct observer *observer, const struct operation *operation,
                         const struct operation *judged, double ratio)
{
    const struct observation *observation = observation_of(observer, operation);
    observer->scores.sums.attempts +=
        ratio * observation->treatment.weight * count_mirrors(operation->mirrors.attempted);
    if (judged->mirrors.attempted & ~judged_successes(observation, judged))
        scoring_add_failures(observer, judged, ratio);
}

static void add_operation(struct observer *observer, const struct operation *operation)
{
    struct observation *observation = observation_of(observer, operation);
    struct scores *scores = &observer->scores;
    observation->failed = !operation_successes(operation);
    scores->sums.operations += observation->treatment.weight;
    if (scores->courses.errors)
        time_series_add(scores->courses.errors, operation->began_ns,
                        !judged_successes(observation, operation) * observation->errors_ratio, 1);
}

static G_GNUC_NO_INLINE void add_stale(struct observer *observer, const struct operation *read,
                                       uint32_t mirror, uint32_t reached, double weight)
{
    const struct mirror_request *request = &read->requests[mirror];
    const struct observation *observation = observation_of(observer, read);
    struct stale_read stale = {
        .read = {read->now_ns + cache_world(observer->cache)->fast_forwarded_ns, .key = read->key,
                 .version = request->seen.version, .client = (uint16_t)read->client,
                 .server = (uint16_t)request->server},
        .key_number = cache_key_number(observer->cache, read),
        .due_version = observation->due_version,
        .failed_mirrors = read->mirrors.attempted & ~reached,
        .staleness = oracle_judge(read, mirror, reached, observation->due_version),
    };
    scores_add_stale(&observer->scores, stale.staleness, weight);
    if (observer->history && weight > 0)
        history_tell(observer->history, &stale);
}

static void add_verdict(struct observer *observer, const struct operation *read,
                        struct verdict verdict, uint32_t reached, double ratio)
{
    const struct observation *observation = observation_of(observer, read);
    double weight = ratio * observation->treatment.weight * observation->key_ratio;
    if (verdict.kind != VERDICT_HIT)
        observer->scores.sums.misses += weight * observer->scores.history_ratio;
    else if (read_is_stale(read, verdict, observation->due_version))
        add_stale(observer, read, verdict.mirror, reached, weight);
}

/* The second draw stands only for the reads that have any error, and so adds no noise to the rest.
 */
static void add_redrawn(struct observer *observer, const struct operation *read)
{
    const struct observation *observation = observation_of(observer, read);
    uint32_t reached = judged_successes(observation, read);
    uint32_t answered = read->mirrors.answered;
    if (read_is_unanimous(read, answered) &&
        read->requests[__builtin_ctz(answered)].seen.version >= observation->due_version) {
        observer->scores.sums.misses += !reached * observation->errors_ratio *
                                        observation->treatment.weight *
                                        observer->scores.history_ratio;
    } else if (observation->redrawn_errors) {
        struct verdict verdict =
            read_verdict(&observer->deployment->config->memcached, read, reached);
        if (!read_waits(read, verdict, reached))
            add_verdict(observer, read, verdict, reached, observation->errors_ratio);
    }
}

static void add_last_look(struct observer *observer, const struct operation *read,
                          struct verdict verdict)
{
    const struct observation *observation = observation_of(observer, read);
    struct scores *scores = &observer->scores;
    add_operation(observer, read);
    scores->sums.reads += observation->treatment.weight;
    if (scores->courses.misses) {
        bool stale = read_is_stale(read, verdict, observation->due_version);
        time_series_add(scores->courses.misses, read->began_ns, verdict.kind != VERDICT_HIT, 1);
        time_series_add(scores->courses.stale_reads, read->began_ns, stale * observation->key_ratio,
                        1);
    }
    if (observation->treatment.scoring != SCORING_REDRAWN || !read->mirrors.errors)
        add_verdict(observer, read, verdict, operation_successes(read), 1);
}

/* What add_any_read comes to for a fresh hit that no request failed, as most reads are. */
static void add_plain_read(struct scores *scores, const struct operation *read, double weight)
{
    double requests = weight * count_mirrors(read->mirrors.attempted);
    scores->sums.operations += weight;
    scores->sums.reads += weight;
    scores->sums.attempts += requests;
    scores->sums.requests += requests * scores->history_ratio;
    if (scores->courses.errors)
        courses_add_hit(&scores->courses, read->began_ns);
}

static G_GNUC_NO_INLINE void add_any_read(struct observer *observer, const struct operation *read,
                                          struct verdict verdict, bool waits)
{
    const struct treatment *treatment = &observation_of(observer, read)->treatment;
    scoring_add_requests(observer, read, read->mirrors.attempted);
    if (observer->reads_until_hit && verdict.kind == VERDICT_HIT)
        observer->last_passed_over = operation_successes(read) & ~(1U << verdict.mirror);
    const struct operation *judged = read;
    if (observer->reads_until_hit && scoring_redraws_errors(treatment->scoring)) {
        size_t bytes = sizeof *read + observer->deployment->mirrors * sizeof *read->requests;
        struct operation *again = memcpy(g_alloca(bytes), read, bytes);
        errors_follow_second_draw(observer, again);
        judged = again;
    }
    /* These attempts depend on what the mirrors hold, and no others do. */
    add_attempts(observer, read, judged,
                 waits || observer->reads_until_hit ? observer->scores.history_ratio : 1);
    if (!waits)
        add_last_look(observer, read, verdict);
    if (treatment->scoring == SCORING_REDRAWN)
        add_redrawn(observer, judged);
}

void scoring_add_read(struct observer *observer, const struct operation *read,
                      struct verdict verdict, bool waits)
{
    const struct observation *observation = observation_of(observer, read);
    if (verdict.kind == VERDICT_HIT && !read_is_stale(read, verdict, observation->due_version) &&
        operation_successes(read) == read->mirrors.attempted && !observation->redrawn_errors &&
        !observer->reads_until_hit)
        add_plain_read(&observer->scores, read, observation->treatment.weight);
    else
        add_any_read(observer, read, verdict, waits);
}

void scoring_add_write(struct observer *observer, const struct operation *write)
{
    scoring_add_requests(observer, write, write->mirrors.attempted);
    add_attempts(observer, write, write, 1);
    add_operation(observer, write);
}
