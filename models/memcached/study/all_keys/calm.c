#include "models/memcached/study/all_keys/calm.h"

#include "sim/world/faults.h"

static int64_t sample_ns(const struct replication_plan *plan)
{
    return plan->aftermath_ns / 4;
}

/* Queues fill again after a jump, before the next fault comes. */
static int64_t run_up_ns(const struct replication_plan *plan)
{
    return plan->aftermath_ns / 16;
}

double calm_cost_ns(const struct replication_plan *plan)
{
    return (double)(plan->aftermath_ns + sample_ns(plan) + run_up_ns(plan));
}

struct calm calm_begin(const struct replication_plan *plan, struct cache *cache)
{
    return (struct calm){.plan = plan,
                         .cache = cache,
                         .due_ns = plan->aftermath_ns ? plan->warm_up_ns : TIME_NEVER,
                         .end_ns = plan->warm_up_ns + plan->scored_ns,
                         .change_ns = plan->warm_up_ns,
                         .overlap = overlap_begin(plan, cache_world(cache))};
}

/* Follows the faults until they are forgotten, and then begins a sample if there is time to skip.
 */
static void watch(struct calm *calm)
{
    const struct replication_plan *plan = calm->plan;
    const struct world *world = cache_world(calm->cache);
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
    calm->skipped_ns = MAX(0, calm_ns - sample_ns(plan) - run_up_ns(plan));
    if (calm->skipped_ns)
        calm->due_ns = now_ns + sample_ns(plan);
}

static int64_t skip(struct calm *calm)
{
    const struct replication_plan *plan = calm->plan;
    int64_t skipped_ns = calm->skipped_ns;
    calm->skipped_ns = 0;
    /* Moving the clock keeps the ages of stale copies true, but would expire every item. */
    bool moves_clock = !plan->deployment->config->memcached.ttl_ns;
    if (moves_clock) {
        cache_oracle(calm->cache)->jump =
            (struct jump){(uint32_t)(calm->due_ns / NS_PER_MS), (uint32_t)(skipped_ns / NS_PER_MS),
                          (uint32_t)(plan->aftermath_ns / NS_PER_MS)};
    } else {
        cache_skip_to_faults(calm->cache, skipped_ns);
        calm->change_ns -= skipped_ns;
        calm->end_ns -= skipped_ns;
    }
    calm->due_ns = calm->change_ns;
    return moves_clock ? skipped_ns : 0;
}

int64_t calm_step(struct calm *calm)
{
    int64_t delay_ns = 0;
    cache_advance(calm->cache, calm->due_ns);
    if (calm->skipped_ns)
        delay_ns = skip(calm);
    else
        watch(calm);
    double stands_for = 1 + (double)calm->skipped_ns / (double)sample_ns(calm->plan);
    oracle_weigh(cache_oracle(calm->cache), stands_for * calm->overlap.weight, 1, 1);
    return delay_ns;
}
