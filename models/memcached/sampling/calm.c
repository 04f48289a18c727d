#include "models/memcached/sampling/calm.h"

#include <math.h>

#include "sim/world/faults.h"

/* A longer calm gets a longer sample, so that all weigh about the same. */
static int64_t sample_ns(const struct replication_plan *plan, int64_t calm_ns)
{
    double strikes = (double)calm_ns / NS_PER_S * deployment_strikes_per_s(plan->deployment);
    return (int64_t)((double)plan->sample_ns * (0.25 + 0.75 * strikes));
}

/* Queues fill again after a jump, before the next fault comes. */
static int64_t run_up_ns(const struct replication_plan *plan)
{
    return plan->aftermath_ns / 16;
}

double calm_clients_memory_ns(const struct deployment *deployment)
{
    const struct client_policy *client = &deployment->client;
    double ejection_ns = fmax(quantile_or_zero_ns(&client->eject_for, 1 - REMEMBERED),
                              (double)client->longest_ejection_ns);
    return quantile_or_zero_ns(&client->retry_interval, 1 - REMEMBERED) +
           (client->failure_limit ? ejection_ns : 0);
}

double calm_cost_ns(const struct replication_plan *plan)
{
    return (double)(plan->aftermath_ns + plan->sample_ns + run_up_ns(plan));
}

struct calm calm_begin(const struct replication_plan *plan, struct observer *observer)
{
    int64_t scoring_ns = plan->past_ns + plan->warm_up_ns;
    return (struct calm){.plan = plan,
                         .observer = observer,
                         .due_ns = plan->aftermath_ns ? 0 : TIME_NEVER,
                         .past_end_ns = plan->ages_away ? plan->past_ns : 0,
                         .scoring_ns = scoring_ns,
                         .sample_ns = 1,
                         .end_ns = scoring_ns + plan->scored_ns,
                         .overlap = overlap_begin(plan, cache_world(observer_cache(observer)))};
}

static void bring_nearer(struct calm *calm, int64_t skipped_ns)
{
    cache_fast_forward(observer_cache(calm->observer), skipped_ns);
    if (calm->plan->ages_away)
        cache_contents(observer_cache(calm->observer))->away_lead_ns +=
            skipped_ns + overlap_repay_ns(&calm->overlap);
    calm->change_ns -= skipped_ns;
    calm->end_ns -= skipped_ns;
}

/* Goes from fault to fault as soon as each is forgotten, and then to the scoring. */
static void pass_through_past(struct calm *calm)
{
    const struct world *world = cache_world(observer_cache(calm->observer));
    int64_t now_ns = calm->due_ns;
    if (now_ns == calm->change_ns)
        calm->settled_ns = now_ns + calm->plan->aftermath_ns;
    calm->change_ns = faults_next_change_ns(world);
    int64_t calm_ns = MIN(calm->change_ns, calm->past_end_ns) - now_ns;
    if (!faults_in_force(world) && now_ns >= calm->settled_ns && calm_ns > 0) {
        bring_nearer(calm, calm_ns);
        calm->past_end_ns -= calm_ns;
        calm->scoring_ns -= calm_ns;
    }
    calm->due_ns = MIN(calm->change_ns, calm->settled_ns > now_ns ? calm->settled_ns : TIME_NEVER);
    if (calm->due_ns >= calm->past_end_ns)
        calm->due_ns = calm->change_ns = calm->scoring_ns;
}

/* Without writes, the keys that a fault emptied go on expiring together for ever. So the sample
 * must lie at a random place in the calm. */
static void age_unwritten_keys(struct calm *calm, int64_t by_ns)
{
    const struct deployment *deployment = calm->plan->deployment;
    if (deployment->config->memcached.ttl_ns && mix_write_share(&deployment->traffic.mix) == 0)
        contents_age_homes(cache_contents(observer_cache(calm->observer)), by_ns, calm->due_ns);
}

/* Follows the faults until they are forgotten, and then begins a sample if there is time to skip.
 */
static void watch(struct calm *calm)
{
    const struct replication_plan *plan = calm->plan;
    const struct world *world = cache_world(observer_cache(calm->observer));
    int64_t now_ns = calm->due_ns;
    if (now_ns == calm->change_ns)
        calm->settled_ns = now_ns + plan->aftermath_ns;
    overlap_watch(&calm->overlap);
    calm->change_ns = faults_next_change_ns(world);
    calm->due_ns = MIN(calm->change_ns, calm->overlap.forced_ns);
    if (faults_in_force(world))
        return;
    if (now_ns < calm->settled_ns) {
        calm->due_ns = MIN(calm->due_ns, calm->settled_ns);
        return;
    }
    overlap_settle(&calm->overlap);
    int64_t calm_ns = MIN(calm->change_ns, calm->end_ns) - now_ns;
    calm->sample_ns = sample_ns(plan, calm_ns);
    calm->skipped_ns = MAX(0, calm_ns - calm->sample_ns - run_up_ns(plan));
    if (!calm->skipped_ns)
        return;
    calm->due_ns = now_ns + calm->sample_ns;
    calm->aged_ns =
        (int64_t)(random_unit(&cache_world(observer_cache(calm->observer))->network_random) *
                  (double)calm->skipped_ns);
    age_unwritten_keys(calm, calm->aged_ns);
}

static void skip(struct calm *calm)
{
    age_unwritten_keys(calm, calm->skipped_ns - calm->aged_ns);
    bring_nearer(calm, calm->skipped_ns);
    calm->skipped_ns = 0;
    calm->due_ns = calm->change_ns;
}

void calm_step(struct calm *calm)
{
    observer_advance(calm->observer, calm->due_ns);
    if (calm->due_ns < calm->scoring_ns)
        pass_through_past(calm);
    else if (calm->skipped_ns)
        skip(calm);
    else
        watch(calm);
    double stands_for = 1 + (double)calm->skipped_ns / (double)calm->sample_ns;
    scores_weigh(observer_scores(calm->observer), stands_for * calm->overlap.weight, 1, 1);
}
