#include "sim/draft/patterns.h"

#include <math.h>

#include "sim/measured/rate.h"
#include "tests/support/check.h"

enum { NODES = 12 };
#define DAY_S 86400.0
#define WATCHED_S (7 * DAY_S)

/* Two nodes on each machine. */
static void watch_nodes(struct history *history)
{
    static const char *const names[NODES] = {"a", "b", "c", "d", "e", "f",
                                             "g", "h", "i", "j", "k", "l"};
    history_init(history);
    history->stall_blur_s = history->outage_blur_s = 0.1;
    for (int i = 0; i < NODES; i++) {
        struct watched_node *node = history_node(history, names[i]);
        node->watched_s = WATCHED_S;
        node->target = names[i];
        node->machine = names[i / 2];
    }
}

static void hit(struct history *history, enum event_kind kind, int node, double at_s,
                double length_s)
{
    history_record(history, (struct node_event){kind, history->nodes->pdata[node], at_s, length_s});
}

static void stall_at_random(struct history *history, GRand *random, int node, double every_s,
                            double mean_s)
{
    double at_s = 0;
    while ((at_s -= every_s * log(1 - g_rand_double(random))) < WATCHED_S)
        hit(history, EVENT_STALL, node, at_s, -mean_s * log(1 - g_rand_double(random)));
}

static const struct pattern *pattern_at(const GArray *patterns, guint index)
{
    assert_true(index < patterns->len);
    return &g_array_index(patterns, struct pattern, index);
}

static void nodes_that_are_alike_give_one_fault_and_an_honest_interval(G_GNUC_UNUSED void **state)
{
    enum { SEEDS = 400 };
    int alarms = 0, covered = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct history history;
        watch_nodes(&history);
        double every_s = seed % 2 ? DAY_S / 4 : 8 * DAY_S;
        for (int node = 0; node < NODES; node++)
            stall_at_random(&history, random, node, every_s, 1);
        g_autoptr(GArray) patterns = patterns_find(&history, EVENT_STALL, NODES);
        const struct pattern *pattern = pattern_at(patterns, 0);
        double expected = pattern->exposure_s / every_s;
        alarms += patterns->len > 1;
        covered += events_at_least(pattern->occurrences) < expected &&
                   expected < events_at_most(pattern->occurrences);
        history_clear(&history);
    }
    assert_true(alarms <= SEEDS * 0.03);
    assert_true(covered >= SEEDS * 0.93);
    assert_near(events_at_least(1), -log(0.975), 1e-6);
    for (int seen = 1; seen < 3000; seen++) {
        assert_near(gsl_cdf_poisson_Q(seen - 1, events_at_least(seen)), 0.025, 0.005);
        assert_near(gsl_cdf_poisson_P(seen, events_at_most(seen)), 0.025, 0.005);
    }
    assert_near(events_at_most(10), 18.39, 1e-3);
}

static void a_node_with_more_or_longer_stalls_is_singled_out(G_GNUC_UNUSED void **state)
{
    for (int is_longer = 0; is_longer < 2; is_longer++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1);
        struct history history;
        watch_nodes(&history);
        double bad_every_s = is_longer ? DAY_S / 10 : DAY_S / 100;
        stall_at_random(&history, random, 0, bad_every_s, is_longer ? 10 : 1);
        for (int node = 1; node < NODES; node++)
            stall_at_random(&history, random, node, DAY_S / 10, 1);
        g_autoptr(GArray) patterns = patterns_find(&history, EVENT_STALL, NODES);
        const struct pattern *rest = pattern_at(patterns, 0), *bad = pattern_at(patterns, 1);
        assert_near(rest->exposure_s / rest->occurrences, DAY_S / 10, 0.1);
        assert_string_equal(bad->target, "a");
        assert_near(bad->exposure_s / bad->occurrences, bad_every_s, 0.3);
        history_clear(&history);
    }
}

static void stalls_that_begin_together_are_one(G_GNUC_UNUSED void **state)
{
    struct history history;
    watch_nodes(&history);
    for (int day = 0; day < 6; day++) {
        for (int i = 0; i < 2; i++)
            hit(&history, EVENT_STALL, 2 * day + i, day * DAY_S + 0.05 * i, 2);
        for (int i = 0; i < 4; i++)
            hit(&history, EVENT_STALL, day + 2 * i, day * DAY_S + 100, 3);
    }
    g_autoptr(GArray) patterns = patterns_find(&history, EVENT_STALL, NODES);
    const struct pattern *machine = pattern_at(patterns, 0), *four = pattern_at(patterns, 1);
    assert_true(patterns->len == 2 && machine->reach == REACH_MACHINE && four->count == 4);
    /* Each node must stall as often as it did: once and twice in the period. */
    assert_near(machine->exposure_s / machine->occurrences, WATCHED_S, 1e-9);
    assert_near(four->exposure_s / four->occurrences, WATCHED_S / 2, 1e-9);
    history_clear(&history);
}

static void a_long_stall_is_not_averaged_with_a_short_one(G_GNUC_UNUSED void **state)
{
    struct history history;
    watch_nodes(&history);
    hit(&history, EVENT_STALL, 0, 0, 0.1);
    hit(&history, EVENT_STALL, 5, 0, 20);
    g_autoptr(GArray) patterns = patterns_find(&history, EVENT_STALL, NODES);
    assert_true(patterns->len == 1 &&
                g_array_index(pattern_at(patterns, 0)->lengths_ns, double, 1) == 20e9);
    history_clear(&history);
}

static void a_rollout_is_no_crash_but_a_lone_start_is(G_GNUC_UNUSED void **state)
{
    struct history history, crashes;
    watch_nodes(&history);
    for (int i = 0; i < NODES; i++) {
        hit(&history, EVENT_RESTART, i, 101 * DAY_S + 120 * i, 10);
        struct watched_node *node = history.nodes->pdata[i];
        node->first_seen_s = 100 * DAY_S;
        node->uptime_then_s = i == 5 ? 60 : 30 * DAY_S + i;
    }
    hit(&history, EVENT_RESTART, 3, 104 * DAY_S, 20);
    int planned;
    history_of_crashes(&history, &crashes, &planned);
    assert_true(planned == NODES && crashes.events->len == 2);
    assert_near(history_node_seconds(&crashes), 11 * 30 * DAY_S + NODES * WATCHED_S, 1e-4);
    g_autoptr(GArray) patterns = patterns_find(&crashes, EVENT_RESTART, NODES);
    assert_int_equal(patterns->len, 1); /* One start a minute ago is no crash a minute. */
    history_clear(&crashes);
    history_clear(&history);
}

static void losing_every_node_is_the_observers_fault(G_GNUC_UNUSED void **state)
{
    struct history history;
    watch_nodes(&history);
    for (int i = 0; i < NODES; i++)
        hit(&history, EVENT_UNREACHABLE, i, 0, DAY_S);
    hit(&history, EVENT_UNREACHABLE, 0, 2 * DAY_S, 5);
    history_tidy(&history);
    assert_int_equal(history.events->len, 1);
    assert_near(history_period_s(&history), 6 * DAY_S, 1e-9);
    history_clear(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_that_are_alike_give_one_fault_and_an_honest_interval),
        cmocka_unit_test(a_node_with_more_or_longer_stalls_is_singled_out),
        cmocka_unit_test(stalls_that_begin_together_are_one),
        cmocka_unit_test(a_long_stall_is_not_averaged_with_a_short_one),
        cmocka_unit_test(a_rollout_is_no_crash_but_a_lone_start_is),
        cmocka_unit_test(losing_every_node_is_the_observers_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
