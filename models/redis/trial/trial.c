/* There are two times here. The cluster's clock counts only what is simulated. The calendar, on
 * which faults fall and the replication ends, also counts the quiet that was skipped. */
#include <math.h>

#include "models/redis/trial/trial.h"

#include "models/redis/cluster/reshard.h"
#include "models/redis/study/resharding.h"
#include "models/redis/trial/admin.h"
#include "models/redis/trial/experience.h"
#include "models/redis/trial/oracle.h"
#include "models/redis/trial/standstill.h"
#include "sim/world/faults.h"

struct trial {
    const struct setup *setup;
    struct cluster *cluster;
    struct world *world;
    struct batch *batch;
    int64_t replication;
    struct oracle *oracle;
    struct experience *experience;
    struct timeline *timeline;
    struct admin *admin;
    struct random random;
    struct excursion *excursion; /* NULL if the world schedules the faults. */

    bool skips;
    int64_t calendar_offset_ns;
    uint32_t lasting_faults; /* In force, and for good. */
    int impairments;         /* Faults in force that a live node is still suffering. */
    bool in_incident;
    bool settled;            /* Only pings will happen until the next fault begins or ends. */
    int64_t jitter_ns;       /* Drawn on settling, to put the next fault at a random phase. */
    int64_t links_rested_ns; /* When retransmissions and link ages forget the last network fault. */
    struct standstill standstill;
    int64_t incident_start_ns, last_fault_ns;
    int64_t first_fail_ns; /* On the calendar; TIME_NEVER until there is one. */
};

static int64_t calendar_ns(const struct trial *trial)
{
    return trial->world->now_ns + trial->calendar_offset_ns;
}

static void begin_incident(struct trial *trial)
{
    if (trial->settled)
        cluster_stop(trial->cluster);
    trial->settled = false;
    experience_disturb(trial->experience);
    if (trial->in_incident)
        return;
    trial->in_incident = true;
    trial->incident_start_ns = trial->last_fault_ns = calendar_ns(trial);
    oracle_begin_incident(trial->oracle);
    timeline_restart(trial->timeline);
}

static bool is_worse(struct ending ending, const struct incident *than)
{
    if (ending.recovered != than->recovered)
        return than->recovered;
    return (double)ending.duration_ns / NS_PER_MS > than->duration_ms;
}

static void end_incident(struct trial *trial)
{
    trial->in_incident = false;
    experience_end_incident(trial->experience);
    struct ending ending = oracle_end_incident(trial->oracle);
    GPtrArray *kept = trial->batch->incidents;
    if (kept->len && !is_worse(ending, g_ptr_array_index(kept, kept->len - 1)))
        return;
    g_ptr_array_set_size(kept, MIN(kept->len, 1));
    g_ptr_array_add(kept, timeline_to_incident(trial->timeline, trial->replication, ending));
}

static void on_notice(void *context, const struct notice *notice)
{
    struct trial *trial = context;
    /* TCP may deliver stale news seconds after a cut has healed and the cluster has settled. */
    if (notice->kind == NOTICE_PFAIL || notice->kind == NOTICE_FAIL_LEARNT ||
        notice->kind == NOTICE_STATE_FAIL || notice->kind == NOTICE_RESHARD_STARTED)
        begin_incident(trial);
    if (notice->kind == NOTICE_FAIL_DECLARED)
        trial->first_fail_ns = MIN(trial->first_fail_ns, calendar_ns(trial));
    trial->standstill.since_ns = notice->at_ns;
    oracle_notice(trial->oracle, notice);
    experience_notice(trial->experience, notice);
    timeline_notice(trial->timeline, notice);
    admin_notice(trial->admin, notice);
}

