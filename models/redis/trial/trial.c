#include "models/redis/trial/trial.h"

#include <math.h>

#include "models/redis/trial/admin.h"
#include "models/redis/trial/client_metrics.h"
#include "models/redis/trial/danger.h"
#include "models/redis/trial/fault_rules.h"
#include "models/redis/trial/inquiry.h"
#include "models/redis/trial/oracle.h"
#include "models/redis/trial/quiescence.h"
#include "sim/world/faults.h"

enum { MOST_REQUESTS_PER_STRIDE = 200000, STRIDES_PER_TIMEOUT = 32 };
/* Measured costs. Gossip entries make an event dearer with every host. */
#define WORK_PER_EVENT_S 6e-8
#define WORK_PER_EVENT_AND_HOST_S 3e-10
#define WORK_PER_REQUEST_S 5e-8
#define WORK_PER_COPIED_BYTE_S 1e-10
#define WORK_PER_STEP_S 1e-6

/* What a clone takes over as it is. Times are on the world's calendar. */
struct course {
    int64_t number;    /* Of the replication, or of the batch. */
    int64_t origin_ns; /* The scenario's time 0. */
    struct quiescence quiescence;
    bool in_incident;
    int64_t stuck_ns; /* Since when it has needed an operator, or TIME_NEVER. */
    cause_set cause, stuck_cause;
    bool recovered;
    bool has_ending; /* The timeline is of what it is recovering from, and that ended so. */
    struct ending ending;
};

struct trial {
    const struct setup *setup;
    struct score *score;
    struct batch *batch;
    struct fleet *fleet;
    struct world *world;
    struct oracle *oracle;
    struct client_metrics *clients;
    struct timeline *timeline;
    struct admin *admin;
    struct danger *danger;
    struct inquiry *inquiry;
    struct random random;
    struct course course;
    double work_s;
};

static int64_t calendar_ns(const struct trial *trial)
{
    return world_calendar_ns(trial->world);
}

static void collect(void *system)
{
    struct trial *trial = system;
    trial->score->cause = trial->course.cause;
    oracle_collect(trial->oracle);
    client_metrics_collect(trial->clients);
}

static void blame(struct trial *trial, cause_set cause)
{
    if (cause != trial->course.cause)
        collect(trial);
    trial->score->cause = trial->course.cause = cause;
}

static bool is_harmed(const struct trial *trial)
{
    return oracle_is_harmed(trial->oracle) || client_metrics_show_trouble(trial->clients);
}

static void begin_incident(struct trial *trial)
{
    if (trial->course.in_incident)
        return;
    trial->course.in_incident = true;
    oracle_begin_incident(trial->oracle);
    client_metrics_begin_incident(trial->clients);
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
    if (!trial->course.in_incident)
        return;
    trial->course.in_incident = false;
    oracle_judge_recovery(trial->oracle, false);
    client_metrics_end_incident(trial->clients);
    struct ending ending = oracle_end_incident(trial->oracle);
    trial->course.ending = ending;
    trial->course.has_ending = true;
    GPtrArray *kept = trial->batch->incidents;
    /* The first that is kept is told as an ordinary one. */
    if (trial->score->weight == 0 || (!kept->len && trial->score->is_biased) ||
        (kept->len && !is_worse(ending, g_ptr_array_index(kept, kept->len - 1))))
        return;
    g_ptr_array_set_size(kept, MIN(kept->len, 1));
    g_ptr_array_add(kept, timeline_to_incident(trial->timeline, trial->course.number, ending));
}

static bool has_quorum(struct trial *trial)
{
    return !trial->course.quiescence.faults.major || danger_has_quorum(trial->danger);
}

