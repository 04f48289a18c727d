/* Faults that --exact would hardly meet, against closed forms. */
#include <math.h>

#include "models/memcached/observer/scores.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define MONTH_S (30 * 86400.0)
#define CENTURY_S (100 * 365.25 * 86400)
#define DOWN (300 / MONTH_S)
#define CRASH "faults.out={kind: crash, target: node, every: 30d, for: 5min}"

static const char base[] = "model: memcached\n"
                           "memcached: {mirrors: 1, nodes: 2}\n"
                           "network: {zones: 3}\n"
                           "workload: {rate: 1000/s, keys: 1000}\n"
                           "run: {precision: 8%}\n";

static const struct closed_form {
    const char *name, *metric;
    double truth;
    const char *overrides[5];
} closed_forms[] = {
    {"two mirrors down at once", "key_error_rate", DOWN *DOWN, {CRASH, "memcached.mirrors=2"}},
    {"three mirrors down at once",
     "key_error_rate",
     DOWN *DOWN *DOWN,
     {CRASH, "memcached={mirrors: 3, nodes: 1}", "run.precision=15%"}},
    /* Its last try fails half of a retry interval before the end, on average. */
    {"a client that stays away",
     "key_error_rate",
     (10 + 1.27) / MONTH_S,
     {"faults.out={kind: crash, target: node, every: 30d, for: 10s}",
      "memcached.client=libmemcached"}},
    /* Two requests fail, and two more each time that the node is taken back. */
    {"the few requests that eject a node",
     "key_error_rate",
     2 * 2 * 4 / (1000 * MONTH_S),
     {"faults.out={kind: crash, target: node, every: 30d, for: 100s}", "network.rtt=1us",
      "memcached={nodes: 2, mirrors: 1, client: twemproxy, on-failure: rehash}"}},
    {"a Pareto tail once a century",
     "key_error_rate",
     180 / CENTURY_S,
     {"faults.out={kind: blackhole, target: node, every: 100y, for: {dist: pareto, min: 1min, "
      "alpha: 1.5}}"}},
    {"a brief pause each minute",
     "key_error_rate",
     0.1 / 60,
     {"faults.out={kind: pause, target: node, every: 1min, for: 100ms}"}},
    {"skewed keys", "key_error_rate", DOWN, {CRASH, "workload.popularity={zipf: 1.1}"}},
    {"a month", "key_error_rate", DOWN, {CRASH, "run.duration=30d"}},
    {"a yearly outage beside errors, for a day",
     "key_error_rate",
     0.02 * 0.02 + 4 / 8766.0 * 22 / 24,
     {"faults.out={kind: crash, target: zone, every: 1y, for: 4h}", "network.zones=1",
      "memcached={mirrors: 2, error-rate: 2%}", "run={duration: 1d, precision: 2%}"}},
    {"a frequent harmless delay",
     "key_error_rate",
     DOWN,
     {CRASH, "faults.jitter={kind: delay, target: node, every: 5min, for: 10s, delay: 1ms}"}},
    /* Every key on the node misses a write, and is stale for 5 s until the next. */
    {"stale reads after a long silence",
     "stale_read_rate",
     5 / MONTH_S,
     {"faults.out={kind: blackhole, target: node, every: 30d, for: 4h}"}},
    {"their age",
     "stale_age_ms",
     4 * 3600e3,
     {"faults.out={kind: blackhole, target: node, every: 30d, for: 4h}"}},
    /* A request that meets a pause waits for half of it. */
    {"requests that wait for hours",
     "latency_ms",
     0.2 + 7200 / MONTH_S * 3600e3,
     {"faults.out={kind: pause, target: node, every: 30d, for: 2h}", "memcached.client=twemproxy"}},
    /* With write share w, read share r and error rate p, it is w p / (w + r p (1 - p)). */
    {"a write cycle of 100 operations",
     "stale_read_rate",
     0.01 * 0.02 / (0.01 + 0.99 * 0.02 * 0.98),
     {"memcached={mirrors: 1, error-rate: 2%, client: twemproxy, memory: 1MB, item-size: 1kB}",
      "workload={keys: 200, mix: {get: 99%, set: 1%}}"}},
};

static void holds(void **state)
{
    const struct closed_form *form = *state;
    g_autofree char *metrics = g_strdup_printf("run.metrics=[%s]", form->metric);
    g_autoptr(GPtrArray) overrides = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (const char *const *override = form->overrides; *override; override++)
        g_ptr_array_add(overrides, (void *)*override);
    g_ptr_array_add(overrides, metrics);
    struct simulation run = simulate(base, (const char *const *)overrides->pdata, false);
    struct estimate estimate = simulated(&run, form->metric);
    assert_agree(estimate, (struct estimate){form->truth, 0.995 * form->truth, 1.005 * form->truth,
                                             .samples = 0});
    assert_near(estimate.value, form->truth, 0.25);
    simulation_free(&run);
}

/* A restart costs each of the 20 keys a load, within a small part of a second. */
static void a_rare_restart_adds_to_the_origins_mean_peak(G_GNUC_UNUSED void **state)
{
    struct simulation run = simulate(
        base,
        OVERRIDES("faults.out={kind: crash, target: node, every: 1y, for: 0s}", "memcached.nodes=1",
                  "workload={rate: 2000/s, keys: 20, mix: {get: 100%}}",
                  "run={duration: 10s, replications: 16, metrics: [origin_peak_per_s]}"),
        false);
    assert_near(simulated(&run, "origin_peak_per_s").value, 20 * 10 / (CENTURY_S / 100), 0.1);
    simulation_free(&run);
}

