/* First-hit reads, writes that return early, replayed deletes, full links and changing rates,
 * against closed forms. */
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/simulate.h"

/* Each key sees an operation every ten seconds. */
#define POOL                                                                                       \
    "model: memcached\nmemcached: {mirrors: 2}\nnetwork: {rtt: 200us}\n"                           \
    "workload: {rate: 100/s, keys: 1000}\nrun: {precision: 3%, max-batches: 8}\n"

static void first_hit_fails_like_all_mirrors_and_goes_stale_like_one(void **state G_GNUC_UNUSED)
{
    const double p = 1e-4;
    for (int mirrors = 2; mirrors <= 3; mirrors++) {
        g_autofree char *pool = g_strdup_printf(
            "memcached={mirrors: %d, error-rate: %g, reads: first-hit}", mirrors, p);
        struct simulation sets = simulate(POOL, OVERRIDES(pool), false);
        assert_estimates(simulated(&sets, "key_error_rate"), pow(p, mirrors), 0.1);
        assert_estimates(simulated(&sets, "miss_rate"), pow(p, mirrors), 0.1);
        assert_estimates(simulated(&sets, "node_error_rate"), p, 0.1);
        assert_estimates(simulated(&sets, "stale_read_rate"), p, 0.1);
        assert_estimates(simulated(&sets, "requests_per_operation"), 0.8 + 0.2 * mirrors, 0.05);
        simulation_free(&sets);
        /* Any mirror that missed the delete is found, if a read had filled it before. */
        assert_estimates(estimate_after(POOL,
                                        OVERRIDES(pool, "workload.mix={get: 80%, delete: 20%}"),
                                        "stale_read_rate"),
                         0.8 * mirrors * p, 0.1);
    }
}

static void a_refill_spares_the_second_request(void **state G_GNUC_UNUSED)
{
    const char *cold = "model: memcached\nmemcached: {reads: first-hit}\n"
                       "workload: {rate: 1000/s, keys: 1000, mix: {get: 100%}}\n"
                       "faults: {restart: {kind: crash, target: m1-n1, at: 0s, for: 1ms}}\n"
                       "run: {duration: 20s, replications: 4}\n";
    assert_near(value_after(cold, NULL, "requests_per_operation"), 2, 1e-3);
    /* Each of the 1,000 keys takes one more read and one refill, in 20,000 operations. */
    assert_near(value_after(cold, OVERRIDES("memcached.read-repair=yes"), "requests_per_operation"),
                1.1, 0.003);
    assert_true(value_after(cold, NULL, "miss_rate") == 0);
}

static void a_write_takes_as_long_as_the_replies_that_it_waits_for(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *wait;
        double latency_ms; /* The order statistics of three exponentials. */
    } cases[] = {{"memcached.writes=first", 2},
                 {"memcached.writes=majority", 5},
                 {"memcached.writes=all", 11}};
    const char *writes = "model: memcached\nmemcached: {mirrors: 3}\n"
                         "network: {rtt: {dist: exponential, mean: 6ms}}\n"
                         "workload: {rate: 1000/s, mix: {set: 100%}}\n"
                         "run: {duration: 10s, replications: 4}\n";
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_near(value_after(writes, OVERRIDES(cases[i].wait), "latency_ms"),
                    cases[i].latency_ms, 0.02);
        assert_true(value_after(writes, OVERRIDES(cases[i].wait), "requests_per_operation") == 3);
    }
    assert_true(value_after(writes, OVERRIDES("memcached.writes=none"), "latency_ms") == 0);
}

static void only_a_write_that_waits_for_a_frozen_mirror_is_late(void **state G_GNUC_UNUSED)
{
    const char *frozen = "model: memcached\nmemcached: {mirrors: 3, client: twemproxy}\n"
                         "workload: {rate: 5/s, keys: 10, mix: {set: 100%}}\n"
                         "faults: {freeze: {kind: pause, target: m1-n1, every: 30d, for: 2h}}\n"
                         "run: {max-batches: 4}\n";
    assert_near(value_after(frozen, NULL, "unavailability"), 2.0 / 24 / 30, 0.1);
    assert_near(value_after(frozen, OVERRIDES("memcached.writes=majority"), "latency_ms"), 0.2,
                1e-6);
}

/* An operation overtakes the write before it for half the mean way to the server. A read that does
 * is stale, and a write that does leaves all reads stale up to the next. */
static void reads_overtake_writes_that_wait_for_nothing(void **state G_GNUC_UNUSED)
{
    const double writes_per_s = 0.02, overtaking_s = 0.0005 / 2;
    for (int waits = 0; waits <= 1; waits++)
        assert_estimates(estimate_after(POOL,
                                        OVERRIDES("memcached.mirrors=1",
                                                  "network.rtt={dist: exponential, mean: 1ms}",
                                                  waits ? NULL : "memcached.writes=none"),
                                        "stale_read_rate"),
                         (2 - waits) * writes_per_s * overtaking_s, 0.1);
}

/* In so long an outage every key is deleted. Nine in ten held a value, which is read from the
 * node's return until the replay, or until the key's next write. */
