/* The mechanisms that presets share, each against what its timers alone must give. */
#include "tests/support/check.h"
#include "tests/support/simulate.h"

/* Without full coverage, no CLUSTERDOWN tells a client of the failover. */
static const char scenario[] =
    "model: redis-cluster\n"
    "redis: {cluster-node-timeout: 1000, cluster-require-full-coverage: no}\n"
    "workload: {rate: 60/s, keys: 3000, clients: 1}\n"
    "run: {duration: 80s, replications: 6}\n";

#define FAULT(kind) ("faults.f={kind: " kind ", target: primary, at: 1s}")
#define CLIENT(settings) ("redis.client=" settings)
#define VALUE(metric, ...) value_after(scenario, OVERRIDES(__VA_ARGS__), metric)
#define OUTAGE_S(...) (VALUE("client_outage_ms", __VA_ARGS__) / 1000)

static void a_refresh_of_all_nodes_waits_for_the_slowest(void **state G_GNUC_UNUSED)
{
#define PERIODIC CLIENT("{preset: lettuce-6, refresh-every: 1s}")
    assert_between(OUTAGE_S(PERIODIC, FAULT("crash")), 1.5, 4.5);
    assert_between(OUTAGE_S(PERIODIC, FAULT("blackhole")), 10, 11.1);
    assert_between(OUTAGE_S(PERIODIC, FAULT("pause")), 60, 61.1);
}

static void tcp_user_timeout_cures_a_silent_host_but_not_a_frozen_one(void **state G_GNUC_UNUSED)
{
#define IMPATIENT CLIENT("{preset: ioredis, tcp-user-timeout: 7s, refresh-timeout: 50ms}")
    assert_between(OUTAGE_S(IMPATIENT, FAULT("blackhole")), 7, 7.4);
    assert_between(OUTAGE_S(IMPATIENT, FAULT("pause")), 78, 79);
    assert_between(OUTAGE_S(CLIENT("ioredis"), FAULT("blackhole")), 78, 79);
}

static void a_silence_timeout_cures_both(void **state G_GNUC_UNUSED)
{
#define WATCHFUL CLIENT("{preset: ioredis, silence-timeout: 7s, refresh-timeout: 50ms}")
    assert_between(OUTAGE_S(WATCHFUL, FAULT("blackhole")), 7, 7.4);
    assert_between(OUTAGE_S(WATCHFUL, FAULT("pause")), 7, 7.4);
}

/* An idle client hears of it after 2 s, and a connect of 5 s later it refreshes. */
static void keepalives_help_only_an_idle_connection(void **state G_GNUC_UNUSED)
{
#define PROBING CLIENT("{preset: node-redis, keepalive: 2s}")
#define IDLE "workload={rate: 1/s, keys: 3000, clients: 100}", "run.replications=40"
    assert_between(VALUE("request_error_rate", PROBING, FAULT("blackhole")), 0.3, 0.36);
    assert_between(VALUE("request_error_rate", PROBING, FAULT("blackhole"), IDLE), 0.015, 0.05);
    assert_between(VALUE("request_error_rate", CLIENT("{preset: node-redis, keepalive: 0s}"),
                         FAULT("blackhole"), IDLE),
                   0.29, 0.37);
}

static void requests_to_an_unlisted_node_are_sent_again(void **state G_GNUC_UNUSED)
{
#define FROZEN FAULT("pause"), "redis.cluster-require-full-coverage=yes"
    assert_near(VALUE("request_error_rate", CLIENT("ioredis"), FROZEN), 0, 0);
    assert_between(
        VALUE("request_error_rate", CLIENT("{preset: ioredis, close-unlisted-after: 0s}"), FROZEN),
        0.005, 0.05);
}

static void a_detour_finds_the_new_primary_without_a_refresh(void **state G_GNUC_UNUSED)
{
    assert_near(OUTAGE_S(CLIENT("glide"), FAULT("crash")),
                VALUE("recovery_ms", CLIENT("glide"), FAULT("crash")) / 1000, 0.06);
    assert_between(OUTAGE_S(CLIENT("{preset: glide, detours: never}"), FAULT("crash")), 10, 62);
}

/* A freeze of 3 s meets 60 requests. Five get a connection, and the last second's can wait. */
static void callers_wait_for_a_pool_until_their_time_is_up(void **state G_GNUC_UNUSED)
{
#define STALL                                                                                      \
    "faults.f={kind: pause, target: primary, at: 1s, for: 3s}", "redis.cluster-node-timeout=9s",   \
        "run={duration: 5s, replications: 200}"
#define POOL(wait) CLIENT("{preset: redis-py, connections: 5, pool-wait: " wait "}")
    assert_near(VALUE("request_error_rate", STALL, POOL("0s")), 55.0 / 300, 0.05);
    assert_near(VALUE("request_error_rate", STALL, POOL("1s")), 35.0 / 300, 0.06);
    assert_near(VALUE("request_error_rate", STALL, POOL("4s")), 0, 0);
}

