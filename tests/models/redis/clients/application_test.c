#include "models/redis/clients/settings.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

static const char scenario[] = "model: redis-cluster\n"
                               "redis: {cluster-node-timeout: 2000}\n"
                               "workload: {rate: 300/s, keys: 10000}\n"
                               "run: {duration: 20s, replications: 10}\n";

#define CRASH "faults.f={kind: crash, target: primary, at: 1s}"
#define CUT "faults.f={kind: partition, target: primary, clients: inside, at: 1s, for: 7s}"
#define WRITES "workload.mix={set: 100%}"
#define CLIENT(preset) ("redis.client=" preset)

static struct estimate estimate_of(const char *metric, bool exact, const char *const *overrides)
{
    struct simulation simulation = simulate(scenario, overrides, exact);
    struct estimate estimate = simulated(&simulation, metric);
    simulation_free(&simulation);
    return estimate;
}

#define VALUE(metric, ...) estimate_of(metric, false, OVERRIDES(__VA_ARGS__)).value

static void a_naive_client_makes_two_hops_less_one_nth(void **state G_GNUC_UNUSED)
{
    assert_near(VALUE("hops_per_request", CLIENT("naive")), 2 - 1.0 / 3, 0.005);
    assert_near(VALUE("hops_per_request", CLIENT("naive"), "redis.shards=10"), 2 - 1.0 / 10, 0.005);
    assert_near(VALUE("hops_per_request", CLIENT("jedis")), 1, 1e-12);
    assert_near(VALUE("latency_ms", CLIENT("jedis")), 0.2, 1e-9);
}

/* It then needs both the first primary, for its redirect, and the present one. */
static void a_map_that_is_never_mended_stays_stale_between_incidents(void **state G_GNUC_UNUSED)
{
    const char *const *overrides = OVERRIDES(
        CLIENT("lettuce-6"), "workload={rate: 10/s, keys: 200, clients: 2}", "network.zones=3",
        "redis.cluster-node-timeout=5s", "redis.cluster-require-full-coverage=no",
        "faults.f={kind: crash, target: zone, every: 4min, for: 40s}",
        "run={max-batches: 12, precision: 1%}");
    assert_near(estimate_of("request_error_rate", false, overrides).value,
                estimate_of("request_error_rate", true, overrides).value, 0.2);
}

static void lettuce_6_fails_on_after_the_cluster_has_recovered(void **state G_GNUC_UNUSED)
{
    assert_near(VALUE("unrecovered_share", CRASH, CLIENT("lettuce-6")), 0, 0);
    assert_near(VALUE("client_unrecovered_share", CRASH, CLIENT("lettuce-6")), 1, 0);
    assert_near(VALUE("client_unrecovered_share", CRASH, CLIENT("lettuce-7")), 0, 0);
    assert_between(
        VALUE("client_outage_ms", CRASH, CLIENT("{preset: lettuce-6, refresh-every: 5s}")), 3500,
        9500);
}

static void clients_that_refresh_on_errors_recover_with_the_cluster(void **state G_GNUC_UNUSED)
{
    static const char *const clients[] = {CLIENT("ideal"), CLIENT("jedis"), CLIENT("ioredis"),
                                          CLIENT("redis-py")};
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
        assert_near(VALUE("client_outage_ms", CRASH, clients[i]),
                    VALUE("recovery_ms", CRASH, clients[i]), 0.02);
    assert_between(VALUE("client_outage_ms", CRASH, CLIENT("go-redis"), "run.duration=90s"), 15000,
                   50000);
}

static void enough_retries_ride_out_a_failover(void **state G_GNUC_UNUSED)
{
    assert_between(VALUE("request_error_rate", CRASH, CLIENT("ioredis")), 0.01, 0.06);
    assert_near(VALUE("request_error_rate", CRASH, CLIENT("{preset: ioredis, attempts: 200}")), 0,
                0);
}

