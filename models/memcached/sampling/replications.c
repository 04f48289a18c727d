#include "models/memcached/sampling/replications.h"

#include "models/memcached/sampling/background.h"
#include "models/memcached/sampling/calm.h"
#include "models/memcached/sampling/lookahead.h"
#include "sim/world/faults.h"

/* Operations between two looks at the clients' views. */
enum { VIEW_STRIDE = 64 };

/* Returns the series of ejected nodes, which may be NULL. */
static struct time_series *open_courses(const struct replication_plan *plan, struct scores *scores,
                                        GPtrArray *set)
{
    const struct deployment *deployment = plan->deployment;
    const struct param_entries *resizes = &deployment->config->memcached.resizes;
    /* Without faults or resizes, one moment is like another. */
    if (plan->warm_up_ns || !(deployment->plan || resizes->count))
        return NULL;
    int64_t span_ns = plan->scored_ns;
    scores->courses = (struct courses){
        time_series_open(set, "errors", TIME_SHARE, span_ns),
        time_series_open(set, "misses", TIME_SHARE, span_ns),
        time_series_open(set, "stale reads", TIME_SHARE, span_ns),
        time_series_open(set, "origin loads", TIME_RATE, span_ns),
    };
    for (size_t i = 0; i < resizes->count; i++) {
        const struct resize *resize = (const struct resize *)resizes->items + i;
        time_series_mark(set, resize->name, resize->at_ns);
    }
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault_config *fault = deployment->plan->faults[i].config;
        if (!fault->every_ns)
            time_series_mark(set, fault->name, fault->at_ns);
    }
    return deployment->client.failure_limit ? time_series_open(set, "ejected", TIME_SHARE, span_ns)
                                            : NULL;
}

static void replicate(const struct replication_plan *plan, struct observer *observer,
                      struct batch *batch, int64_t done, struct random *shared,
                      struct random random)
{
    observer_reset(observer, 0);
    faults_start(cache_world(observer_cache(observer)));
    struct time_series *ejected = open_courses(plan, observer_scores(observer), batch->series);
    struct lookahead next;
    lookahead_open(&next, plan->deployment, plan->key_stride, random);
    struct background *background =
        plan->key_stride > 1 && plan->deployment->shared
            ? background_new(plan->deployment, observer, &next.arrivals.popularity, shared)
            : NULL;
    struct calm calm = calm_begin(plan, observer);
    const struct treatment unscored = {0}, scored = {plan->scoring, .weight = 1};
    for (int64_t at_ns; (at_ns = lookahead_next_ns(&next)) < calm.end_ns && !*batch->abandon;) {
        if (background)
            background_advance(background, MIN(at_ns, calm.due_ns), batch->abandon);
        if (at_ns > calm.due_ns) {
            calm_step(&calm);
            continue;
        }
        lookahead_issue(&next, observer, at_ns < calm.scoring_ns ? &unscored : &scored,
                        background_due_ns(background));
        if (next.taken % LOOKAHEAD == 0)
            batch_reach(batch, (double)done + (double)at_ns / (double)calm.end_ns);
        if (ejected && next.taken % VIEW_STRIDE == 0)
            time_series_add(ejected, at_ns, cache_ejected_share(observer_cache(observer)), 1);
    }
    faults_stop(cache_world(
        observer_cache(observer))); /* Or overlapping pauses could hold an operation for ever. */
    observer_drain(observer);
    time_series_end_replication(batch->series);
    background_free(background);
    lookahead_close(&next);
}

void replications_run(const struct replication_plan *plan, struct batch *batch)
{
    struct random random = random_stream(batch->seed, batch->index, STREAM_OPERATIONS);
    struct observer_setup setup = {plan->deployment, .all_keys = true,
                                   .biased = scoring_redraws_errors(plan->scoring) ||
                                             plan->key_stride > 1,
                                   .spreads_errors = plan->scoring == SCORING_REDRAWN};
    struct observer *observer = observer_new(setup, batch, &random);
    for (int64_t i = 0; i < MAX(1, batch->replications) && !*batch->abandon; i++) {
        /* Arrivals have their own stream, so that the points of a sweep face the same ones. */
        replicate(plan, observer, batch, i, &random,
                  random_stream(batch->seed, batch->index, STREAM_ARRIVALS + (uint64_t)i));
        const struct scores *scores = observer_scores(observer);
        scores_tally(scores);
        tally_episode(&batch->tallies[ORIGIN_PEAK_PER_S], (double)scores->origin_peak, 1);
    }
    observer_free(observer);
}
