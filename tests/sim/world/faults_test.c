#include "tests/support/stage.h"

#define FAULT(text) "faults: {f: {" text "}}"

static void expect_change(struct world *world, enum world_event_kind kind, double at_ms,
                          enum process_change change)
{
    assert_int_equal(stage_expect(world, kind, at_ms).change, change);
}

static void expect_restart(struct world *world, double at_ms, enum comeback comeback)
{
    struct world_event event = stage_expect(world, WORLD_FAULT_ENDED, at_ms);
    assert_int_equal(event.change, CHANGE_RESTARTED);
    assert_int_equal(event.comeback, comeback);
}

/* One bit for each host that a fault at time 0 hits. */
static unsigned hosts_hit(const char *yaml)
{
    struct stage stage = stage_open(yaml);
    unsigned hosts = 0;
    for (struct world_event event; world_next(stage.world, 0, &event);)
        hosts |= 1U << event.host;
    stage_close(stage);
    return hosts;
}

static void targets_are_roles_zones_or_names(void **state G_GNUC_UNUSED)
{
    assert_int_equal(hosts_hit(FAULT("kind: crash, at: 0s, target: primary, count: 3")), 007);
    assert_int_equal(hosts_hit(FAULT("kind: crash, at: 0s, target: replica, share: 100%")), 070);
    assert_int_equal(hosts_hit(FAULT("kind: pause, at: 0s, target: client")), 0100);
    assert_int_equal(hosts_hit(FAULT("kind: nudge, at: 0s, target: [E, a]")), 021);
    assert_int_equal(hosts_hit(FAULT("kind: crash, at: 0s, target: zone")), 077);
    assert_int_equal(
        hosts_hit("network: {zones: 3}\n" FAULT("kind: crash, at: 0s, target: zone-0")), 011);
    unsigned third = hosts_hit(FAULT("kind: crash, at: 0s, target: node, share: 1/3"));
    assert_int_equal(__builtin_popcount(third), 2);
}

static void a_rolling_restart_takes_turns(void **state G_GNUC_UNUSED)
{
    struct stage stage = stage_open(
        FAULT("kind: crash, target: [c, a], at: 1s, for: 2s, stagger: 5s, returns: new-identity"));
    struct world *world = stage.world;
    assert_int_equal(stage_expect(world, WORLD_FAULT_BEGAN, 1000).host, HOST_C);
    expect_restart(world, 3000, COMEBACK_NEW_IDENTITY);
    assert_true(faults_in_force(world));
    assert_int_equal(stage_expect(world, WORLD_FAULT_BEGAN, 6000).host, HOST_A);
    stage_expect(world, WORLD_FAULT_ENDED, 8000);
    assert_false(faults_in_force(world));
    stage_close(stage);
}

static void overlapping_faults_change_a_process_once(void **state G_GNUC_UNUSED)
{
    struct stage stage =
        stage_open("faults:\n"
                   "  a: {kind: pause, target: a, at: 1s, for: 9s}\n"
                   "  b: {kind: crash, target: a, at: 2s, for: 2s, returns: empty}\n"
                   "  c: {kind: crash, target: a, at: 3s, for: 2s}\n");
    expect_change(stage.world, WORLD_FAULT_BEGAN, 1000, CHANGE_PAUSED);
    expect_change(stage.world, WORLD_FAULT_BEGAN, 2000, CHANGE_CRASHED);
    expect_change(stage.world, WORLD_FAULT_BEGAN, 3000, CHANGE_NONE);
    expect_change(stage.world, WORLD_FAULT_ENDED, 4000, CHANGE_NONE);
    expect_restart(stage.world, 5000, COMEBACK_EMPTY);
    expect_change(stage.world, WORLD_FAULT_ENDED, 10000, CHANGE_NONE);
    stage_close(stage);
}

static void each_target_is_hit_once_in_every(void **state G_GNUC_UNUSED)
{
    struct stage stage =
        stage_open(FAULT("kind: pause, target: primary, count: 2, every: 1h, for: 1s"));
    stage_recur(stage, NS_PER_YEAR);
    int hits[STAGE_HOSTS] = {0};
    for (struct world_event event; world_next(stage.world, NS_PER_YEAR, &event);)
        hits[event.host] += event.kind == WORLD_FAULT_BEGAN;
    for (int host = 0; host < STAGE_HOSTS; host++)
        assert_near(hits[host], host <= HOST_C ? 8766 : 0, 0.04);
    stage_close(stage);
}

static void expect_passage(const char *yaml, uint32_t peer, double outbound, double inbound)
{
    struct stage stage = stage_open(yaml);
    stage_wait(stage.world, 0);
    assert_near(faults_passage(stage.world, HOST_A, peer), outbound, 1e-9);
    assert_near(faults_passage(stage.world, peer, HOST_A), inbound, 1e-9);
    stage_close(stage);
}

static void network_faults_decide_who_hears_whom(void **state G_GNUC_UNUSED)
{
#define ON_A_AND_B(text) FAULT("at: 0s, target: [a, b], " text)
    expect_passage(ON_A_AND_B("kind: partition"), HOST_B, 1, 1);
    expect_passage(ON_A_AND_B("kind: partition"), HOST_C, 0, 0);
    expect_passage(ON_A_AND_B("kind: partition"), HOST_CLIENT, 0, 0);
    expect_passage(ON_A_AND_B("kind: partition, clients: inside"), HOST_CLIENT, 1, 1);
    expect_passage(ON_A_AND_B("kind: partition, direction: inbound"), HOST_C, 1, 0);
    expect_passage(ON_A_AND_B("kind: blackhole"), HOST_B, 0, 0);
    expect_passage(
        "network: {loss: 10%}\n" ON_A_AND_B("kind: loss, loss: 50%, direction: outbound"), HOST_C,
        0.45, 0.9);
}

