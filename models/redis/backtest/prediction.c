#include "models/redis/backtest/prediction.h"

#include <gsl/gsl_sort.h>

#include "models/redis/sentinel/group.h"
#include "models/redis/study/setup.h"
#include "models/redis/trial/fleet.h"
#include "sim/world/faults.h"

enum { MOST_CRASHES = 2000, FEWEST_CRASHES = 50, NODES_IN_ALL = 12000 };

struct watch {
    const struct fleet *fleet;
    struct stopwatch *of_node;
    GArray *timings;
};

static const struct meaning {
    enum notice_kind kind;
    enum sighting sighting;
} cluster_meanings[] =
    {
        {NOTICE_REPLICATION_LOST, SAW_LINK_LOST},
        {NOTICE_PARTIAL_SYNC, SAW_SYNC},
        {NOTICE_FULL_SYNC_STARTED, SAW_SYNC},
        {NOTICE_FAIL_DECLARED, SAW_FAIL},
        {NOTICE_FAIL_LEARNT, SAW_FAIL},
        {NOTICE_STATE_FAIL, SAW_DOWN},
        {NOTICE_STATE_OK, SAW_OK},
        {NOTICE_VOTE_GRANTED, SAW_VOTE},
        {NOTICE_PROMOTED, SAW_VICTORY},
        {NOTICE_FAIL_CLEARED, SAW_RESET},
},
  sentinel_meanings[] = {
      {NOTICE_PFAIL, SAW_SDOWN},
      {NOTICE_FAIL_DECLARED, SAW_ODOWN},
      {NOTICE_LEADER_ELECTED, SAW_LEADERSHIP},
      {NOTICE_PROMOTION_SEEN, SAW_PROMOTION},
      {NOTICE_OWNER_LEARNT, SAW_SWITCH},
};

static void on_notice(void *context, const struct notice *notice)
{
    struct watch *watch = context;
    bool has_sentinels = watch->fleet->setup->sentinel;
    const struct meaning *meanings = has_sentinels ? sentinel_meanings : cluster_meanings;
    size_t count = has_sentinels ? G_N_ELEMENTS(sentinel_meanings) : G_N_ELEMENTS(cluster_meanings);
    if (has_sentinels && notice->kind == NOTICE_PFAIL &&
        notice->peer != group_monitored_primary(watch->fleet->self, notice->node))
        return;
    for (size_t i = 0; i < count; i++)
        if (meanings[i].kind == notice->kind)
            stopwatch_see(&watch->of_node[notice->node], meanings[i].sighting, notice->at_ns, 0,
                          watch->timings);
}

static void watch_crash(struct fleet *fleet, int64_t timeout_ns, GArray *timings)
{
    struct watch watch = {fleet, g_new0(struct stopwatch, fleet->world->host_count), timings};
    fleet->protocol->observe(fleet->self,
                             (struct node_observer){.notice = on_notice, .context = &watch});
    faults_inject(fleet->world, 0, TIME_NEVER);
    /* Room for two lost elections. */
    int64_t end_ns = fleet->world->now_ns + 30 * NS_PER_S + 12 * timeout_ns;
    if (fleet->setup->sentinel)
        end_ns += MIN(5 * fleet->setup->sentinel->failover_timeout_ns, 3600 * NS_PER_S);
    do
        fleet_run(fleet, fleet->world->now_ns + MAX(timeout_ns / 2, NS_PER_S));
    while (fleet->world->now_ns < end_ns && !fleet->protocol->is_quiescent(fleet->self));
    fleet->protocol->observe(fleet->self, (struct node_observer){0});
    g_free(watch.of_node);
}

/* Warming up costs far more than a crash, so these start from snapshots of one fault-free run. */
static void watch_crashes(const struct setup *setup, uint64_t seed, int first, int end,
                          GArray *timings)
{
    int64_t timeout_ns = setup->settings->node_timeout_ns;
    struct fleet *trunk = fleet_new(setup, seed, first, NULL);
    struct fleet *clone = fleet_new(setup, seed, first, NULL);
    struct random random = random_stream(seed, first, PURPOSE_SNAPSHOTS);
    int64_t snapshot_ns = setup->scales.first_warm_up_ns;
    for (int crash = first; crash < end; crash++) {
        snapshot_ns += (int64_t)(random_unit(&random) * (double)timeout_ns / 2);
        fleet_run(trunk, snapshot_ns);
        fleet_clone(clone, trunk, seed, crash);
        watch_crash(clone, timeout_ns, timings);
    }
    fleet_free(clone);
    fleet_free(trunk);
}

/* A crash, with the wait for its snapshot, takes about two timeouts. */
static double cost_s(const struct setup *setup, int crashes)
{
    int trunks = (crashes - 1) / setup->layout.shards + 1;
    double simulated_ns = (double)trunks * (double)setup->scales.first_warm_up_ns +
                          2.0 * crashes * (double)setup->settings->node_timeout_ns;
    return setup->footprint.work_s * simulated_ns / NS_PER_S;
}

static struct prediction *predict(const struct setup *setup, const struct run_settings *run,
                                  prediction_forecast *forecast)
{
    struct prediction *prediction = g_new(struct prediction, 1);
    int affordable =
        CLAMP(NODES_IN_ALL / layout_members(&setup->layout), FEWEST_CRASHES, MOST_CRASHES);
    prediction->crashes =
        run->replications ? (int)CLAMP(run->replications, FEWEST_CRASHES, affordable) : affordable;
    forecast(prediction->crashes, cost_s(setup, prediction->crashes));
    g_autoptr(GArray) timings = g_array_new(FALSE, FALSE, sizeof(struct timing));
    /* The more primaries there are to choose from, the less the crashes of one run are alike. */
    for (int crash = 0, shards = setup->layout.shards; crash < prediction->crashes; crash += shards)
        watch_crashes(setup, run->seed, crash, MIN(crash + shards, prediction->crashes), timings);
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        GArray *durations_s = g_array_new(FALSE, FALSE, sizeof(double));
        for (guint i = 0; i < timings->len; i++) {
            const struct timing *timing = &g_array_index(timings, struct timing, i);
            double duration_s = (double)timing->duration_ns / NS_PER_S;
            if (timing->phase == phase)
                g_array_append_val(durations_s, duration_s);
        }
        gsl_sort((double *)durations_s->data, 1, durations_s->len);
        prediction->durations_s[phase] = durations_s;
    }
    return prediction;
}

/* A plan for the same hosts whose one fault is the crash of any primary. */
static struct fault_plan *plan_crash(const struct fault_plan *like)
{
    static const struct fault_config config = {.name = "crash"};
    struct fault_plan *plan = g_malloc(sizeof *plan + sizeof(struct fault));
    *plan = *like;
    plan->count = 1;
    plan->faults[0] = (struct fault){&config, FAULT_CRASH, TARGET_PRIMARY, .count = 1,
                                     .possible = like->targets.primaries};
    return plan;
}

struct prediction *prediction_new(const struct point *point, prediction_forecast *forecast,
                                  GError **error)
{
    struct point_description description = description_new();
    struct setup *setup = setup_new(point, false, &description, error);
    description_clear(&description);
    if (!setup)
        return NULL;
    struct setup crashing = *setup;
    crashing.plan = plan_crash(setup->plan);
    struct prediction *prediction = predict(&crashing, &point->run, forecast);
    fault_plan_free(crashing.plan);
    setup_free(setup);
    return prediction;
}

void prediction_free(struct prediction *prediction)
{
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        g_array_unref(prediction->durations_s[phase]);
    g_free(prediction);
}