static void a_held_back_delay_is_not_left_out_of_the_latency(G_GNUC_UNUSED void **state)
{
    const char *delay =
        "faults.slow={kind: delay, target: node, every: 100s, for: 10s, delay: 1ms}";
    struct simulation run = simulate(
        base, OVERRIDES(CRASH, delay, "run={max-batches: 4, metrics: [key_error_rate]}"), false);
    assert_false(study_description(run.study, 0)->metrics >> LATENCY_MS & 1);
    simulation_free(&run);
    run = simulate(base, OVERRIDES(CRASH, delay, "run.metrics=[latency_ms]"), false);
    assert_near(simulated(&run, "latency_ms").value, 0.2 + 0.1 * 2, 0.15);
    simulation_free(&run);
}

/* The pilot run is too short to see three faults meet, and must not take that for a sign that
 * overlaps hardly matter. */
static void a_short_study_finds_three_mirrors_down(G_GNUC_UNUSED void **state)
{
    assert_estimates(
        estimate_after(base,
                       OVERRIDES("memcached.mirrors=3", "workload={rate: 20/s, keys: 20}",
                                 "faults={often: {kind: crash, target: node, every: 1d, for: 10s}, "
                                 "seldom: {kind: crash, target: node, every: 50y, for: 3s}}",
                                 "run={duration: 10d, max-batches: 8, metrics: [key_error_rate]}"),
                       "key_error_rate"),
        pow(10 / 86400.0, 3), 0.6);
}

/* Each mirror is down 60 times in all, and the two meet 0.17 times. */
static void a_plain_run_allows_for_mirrors_that_never_met(G_GNUC_UNUSED void **state)
{
    struct simulation run =
        simulate(base,
                 OVERRIDES("faults.out={kind: crash, target: node, every: 12h, for: 1min}",
                           "memcached={mirrors: 2}", "workload={rate: 1/s, keys: 10}",
                           "run={duration: 3d, replications: 10}"),
                 true);
    assert_true(simulated(&run, "key_error_rate").ci_high > 1.0 / 720 / 720 * 10);
    simulation_free(&run);
}

/* The only node is down for 10 s a month, and all that is sent to it meanwhile is bad. */
static void queues_that_stay_short_leave_no_doubt_between_faults(G_GNUC_UNUSED void **state)
{
#define SMALL                                                                                      \
    "faults.out={kind: crash, target: node, every: 30d, for: 10s}", "memcached.nodes=1",           \
        "workload={rate: 100/s, keys: 20}", "run={max-batches: 8, metrics: [unavailability]}"
    const char *const *const provable[] = {OVERRIDES(SMALL, "origin.capacity=200/s"),
                                           OVERRIDES(SMALL, "memcached.service-time=100us")};
    for (size_t i = 0; i < G_N_ELEMENTS(provable); i++)
        assert_estimates(estimate_after(base, provable[i], "unavailability"), 10 / MONTH_S, 0.2);
    const char *const *const doubtful[] = {
        OVERRIDES(SMALL, "origin.capacity=200/s", "memcached.ttl=1h"),
        OVERRIDES(SMALL, "memcached.service-time=8ms")};
    for (size_t i = 0; i < G_N_ELEMENTS(doubtful); i++)
        assert_true(estimate_after(base, doubtful[i], "unavailability").ci_high >
                    10 * 10 / MONTH_S);
}

/* A request that stands for hours of others must have left the queue before the node crashes. */
static void a_crash_catches_no_weighted_request_in_a_queue(G_GNUC_UNUSED void **state)
{
    assert_estimates(estimate_after(base,
                                    OVERRIDES(SMALL, "memcached.service-time=3ms",
                                              "run={max-batches: 24, precision: 1%}"),
                                    "key_error_rate"),
                     10 / MONTH_S, 0.05);
}

static void too_many_keys_that_share_a_queue_are_refused(G_GNUC_UNUSED void **state)
{
    assert_refused(
        base, OVERRIDES(CRASH, "origin.capacity=3000/s", "workload={rate: 20000/s, keys: 2000000}"),
        "with origin.capacity");
}

int main(void)
{
    enum { NAMED = 7 };
    struct CMUnitTest tests[NAMED + G_N_ELEMENTS(closed_forms)] = {
        cmocka_unit_test(a_rare_restart_adds_to_the_origins_mean_peak),
        cmocka_unit_test(a_short_study_finds_three_mirrors_down),
        cmocka_unit_test(a_plain_run_allows_for_mirrors_that_never_met),
        cmocka_unit_test(a_held_back_delay_is_not_left_out_of_the_latency),
        cmocka_unit_test(queues_that_stay_short_leave_no_doubt_between_faults),
        cmocka_unit_test(a_crash_catches_no_weighted_request_in_a_queue),
        cmocka_unit_test(too_many_keys_that_share_a_queue_are_refused),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(closed_forms); i++)
        tests[NAMED + i] = (struct CMUnitTest){closed_forms[i].name, holds,
                                               .initial_state = (void *)&closed_forms[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