static void a_delay_adds_to_each_trip(void **state G_GNUC_UNUSED)
{
    struct stage stage =
        stage_open("network: {rtt: 2ms}\n" FAULT("kind: delay, delay: 30ms, target: b, at: 0s"));
    stage_wait(stage.world, 0);
    tcp_connect(stage.world, HOST_A, HOST_B, 0);
    stage_expect(stage.world, WORLD_CONNECTED, 62);
    stage_close(stage);
}

static void clocks_are_skewed_and_stepped(void **state G_GNUC_UNUSED)
{
    struct stage stage = stage_open("network: {clock-skew: 5ms}\n" FAULT(
        "kind: clock-step, by: -2s, target: a, at: 10s, for: 1s"));
    struct world *world = stage.world;
    world_draw_clocks(world);
    int64_t offset_ns = world_clock_ns(world, HOST_A);
    assert_between(offset_ns, -5e6, 5e6);
    assert_int_not_equal(offset_ns, world_clock_ns(world, HOST_B));
    stage_wait(world, 10500);
    assert_int_equal(world_clock_ns(world, HOST_A), 8500 * NS_PER_MS + offset_ns);
    stage_wait(world, 12000);
    assert_int_equal(world_clock_ns(world, HOST_A), 12 * NS_PER_S + offset_ns);
    stage_close(stage);
}

static int64_t sum_of_event_times(struct world *world)
{
    int64_t sum_ns = 0;
    for (struct world_event event; world_next(world, 100 * NS_PER_S, &event);)
        sum_ns += world->now_ns;
    return sum_ns;
}

static void a_copy_has_the_same_future_until_reseeded(void **state G_GNUC_UNUSED)
{
    struct stage stage =
        stage_open("network: {loss: 50%}\n" FAULT("kind: pause, target: node, every: 9s, for: 1s"));
    stage_recur(stage, 100 * NS_PER_S);
    struct world *world = stage.world;
    for (int i = 0; i < 20; i++)
        tcp_send(world, tcp_connect(world, HOST_A, HOST_B, 0), 0, 3000);
    struct world *clone = world_new(world->network, world->plan, STAGE_HOSTS, NULL);
    world_copy(clone, world);
    world_seed(clone, 1, 1);
    int64_t reseeded_ns = sum_of_event_times(clone);
    world_copy(clone, world);
    int64_t copied_ns = sum_of_event_times(clone);
    assert_int_equal(copied_ns, sum_of_event_times(world));
    assert_int_not_equal(copied_ns, reseeded_ns);
    world_free(clone);
    stage_close(stage);
}

static void mistakes_are_refused_with_a_remedy(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {FAULT("kind: crush, target: a, at: 1s"), "stage.yaml:2"},
        {FAULT("kind: crush, target: a, at: 1s"), "did you mean 'crash'"},
        {FAULT("kind: crash, target: a"), "either 'at'"},
        {FAULT("kind: crash, target: a, at: 1s, every: 1h"), "either 'at'"},
        {FAULT("kind: crash, target: primary, count: 4, at: 1s"), "more than the 3"},
        {FAULT("kind: crash, target: node, share: 1%, at: 1s"), "rounds to none"},
        {FAULT("kind: crash, target: node, share: 50%, count: 2, at: 1s"), "not both"},
        {FAULT("kind: crash, target: zone-1, at: 1s"), "cannot target 'zone-1'"},
        {FAULT("kind: crash, target: [a, zone-0], at: 1s"), "cannot target 'zone-0'"},
        {FAULT("kind: crash, target: [a, a], at: 1s"), "twice"},
        {FAULT("kind: crash, target: a, count: 2, at: 1s"), "remove 'count'"},
        {FAULT("kind: crash, target: a, at: 1s, returns: empty"), "add 'for'"},
        {FAULT("kind: crash, target: a, at: 1s, stagger: 1s"), "only one target"},
        {FAULT("kind: pause, target: a, at: 1s, direction: inbound"), "has no 'direction'"},
        {FAULT("kind: nudge, target: a, at: 1s, for: 1s"), "has no 'for'"},
        {FAULT("kind: loss, target: a, at: 1s"), "needs 'loss'"},
        {FAULT("kind: partition, target: client, clients: inside, at: 1s"), "clients already"},
        {"network: {cross-zone-rtt: 1ms}", "only one zone"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_stage_refused(cases[i][0], cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(targets_are_roles_zones_or_names),
        cmocka_unit_test(a_rolling_restart_takes_turns),
        cmocka_unit_test(overlapping_faults_change_a_process_once),
        cmocka_unit_test(each_target_is_hit_once_in_every),
        cmocka_unit_test(network_faults_decide_who_hears_whom),
        cmocka_unit_test(a_delay_adds_to_each_trip),
        cmocka_unit_test(clocks_are_skewed_and_stepped),
        cmocka_unit_test(a_copy_has_the_same_future_until_reseeded),
        cmocka_unit_test(mistakes_are_refused_with_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
