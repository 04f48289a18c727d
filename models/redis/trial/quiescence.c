#include "models/redis/trial/quiescence.h"

#include "sim/world/faults.h"

/* R34 and R61 each wait 5 s. */
#define FIXED_WAITS_NS (6 * NS_PER_S)
/* Among more hosts than this, the choice of a target varies the phases that a fault meets. */
#define HOSTS_OF_MANY_PHASES 30.0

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
           kind == NOTICE_VOTE_REFUSED || kind == NOTICE_DID_NOT_STAND ||
           kind == NOTICE_LEADER_ELECTED || kind == NOTICE_FAILOVER_ABORTED;
}

void quiescence_disturb(struct quiescence *quiescence, int64_t now_ns)
{
    quiescence->changed_ns = now_ns;
    quiescence->holds = quiescence->converged = quiescence->is_mixed = false;
}

static bool is_conclusive(const struct fleet *fleet)
{
    return fleet->protocol->retry_period_ns;
}

void quiescence_notice(struct quiescence *quiescence, const struct fleet *fleet,
                       const struct notice *notice, bool has_quorum)
{
    /* Elections recur in vain without a quorum, or under Sentinel without a replica. */
    if (is_of_an_election(notice->kind) && !fleet->setup->counts_elections &&
        (is_conclusive(fleet) ? fleet->protocol->is_quiescent(fleet->self) : !has_quorum))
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
    int64_t warm_up_ns = setup->scales.warm_up_ns;
    quiescence->cold_ns =
        MIN(quiescence->cold_ns + 2 * warm_up_ns / setup->layout.hosts, warm_up_ns / 2);
    quiescence_disturb(quiescence, world->now_ns);
}

void quiescence_review(struct quiescence *quiescence, const struct fleet *fleet)
{
    int64_t now_ns = fleet->world->now_ns;
    if (quiescence->converged)
        return;
    bool is_told = is_conclusive(fleet) || !quiescence->faults.suffered;
    bool is_at_rest = is_told && fleet->protocol->is_quiescent(fleet->self);
    quiescence->converged = is_at_rest && !quiescence->faults.suffered &&
                            servers_next_change_ns(fleet_servers(fleet)) == TIME_NEVER;
    if (quiescence->converged) {
        quiescence->warm_ns = now_ns + quiescence->cold_ns;
        quiescence->cold_ns = 0;
    }
    if (!is_conclusive(fleet))
        is_at_rest |=
            now_ns - quiescence->changed_ns >= quiescence_wait_ns(fleet->setup->settings) &&
            !fleet->protocol->has_silent_work(fleet->self);
    quiescence->holds = quiescence->converged || (is_at_rest && !quiescence->faults.by_chance);
}

int64_t quiescence_lead_ns(const struct quiescence *quiescence, const struct setup *setup,
                           int64_t now_ns, bool onset)
{
    const struct redis_settings *settings = setup->settings;
    if (quiescence->faults.suffered && !onset)
        return 0; /* See quiescence_in_phase_ns. */
    int64_t period_ns = MAX(setup->scales.ping_cycle_ns, settings->server.ping_period_ns);
    if (!onset) /* A restart finds the phases of the ticks alone. */
        return (int64_t)(quiescence->phase * NS_PER_S);
    /* Once the phases are random they stay so, and a further lead only varies them. */
    double share = quiescence->is_mixed ? MIN(1, HOSTS_OF_MANY_PHASES / setup->layout.hosts) : 1;
    return MAX(quiescence->warm_ns - now_ns, 0) +
           (int64_t)(quiescence->phase * share * (double)period_ns);
}

/* A replica whose primary is silent starts a new connect once a repl-timeout, counted in whole
 * seconds, and TCP backs off in between (L5). Where in that cycle a cut heals decides who resyncs
 * first, and so who may be elected. The cycle of failovers that are tried in vain matters more. */
int64_t quiescence_in_phase_ns(const struct quiescence *quiescence, const struct fleet *fleet,
                               int64_t span_ns)
{
    int64_t cycle_ns = fleet->setup->settings->server.timeout_ns + NS_PER_S;
    int64_t retry_ns = is_conclusive(fleet) ? fleet->protocol->retry_period_ns(fleet->self) : 0;
    if (retry_ns)
        return fleet->setup->counts_elections ? 0 : span_ns - span_ns % retry_ns;
    return quiescence->faults.suffered ? span_ns - span_ns % cycle_ns : span_ns;
}
