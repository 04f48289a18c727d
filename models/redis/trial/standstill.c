#include "models/redis/trial/standstill.h"

#include "sim/world/faults.h"
#include "sim/world/tcp.h"

enum { TIMEOUTS_PER_ELECTION = 4 }; /* R45 */

/* At worst a stalled link is noticed, and only then does a sync or the next election begin. */
struct standstill standstill_new(const struct setup *setup, int64_t now_ns)
{
    const struct redis_settings *settings = setup->settings;
    int64_t wait_ns = MAX(settings->repl_timeout_ns, TCP_MAX_TIMEOUT_NS) +
                      TIMEOUTS_PER_ELECTION * MAX(settings->node_timeout_ns, NS_PER_S) +
                      settings->ping_interval_ns + settings->diskless_sync_delay_ns +
                      dataset_sync_ns(settings);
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

/* Loss and delay act by chance. Requests to a frozen node are timed by its thaw, which a skip
 * moves. */
void standstill_fault(struct standstill *standstill, const struct setup *setup,
                      const struct world *world, const struct world_event *event,
                      struct random *random)
{
    int kind = setup->plan->faults[event->subject].kind;
    if (kind == FAULT_PAUSE && !setup->demand && pause_is_brief(standstill, setup, world, event))
        return;
    if (kind == FAULT_LOSS || kind == FAULT_DELAY || (kind == FAULT_PAUSE && setup->demand))
        standstill->obstacles += event->kind == WORLD_FAULT_BEGAN ? 1 : -1;
    standstill->since_ns = world->now_ns;
    standstill->lead_ns = (int64_t)(random_unit(random) * (double)standstill->wait_ns);
}