/* The pool fills in 10 ms, in which the sample has one request. */
static void a_sample_meets_a_pool_as_the_whole_stream_does(void **state G_GNUC_UNUSED)
{
    static const char *const metrics[] = {"request_error_rate", "unavailability", NULL};
    static const char *const clients[] = {
        CLIENT("{preset: redis-py, connections: 20, timeout: 40ms, attempts: 2}"),
        CLIENT("{preset: jedis, timeout: 30ms, connections: 40, pool-wait: 20ms}")};
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
        assert_modes_agree(scenario,
                           OVERRIDES(clients[i], "workload.rate=6000/s", "slo.latency=15ms",
                                     "faults.f={kind: pause, target: primary, at: 1ms, for: 100ms}",
                                     "run={duration: 200ms, replications: 1000}"),
                           metrics);
}

/* The first stall ends before any timeout. The second swamps the pool for several deadlines. */
static void unsampled_callers_are_left_out_only_where_they_do_not_matter(void **state G_GNUC_UNUSED)
{
    static const char *const metrics[] = {"request_error_rate", "unavailability", NULL};
    static const char *const faults[] = {
        "faults.f={kind: pause, target: primary, at: 1ms, for: 25ms}",
        "faults.f={kind: pause, target: primary, at: 1ms, for: 400ms}"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        assert_modes_agree(scenario,
                           OVERRIDES(CLIENT("{preset: jedis, timeout: 30ms, deadline: 100ms}"),
                                     "workload.rate=6000/s", "slo.latency=15ms", faults[i],
                                     "run={duration: 500ms, replications: 400}"),
                           metrics);
}

/* Each client sends too little of the sample to learn from it in time. */
static void the_last_of_many_clients_recovers_as_in_the_whole_stream(void **state G_GNUC_UNUSED)
{
    static const char *const metrics[] = {"client_outage_ms", "request_error_rate", NULL};
    static const char *const clients[] = {
        CLIENT("{preset: jedis, timeout: 500ms, deadline: 2500ms}"),
        CLIENT("{preset: redisson, refresh-every: 1s, timeout: 500ms}")};
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
        assert_modes_agree(scenario,
                           OVERRIDES(clients[i], FAULT("pause"),
                                     "workload={rate: 6000/s, clients: 20}",
                                     "run={duration: 7s, replications: 40}"),
                           metrics);
}

/* Valkey 9 elects at once, so only a busy client gets CLUSTERDOWN, and with it the new map. */
static void a_moment_of_clusterdown_reaches_clients_at_their_real_rate(void **state G_GNUC_UNUSED)
{
    static const char *const metrics[] = {"client_outage_ms", "unavailability", NULL};
    assert_modes_agree(scenario,
                       OVERRIDES(CLIENT("ioredis"), FAULT("blackhole"), "redis.version=valkey-9",
                                 "redis.cluster-require-full-coverage=yes",
                                 "workload={rate: 6000/s, clients: 6}",
                                 "run={duration: 6s, replications: 60}"),
                       metrics);
}

/* The old primary redirects for a tenth of a second, in which the sample has one request. */
static void a_busy_client_learns_of_a_handover_before_the_node_stops(void **state G_GNUC_UNUSED)
{
    assert_near(VALUE("request_error_rate", CLIENT("go-redis"),
                      "workload={rate: 30000/s, clients: 15}", "redis.dataset=100MB",
                      "faults.f={kind: shutdown, target: primary, at: 1s, for: 5s, returns: "
                      "new-address, handover: yes}",
                      "run.duration=5min"),
                0, 0);
}

static void only_some_retry_a_write_without_replicas(void **state G_GNUC_UNUSED)
{
#define NO_REPLICAS                                                                                \
    "workload.mix={set: 100%}", "redis.shards=1", "redis.min-replicas-to-write=1",                 \
        "faults.f={kind: crash, target: replica, at: 1ms}"
    assert_between(VALUE("hops_per_request", CLIENT("go-redis"), NO_REPLICAS), 3.9, 4);
    assert_near(VALUE("hops_per_request", CLIENT("go-redis-9.7"), NO_REPLICAS), 1, 0);
}

static void a_frozen_client_is_late_and_a_crashed_one_fails(void **state G_GNUC_UNUSED)
{
#define ON_CLIENT(kind)                                                                            \
    "faults.f={kind: " kind ", target: client, at: 1s, for: 9s}", "workload.clients=4",            \
        "run={duration: 20s, replications: 100}"
    static const char *const clients[] = {CLIENT("ideal"), CLIENT("glide"), CLIENT("jedis")};
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++) {
        assert_near(VALUE("request_error_rate", clients[i], ON_CLIENT("pause")), 0, 0);
        assert_near(VALUE("unavailability", clients[i], ON_CLIENT("pause")), 8.0 / 20 / 4, 0.04);
        assert_near(VALUE("request_error_rate", clients[i], ON_CLIENT("crash")), 9.0 / 20 / 4,
                    0.04);
    }
}

