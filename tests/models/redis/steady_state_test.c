/* The steady state of Redis Cluster against closed forms, and against simulating everything. */
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define YEAR_S 31557600.0
#define CLUSTER "model: redis-cluster\nredis: {cluster-node-timeout: 2s}\n"
#define RARE                                                                                       \
    CLUSTER "faults: {stall: {kind: pause, target: primary, every: 30d, for: 9s}}\n"               \
            "run: {precision: 5%, max-batches: 16, metrics: [downtime_s_per_year]}\n"
/* A node is down or resyncing a tenth of the time, so most of the downtime comes from overlaps. */
#define CROWDED                                                                                    \
    CLUSTER "network: {zones: 3}\n"                                                                \
            "faults:\n"                                                                            \
            "  stall: {kind: pause, target: primary, every: 5min, for: {dist: exponential, mean: " \
            "1500ms}}\n"                                                                           \
            "  crash: {kind: crash, target: node, every: 20min, for: 15s}\n"                       \
            "run: {precision: 1%, max-batches: 16, metrics: [downtime_s_per_year]}\n"

static struct estimate false_failovers_after(const char *const *overrides)
{
    return estimate_after(RARE, overrides, "false_failovers_per_year");
}

static void every_long_stall_is_a_false_failover(void **state)
{
    (void)state;
    double stalls_per_year = 3 * YEAR_S / (30 * 86400);
    assert_estimates(false_failovers_after(NULL), stalls_per_year, 0.05);
    assert_estimates(false_failovers_after(OVERRIDES("what-if.stall-rate=2")), 2 * stalls_per_year,
                     0.05);
    assert_near(false_failovers_after(OVERRIDES("what-if.stall-length=0.1")).value, 0, 0);
}

static void a_tail_of_one_in_a_million_is_measured(void **state)
{
    (void)state;
    const char *const *thin =
        OVERRIDES("faults.stall.for={dist: pareto, min: 30ms, alpha: 3}",
                  "run.metrics=[false_failovers_per_year]", "run.max-batches=64",
                  "expect.false_failovers_per_year={max: 4e-5}");
    /* Real servers' times to FAIL at this timeout, in tests/data/redis, make 1 / t^3 average 0.041.
     */
    assert_near(false_failovers_after(thin).value, 36.525 * pow(0.03, 3) * 0.041, 0.15);
}

static void stalls_too_short_to_notice_are_still_downtime(void **state)
{
    (void)state;
    const char *const *brief = OVERRIDES("faults.stall.for={dist: exponential, mean: 50ms}");
    assert_estimates(estimate_after(RARE, brief, "downtime_s_per_year"), 36.525 * 0.05 / 3, 0.05);
}

/* Without replicas or full coverage each slot is down while its node is, and two seconds more
 * (R35). */
static void a_fast_forward_counts_the_time_that_a_node_is_down(void **state)
{
    (void)state;
    const char *const *bare =
        OVERRIDES("faults.stall.kind=crash", "faults.stall.for=1h", "redis.replicas=0",
                  "redis.cluster-require-full-coverage=no");
    assert_estimates(estimate_after(RARE, bare, "downtime_s_per_year"), 36.525 * 3602 / 3, 0.05);
}

/* Its stall moves the primary away, and only a crash of the other node brings it back. */
static void a_stalling_host_stays_demoted(void **state)
{
    (void)state;
    const char *const *prone =
        OVERRIDES("faults.stall.target=node-0", "faults.stall.every=10d",
                  "faults.crash={kind: crash, target: node-3, every: 30d, for: 9s}");
    assert_estimates(false_failovers_after(prone), YEAR_S / (40 * 86400), 0.3);
}

static void light_loss_is_fast_forwarded_and_heavy_loss_is_not(void **state)
{
    (void)state;
    const char *const *light =
        OVERRIDES("network.loss=0.1%", "network.rtt={dist: lognormal, median: 300us, p99: 2ms}");
    assert_estimates(false_failovers_after(light), 36.525, 0.05);
    const char *const *heavy =
        OVERRIDES("network.loss=40%", "run={duration: 1min, replications: 2}");
    assert_true(estimate_after(RARE, heavy, "bus_bytes_per_node_s").value > 0);
}

