#include "models/redis/trial/quiescence.h"

#include "sim/world/faults.h"

/* R34 and R61 each wait 5 s. */
#define FIXED_WAITS_NS (6 * NS_PER_S)

/* The longest gaps are from a fault to its PFAIL (R20), and between two elections (R44). */
int64_t quiescence_wait_ns(const struct redis_settings *settings)
{
    int64_t timeout_ns =
        MAX(settings->node_timeout_ns, settings_after_rollout(settings)->node_timeout_ns);
    return 2 * MAX(timeout_ns, NS_PER_S) + settings->ping_interval_ns + FIXED_WAITS_NS;
}

static bool is_of_an_election(enum notice_kind kind)
{
    return kind == NOTICE_ELECTION_SCHEDULED || kind == NOTICE_ELECTION_STARTED ||
           kind == NOTICE_ELECTION_EXPIRED || kind == NOTICE_VOTE_GRANTED ||
           kind == NOTICE_VOTE_REFUSED || kind == NOTICE_DID_NOT_STAND;
}

void quiescence_disturb(struct quiescence *quiescence, int64_t now_ns)
{
    quiescence->changed_ns = now_ns;
    quiescence->holds = quiescence->settled = false;
}

void quiescence_notice(struct quiescence *quiescence, const struct setup *setup,
                       const struct notice *notice, bool has_quorum)
{
    /* Elections without a quorum recur in vain. Only a run of fixed duration counts them. */
    if (is_of_an_election(notice->kind) && !has_quorum && !setup->duration_ns)
        return;
    quiescence_disturb(quiescence, notice->at_ns);
}

static struct fault_presence find_faults(const struct setup *setup, const struct world *world)
{
    struct fault_presence faults = {0};
    for (struct fault_effect effect = {0}; faults_next_effect(world, &effect);) {
        const struct fault *fault = &setup->plan->faults[effect.fault];
        if (setup_is_minor(setup, effect.fault, effect.length_ns)) {
            faults.minor |= !setup_is_inert(setup, effect.fault);
            continue;
        }
        faults.major = true;
        faults.temporary |= effect.waits || !fault_is_for_good(fault);
        faults.suffered |= !effect.waits && fault_impairs(fault) && fault->kind != FAULT_CRASH;
        faults.by_chance |= !effect.waits && fault_degrades(fault);
    }
    return faults;
}

void quiescence_fault(struct quiescence *quiescence, const struct setup *setup,
                      const struct world *world, const struct world_event *event)
{
    quiescence->faults = find_faults(setup, world);
    if (setup_is_minor(setup, event->subject, event->length_ns))
        return;
    /* Each host that is hit puts its own pings, and those to it, out of their usual phase. */
    int64_t warm_up_ns = cluster_warm_up_ns(setup->settings);
    quiescence->cold_ns =
        MIN(quiescence->cold_ns + 2 * warm_up_ns / setup->layout.hosts, warm_up_ns / 2);
    quiescence_disturb(quiescence, world->now_ns);
}

void quiescence_review(struct quiescence *quiescence, const struct setup *setup,
                       const struct cluster *cluster)
{
    int64_t now_ns = cluster_now_ns(cluster);
    if (quiescence->settled)
        return;
    quiescence->settled = !quiescence->faults.suffered && cluster_is_quiescent(cluster);
    if (quiescence->settled) {
        quiescence->warm_ns = now_ns + quiescence->cold_ns;
        quiescence->cold_ns = 0;
    }
    quiescence->holds = quiescence->settled ||
                        (!quiescence->faults.by_chance &&
                         now_ns - quiescence->changed_ns >= quiescence_wait_ns(setup->settings));
}

int64_t quiescence_lead_ns(const struct quiescence *quiescence, const struct setup *setup,
                           int64_t now_ns, bool onset)
{
    const struct redis_settings *settings = setup->settings;
    if (quiescence->faults.suffered && !onset)
        return 0; /* See quiescence_in_phase_ns. */
    /* Pings come in waves half a timeout apart, unless it is so long that gossip makes them
     * needless. */
    int64_t period_ns = MAX(MIN(settings->node_timeout_ns / 2, cluster_warm_up_ns(settings)),
                            settings->server.ping_period_ns);
    if (!onset) /* A restart finds the phases of the ticks alone. */
        return (int64_t)(quiescence->phase * NS_PER_S);
    return MAX(quiescence->warm_ns - now_ns, 0) + (int64_t)(quiescence->phase * (double)period_ns);
}

/* A replica whose primary is silent starts a new connect once a repl-timeout, counted in whole
 * seconds, and TCP backs off in between (L5). Where in that cycle a cut heals decides who resyncs
 * first, and so who may be elected. */
int64_t quiescence_in_phase_ns(const struct quiescence *quiescence, const struct setup *setup,
                               int64_t span_ns)
{
    int64_t cycle_ns = setup->settings->server.timeout_ns + NS_PER_S;
    return quiescence->faults.suffered ? span_ns - span_ns % cycle_ns : span_ns;
}
