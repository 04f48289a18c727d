/* Availability, causes, the tail and differences, as a user gets them, against closed forms. */
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/program.h"

#define REDIS "model: redis-cluster\n"
#define STALLS "  long: {kind: pause, target: primary, every: 1d, for: 3s}\n"
#define HOSTS "  host: {kind: crash, target: node, every: 30d, for: 1min, returns: with-data}\n"
#define ONLY(metrics) "run: {metrics: [" metrics "]}\n"
#define RUN(database, ...)                                                                         \
    cachequake("run", "s.yaml", "--no-plot", "--jobs", "1", "--db", database, __VA_ARGS__)

static void run(const char *scenario)
{
    write_file("s.yaml", scenario);
    remove("a.sqlite");
    assert_status(RUN("a.sqlite", "--format", "json"), 0);
}

static double G_GNUC_PRINTF(1, 2) number(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *statement = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *text = query("a.sqlite", statement);
    return *text ? g_ascii_strtod(text, NULL) : NAN;
}

static double value(const char *metric)
{
    return number("SELECT value FROM estimates WHERE metric = '%s'", metric);
}

static double part(const char *metric, const char *cause)
{
    return number("SELECT total(value) FROM causes WHERE metric = '%s' AND cause = '%s'", metric,
                  cause);
}

static double outages_over(int length_s)
{
    return number("SELECT per_year FROM outages WHERE over_ms = %d000", length_s);
}

static void assert_causes_add_up(void)
{
    assert_string_equal(query("a.sqlite",
                              "SELECT count(*) FROM estimates e JOIN metrics USING (study, metric) "
                              "WHERE kind IN ('share', 'count', 'amount') AND metric != "
                              "'slo_miss_share' AND abs(value - (SELECT total(value) FROM causes c "
                              "WHERE (c.metric, c.point) = (e.metric, e.point))) > 1e-9 * value"),
                        "0");
}

static void a_stall_costs_its_length_less_the_latency(G_GNUC_UNUSED void **state)
{
    run(REDIS "faults:\n" STALLS "  brief: {kind: pause, target: primary, every: 1h, for: 200ms}\n"
              "expect: {availability: {min: 99.995%}}\n" ONLY("availability"));
    assert_near(value("unavailability"), 2.0 / 86400, 0.005);
    assert_near(1 - value("availability"), value("unavailability"), 1e-6);
    assert_between(part("unavailability", "brief"), 0, 0);
    assert_near(part("downtime_s_per_year", "brief"), 0.2 * 24 * 365.25, 0.01);
    assert_near(outages_over(2), 3 * 365.25, 0.01);
    assert_between(outages_over(5), 0, 0);
    assert_causes_add_up();
    assert_contains(cachequake("explain", "a.sqlite").out, "freezes (fault \"long\")");
    assert_status(RUN("b.sqlite", "--set", "slo.latency=100ms"), 1);
}

/* The client waits, so its requests are late and none fails. */
static void a_workload_sees_the_same_stalls(G_GNUC_UNUSED void **state)
{
    run(REDIS "redis: {client: ioredis}\nworkload: {rate: 300/s}\nfaults:\n" STALLS ONLY(
        "unavailability"));
    assert_near(value("unavailability"), 2.0 / 86400, 0.1);
    assert_between(value("request_error_rate"), 0, 0);
    assert_causes_add_up();
}

static void slow_networks_count_with_and_without_a_workload(G_GNUC_UNUSED void **state)
{
    const char *const workloads[] = {"", "workload: {rate: 100/s}\nredis: {client: ioredis}\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++) {
        g_autofree char *scenario = g_strconcat(
            REDIS
            "slo: {latency: 50ms}\nnetwork: {rtt: {dist: exponential, mean: 5ms}}\nfaults:\n"
            "  lag: {kind: delay, target: primary, every: 10d, for: 1min, delay: 40ms}\n" ONLY(
                "unavailability"),
            workloads[i], NULL);
        run(scenario);
        assert_near(part("unavailability", "lag"), 60.0 / 864000, 0.1);
        assert_near(part("unavailability", "background"), exp(-10), 0.1);
    }
}

/* One round trip in e^100 is late. */
static void a_cause_below_the_rounding_of_the_total_is_left_out(G_GNUC_UNUSED void **state)
{
    run(REDIS
        "network: {rtt: {dist: exponential, mean: 10ms}}\nfaults:\n" STALLS ONLY("unavailability"));
    assert_near(part("unavailability", "long"), value("unavailability"), 1e-9);
    assert_near(number("SELECT count(*) FROM causes WHERE metric = 'unavailability'"), 1, 0);
}

/* A lost replica harms nobody, and one round trip in e^100 is late meanwhile. */
static void harm_below_a_nanosecond_is_no_example(G_GNUC_UNUSED void **state)
{
    run(REDIS
        "network: {rtt: {dist: exponential, mean: 10ms}}\nfaults:\n" HOSTS
        "  lost: {kind: crash, target: replica, every: 30d, for: 1min}\n" ONLY("unavailability"));
    const char *listed = cachequake("explain", "a.sqlite", "--list").out;
    assert_contains(listed, "incident of “host”");
    assert_null(strstr(listed, "background"));
}