static void on_notice(void *context, const struct notice *notice)
{
    struct trial *trial = context;
    struct quiescence *quiescence = &trial->course.quiescence;
    bool held = quiescence->holds;
    quiescence_notice(quiescence, trial->fleet, notice, has_quorum(trial));
    if (held && !quiescence->holds)
        fleet_stop(trial->fleet);
    /* TCP may deliver stale news seconds after a cut has healed and the fleet has converged. */
    if (notice->kind == NOTICE_PFAIL || notice->kind == NOTICE_FAIL_LEARNT ||
        notice->kind == NOTICE_STATE_FAIL || notice->kind == NOTICE_RESHARD_STARTED) {
        begin_incident(trial);
        client_metrics_disturb(trial->clients);
    }
    if (notice->kind == NOTICE_PFAIL)
        blame(trial, inquiry_suspicion(trial->inquiry, notice));
    /* Under Sentinel, clients learn of a promotion only later. */
    if (notice->kind == NOTICE_PROMOTED ||
        (trial->setup->sentinel &&
         (notice->kind == NOTICE_OWNER_LEARNT || notice->kind == NOTICE_DEMOTED)))
        client_metrics_disturb(trial->clients);
    oracle_notice(trial->oracle, notice);
    if (notice->kind == NOTICE_PROMOTED)
        blame(trial, inquiry_promotion(trial->inquiry));
    client_metrics_notice(trial->clients, notice);
    timeline_notice(trial->timeline, notice);
    admin_notice(trial->admin, notice);
}

static void on_fault(void *context, const struct world_event *event)
{
    struct trial *trial = context;
    if (setup_is_inert(trial->setup, event->subject))
        return;
    bool is_major = !setup_is_minor(trial->setup, event->subject, event->length_ns);
    if (is_major) {
        begin_incident(trial);
        trial->course.quiescence.phase = random_unit(&trial->random);
        client_metrics_mark(trial->clients,
                            event->kind == WORLD_FAULT_BEGAN ? "fault" : "fault ends");
    } else if (!trial->course.in_incident && !trial->course.quiescence.faults.minor) {
        timeline_restart(trial->timeline);
        trial->course.ending = (struct ending){.recovered = true, .duration_ns = event->length_ns};
        trial->course.has_ending = true;
    }
    if (trial->course.quiescence.holds)
        fleet_stop(trial->fleet);
    quiescence_fault(&trial->course.quiescence, trial->setup, trial->world, event);
    client_metrics_disturb(trial->clients);
    blame(trial, inquiry_fault(trial->inquiry, event, is_harmed(trial)));
    oracle_fault(trial->oracle, event);
    timeline_fault(trial->timeline, event);
    admin_fault(trial->admin, event);
}

static void on_operation(void *context, const struct world_event *event)
{
    struct trial *trial = context;
    if (event->kind == WORLD_ROLLOUT_ENDED) {
        score_rollout_ended(trial->score, REDIS_ROLLOUT_MS, event);
        fleet_stop(trial->fleet);
        return;
    }
    begin_incident(trial);
    quiescence_fault(&trial->course.quiescence, trial->setup, trial->world, event);
    client_metrics_disturb(trial->clients);
    blame(trial, inquiry_stop_due(trial->inquiry, event, is_harmed(trial)));
    admin_stop_due(trial->admin, event);
}

static void give_up_rollouts(struct trial *trial)
{
    score_rollouts_given_up(trial->score, REDIS_ROLLOUT_MS, trial->world);
    int awaited = faults_awaited_host(trial->world);
    if (awaited >= 0 && trial->course.stuck_ns != TIME_NEVER)
        timeline_command(trial->timeline, awaited, COMMAND_STALLED);
}

static void close_parts(struct trial *trial)
{
    if (!trial->fleet)
        return;
    inquiry_free(trial->inquiry);
    danger_free(trial->danger);
    admin_free(trial->admin);
    timeline_free(trial->timeline);
    client_metrics_free(trial->clients);
    oracle_free(trial->oracle);
    fleet_free(trial->fleet);
}

static void open_parts(struct trial *trial, struct fleet *fleet, uint64_t stream)
{
    const struct setup *setup = trial->setup;
    close_parts(trial);
    trial->fleet = fleet;
    trial->world = fleet->world;
    trial->oracle = oracle_new(setup, fleet, trial->score);
    trial->clients = client_metrics_new(
        setup, fleet, trial->score, random_stream(trial->batch->seed, stream, PURPOSE_REQUESTS));
    trial->timeline = timeline_new(setup, fleet);
    trial->admin = admin_new(fleet, trial->timeline);
    trial->danger = danger_new(setup, fleet);
    trial->inquiry = inquiry_new(setup, fleet);
    fleet->protocol->observe(fleet->self,
                             (struct node_observer){on_notice, on_fault, trial, on_operation});
}