static void a_replay_ends_staleness_within_its_interval(void **state G_GNUC_UNUSED)
{
    assert_estimates(
        estimate_after(
            POOL,
            OVERRIDES("memcached={mirrors: 1, replay-deletes: 2s}",
                      "workload.mix={get: 80%, set: 10%, delete: 10%}",
                      "faults.cut={kind: partition, target: node, every: 10d, for: 1h}",
                      "run={metrics: [stale_read_rate], precision: 10%, max-batches: 30}"),
            "stale_read_rate"),
        0.9 * (1 - 0.02 * 2 / 3) / (10 * 86400), 0.3);
}

static void each_way_of_a_link_is_a_queue_of_its_own(void **state G_GNUC_UNUSED)
{
    const char *link =
        "model: memcached\nmemcached: {mirrors: 1, item-size: 125k, bandwidth: 1Gbit/s}\n"
        "workload: {rate: 1200/s, keys: 1000, mix: {get: 50%, set: 50%}}\n"
        "run: {duration: 60s, replications: 4}\n";
    /* M/D/1 with 1 ms of service, at a load of 0.6. */
    assert_estimates(estimate_after(link, NULL, "latency_ms"), 0.2 + 1 + 0.6 / (2 * 0.4), 0.05);
    assert_near(value_after(link, OVERRIDES("workload.mix={delete: 100%}"), "latency_ms"), 0.2,
                1e-9);
    /* Only one that finds the link idle is in time. */
    assert_estimates(estimate_after(link,
                                    OVERRIDES("memcached.client={timeout: 1.2ms}",
                                              "workload={rate: 300/s, mix: {set: 100%}}"),
                                    "key_error_rate"),
                     0.3, 0.05);
}

static void a_throttle_ends_a_collapse(void **state G_GNUC_UNUSED)
{
    const char *collapse = "model: memcached\nmemcached: {mirrors: 1}\norigin: {capacity: 100/s}\n"
                           "workload: {rate: 400/s, keys: 2000, mix: {get: 100%}}\n"
                           "faults: {restart: {kind: crash, target: node, at: 0s, for: 1s}}\n"
                           "run: {duration: 200s, replications: 4}\n";
    assert_between(value_after(collapse, NULL, "request_error_rate"), 0.9, 1);
    /* Of 4,000 + 8,000 + 36,000 operations, the first 4,000 fail, and then up to 4,000 more while
     * the origin works off its backlog at 20 a second. */
    assert_between(value_after(collapse,
                               OVERRIDES("workload.rate-changes={throttle: {at: 10s, rate: 80/s}, "
                                         "release: {at: 110s, rate: 400/s}}"),
                               "request_error_rate"),
                   0.1, 0.2);
}

static void an_outage_weighs_as_much_as_the_requests_that_it_meets(void **state G_GNUC_UNUSED)
{
    const char *ramp =
        "model: memcached\nmemcached: {mirrors: 1}\n"
        "workload: {rate: 100/s, rate-changes: {surge: {at: 10s, rate: 900/s, over: 20s}}}\n"
        "faults: {down: {kind: crash, target: node, at: 20s, for: 10s}}\n"
        "run: {duration: 40s, replications: 8}\n";
    assert_estimates(estimate_after(ramp, NULL, "key_error_rate"), 7000.0 / (1000 + 10000 + 9000),
                     0.02);
    /* One that may come at any time meets the mean rate. */
    assert_estimates(
        estimate_after(
            ramp,
            OVERRIDES(
                "faults.down={kind: crash, target: node, every: 1y, for: 1s}",
                "run={duration: 40s, precision: 10%, max-batches: 20, metrics: [key_error_rate]}"),
            "key_error_rate"),
        1 / (365.25 * 86400), 0.3);
}

static void what_cannot_work_is_refused(void **state G_GNUC_UNUSED)
{
    const char *change =
        "workload.rate-changes={a: {at: 5s, rate: 9/s, over: 2s}, b: {at: 6s, rate: 1/s}}";
    assert_refused(POOL, OVERRIDES(change), "give run.duration");
    assert_refused(POOL, OVERRIDES(change, "run.duration=9s"), "before 'a' is over");
    assert_refused("model: redis-cluster\nrun: {duration: 9s}", OVERRIDES(change),
                   "keeps one rate");
    assert_refused(POOL, OVERRIDES("memcached.bandwidth=1Gbit/s"), "give memcached.item-size");
    assert_refused(POOL, OVERRIDES("memcached.item-size=1kB"), "or memcached.bandwidth");
    assert_refused(POOL, OVERRIDES("memcached={replication-lag: 1ms, writes: first}"), "keep one");
    assert_refused(POOL,
                   OVERRIDES("memcached.reads=first-hit", "workload.mix={get: 100%}",
                             "faults.down={kind: crash, target: node, every: 1d, for: 1s}"),
                   "no steady state");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_hit_fails_like_all_mirrors_and_goes_stale_like_one),
        cmocka_unit_test(a_refill_spares_the_second_request),
        cmocka_unit_test(a_write_takes_as_long_as_the_replies_that_it_waits_for),
        cmocka_unit_test(only_a_write_that_waits_for_a_frozen_mirror_is_late),
        cmocka_unit_test(reads_overtake_writes_that_wait_for_nothing),
        cmocka_unit_test(a_replay_ends_staleness_within_its_interval),
        cmocka_unit_test(each_way_of_a_link_is_a_queue_of_its_own),
        cmocka_unit_test(a_throttle_ends_a_collapse),
        cmocka_unit_test(an_outage_weighs_as_much_as_the_requests_that_it_meets),
        cmocka_unit_test(what_cannot_work_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