static void on_fault(void *context, const struct world_event *event)
{
    struct trial *trial = context;
    begin_incident(trial);
    trial->last_fault_ns = calendar_ns(trial);
    const struct fault *fault = &trial->setup->plan->faults[event->subject];
    trial->lasting_faults += fault_is_for_good(fault);
    if (fault->kind != FAULT_CRASH && fault->kind < FAULT_CLOCK_STEP)
        trial->impairments += event->kind == WORLD_FAULT_BEGAN ? 1 : -1;
    if (fault->kind > FAULT_PAUSE && fault->kind < FAULT_CLOCK_STEP)
        trial->links_rested_ns = trial->world->now_ns + cluster_warm_up_ns(trial->setup->settings);
    standstill_fault(&trial->standstill, trial->setup, trial->world, event, &trial->random);
    oracle_fault(trial->oracle, event);
    experience_mark(trial->experience, event->kind == WORLD_FAULT_BEGAN ? "fault" : "fault ends");
    timeline_fault(trial->timeline, event);
    admin_fault(trial->admin, event);
}

static bool faults_are_over(const struct trial *trial)
{
    return trial->world->live_effects == trial->lasting_faults;
}

static void settle(struct trial *trial)
{
    trial->settled = true;
    trial->jitter_ns = (int64_t)(random_unit(&trial->random) *
                                 (double)trial->setup->settings->server.ping_period_ns);
    if (trial->in_incident && faults_are_over(trial))
        end_incident(trial);
}

static bool has_settled(const struct trial *trial)
{
    return !trial->impairments && admin_next_ns(trial->admin) == TIME_NEVER &&
           experience_is_settled(trial->experience) && cluster_is_quiescent(trial->cluster);
}

/* A steady-state stretch may span years, so it gives up on a cluster that has had time for twenty
 * elections and a full sync since its last fault ended, and has still not settled. */
static bool is_stuck(const struct trial *trial)
{
    const struct redis_settings *settings = trial->setup->settings;
    int64_t patience_ns = 20 * 4 * MAX(settings->node_timeout_ns, NS_PER_S) +
                          settings->server.timeout_ns + settings->rejoin_after_ns +
                          settings->server.diskless_sync_delay_ns +
                          full_sync_cost_ns(&settings->server);
    return trial->setup->steady && trial->in_incident && faults_are_over(trial) &&
           calendar_ns(trial) - trial->last_fault_ns > patience_ns;
}

static void skip(struct trial *trial, int64_t duration_ns)
{
    trial->calendar_offset_ns += duration_ns;
    oracle_skip(trial->oracle, duration_ns);
    experience_skip(trial->experience, duration_ns, trial->settled);
    timeline_skip(trial->timeline, duration_ns);
}

static int64_t strike_in_ns(const struct trial *trial, bool noticeable)
{
    return trial->excursion ? excursion_next_ns(trial->excursion, noticeable) - calendar_ns(trial)
                            : TIME_NEVER;
}

/* Skips time, if any, before the next fault begins or ends. */
static void leap(struct trial *trial, int64_t duration_ns)
{
    if (duration_ns <= 0)
        return;
    cluster_fast_forward(trial->cluster, duration_ns);
    skip(trial, duration_ns);
}

/* Leaves enough of the quiet before a fault for the pings to forget the last incident, and before
 * its end for them to be at a random phase. An unnoticeable one needs neither. */
static void skip_quiet(struct trial *trial, int64_t until_ns)
{
    const struct redis_settings *settings = trial->setup->settings;
    int64_t now_ns = trial->world->now_ns;
    struct fault_outlook next =
        faults_outlook(trial->world, longest_unnoticed_ns(settings->node_timeout_ns));
    int64_t onset_in_ns = MIN(next.onset_ns - now_ns, strike_in_ns(trial, true));
    int64_t brief_in_ns = MIN(next.brief_onset_ns - now_ns, strike_in_ns(trial, false));
    int64_t change_in_ns = MIN(next.end_ns - now_ns, onset_in_ns - cluster_warm_up_ns(settings));
    int64_t room_ns = MIN(change_in_ns - trial->jitter_ns, brief_in_ns);
    leap(trial, MIN(room_ns, until_ns - calendar_ns(trial)));
}