static void *create(const void *setup, struct score *score, struct batch *batch)
{
    struct trial *trial = g_new(struct trial, 1);
    *trial = (struct trial){setup, score, batch, .fleet = NULL};
    return trial;
}

static void destroy(void *system)
{
    close_parts(system);
    g_free(system);
}

static void add_work(struct trial *trial, uint64_t events, double copies)
{
    const struct setup *setup = trial->setup;
    trial->work_s +=
        (double)events * (WORK_PER_EVENT_S + setup->layout.hosts * WORK_PER_EVENT_AND_HOST_S) +
        copies * setup->footprint.bytes * WORK_PER_COPIED_BYTE_S + WORK_PER_STEP_S;
}

static void begin(void *system, uint64_t stream)
{
    struct trial *trial = system;
    const struct setup *setup = trial->setup;
    trial->random = random_stream(trial->batch->seed, stream, PURPOSE_PHASES);
    close_parts(trial); /* Before the next is built, for the memory's sake. */
    trial->fleet = NULL;
    struct fleet *fleet = fleet_new(setup, trial->batch->seed, stream, NULL);
    int64_t gap_ns = (int64_t)(random_unit(&trial->random) * (double)setup->scales.ping_cycle_ns);
    fleet_run_unobserved(fleet, setup->scales.first_warm_up_ns + gap_ns, trial->batch);
    open_parts(trial, fleet, stream);
    add_work(trial, trial->world->events, 4);
    trial->course = (struct course){
        .number = (int64_t)(setup->duration_ns ? stream : trial->batch->index),
        .origin_ns = calendar_ns(trial),
        .quiescence = {.converged = true, .holds = true, .phase = random_unit(&trial->random)},
        .stuck_ns = TIME_NEVER,
    };
    client_metrics_chart(trial->clients, trial->batch->series);
    if (setup->protocol->begin)
        setup->protocol->begin(fleet->self, setup);
}

static void copy(void *to, const void *from, uint64_t stream)
{
    struct trial *clone = to;
    const struct trial *trial = from;
    uint64_t seed = clone->batch->seed;
    if (!clone->fleet)
        open_parts(clone, fleet_new(clone->setup, seed, stream, NULL), stream);
    fleet_clone(clone->fleet, trial->fleet, seed, stream);
    oracle_copy(clone->oracle, trial->oracle);
    client_metrics_copy(clone->clients, trial->clients,
                        random_stream(seed, stream, PURPOSE_REQUESTS));
    timeline_copy(clone->timeline, trial->timeline);
    admin_copy(clone->admin, trial->admin);
    inquiry_copy(clone->inquiry, trial->inquiry);
    danger_outdate(clone->danger);
    clone->random = random_stream(seed, stream, PURPOSE_PHASES);
    clone->course = trial->course;
    add_work(clone, 0, 1);
}

static struct world *world_of(void *system)
{
    return ((struct trial *)system)->world;
}

static bool has_lost_node(const struct trial *trial, bool counts_strangers)
{
    for (int host = 0; host < trial->setup->layout.hosts; host++)
        if (server_sync_is_futile(fleet_servers(trial->fleet), host) ||
            (counts_strangers && admin_is_stranger(trial->admin, host)))
            return true;
    return false;
}

static bool has_stalled_rollout(const struct trial *trial)
{
    return trial->course.quiescence.holds && !trial->course.quiescence.faults.major &&
           faults_awaited_host(trial->world) >= 0 && !admin_has_remedy(trial->admin) &&
           servers_next_change_ns(fleet_servers(trial->fleet)) == TIME_NEVER;
}

/* Whether slots or clients are failing, or a node is lost to the fleet, with no fault to wait
 * for. A fault that begins once that is beyond doubt does not put the repair off. */
static bool needs_operator(struct trial *trial)
{
    const struct redis_settings *settings = trial->setup->settings;
    bool is_impaired = oracle_is_impaired(trial->oracle);
    if (!trial->course.in_incident ||
        !(is_impaired || client_metrics_show_trouble(trial->clients) ||
          has_lost_node(trial, true) || has_stalled_rollout(trial)))
        return false;
    return !trial->course.quiescence.faults.major ||
           calendar_ns(trial) - trial->course.stuck_ns >= quiescence_wait_ns(settings) ||
           has_lost_node(trial, !settings->rejoin_after_ns) ||
           (is_impaired && danger_has_orphan_shard(trial->danger));
}

