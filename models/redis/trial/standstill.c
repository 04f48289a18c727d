#include "models/redis/trial/standstill.h"

#include "models/redis/sampling/pace.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

/* At worst a stalled link is noticed, and only then does a sync or the next election begin. */
struct standstill standstill_new(const struct setup *setup, int64_t now_ns)
{
    const struct redis_settings *settings = setup->settings;
    int64_t wait_ns = MAX(settings->server.timeout_ns, TCP_MAX_TIMEOUT_NS) +
                      settings->ping_interval_ns + pace_aftermath_ns(settings);
    return (struct standstill){.since_ns = now_ns, .wait_ns = wait_ns};
}

/* One that cannot raise a suspicion leaves the cluster as it was. */
static bool pause_is_brief(struct standstill *standstill, const struct setup *setup,
                           const struct world *world, const struct world_event *event)
{
    if (event->kind == WORLD_FAULT_ENDED)
        return world->now_ns == standstill->thaw_ns;
    int64_t thaw_ns = faults_kind_end_ns(world, event->host, FAULT_PAUSE);
    if (thaw_ns - world->now_ns >= longest_unnoticed_ns(setup->settings->node_timeout_ns))
        return false;
    standstill->thaw_ns = thaw_ns;
    return true;
}

/* Reconnects across a cut recur in cycles that began with it, and a skip loses their phase. That
 * matters unless the cut's length varies by a cycle, or the nodes' ticks (R2) drift apart by two.
 */
static bool is_timed_cut(const struct setup *setup, const struct fault *fault)
{
    if ((fault->kind != FAULT_BLACKHOLE && fault->kind != FAULT_PARTITION) ||
        fault_is_for_good(fault))
        return false;
    const struct redis_settings *settings = setup->settings;
    double cycle_ns = (double)MAX(settings->server.timeout_ns, settings->node_timeout_ns);
    double shortest_ns = distribution_quantile_ns(&fault->config->duration, 0.1);
    double spread_ns = distribution_quantile_ns(&fault->config->duration, 0.9) - shortest_ns;
    double drift_ns = shortest_ns * (1 - (double)NOMINAL_TICK_NS / (double)settings->tick_ns);
    return spread_ns < cycle_ns && drift_ns < 2 * cycle_ns;
}

/* Loss and delay act by chance. Requests to a frozen node are timed by its thaw, which a skip
 * moves. */
void standstill_fault(struct standstill *standstill, const struct setup *setup,
                      const struct world *world, const struct world_event *event,
                      struct random *random)
{
    const struct fault *fault = &setup->plan->faults[event->subject];
    int kind = fault->kind, change = event->kind == WORLD_FAULT_BEGAN ? 1 : -1;
    if (kind == FAULT_PAUSE && !setup->demand && pause_is_brief(standstill, setup, world, event))
        return;
    if (kind == FAULT_LOSS || kind == FAULT_DELAY || (kind == FAULT_PAUSE && setup->demand))
        standstill->obstacles += change;
    if (is_timed_cut(setup, fault))
        standstill->timed_cuts += change;
    standstill->since_ns = world->now_ns;
    standstill->lead_ns = (int64_t)(random_unit(random) * (double)standstill->wait_ns);
}