static void faults_on_clients_add_up_over_a_year(void **state G_GNUC_UNUSED)
{
#define RECURRING(kind)                                                                            \
    OVERRIDES(CLIENT("jedis"), "workload.clients=4",                                               \
              "run={precision: 4%, metrics: [unavailability]}",                                    \
              "faults.f={kind: " kind ", target: client, every: 1d, for: 9s}")
    assert_estimates(estimate_after(scenario, RECURRING("pause"), "unavailability"), 8.0 / 86400,
                     0.1);
    assert_estimates(estimate_after(scenario, RECURRING("crash"), "unavailability"), 9.0 / 86400,
                     0.1);
}

static void a_restart_mends_a_stale_map(void **state G_GNUC_UNUSED)
{
    assert_near(OUTAGE_S(CLIENT("lettuce-6"), FAULT("crash"),
                         "faults.g={kind: crash, target: client, at: 20s, for: 1s}"),
                20, 0.01);
}

/* Skipped time must count the callers that pile up behind a pool, none of which has failed yet. */
static void a_long_outage_is_counted_in_full_by_every_preset(void **state G_GNUC_UNUSED)
{
    static const char *const clients[] = {CLIENT("jedis"), CLIENT("go-redis"), CLIENT("glide"),
                                          CLIENT("stackexchange"), CLIENT("node-redis")};
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++)
        assert_near(VALUE("unavailability", clients[i], "redis.replicas=0", "workload.rate=30/s",
                          "faults.f={kind: pause, target: node-0, at: 1h, for: 3h}",
                          "run={duration: 6h, replications: 4}"),
                    1.0 / 6, 0.12);
}

static void settings_that_could_not_act_are_refused(void **state G_GNUC_UNUSED)
{
    assert_refused(scenario, OVERRIDES(CLIENT("{preset: ioredis, pool-wait: 1s}")),
                   "set connections");
    assert_refused(scenario, OVERRIDES(CLIENT("{preset: jedis, detours: at-once}")),
                   "set queues-while-disconnected");
    assert_refused(scenario, OVERRIDES(CLIENT("{tcp-user-timeout: 5s}")), "never waits");
    assert_refused(scenario, OVERRIDES(CLIENT("{preset: lettuce-7, refreshes-in-order: yes}")),
                   "asks all nodes at once");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refresh_of_all_nodes_waits_for_the_slowest),
        cmocka_unit_test(tcp_user_timeout_cures_a_silent_host_but_not_a_frozen_one),
        cmocka_unit_test(a_silence_timeout_cures_both),
        cmocka_unit_test(keepalives_help_only_an_idle_connection),
        cmocka_unit_test(requests_to_an_unlisted_node_are_sent_again),
        cmocka_unit_test(a_detour_finds_the_new_primary_without_a_refresh),
        cmocka_unit_test(callers_wait_for_a_pool_until_their_time_is_up),
        cmocka_unit_test(a_sample_meets_a_pool_as_the_whole_stream_does),
        cmocka_unit_test(unsampled_callers_are_left_out_only_where_they_do_not_matter),
        cmocka_unit_test(the_last_of_many_clients_recovers_as_in_the_whole_stream),
        cmocka_unit_test(a_moment_of_clusterdown_reaches_clients_at_their_real_rate),
        cmocka_unit_test(a_busy_client_learns_of_a_handover_before_the_node_stops),
        cmocka_unit_test(only_some_retry_a_write_without_replicas),
        cmocka_unit_test(a_frozen_client_is_late_and_a_crashed_one_fails),
        cmocka_unit_test(faults_on_clients_add_up_over_a_year),
        cmocka_unit_test(a_restart_mends_a_stale_map),
        cmocka_unit_test(a_long_outage_is_counted_in_full_by_every_preset),
        cmocka_unit_test(settings_that_could_not_act_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