/* A steady state whose faults are over is only watched, and is skipped once it counts as stuck. */
static void skip_standstill(struct trial *trial, int64_t until_ns)
{
    struct standstill *standstill = &trial->standstill;
    bool skips = trial->skips && admin_next_ns(trial->admin) == TIME_NEVER &&
                 !(trial->setup->steady && faults_are_over(trial));
    int64_t change_in_ns =
        MIN(faults_next_change_ns(trial->world) - trial->world->now_ns, strike_in_ns(trial, true));
    int64_t end_in_ns = MIN(until_ns - calendar_ns(trial), strike_in_ns(trial, false));
    int64_t room_ns = MIN(change_in_ns - standstill->lead_ns, end_in_ns);
    leap(trial, experience_repeatable_ns(trial->experience, standstill, skips ? room_ns : 0));
}

enum { MOST_REQUESTS_PER_STRIDE = 5000000, MOST_FAULTS_PER_STRIDE = 500 };

/* How far to run before looking again: soon if the cluster may be about to settle, and otherwise
 * often enough to notice an abandoned batch. */
static int64_t stride_ns(const struct trial *trial)
{
    const struct setup *setup = trial->setup;
    int64_t usual_ns = trial->settled
                           ? 2000 * NS_PER_S / setup->layout.hosts
                           : MAX(setup->settings->node_timeout_ns / 32, setup->settings->tick_ns);
    double strides_per_s =
        setup->demand ? setup->demand->traffic.rate_per_s / MOST_REQUESTS_PER_STRIDE : 0;
    for (uint32_t i = 0; setup->plan && i < setup->plan->count; i++)
        strides_per_s += fault_rate_per_s(&setup->plan->faults[i]) / MOST_FAULTS_PER_STRIDE;
    return (int64_t)((double)usual_ns / fmax(1, strides_per_s * (double)usual_ns / NS_PER_S));
}

/* Goes some way towards a time on the calendar. Two brief network faults in quick succession are
 * noticed where one is not, so a skip must not bring them together. */
static void step(struct trial *trial, int64_t until_ns)
{
    int64_t rests_in_ns = trial->links_rested_ns - trial->world->now_ns;
    if (trial->settled && trial->skips && rests_in_ns > 0)
        until_ns = MIN(until_ns, calendar_ns(trial) + rests_in_ns);
    else if (trial->settled && trial->skips)
        skip_quiet(trial, until_ns);
    else if (!trial->settled && standstill_holds(&trial->standstill, trial->world->now_ns,
                                                 oracle_is_impaired(trial->oracle)))
        skip_standstill(trial, until_ns);
    int64_t length_ns = MIN(stride_ns(trial), until_ns - calendar_ns(trial));
    length_ns = MIN(length_ns, MIN(strike_in_ns(trial, false), strike_in_ns(trial, true)));
    experience_run(trial->experience, trial->cluster,
                   MIN(trial->world->now_ns + length_ns, admin_next_ns(trial->admin)));
    admin_act(trial->admin);
    if (!trial->settled && has_settled(trial))
        settle(trial);
    if (trial->excursion)
        excursion_strike(trial->excursion, trial->world, &trial->setup->layout, calendar_ns(trial));
}

static bool may_go_on(const struct trial *trial)
{
    return !is_stuck(trial) && !*trial->batch->abandon;
}

static void advance(struct trial *trial, int64_t until_ns)
{
    double span_ns = (double)(trial->setup->unmeasured_ns + trial->setup->measured_ns);
    int64_t done = trial->setup->steady ? 0 : trial->replication - trial->batch->first_replication;
    while (calendar_ns(trial) < until_ns && may_go_on(trial)) {
        step(trial, until_ns);
        batch_reach(trial->batch, (double)done + (double)calendar_ns(trial) / span_ns);
    }
}

static void open_trial(struct trial *trial, const struct setup *setup, struct cluster *cluster,
                       struct batch *batch, int64_t replication, uint64_t stream)
{
    *trial = (struct trial){
        .setup = setup,
        .cluster = cluster,
        .world = cluster_world(cluster),
        .batch = batch,
        .replication = replication,
        .oracle = oracle_new(setup, cluster),
        .experience =
            experience_new(setup, cluster, random_stream(batch->seed, stream, PURPOSE_REQUESTS)),
        .timeline = timeline_new(setup, cluster),
        .random = random_stream(batch->seed, stream, PURPOSE_SKIPS),
        .standstill = standstill_new(setup, cluster_now_ns(cluster)),
        .skips = setup->skips_quiet,
        .calendar_offset_ns = -cluster_now_ns(cluster),
        .first_fail_ns = TIME_NEVER,
    };
    trial->admin = admin_new(setup, cluster, trial->timeline);
    cluster_observe(cluster, (struct cluster_observer){on_notice, on_fault, trial});
    settle(trial);
}

