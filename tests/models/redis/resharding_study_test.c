/* `redis.reshard` from a scenario's text to its estimates. */
#include "models/redis/study/layout.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

static const char scenario[] = "model: redis-cluster\n"
                               "redis:\n"
                               "  cluster-node-timeout: 2000\n"
                               "  reshard: {at: 1s, slots: 60, keys: 500000}\n"
                               "network: {rtt: 200us}\n"
                               "run: {duration: 30s, replications: 20}\n";

static void an_undisturbed_resharding_costs_no_service(void **state)
{
    (void)state;
    struct simulation run = simulate(scenario, OVERRIDES("redis.fsync=0s"), false);
    assert_between(simulated(&run, "reshard_unfinished_share").value, 0, 0);
    assert_between(simulated(&run, "reshard_ms").value, 2000, 8000); /* Mostly the joining. */
    assert_between(simulated(&run, "reshard_block_ms").value, 0.2, 0.3);
    assert_between(simulated(&run, "downtime_s").value, 0, 0);
    assert_between(simulated(&run, "unrecovered_share").value, 0, 0);
    simulation_free(&run);
}

static void a_three_million_field_hash_causes_a_failover_unless_it_moves_atomically(void **state)
{
    (void)state;
    const char *hash = "redis.reshard.big-key={elements: 3000000}";
    struct simulation by_key = simulate(scenario, OVERRIDES(hash), false);
    assert_between(simulated(&by_key, "false_failovers").value, 1, 1.5);
    assert_between(simulated(&by_key, "reshard_unfinished_share").value, 1, 1);
    /* The replica never heard of the deletion, so it still has the keys. */
    assert_between(simulated(&by_key, "stranded_keys").value, 0, 0);
    simulation_free(&by_key);

    struct simulation atomic = simulate(
        scenario, OVERRIDES(hash, "redis.version=redis-8", "redis.reshard.method=atomic"), false);
    assert_between(simulated(&atomic, "failovers").value, 0, 0);
    assert_between(simulated(&atomic, "reshard_unfinished_share").value, 0, 0);
    simulation_free(&atomic);
}

static void a_long_migrate_is_downtime_for_its_source(void **state)
{
    (void)state;
    struct simulation run =
        simulate(scenario, OVERRIDES("redis.reshard.big-key={elements: 100000}"), false);
    assert_near(simulated(&run, "downtime_s").value, 0.159 / 3, 0.01);
    simulation_free(&run);
}

static void downtime_is_weighted_by_the_slots_that_have_moved(void **state)
{
    (void)state;
    struct simulation run = simulate(
        scenario,
        OVERRIDES("redis.replicas=0", "redis.cluster-require-full-coverage=no",
                  "redis.reshard.slots=1024", "faults.loss={kind: crash, target: node-3, at: 20s}"),
        false);
    assert_near(simulated(&run, "downtime_s").value, 10.0 * 1024 / 16384, 0.001);
    simulation_free(&run);
}

static double error_rate_under_load(const char *method)
{
    struct simulation run = simulate(
        scenario,
        OVERRIDES("redis.version=redis-8", "redis.reshard={at: 1s, value-size: 1MB}", method,
                  "redis.client.preset=jedis",
                  "redis.requests={keys-per-tag: 100, multi-key-share: 50%}",
                  "workload={rate: 5000/s, keys: 2000}", "run={duration: 20s, replications: 2}"),
        true);
    double rate = simulated(&run, "request_error_rate").value;
    assert_between(simulated(&run, "lost_writes").value, 0, 0);
    assert_between(simulated(&run, "reshard_unfinished_share").value, 0, 0);
    simulation_free(&run);
    return rate;
}

static void multi_key_requests_meet_tryagain_only_when_keys_move_one_by_one(void **state)
{
    (void)state;
    assert_between(error_rate_under_load("redis.reshard.method=by-key"), 1e-4, 0.02);
    assert_between(error_rate_under_load("redis.reshard.method=atomic"), 0, 0);
}

static void impossible_or_idle_settings_are_refused(void **state)
{
    (void)state;
    assert_refused(scenario, OVERRIDES("redis.reshard.at=null"), "say when it begins");
    assert_refused(scenario, OVERRIDES("redis.reshard.at=1min"), "longer run.duration");
    assert_refused(scenario, OVERRIDES("redis.reshard.method=atomic"), "no atomic migration");
    assert_refused(scenario, OVERRIDES("redis.reshard.slots=16384"), "at most 16381");
    assert_refused(scenario, OVERRIDES("redis.reshard.to-shard=1"), "add-node: no");
    assert_refused(scenario, OVERRIDES("redis.reshard.add-node=no", "redis.reshard.to-shard=3"),
                   "from 0 to 2");
    assert_refused(scenario, OVERRIDES("redis.reshard.big-key={size: 1MB}"), "type: string");
}

static void an_added_shards_replicas_go_round_the_other_zones(void **state)
{
    (void)state;
    struct layout layout = layout_new(&(struct redis_section){0},
                                      &(struct redis_settings){.shards = 4, .replicas = 3}, 3);
    int first = layout.hosts;
    layout_add_shard(&layout, 4);
    const int zones[] = {1, 2, 0, 2};
    assert_memory_equal(layout.zone_of_host + first, zones, sizeof zones);
    layout_clear(&layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_undisturbed_resharding_costs_no_service),
        cmocka_unit_test(a_three_million_field_hash_causes_a_failover_unless_it_moves_atomically),
        cmocka_unit_test(a_long_migrate_is_downtime_for_its_source),
        cmocka_unit_test(downtime_is_weighted_by_the_slots_that_have_moved),
        cmocka_unit_test(multi_key_requests_meet_tryagain_only_when_keys_move_one_by_one),
        cmocka_unit_test(impossible_or_idle_settings_are_refused),
        cmocka_unit_test(an_added_shards_replicas_go_round_the_other_zones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