static void only_the_faults_that_did_harm_are_blamed(G_GNUC_UNUSED void **state)
{
    run(REDIS "network: {zones: 3}\nfaults:\n" HOSTS
              "  zone: {kind: blackhole, target: zone, every: 3y, for: 1h}\n"
              "  jitter: {kind: delay, target: node, every: 30d, for: 10min, delay: 300ms}\n"
              "run: {metrics: [unavailability], precision: 20%}\n");
    assert_near(part("downtime_s_per_year", "zone"), 910, 0.25);
    assert_near(part("downtime_s_per_year", "host"), 268, 0.25);
    assert_between(number("SELECT total(value) FROM causes WHERE cause LIKE '%%jitter%%'"), 0, 0);
    assert_causes_add_up();
    const char *typical = "SELECT harm_s FROM incidents WHERE typical AND cause = '%s'";
    assert_between(number(typical, "host"), 4, 9);
    assert_between(number(typical, "zone"), 3590, 3650);
}

static void scripted_faults_are_blamed_alone_or_together(G_GNUC_UNUSED void **state)
{
    run(REDIS "faults:\n"
              "  spare: {kind: crash, target: node-3, at: 5s, for: 5min, returns: with-data}\n"
              "  main: {kind: blackhole, target: node-0, at: 1min, for: 1min}\n"
              "  other: {kind: pause, target: node-1, at: 8min, for: 4s}\n"
              "run: {duration: 10min, replications: 4}\n");
    assert_between(part("downtime_s", "main+spare"), 40, 70);
    assert_near(part("downtime_s", "other"), 4.0 / 3, 0.001);
    assert_near(part("unavailability", "other"), 1.0 / 600, 0.001);
    assert_between(part("downtime_s", "spare") + part("downtime_s", "main"), 0, 0);
    assert_causes_add_up();
}

/* One zone holds both mirrors. A host's crash does harm only if its peer is down too. */
static void memcached_has_causes_and_missed_windows(G_GNUC_UNUSED void **state)
{
    run("model: memcached\nmemcached: {mirrors: 2, nodes: 2}\nworkload: {rate: 1000/s, keys: 100}\n"
        "slo: {target: 99.99%}\nfaults:\n"
        "  zone: {kind: crash, target: zone, every: 1y, for: 4h}\n"
        "  host: {kind: crash, target: node, every: 30d, for: 10min}\n" ONLY(
            "unavailability, slo_miss_share"));
    assert_near(part("unavailability", "zone"), 4 / 8766.0, 0.05);
    assert_between(part("unavailability", "host"), 0, 1e-6);
    assert_near(value("slo_miss_share"), -expm1(-(30 + 1 / 6.0) / 365.25), 0.05);
    assert_causes_add_up();
}

/* Only misses wait for the origin, and every one of them is late. */
static void a_slow_origin_makes_memcached_late(G_GNUC_UNUSED void **state)
{
    run("model: memcached\nworkload: {rate: 1/s, keys: 100, mix: {get: 90%, delete: 10%}}\n"
        "origin: {latency: 20ms}\nslo: {latency: 10ms}\n" ONLY("unavailability"));
    assert_near(part("unavailability", "background"), 0.09, 0.1);
    assert_causes_add_up();
}

static void forks_of_saves_are_a_cause(G_GNUC_UNUSED void **state)
{
    run(REDIS
        "redis: {dataset: 30GB, write-rate: 1000/s}\nslo: {latency: 20ms}\nfaults:\n" STALLS ONLY(
            "unavailability"));
    assert_true(part("unavailability", "save") > 10 * part("unavailability", "long"));
}

/* A stall costs 2/3 s of a budget of 8.55 s, so a window bears 12 of them and no zone's loss. */
static void small_and_large_incidents_both_spoil_windows(G_GNUC_UNUSED void **state)
{
    run(REDIS
        "slo: {target: 99.9967%, window: 3d}\nfaults:\n" STALLS
        "  zone: {kind: crash, target: zone, every: 30d, for: 1min, returns: with-data}\n" ONLY(
            "slo_miss_share"));
    assert_near(value("slo_miss_share"), 1 - exp(-0.1) * gsl_cdf_poisson_P(12, 9), 0.05);
    assert_near(outages_over(30), 365.25 / 30, 0.1);
    assert_refused(RUN("b.sqlite", "--set", "slo={latency: 1s}"), "needs a target");
    assert_refused(RUN("b.sqlite", "--set", "slo={window: 1d}"), "add one");
}

/* A window is spared only if no fault begins in it, or in the two days before. */
static void a_long_outage_spoils_every_window_that_it_touches(G_GNUC_UNUSED void **state)
{
    run(REDIS "slo: {target: 99.99%, window: 1d}\nfaults:\n"
              "  zone: {kind: crash, target: zone, every: 1y, for: 2d, returns: with-data}\n" ONLY(
                  "slo_miss_share"));
    assert_near(value("slo_miss_share"), -expm1(-3 / 365.25), 0.05);
}