/* The first hosts of a new fleet are its primaries. They take the places of the present ones. */
static void keep_primaries(struct trial *trial, struct world *mended)
{
    const struct host *hosts = trial->world->hosts;
    for (int host = 0; host < trial->setup->layout.hosts; host++)
        world_swap_places(mended, host, world_host_at(mended, hosts[host].place));
    for (int host = 0; host < trial->setup->layout.hosts; host++) {
        int shard = fleet_status_on(trial->fleet, host).shard;
        if (shard != NOBODY && shard < trial->setup->layout.shards)
            world_swap_places(mended, shard, world_host_at(mended, hosts[host].place));
    }
}

/* The operator's remedy is not simulated step by step: every shard gets its nodes back, in sync,
 * and the clients are restarted. Faults that are in force elsewhere go on. */
static void repair(struct trial *trial)
{
    const struct setup *setup = trial->setup;
    blame(trial, trial->course.stuck_cause);
    client_metrics_count_losses(trial->clients);
    oracle_judge_recovery(trial->oracle, true);
    give_up_rollouts(trial);
    timeline_repair(trial->timeline);
    end_incident(trial);
    struct fleet *mended =
        fleet_new(setup, trial->batch->seed, random_bits(&trial->random), trial->world);
    keep_primaries(trial, mended->world);
    fleet_run_unobserved(mended, trial->world->now_ns - mended->world->now_ns, trial->batch);
    faults_carry_over(mended->world, trial->world);
    add_work(trial, mended->world->events, 5);
    oracle_collect(trial->oracle);
    setup->protocol->copy(trial->fleet->self, mended->self);
    fleet_free(mended);
    oracle_repair(trial->oracle);
    client_metrics_restart(trial->clients);
    admin_forget_chores(trial->admin);
    danger_outdate(trial->danger);
    trial->course.quiescence =
        (struct quiescence){.converged = true, .holds = true, .phase = random_unit(&trial->random)};
    trial->course.stuck_ns = TIME_NEVER;
}

static int64_t repair_due_ns(const struct trial *trial)
{
    return MIN(trial->course.stuck_ns + trial->setup->settings->repair_after_ns, TIME_NEVER);
}

/* How much of the time before `until_ns` on the calendar has nothing in it. */
static int64_t idle_ns(struct trial *trial, int64_t until_ns, enum arrival_plan arrival)
{
    const struct quiescence *quiescence = &trial->course.quiescence;
    int64_t now_ns = trial->world->now_ns, today_ns = calendar_ns(trial);
    int64_t end_in_ns = faults_next_change_ns(trial->world) - now_ns;
    int64_t idle_ns = until_ns - today_ns;
    if (arrival == ARRIVE_READY)
        idle_ns -= quiescence_lead_ns(quiescence, trial->setup, now_ns, true);
    if (quiescence->faults.major)
        end_in_ns -= quiescence_lead_ns(quiescence, trial->setup, now_ns, false);
    idle_ns = MIN(idle_ns, end_in_ns);
    if (idle_ns <= 0)
        return 0;
    idle_ns = MIN(idle_ns, servers_next_change_ns(fleet_servers(trial->fleet)) - now_ns);
    idle_ns = MIN(idle_ns, MIN(admin_next_new_ns(trial->admin), repair_due_ns(trial)) - today_ns);
    int64_t forgets_in_ns = fleet_memory_ends_ns(trial->fleet) - now_ns;
    return forgets_in_ns > 0 ? MIN(idle_ns, forgets_in_ns) : idle_ns;
}

/* Returns whether any time passed. */
static bool fast_forward(struct trial *trial, int64_t until_ns, enum arrival_plan arrival)
{
    const struct quiescence *quiescence = &trial->course.quiescence;
    if (!trial->setup->fast_forwards || arrival == ARRIVE_SIMULATED || quiescence->faults.minor)
        return false;
    /* The clients are watched during the silence that proves the fleet quiescent, too. */
    int64_t span_ns =
        client_metrics_repeatable_ns(trial->clients, quiescence->changed_ns,
                                     quiescence->holds ? idle_ns(trial, until_ns, arrival) : 0);
    span_ns = quiescence_in_phase_ns(quiescence, trial->fleet, span_ns);
    if (span_ns <= 0)
        return false;
    trial->fleet->protocol->fast_forward(trial->fleet->self, span_ns);
    client_metrics_fast_forward(trial->clients, span_ns);
    return true;
}

