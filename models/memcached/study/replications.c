/* A replication starts warm and runs every key side by side, at true chances. */
#include "models/memcached/study/calm.h"
#include "sim/world/faults.h"

/* Operations between two looks at the clients' views. */
enum { VIEW_STRIDE = 64 };
enum { LOOKAHEAD = 256 };

/* Returns the series of ejected nodes, which may be NULL. */
static struct time_series *open_courses(const struct sampler *sampler, struct oracle *oracle,
                                        GPtrArray *set)
{
    const struct deployment *deployment = &sampler->deployment;
    const struct param_entries *resizes = &deployment->config->memcached.resizes;
    /* Without faults or resizes, one moment is like another. */
    if (sampler->warm_up_ns || !(deployment->plan || resizes->count))
        return NULL;
    int64_t span_ns = sampler->scored_ns;
    oracle->courses = (struct courses){
        time_series_open(set, "errors", TIME_SHARE, span_ns),
        time_series_open(set, "misses", TIME_SHARE, span_ns),
        time_series_open(set, "stale reads", TIME_SHARE, span_ns),
        time_series_open(set, "origin loads", TIME_RATE, span_ns),
    };
    for (size_t i = 0; i < resizes->count; i++) {
        const struct resize *resize = (const struct resize *)resizes->items + i;
        time_series_mark(set, resize->name, resize->at_ns);
    }
    for (uint32_t i = 0; deployment->plan && i < deployment->plan->count; i++) {
        const struct fault_config *fault = deployment->plan->faults[i].config;
        if (!fault->every_ns)
            time_series_mark(set, fault->name, fault->at_ns);
    }
    return deployment->client.failure_limit ? time_series_open(set, "ejected", TIME_SHARE, span_ns)
                                            : NULL;
}

/* The next operations. Knowing them lets the cache fetch their keys early, and run each operation
 * to its end at once if its key is not among them. */
struct lookahead {
    struct arrivals arrivals;
    struct arrival ring[LOOKAHEAD];
    int64_t latest_ns;
};

static void look_ahead(struct lookahead *lookahead, size_t place, struct cache *cache)
{
    lookahead->ring[place] = arrivals_next(&lookahead->arrivals);
    lookahead->latest_ns = lookahead->ring[place].at_ns;
    if (lookahead->latest_ns < TIME_NEVER)
        cache_announce(cache, lookahead->ring[place].key);
}

static void postpone(struct lookahead *lookahead, int64_t delay_ns)
{
    for (size_t place = 0; delay_ns && place < LOOKAHEAD; place++)
        lookahead->ring[place].at_ns += delay_ns;
    lookahead->latest_ns += delay_ns;
    lookahead->arrivals.now_ns += delay_ns;
}

static void replicate(const struct sampler *sampler, struct cache *cache, struct batch *batch,
                      int64_t done, struct random random)
{
    cache_reset(cache, 0);
    faults_start(cache_world(cache));
    struct time_series *ejected = open_courses(sampler, cache_oracle(cache), batch->series);
    struct lookahead next;
    arrivals_open(&next.arrivals, &sampler->deployment.traffic, random);
    for (size_t place = 0; place < LOOKAHEAD; place++)
        look_ahead(&next, place, cache);

    struct calm calm = calm_begin(sampler, cache);
    for (size_t place = 0; next.ring[place].at_ns < calm.end_ns && !*batch->abandon;) {
        int64_t at_ns = next.ring[place].at_ns;
        if (at_ns > calm.due_ns) {
            postpone(&next, calm_step(&calm));
            continue;
        }
        struct operation operation = {
            next.ring[place], at_ns < sampler->warm_up_ns ? SCORING_NONE : sampler->scoring, 0};
        look_ahead(&next, place, cache);
        place = (place + 1) % LOOKAHEAD;
        int64_t unannounced_ns = MIN(next.latest_ns, at_ns + NS_PER_S);
        cache_issue(cache, &operation,
                    sampler->deployment.shared ? next.ring[place].at_ns : unannounced_ns);
        if (place == 0)
            batch_reach(batch, (double)done + (double)at_ns / (double)calm.end_ns);
        if (ejected && place % VIEW_STRIDE == 0)
            time_series_add(ejected, at_ns, cache_ejected_share(cache), 1);
    }
    faults_stop(cache_world(cache)); /* Or overlapping pauses could hold an operation for ever. */
    cache_drain(cache);
    time_series_end_replication(batch->series);
    arrivals_close(&next.arrivals);
}

void replications_run(const struct sampler *sampler, struct batch *batch, struct random *random)
{
    struct cache *cache = cache_new(&sampler->deployment, true, batch, random);
    for (int64_t i = 0; i < MAX(1, batch->replications); i++) {
        /* Arrivals have their own stream, so that the points of a sweep face the same ones. */
        replicate(sampler, cache, batch, i,
                  random_stream(batch->seed, batch->index, STREAM_ARRIVALS + (uint64_t)i));
        const struct oracle *oracle = cache_oracle(cache);
        oracle_tally(oracle);
        tally_episode(&batch->tallies[ORIGIN_PEAK_PER_S], (double)oracle->origin_peak, 1);
    }
    cache_free(cache);
}