static void close_trial(struct trial *trial)
{
    cluster_observe(trial->cluster, (struct cluster_observer){0});
    admin_free(trial->admin);
    timeline_free(trial->timeline);
    experience_free(trial->experience);
    oracle_free(trial->oracle);
}

void trial_run(const struct setup *setup, struct cluster *cluster, int64_t replication,
               struct episode *episode, struct batch *batch)
{
    struct trial trial;
    open_trial(&trial, setup, cluster, batch, replication, replication);
    faults_start(trial.world);
    if (setup->reshard)
        reshard_start(cluster, setup->reshard);
    advance(&trial, setup->unmeasured_ns);
    oracle_measure(trial.oracle, episode);
    experience_measure(trial.experience, episode);
    experience_chart(trial.experience, batch->series);
    int64_t end_ns = calendar_ns(&trial) + setup->measured_ns;
    advance(&trial, end_ns);
    bool stuck = is_stuck(&trial);
    skip(&trial, end_ns - calendar_ns(&trial)); /* A stuck cluster stays as it is. */
    /* A stretch counts the incidents that end in it, and one that shows no sign of ending. */
    if (trial.in_incident &&
        (!setup->steady || stuck || end_ns - trial.incident_start_ns > setup->measured_ns / 2))
        end_incident(&trial);
    oracle_finish(trial.oracle, setup->measured_ns);
    experience_finish(trial.experience, setup->measured_ns);
    if (setup->reshard)
        resharding_report(cluster, episode);
    close_trial(&trial);
}

bool trial_run_excursion(const struct setup *setup, struct cluster *cluster,
                         struct excursion *excursion, uint64_t stream, struct episode *part,
                         struct batch *batch)
{
    struct trial trial;
    open_trial(&trial, setup, cluster, batch, (int64_t)batch->index, stream);
    trial.excursion = excursion;
    oracle_measure(trial.oracle, part);
    experience_measure(trial.experience, part);
    excursion_start(excursion, trial.world);
    while (may_go_on(&trial)) {
        bool quiet = !trial.in_incident && faults_are_over(&trial);
        int64_t forgets_in_ns = cluster_memory_ends_ns(cluster) - cluster_now_ns(cluster);
        if (quiet && forgets_in_ns <= 0)
            break;
        step(&trial, quiet ? calendar_ns(&trial) + forgets_in_ns : TIME_NEVER);
    }
    bool settled = !trial.in_incident;
    if (!settled)
        end_incident(&trial);
    oracle_finish(trial.oracle, calendar_ns(&trial));
    experience_finish(trial.experience, calendar_ns(&trial));
    close_trial(&trial);
    return settled;
}

void trial_watch(const struct setup *setup, struct cluster *cluster, uint64_t stream,
                 struct episode *part, struct batch *batch)
{
    struct trial trial;
    open_trial(&trial, setup, cluster, batch, (int64_t)batch->index, stream);
    trial.skips = false;
    oracle_measure(trial.oracle, part);
    while (calendar_ns(&trial) < setup->watched_ns && !*batch->abandon)
        step(&trial, setup->watched_ns);
    oracle_finish(trial.oracle, setup->watched_ns);
    close_trial(&trial);
}

int64_t trial_time_to_fail_ns(const struct setup *setup, struct cluster *cluster,
                              struct excursion *excursion, uint64_t stream, struct batch *batch)
{
    struct trial trial;
    open_trial(&trial, setup, cluster, batch, (int64_t)batch->index, stream);
    trial.excursion = excursion;
    excursion_start(excursion, trial.world);
    int64_t last_ns = excursion->opening.duration_ns - 1;
    while (trial.first_fail_ns == TIME_NEVER && calendar_ns(&trial) < last_ns && may_go_on(&trial))
        step(&trial, last_ns);
    close_trial(&trial);
    return MIN(trial.first_fail_ns, last_ns);
}