/* How far to run before looking again: soon if something may be about to end, and otherwise often
 * enough to notice an abandoned batch. */
static int64_t stride_ns(struct trial *trial)
{
    const struct setup *setup = trial->setup;
    const struct quiescence *quiescence = &trial->course.quiescence;
    int64_t timeout_ns = setup->settings->node_timeout_ns;
    int64_t usual_ns = MAX(timeout_ns / STRIDES_PER_TIMEOUT, setup->settings->tick_ns);
    if (quiescence->holds && !setup->lossy && client_metrics_are_quiescent(trial->clients)) {
        bool is_waiting = servers_next_change_ns(fleet_servers(trial->fleet)) < TIME_NEVER ||
                          fleet_memory_ends_ns(trial->fleet) > trial->world->now_ns;
        usual_ns = is_waiting ? 8 * usual_ns : 2000 * NS_PER_S / setup->layout.hosts;
    }
    double requests =
        setup->demand ? setup->demand->traffic.rate_per_s * (double)usual_ns / NS_PER_S : 0;
    return (int64_t)((double)usual_ns / fmax(1, requests / MOST_REQUESTS_PER_STRIDE));
}

static void simulate(struct trial *trial, int64_t until_ns)
{
    int64_t today_ns = calendar_ns(trial);
    until_ns = MIN(until_ns, MIN(admin_next_ns(trial->admin), repair_due_ns(trial)));
    int64_t span_ns = MIN(stride_ns(trial), MAX(until_ns - today_ns, 0));
    uint64_t events = trial->world->events;
    client_metrics_run(trial->clients, trial->fleet, trial->world->now_ns + span_ns);
    add_work(trial, trial->world->events - events, 0);
    if (trial->setup->demand)
        trial->work_s += trial->setup->demand->traffic.rate_per_s * WORK_PER_REQUEST_S *
                         (double)(calendar_ns(trial) - today_ns) / NS_PER_S;
}

/* Ends what has come to an end: a spell of failing requests, an incident, the wait for a repair. */
static void review(struct trial *trial)
{
    struct course *course = &trial->course;
    danger_outdate(trial->danger);
    if (admin_act(trial->admin))
        quiescence_disturb(&course->quiescence, trial->world->now_ns);
    quiescence_review(&course->quiescence, trial->fleet);
    bool holds = course->quiescence.holds;
    if (holds)
        oracle_drop_handovers(trial->oracle);
    client_metrics_review(trial->clients, holds || !oracle_is_impaired(trial->oracle));
    if (course->stuck_ns == TIME_NEVER)
        course->stuck_cause = course->cause;
    course->stuck_ns =
        needs_operator(trial) ? MIN(course->stuck_ns, calendar_ns(trial)) : TIME_NEVER;
    /* A node that has yet to come back may still need a repair. */
    if (course->quiescence.converged && !course->quiescence.faults.temporary &&
        course->stuck_ns == TIME_NEVER && !admin_is_busy(trial->admin))
        oracle_judge_recovery(trial->oracle, false);
    if (calendar_ns(trial) >= repair_due_ns(trial))
        repair(trial);
    else if (holds && !course->quiescence.faults.temporary && course->stuck_ns == TIME_NEVER &&
             !oracle_is_impaired(trial->oracle) && !client_metrics_show_trouble(trial->clients) &&
             !admin_is_busy(trial->admin) &&
             (course->quiescence.converged ||
              servers_next_change_ns(fleet_servers(trial->fleet)) == TIME_NEVER))
        end_incident(trial);
}