static void assert_agrees_with_exact(const char *const *overrides)
{
    assert_modes_agree(CROWDED, overrides,
                       OVERRIDES("false_failovers_per_year", "failovers_per_year",
                                 "pfails_per_year", "downtime_s_per_year", "promotion_ms"));
}

static void overlapping_incidents_agree_with_exact(void **state)
{
    (void)state;
    assert_agrees_with_exact(NULL);
}

static void primaries_that_drift_between_zones_agree_with_exact(void **state)
{
    (void)state;
    assert_agrees_with_exact(OVERRIDES("faults.crash.target=zone", "run.max-batches=10"));
}

/* A cut can end in FAIL after it has healed, so the strata short of FAIL count too. */
static void brief_cuts_agree_with_exact(void **state)
{
    (void)state;
    assert_agrees_with_exact(
        OVERRIDES("faults.stall.kind=blackhole", "faults.stall.target=node", "faults.crash=null"));
}

/* Only half the nodes are primaries, and a replica's stall costs nothing. */
static void faults_are_spread_evenly_over_the_roles(void **state)
{
    (void)state;
    const char *const *any = OVERRIDES("faults.stall.target=node");
    assert_estimates(false_failovers_after(any), 36.525, 0.05);
}

/* Nearly all the suspicions come from the loss, in the time between the faults. */
static void a_lossy_background_agrees_with_exact(void **state)
{
    (void)state;
    assert_agrees_with_exact(
        OVERRIDES("network.loss=15%", "redis.cluster-node-timeout=1s", "faults.crash=null",
                  "faults.stall.every=10min",
                  "run={max-batches: 6, precision: 20%, metrics: [pfails_per_year]}"));
}

static void a_failover_that_loss_might_cause_unseen_is_allowed_for(void **state)
{
    (void)state;
    const char *const *lossy =
        OVERRIDES("network.loss=20%", "faults.stall.for=100ms", "run.max-batches=4");
    struct estimate estimate = estimate_after(RARE, lossy, "false_failovers_per_year");
    assert_true(estimate.ci_high > 1000); /* Only hours of the quiet were simulated. */
}

/* Most stalls are too brief to be noticed, so they are sampled apart. */
static void runs_of_a_set_duration_agree_with_exact(void **state)
{
    (void)state;
    assert_agrees_with_exact(OVERRIDES("run={duration: 30min, replications: 32}",
                                       "faults.stall.every=3min",
                                       "faults.stall.for={dist: exponential, mean: 800ms}"));
}

/* One is mended by a reconnect (R15). It takes a second, within a timeout, to be noticed. */
static void a_fast_forward_does_not_bring_brief_network_faults_together(void **state)
{
    (void)state;
    const char *const *rare =
        OVERRIDES("run={duration: 1d, replications: 10}",
                  "faults.stall={kind: delay, delay: 2s, target: node-0, every: 2h, for: 900ms}");
    assert_between(estimate_after(RARE, rare, "pfails").value, 0, 0.1);
}

/* Nothing is down for long, but a fast-forward would draw out the moment in which a node believes
 * it. */
static void stale_news_after_a_cut_stops_the_fast_forward(void **state)
{
    (void)state;
    const char *const *cuts = OVERRIDES("network.zones=3", "run={duration: 10y, replications: 2}",
                                        "faults.stall={kind: partition, target: zone, every: 20d, "
                                        "for: {dist: uniform, min: 3s, max: 5s}}");
    assert_between(estimate_after(RARE, cuts, "downtime_s").value, 1000, 4000);
}

/* One primary in 600 is lost while its replica is cut off, and has taken 1.5 s of writes since. */
static void a_cut_that_nothing_notices_still_loses_writes(void **state)
{
    (void)state;
    const char *const *cuts =
        OVERRIDES("redis.cluster-node-timeout=15s", "workload={rate: 300/s, mix: {set: 100%}}",
                  "faults.stall={kind: blackhole, target: primary, every: 3d, for: 1min}",
                  "faults.cut={kind: blackhole, target: replica, every: 30min, for: 3s}",
                  "run.metrics=[lost_writes_per_year]");
    assert_true(estimate_after(RARE, cuts, "lost_writes_per_year").ci_high > 365.25 * 150 / 600);
}