static void an_empty_restart_before_fail_loses_the_shard(void **state G_GNUC_UNUSED) /* R64 */
{
#define RESTART(how)                                                                               \
    ("faults.f={kind: crash, target: primary, at: 10s, for: 100ms, returns: " how "}")
    assert_near(VALUE("lost_writes", WRITES, RESTART("empty")), 10 * 100, 0.04);
    assert_near(VALUE("lost_writes", WRITES, RESTART("with-data")), 0, 0);
    assert_near(VALUE("lost_writes", WRITES, CRASH), 0, 0);
}

static void a_manual_failover_loses_no_write(void **state G_GNUC_UNUSED) /* R58 */
{
    struct simulation simulation =
        simulate(scenario,
                 OVERRIDES(WRITES, CLIENT("jedis"), "workload.rate=20000/s", "run.duration=2s",
                           "network.rtt=4ms", "faults.f={kind: failover, target: replica, at: 1s}"),
                 true);
    assert_near(simulated(&simulation, "failovers").value, 1, 0);
    assert_near(simulated(&simulation, "lost_writes").value, 0, 0);
    assert_near(simulated(&simulation, "request_error_rate").value, 0, 0);
    simulation_free(&simulation);
}

static void wait_and_min_replicas_limit_lost_writes(void **state G_GNUC_UNUSED) /* R66, R67 */
{
    assert_near(VALUE("lost_writes", WRITES, CUT, "redis.requests.wait-replicas=1"), 0, 0);
    assert_near(VALUE("latency_ms", WRITES, "redis.requests.wait-replicas=1"), 0.4, 1e-9);
#define LONG_CUT                                                                                   \
    WRITES, CUT, "redis.cluster-node-timeout=8000", "faults.f.for=16s", "run.duration=40s"
    assert_between(VALUE("lost_writes", LONG_CUT), 900, 1300);
    assert_between(VALUE("lost_writes", LONG_CUT, "redis.min-replicas-to-write=1",
                         "redis.min-replicas-max-lag=2"),
                   150, 350);
}

static void hash_tags_join_keys_and_can_make_a_hot_spot(void **state G_GNUC_UNUSED)
{
#define MULTI_KEY "redis.requests.multi-key-share=50%"
    assert_near(VALUE("request_error_rate", MULTI_KEY), 0.5, 0.02);
    assert_near(VALUE("request_error_rate", MULTI_KEY, "redis.requests.keys-per-tag=2"), 0, 0);
    assert_near(VALUE("hottest_node_share", "redis.requests.keys-per-tag=2"), 1.0 / 3, 0.05);
    assert_near(VALUE("hottest_node_share", "redis.requests.keys-per-tag=10000"), 1, 0);
}

/* A freeze of 1 s meets 1,000 requests of each of two clients, and each lets 100 of them wait. */
static void requests_beyond_the_connection_limit_fail_at_once(void **state G_GNUC_UNUSED)
{
#define STALL                                                                                      \
    "faults.f={kind: pause, target: primary, at: 1s, for: 1s}", "run.duration=3s",                 \
        "workload.rate=6000/s", "workload.clients=2"
    double expected = 2 * 900.0 / (3 * 6000);
    assert_near(estimate_of("request_error_rate", true, OVERRIDES(STALL, CLIENT("redis-py"))).value,
                expected, 0.03);
    assert_near(VALUE("request_error_rate", STALL, CLIENT("redis-py"), "run.replications=100"),
                expected, 0.04);
    assert_near(VALUE("request_error_rate", STALL, CLIENT("{preset: redis-py, connections: 7}"),
                      "run.replications=100"),
                2 * 993.0 / (3 * 6000), 0.04);
    assert_near(VALUE("request_error_rate", STALL, CLIENT("{preset: redis-py, connections: 0}")), 0,
                0);
}