/* Only the zone's loss spoils a window, however long the primaries stay away from home. */
static void a_distant_chore_joins_no_incidents(G_GNUC_UNUSED void **state)
{
    run(REDIS "redis: {restore-primaries-after: 30d}\nslo: {target: 99.99%}\nfaults:\n"
              "  host: {kind: crash, target: node, every: 30d, for: 1min}\n"
              "  zone: {kind: crash, target: zone, every: 90d, for: 10min, returns: with-data}\n"
              "run: {precision: 10%, metrics: [slo_miss_share]}\n");
    assert_near(value("slo_miss_share"), -expm1(-1 / 3.0), 0.15);
}

static void a_rolling_restart_is_many_short_outages(G_GNUC_UNUSED void **state)
{
    run(REDIS "workload: {rate: 100/s}\nfaults:\n"
              "  roll: {kind: crash, target: node, count: 6, stagger: 1min, at: 1s, for: 4s, "
              "returns: with-data}\nrun: {duration: 6min, replications: 2}\n");
    assert_between(value("client_outage_ms"), 4000, 9000);
    assert_between(value("client_outage_s"), 12, 27);
}

#define SWEEP                                                                                      \
    REDIS "slo: {target: 99.999%}\nfaults:\n" HOSTS STALLS                                         \
          "sweep: {redis.cluster-node-timeout: [15s, 14s]}\n"                                      \
          "run: {duration: 20d, replications: 96}\n"

static void assert_same_details(const char *database)
{
    const char *const statements[] = {
        "SELECT point, metric, value, ci_low, ci_high FROM estimates ORDER BY 1, 2",
        "SELECT * FROM causes", "SELECT * FROM outages", "SELECT * FROM differences",
        "SELECT * FROM incidents"};
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        assert_string_not_equal(query("a.sqlite", statements[i]), "");
        assert_string_equal(query(database, statements[i]), query("a.sqlite", statements[i]));
    }
}

static void details_survive_a_merge_and_a_resume(G_GNUC_UNUSED void **state)
{
    run(SWEEP);
    assert_status(RUN("1.sqlite", "--shard", "1/2"), 0);
    assert_status(RUN("2.sqlite", "--shard", "2/2"), 0);
    /* As if it had been killed after its first batches. */
    query("2.sqlite", "UPDATE studies SET status = 'running'; DELETE FROM batches WHERE batch > 3;"
                      "DELETE FROM batch_sums WHERE batch > 3; DELETE FROM batch_series WHERE "
                      "batch > 3; DELETE FROM batch_causes WHERE batch > 3");
    assert_status(RUN("2.sqlite", "--shard", "2/2", "--resume"), 0);
    assert_status(cachequake("merge", "m.sqlite", "1.sqlite", "2.sqlite", "--no-plot"), 0);
    assert_same_details("m.sqlite");
}

/* Each stall costs 100 ms more, whatever its length. */
static void differences_are_stored_and_exported(G_GNUC_UNUSED void **state)
{
    run(REDIS "faults:\n  f: {kind: pause, target: primary, at: 1s, for: {dist: uniform, min: 2s, "
              "max: 6s}}\nsweep: {slo.latency: [1s, 900ms]}\n"
              "run: {duration: 10s, replications: 1024}\n");
    const char *row = "SELECT %s FROM differences WHERE metric = '%s'";
    assert_near(number(row, "value", "unavailability"), 0.1 / 30, 0.001);
    assert_near(-number(row, "value", "availability"), 0.1 / 30, 0.001);
    assert_between(number(row, "value", "downtime_s"), 0, 0);
    assert_contains(RUN("a.sqlite", "--resume", "--format", "json").out, "\"differences\": [\n");
    assert_contains(RUN("a.sqlite", "--resume", "--format", "csv", "--rows", "differences").out,
                    "slo.latency,metric,value,ci_low,ci_high\n900,unavailability,0.00333");
    assert_contains(RUN("a.sqlite", "--resume", "--format", "csv", "--rows", "causes").out,
                    "\n1000,unavailability,f,");
    assert_refused(RUN("a.sqlite", "--rows", "causes"), "--format csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_stall_costs_its_length_less_the_latency),
        scratch_test(a_workload_sees_the_same_stalls),
        scratch_test(slow_networks_count_with_and_without_a_workload),
        scratch_test(a_cause_below_the_rounding_of_the_total_is_left_out),
        scratch_test(harm_below_a_nanosecond_is_no_example),
        scratch_test(only_the_faults_that_did_harm_are_blamed),
        scratch_test(scripted_faults_are_blamed_alone_or_together),
        scratch_test(memcached_has_causes_and_missed_windows),
        scratch_test(a_slow_origin_makes_memcached_late),
        scratch_test(forks_of_saves_are_a_cause),
        scratch_test(small_and_large_incidents_both_spoil_windows),
        scratch_test(a_long_outage_spoils_every_window_that_it_touches),
        scratch_test(a_distant_chore_joins_no_incidents),
        scratch_test(a_rolling_restart_is_many_short_outages),
        scratch_test(details_survive_a_merge_and_a_resume),
        scratch_test(differences_are_stored_and_exported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