static bool has_recovered(struct trial *trial)
{
    const struct quiescence *quiescence = &trial->course.quiescence;
    if (!quiescence->holds || quiescence->faults.minor || trial->course.stuck_ns != TIME_NEVER ||
        faults_next_change_ns(trial->world) <= trial->world->now_ns ||
        fleet_memory_ends_ns(trial->fleet) > trial->world->now_ns)
        return false;
    if (!quiescence->faults.major)
        return !trial->course.in_incident && client_metrics_are_quiescent(trial->clients) &&
               admin_next_ns(trial->admin) == TIME_NEVER;
    return admin_next_new_ns(trial->admin) == TIME_NEVER &&
           servers_next_change_ns(fleet_servers(trial->fleet)) == TIME_NEVER &&
           (client_metrics_are_quiescent(trial->clients) ||
            client_metrics_show_trouble(trial->clients));
}

static struct system_state advance(void *system, int64_t until_ns, enum arrival_plan arrival)
{
    struct trial *trial = system;
    struct quiescence *quiescence = &trial->course.quiescence;
    until_ns = MIN(until_ns + trial->course.origin_ns, TIME_NEVER);
    trial->score->cause = trial->course.cause;
    trial->course.has_ending &= !trial->course.recovered;
    if (fast_forward(trial, until_ns, arrival))
        add_work(trial, 0, 0);
    else
        simulate(trial, until_ns);
    review(trial);
    trial->course.recovered = has_recovered(trial);
    bool at_rest = !quiescence->faults.minor && !is_harmed(trial) &&
                   client_metrics_are_quiescent(trial->clients);
    blame(trial, inquiry_review(trial->inquiry, at_rest, trial->course.recovered));
    if (calendar_ns(trial) >= until_ns) {
        quiescence->phase = random_unit(&trial->random);
        quiescence->is_mixed |= arrival == ARRIVE_READY && quiescence->converged;
    }
    bool by_chance = trial->setup->lossy || quiescence->faults.by_chance;
    return (struct system_state){
        .now_ns = calendar_ns(trial) - trial->course.origin_ns,
        .work_s = trial->work_s,
        .quiescent = quiescence->holds,
        .recovered = trial->course.recovered,
        .harm = fmax(oracle_unserved_share(trial->oracle), DBL_EPSILON * is_harmed(trial)),
        .level = by_chance && !trial->setup->exact ? danger_level(trial->danger) : 0,
    };
}

static void finish(void *system)
{
    struct trial *trial = system;
    trial->score->cause = trial->course.cause;
    client_metrics_finish(trial->clients);
    give_up_rollouts(trial);
    end_incident(trial);
    oracle_finish(trial->oracle);
}

static int danger(const void *system, const uint32_t *hosts, uint32_t count)
{
    return danger_class(((const struct trial *)system)->danger, hosts, count);
}

static int leader(const void *system, uint32_t host)
{
    return danger_leader(((const struct trial *)system)->danger, host);
}

static int64_t minor_limit_ns(const void *prepared, const struct fault *fault)
{
    const struct setup *setup = prepared;
    return setup->minor_limits_ns[fault - setup->plan->faults];
}

static struct unseen_harm unseen(const void *setup, const struct fault *fault, double shortest_ns,
                                 double longest_ns, int metric)
{
    return fault_rules_unseen(setup, fault, shortest_ns, longest_ns, metric);
}

static struct unseen_meeting unseen_meeting(const void *setup, const struct fault *fault,
                                            double shortest_ns, double longest_ns, int metric)
{
    return fault_rules_unseen_meeting(setup, fault, shortest_ns, longest_ns, metric);
}

static struct objective objective(const void *prepared)
{
    const struct setup *setup = prepared;
    return (struct objective){&setup->slo, client_metrics_requests_per_s(setup)};
}

static struct incident *tell(const void *system)
{
    const struct trial *trial = system;
    const struct course *course = &trial->course;
    if (!course->in_incident && !course->has_ending)
        return NULL;
    return timeline_to_incident(trial->timeline, course->number,
                                course->in_incident ? oracle_ending(trial->oracle)
                                                    : course->ending);
}

const struct system_type trial_type = {
    .create = create,
    .destroy = destroy,
    .begin = begin,
    .copy = copy,
    .world = world_of,
    .advance = advance,
    .collect = collect,
    .finish = finish,
    .danger = danger,
    .leader = leader,
    .minor_limit_ns = minor_limit_ns,
    .unseen = unseen,
    .unseen_meeting = unseen_meeting,
    .objective = objective,
    .tell = tell,
};