static void queued_requests_go_out_on_reconnecting(void **state G_GNUC_UNUSED)
{
#define BLINK                                                                                      \
    "faults.f={kind: crash, target: primary, at: 1s, for: 600ms}", "redis.shards=1",               \
        "redis.replicas=0"
#define LETTUCE CLIENT("{preset: lettuce-7, backoff-spread: 0s}")
    /* The reconnect comes after 1,023 ms, when the primary still refuses for 2 s (R35). */
    assert_near(VALUE("request_error_rate", BLINK, LETTUCE), 2.6 / 20, 0.08);
    assert_near(VALUE("latency_ms", BLINK, LETTUCE), 0.2 + 1023 / 2.0 * 1.023 / 20, 0.1);
}

/* Every draw is an hour or more. Requests that find the node busy are refused at once. */
static void a_heavy_tailed_service_time_is_capped_at_an_hour(void **state G_GNUC_UNUSED)
{
    struct estimate latency = estimate_of(
        "latency_ms", false,
        OVERRIDES("redis.shards=1", "redis.replicas=0", "workload.rate=0.001/s", "run.duration=5h",
                  "redis.requests.service-time={dist: pareto, min: 1h, alpha: 0.1}"));
    assert_near(latency.percentiles[P99].value, 3600e3, 0.005);
}

static void a_node_queues_like_one_thread(void **state G_GNUC_UNUSED)
{
    /* M/M/1 at half load takes twice the service time. */
    assert_near(VALUE("latency_ms", "redis.shards=1", "workload.rate=500/s",
                      "redis.requests.service-time={dist: exponential, mean: 1ms}"),
                2 + 0.2, 0.04);
    assert_between(VALUE("pfails", "workload.rate=0.3/s", "redis.requests.service-time=5s",
                         "faults.f={kind: clock-step, by: 1ms, target: node, at: 0s}"),
                   5, 200);
}

static void resharding_redirects_but_loses_nothing(void **state G_GNUC_UNUSED)
{
    struct simulation simulation = simulate(
        scenario, OVERRIDES(WRITES, CLIENT("redis-py"), "redis.reshard={at: 1s, slots: 2000}"),
        false);
    assert_near(simulated(&simulation, "reshard_unfinished_share").value, 0, 0);
    assert_between(simulated(&simulation, "hops_per_request").value, 1.0001, 1.05);
    assert_near(simulated(&simulation, "request_error_rate").value, 0, 0);
    assert_near(simulated(&simulation, "lost_writes").value, 0, 0);
    simulation_free(&simulation);
}

/* No queue can outlast a timeout here, so an unseen error would be a single one. */
static void requests_that_fail_one_by_one_bound_the_error_rate(void **state G_GNUC_UNUSED)
{
    struct estimate errors = estimate_of(
        "request_error_rate", false,
        OVERRIDES(CLIENT("jedis"), "redis.requests.service-time=20us", "run.duration=1s"));
    assert_near(errors.value, 0, 0);
    assert_near(errors.ci_high, 3.69 / 3000, 0.1);
}

static void a_sample_agrees_with_the_whole_stream(void **state G_GNUC_UNUSED)
{
    static const char *const metrics[] = {"lost_writes", "client_outage_ms", "request_error_rate"};
    const char *const *overrides =
        OVERRIDES(CUT, "workload.rate=3000/s", "run.duration=12s", "run.replications=30");
    struct simulation sampled = simulate(scenario, overrides, false);
    struct simulation exact = simulate(scenario, overrides, true);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        assert_agree(simulated(&sampled, metrics[i]), simulated(&exact, metrics[i]));
    simulation_free(&sampled);
    simulation_free(&exact);
}

static void a_year_of_short_stalls_adds_up(void **state G_GNUC_UNUSED)
{
    struct simulation simulation =
        simulate(scenario,
                 OVERRIDES("workload.rate=1000000/s",
                           "run={precision: 4%, metrics: [client_outage_s_per_year]}",
                           "faults.f={kind: pause, target: primary, every: 1d, for: 300ms}"),
                 false);
    assert_near(simulated(&simulation, "client_outage_s_per_year").value, 3 * 365.25 * 0.3, 0.08);
    assert_near(simulated(&simulation, "request_error_rate").value, 0.3 / 86400, 0.12);
    simulation_free(&simulation);
}