static void what_if_needs_a_stall_to_scale(void **state)
{
    (void)state;
    assert_refused(RARE, OVERRIDES("faults.stall.kind=crash", "what-if.stall-length=2"),
                   "no such pause");
}

static void a_negligible_harm_has_an_upper_end(void **state G_GNUC_UNUSED)
{
    struct estimate estimate =
        false_failovers_after(OVERRIDES("faults.stall.for={dist: exponential, mean: 50ms}"));
    assert_true(estimate.ci_high > 0 && estimate.ci_high < 1e-3);
    assert_between(false_failovers_after(OVERRIDES("faults.stall.for=50ms")).ci_high, 0, 0);
}

/* Each way needs three losses in a row to outlast a second, or both ways two. */
static void lost_packets_make_the_ideal_client_late(void **state G_GNUC_UNUSED)
{
#define LOSSY CLUSTER "run: {max-batches: 8, metrics: [unavailability]}\n"
    const double late = 2 * pow(0.02, 3) + pow(0.02, 4);
    assert_near(value_after(LOSSY, OVERRIDES("network.loss=2%"), "unavailability"), late, 0.01);
    assert_near(
        value_after(LOSSY, OVERRIDES("network.loss=2%", "slo.latency=100ms"), "unavailability"),
        1 - 0.98 * 0.98, 0.01);
    const char *const *spells =
        OVERRIDES("faults.link={kind: loss, target: primary, every: 1d, for: 1min, loss: 2%}");
    assert_near(value_after(LOSSY, spells, "unavailability"), late / (24 * 60), 0.1);
    assert_between(value_after(LOSSY, spells, "outages_per_year"), 0, 0);
}

/* While its only replica is away, a primary refuses a fifth of its requests. */
static void refused_writes_count_without_a_workload(void **state G_GNUC_UNUSED)
{
    const char *const *away =
        OVERRIDES("faults.stall={kind: crash, target: replica, every: 30d, for: 1h}",
                  "redis.min-replicas-to-write=1", "run.metrics=[unavailability]");
    assert_near(value_after(RARE, away, "unavailability"), 0.2 / (30 * 24), 0.05);
}

/* Wipes come far faster than a shard fills, so each loses the writes since the last. */
static void no_more_writes_are_lost_than_were_made(void **state G_GNUC_UNUSED)
{
    const char *const *wiped =
        OVERRIDES("faults.stall={kind: crash, target: primary, every: 7d, for: 1s}",
                  "redis.save=''", "workload={rate: 1/s}", "run.metrics=[lost_writes_per_year]");
    assert_estimates(estimate_after(RARE, wiped, "lost_writes_per_year"), 0.2 * YEAR_S, 0.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_long_stall_is_a_false_failover),
        cmocka_unit_test(a_tail_of_one_in_a_million_is_measured),
        cmocka_unit_test(stalls_too_short_to_notice_are_still_downtime),
        cmocka_unit_test(a_fast_forward_counts_the_time_that_a_node_is_down),
        cmocka_unit_test(a_stalling_host_stays_demoted),
        cmocka_unit_test(light_loss_is_fast_forwarded_and_heavy_loss_is_not),
        cmocka_unit_test(overlapping_incidents_agree_with_exact),
        cmocka_unit_test(primaries_that_drift_between_zones_agree_with_exact),
        cmocka_unit_test(brief_cuts_agree_with_exact),
        cmocka_unit_test(faults_are_spread_evenly_over_the_roles),
        cmocka_unit_test(a_lossy_background_agrees_with_exact),
        cmocka_unit_test(a_failover_that_loss_might_cause_unseen_is_allowed_for),
        cmocka_unit_test(runs_of_a_set_duration_agree_with_exact),
        cmocka_unit_test(a_fast_forward_does_not_bring_brief_network_faults_together),
        cmocka_unit_test(stale_news_after_a_cut_stops_the_fast_forward),
        cmocka_unit_test(a_cut_that_nothing_notices_still_loses_writes),
        cmocka_unit_test(a_negligible_harm_has_an_upper_end),
        cmocka_unit_test(lost_packets_make_the_ideal_client_late),
        cmocka_unit_test(refused_writes_count_without_a_workload),
        cmocka_unit_test(no_more_writes_are_lost_than_were_made),
        cmocka_unit_test(what_if_needs_a_stall_to_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