/* Half-loaded, a node takes as long again to clear what piled up while it was frozen. */
static void lumps_of_requests_keep_the_backlog(void **state G_GNUC_UNUSED)
{
#define STALLS                                                                                     \
    "run={max-batches: 4, precision: 20%}",                                                        \
        "faults.f={kind: pause, target: primary, every: 1d, for: 500ms}",                          \
        CLIENT("{preset: jedis, timeout: 400ms, attempts: 1, connections: 0}")
    double instant = VALUE("request_error_rate", STALLS, "workload.rate=1500000/s");
    double lumped = VALUE("request_error_rate", STALLS, "workload.rate=1500000/s",
                          "redis.requests.service-time=1us");
    assert_between(lumped / instant, 1.7, 2.3);
}

static void a_dead_replica_does_not_join_stalls_into_one_outage(void **state G_GNUC_UNUSED)
{
    double outage_s = VALUE("client_outage_s_per_year", "run={duration: 10min, replications: 4}",
                            "slo.latency=100ms",
                            "faults.f={kind: pause, target: primary, every: 3min, for: 500ms}",
                            "faults.g={kind: crash, target: replica, at: 1s, for: 9min}");
    assert_between(outage_s / (365 * 86400.0), 0.004, 0.03); /* The stalls take 0.8% of the time. */
}

/* Otherwise its queued requests would all be sent again every millisecond. */
static void a_full_node_refuses_reconnects_too(void **state G_GNUC_UNUSED)
{
    assert_between(VALUE("hops_per_request", CLIENT("lettuce-6"), "redis.cluster-node-timeout=60s",
                         "redis.requests.service-time=8ms", "run={duration: 30s, replications: 2}",
                         "faults.f={kind: pause, target: primary, at: 1s, for: 20s}"),
                   1, 100);
}

static void any_client_survives_any_mix_of_faults(void **state G_GNUC_UNUSED)
{
    for (const char *const *preset = client_presets; !g_str_has_prefix(*preset, "sentinel");
         preset++) {
        g_autofree char *client = g_strconcat("redis.client.preset=", *preset, NULL);
        const char *const *overrides = OVERRIDES(
            client, WRITES, "workload.rate=30/s", "workload.clients=3",
            "run={duration: 5min, replications: 2}", "redis.dataset=100MB", "redis.rejoin-after=5s",
            "redis.requests={wait-replicas: 1, service-time: 1ms}",
            "network={zones: 3, loss: 1%, rtt: {dist: exponential, mean: 1ms}}",
            "faults.a={kind: crash, target: node, every: 20min, for: 3s, returns: new-identity}",
            "faults.b={kind: crash, target: node, every: 10min, for: 3s}",
            "faults.c={kind: pause, target: primary, every: 3min, for: 4s}",
            "faults.d={kind: partition, target: zone, direction: outbound, every: 5min, for: 6s}",
            "faults.e={kind: failover, target: replica, every: 5min}");
        assert_between(estimate_of("request_error_rate", true, overrides).value, 0.02, 0.95);
    }
}

static void settings_that_would_do_nothing_are_refused(void **state G_GNUC_UNUSED)
{
    assert_refused(scenario, OVERRIDES("workload=null", CLIENT("jedis")), "add a workload");
    assert_refused(scenario, OVERRIDES("redis.client.refresh-every=1s"), "keeps no map");
    assert_refused(scenario, OVERRIDES("redis.client.attempts=3"), "add retry-on");
    assert_refused(scenario, OVERRIDES("redis.client.retry-on=timeout"), "raise attempts");
    assert_refused(scenario, OVERRIDES("redis.client.retry-on=timout"), "did you mean 'timeout'");
    assert_refused(scenario, OVERRIDES("redis.client.retry-on=moved"), "can be retried");
    assert_refused(scenario, OVERRIDES(CLIENT("{preset: jedis, clusterdown-backoff: 1s}")),
                   "add them to retry-on");
    assert_refused(scenario, OVERRIDES(CLIENT("{preset: lettuce-6, refresh-gap: 1s}")),
                   "add that to refresh-on");
    assert_refused(scenario, OVERRIDES("redis.requests.wait-replicas=2"), "fewer replicas");
    assert_refused(scenario, OVERRIDES("redis.requests.wait-timeout=2s"), "set wait-replicas");
    assert_refused(scenario, OVERRIDES("redis.requests.keys-per-request=3"), "multi-key-share");
}

/* L3. Lettuce refreshes at its fifth reconnect, after four connects that each time out in 10 s. */
static void tcp_ends_the_wait_of_a_client_that_keeps_its_connection(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *client;
        double least_s, most_s;
    } cases[] = {
        {CLIENT("ioredis"), 924, 930},
        {CLIENT("{preset: redis-py-7, refresh-timeout: 1s}"), 126, 130}, /* Its next connect. */
        {CLIENT("lettuce-7"), 960, 1040},
        {CLIENT("jedis"), 2, 20},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *const *overrides =
            OVERRIDES(cases[i].client, "redis.cluster-require-full-coverage=no",
                      "workload={rate: 15/s, clients: 1}",
                      "faults.f={kind: blackhole, target: primary, at: 1s}",
                      "run={duration: 2h, replications: 3}");
        for (int exact = 0; exact <= 1; exact++)
            assert_between(estimate_of("client_outage_ms", exact, overrides).value / 1000,
                           cases[i].least_s, cases[i].most_s);
    }
}

/* R68: its kernel acknowledges the requests. */
static void tcp_never_gives_up_on_a_frozen_node(void **state G_GNUC_UNUSED)
{
    assert_near(VALUE("client_unrecovered_share", CLIENT("lettuce-7"), "workload={rate: 15/s}",
                      "redis.cluster-require-full-coverage=no",
                      "faults.f={kind: pause, target: primary, at: 1s}",
                      "run={duration: 30min, replications: 3}"),
                1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_naive_client_makes_two_hops_less_one_nth),
        cmocka_unit_test(a_map_that_is_never_mended_stays_stale_between_incidents),
        cmocka_unit_test(lettuce_6_fails_on_after_the_cluster_has_recovered),
        cmocka_unit_test(clients_that_refresh_on_errors_recover_with_the_cluster),
        cmocka_unit_test(enough_retries_ride_out_a_failover),
        cmocka_unit_test(an_empty_restart_before_fail_loses_the_shard),
        cmocka_unit_test(a_manual_failover_loses_no_write),
        cmocka_unit_test(wait_and_min_replicas_limit_lost_writes),
        cmocka_unit_test(hash_tags_join_keys_and_can_make_a_hot_spot),
        cmocka_unit_test(requests_beyond_the_connection_limit_fail_at_once),
        cmocka_unit_test(queued_requests_go_out_on_reconnecting),
        cmocka_unit_test(a_heavy_tailed_service_time_is_capped_at_an_hour),
        cmocka_unit_test(a_node_queues_like_one_thread),
        cmocka_unit_test(resharding_redirects_but_loses_nothing),
        cmocka_unit_test(requests_that_fail_one_by_one_bound_the_error_rate),
        cmocka_unit_test(a_sample_agrees_with_the_whole_stream),
        cmocka_unit_test(a_year_of_short_stalls_adds_up),
        cmocka_unit_test(lumps_of_requests_keep_the_backlog),
        cmocka_unit_test(a_dead_replica_does_not_join_stalls_into_one_outage),
        cmocka_unit_test(a_full_node_refuses_reconnects_too),
        cmocka_unit_test(any_client_survives_any_mix_of_faults),
        cmocka_unit_test(settings_that_would_do_nothing_are_refused),
        cmocka_unit_test(tcp_ends_the_wait_of_a_client_that_keeps_its_connection),
        cmocka_unit_test(tcp_never_gives_up_on_a_frozen_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
