#include <glib/gstdio.h>
#include <jansson.h>
#include <string.h>

#include "tests/support/program.h"

#define SAMPLES SOURCE_DIR "/tests/data/samples/"

static const char healthy[] = SAMPLES "nodes-redis7-healthy.txt";

/* Saves init's scenario away from the files that it names. */
static void save(struct outcome init)
{
    assert_status(init, 0);
    assert_int_equal(g_mkdir_with_parents("elsewhere", 0700), 0);
    write_file("elsewhere/cluster.yaml", init.out);
}

static double fact(struct outcome check, const char *name)
{
    assert_status(check, 0);
    json_t *json = json_loads(check.out, 0, NULL);
    double number = json_number_value(json_object_get(json_object_get(json, "facts"), name));
    json_decref(json);
    return number;
}

#define check_saved(...) cachequake("check", "elsewhere/cluster.yaml", "--format=json", __VA_ARGS__)

static void carries_the_files_into_the_facts(G_GNUC_UNUSED void **state)
{
    write_file("my {odd}, #1: redis.conf", "cluster-node-timeout 5000\nmaxmemory 2gb\n");
    save(cachequake("init", "--nodes=" SAMPLES "nodes-redis7-fail.txt",
                    "--rtt=" SAMPLES "ping-loss.txt", "--config", "my {odd}, #1: redis.conf"));
    struct outcome check = check_saved("--exact");
    assert_true(fact(check, "primaries") == 3 && fact(check, "replicas") == 2);
    assert_true(fact(check, "slots_assigned") == 16384);
    assert_true(fact(check, "cluster_node_timeout_ms") == 5000);
    assert_near(fact(check, "rtt_mean_ms"), 0.063, 0.01);
    assert_near(fact(check, "round_trip_loss"), 0.2, 1e-4);
    assert_contains(check.out, "not modelled: maxmemory");
    assert_contains(check.out, "192.0.2.13:6379 is left out");
    assert_true(fact(check_saved("--set=redis.cluster-node-timeout=7s"),
                     "cluster_node_timeout_ms") == 7000);
    assert_refused(check_saved("--set=redis.shards=9"), "nodes-file already gives the cluster");
}

static void a_ping_file_gives_the_loss_unless_that_is_set(G_GNUC_UNUSED void **state)
{
    write_file("ping.yaml",
               "model: redis-cluster\nnetwork: {rtt: {file: " SAMPLES "ping-loss.txt}}\n");
    assert_near(fact(cachequake("check", "ping.yaml", "--format=json"), "round_trip_loss"), 0.2,
                1e-4);
    assert_true(fact(cachequake("check", "ping.yaml", "--format=json", "--set=network.loss=0"),
                     "round_trip_loss") == 0);
}

static void only_known_zones_can_be_lost(G_GNUC_UNUSED void **state)
{
    assert_contains(cachequake("init").out, "\n  # zone-loss:");
    write_file(
        "zones.txt",
        "192.0.2.11 a\n192.0.2.12 b\n192.0.2.13 c\n192.0.2.14 a\n192.0.2.15 b\n192.0.2.16 c\n");
    assert_contains(
        cachequake("init", "--nodes=" SAMPLES "nodes-redis7-healthy.txt", "--zones=zones.txt").out,
        "\n  zone-loss:");
}

static void simulates_the_imported_pairing(G_GNUC_UNUSED void **state)
{
    static const char nodes_file[] = "--set=redis.nodes-file=" SAMPLES "nodes-redis7-healthy.txt";
    write_file("kill.yaml", "model: redis-cluster\n"
                            "faults: {kill: {kind: crash, target: '192.0.2.11:6379', at: 1s}}\n"
                            "run: {duration: 60s, replications: 2}\n");
    assert_status(cachequake("run", "kill.yaml", "--no-plot", "--db=kill.sqlite", nodes_file), 0);
    assert_contains(cachequake("explain", "kill.sqlite").out,
                    "192.0.2.15:6379  replaces 192.0.2.11:6379");
}

static void counts_the_imported_replicas(G_GNUC_UNUSED void **state)
{
    save(cachequake("init", "--nodes", healthy));
    assert_status(check_saved("--set=workload.rate=9/s", "--set=redis.requests.wait-replicas=1"),
                  0);
    assert_refused(check_saved("--set=workload.rate=9/s", "--set=redis.requests.wait-replicas=2"),
                   "fewer replicas");
}

static void keeps_passwords_to_itself(G_GNUC_UNUSED void **state)
{
    static const char *const texts[] = {
        "requirepass hunter2\nmasterauth \"hunter2\"\nuser app on >hunter2 "
        "~*\ncluster-node-timeout 5000\n",
        "masterauth\n#hunter2\nrequirepass\nhunter2\ncluster-node-timeout\n5000\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        write_file("redis.conf", texts[i]);
        const struct outcome init = cachequake("init", "--config=redis.conf");
        save(init);
        const struct outcome outcomes[] = {
            init,
            check_saved("--exact"),
            cachequake("run", "elsewhere/cluster.yaml", "--no-plot", "--db=a.sqlite",
                       "--set=run={duration: 1s, replications: 2}"),
            cachequake("init", "--nodes=redis.conf"),
            cachequake("init", "--stalls=redis.conf"),
            cachequake("init", "--nodes", healthy, "--zones=redis.conf"),
            cachequake("check", "redis.conf"),
        };
        assert_status(outcomes[2], 0);
        for (size_t j = 0; j < G_N_ELEMENTS(outcomes); j++)
            assert_true(!strstr(outcomes[j].out, "hunter2") && !strstr(outcomes[j].err, "hunter2"));
    }
    g_autofree char *database = NULL;
    size_t length;
    assert_true(g_file_get_contents("a.sqlite", &database, &length, NULL));
    assert_null(memmem(database, length, "hunter2", 7));
    assert_non_null(memmem(database, length, "cluster-node-timeout: 5000", 26));
}

static void asks_for_the_period_and_fits_a_tail(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) stalls = g_string_new("stall\n");
    for (int i = 1; i <= 48; i++)
        g_string_append_printf(stalls, "%d\n", 100 + 4000 / i);
    write_file("stalls.csv", stalls->str);
    assert_refused(cachequake("init", "--stalls=stalls.csv", "--unit=ms"), "as in --watched 7d");
    struct outcome init = cachequake("init", "--stalls=stalls.csv", "--unit=ms", "--watched=2d");
    assert_contains(init.out, "every: 1h ");
    assert_contains(init.out, "tail: fitted");
    save(init);
    assert_contains(check_saved("--exact").out, "100% of it rests on extrapolation");

    init = cachequake("init", "--stalls=" SAMPLES "slowlog-get.txt");
    assert_contains(init.out, "misses host pauses");
    assert_contains(init.err, "how long was the node watched?");
    assert_contains(init.err, "too little data");
    assert_refused(cachequake("init", "--stalls=" SAMPLES "slowlog-get.txt", "--watched=1s"),
                   "span 8s");
}

static void places_hosts_in_zones(G_GNUC_UNUSED void **state)
{
    write_file("zones.txt",
               "cache-1 east\ncache-2 east\ncache-3 west\ncache-4 west\ncache-5 west\n");
    assert_refused(
        cachequake("init", "--nodes=" SAMPLES "nodes-valkey9-on-disk.conf", "--zones=zones.txt"),
        "192.0.2.16:6379 has no zone");
    write_file(
        "zones.txt",
        "cache-1 east\ncache-2 east\ncache-3 west\ncache-4 west\ncache-5 west\ncache-6 west");
    save(cachequake("init", "--nodes=" SAMPLES "nodes-valkey9-on-disk.conf", "--zones=zones.txt"));
    assert_true(fact(check_saved("--exact"), "zones") == 2);
    assert_refused(check_saved("--set=network.zones=3"), "set it to 2");
}

static const char *crash_of(const char *target)
{
    g_autofree char *fault =
        g_strdup_printf("--set=faults={it: {kind: crash, target: %s, at: 1s}}", target);
    struct outcome run = cachequake("run", "elsewhere/cluster.yaml", "--no-plot", "--db=a.sqlite",
                                    fault, "--set=run={duration: 30s, replications: 2}");
    return run.status ? run.err : cachequake("explain", "a.sqlite").out;
}

static void zones_go_by_their_own_names(G_GNUC_UNUSED void **state)
{
    static const char nodes[] = "--nodes=" SAMPLES "nodes-valkey9-on-disk.conf";
    write_file("zones.txt", "cache-1 Z\u00fcrich\rcache-2 Bern\rcache-3 Bern\r"
                            "cache-4 Zu\u0308rich\rcache-5 Bern\rcache-6 Z\u00dcRICH\r");
    struct outcome init = cachequake("init", nodes, "--zones=zones.txt");
    assert_contains(init.out, "name them: Bern, Z\u00fcrich.");
    save(init);
    assert_contains(crash_of("zu\u0308rich"), "192.0.2.11:6379  crashes in Z\u00fcrich");
    assert_contains(crash_of("zone-0"), "192.0.2.12:6379  crashes in Bern");
    assert_contains(crash_of("[Bern, zone-0]"), "listed twice");
    assert_contains(crash_of("Basel"), "zones from Bern to Z\u00fcrich");

    write_file("zones.txt", "cache-1 zone-1\ncache-2 zone-2\ncache-3 zone-2\n"
                            "cache-4 zone-1\ncache-5 zone-2\ncache-6 zone-1\n");
    save(cachequake("init", nodes, "--zones=zones.txt"));
    assert_contains(crash_of("zone-1"), "192.0.2.11:6379  crashes in zone-1");
    assert_contains(crash_of("zone-0"), "zones from zone-1 to zone-2");
}

static void counts_the_measured_stalls(G_GNUC_UNUSED void **state)
{
    struct outcome init = cachequake("init", "--stalls=" SAMPLES "stalls-gauge.csv");
    assert_contains(init.out, "measured: 7 in 1d");
    save(init);
    struct outcome check = check_saved("--exact");
    assert_true(fact(check, "stalls") == 7 && fact(check, "longest_stall_ms") == 609);
    save(cachequake("init", "--stalls=" SAMPLES "stalls-gauge.csv", "--rows=events"));
    assert_true(fact(check_saved("--exact"), "stalls") == 1432);
    assert_refused(
        check_saved("--set=network.rtt={file: " SAMPLES "stalls-gauge.csv, rows: gauge}"),
        "remove 'rows'");
}

static void refuses_what_it_would_ignore(G_GNUC_UNUSED void **state)
{
    write_file("redis.conf", "port 1\ncluster-node-timeout soon\n");
    assert_refused(cachequake("init", "--config=redis.conf"),
                   "redis.conf:2: redis.cluster-node-timeout");
    assert_refused(cachequake("init", "--rtt=" SAMPLES "ping-all-lost.txt"),
                   "no probe was answered");
    assert_refused(cachequake("init", "--watched=1d"), "--watched needs --stalls");
    assert_refused(cachequake("init", "--nodes", healthy, "--nodes", healthy), "given twice");
    assert_refused(cachequake("init", "--nodes", healthy, "mirror-law"), "give one example");
    assert_refused(cachequake("init", "miror-law"), "did you mean 'mirror-law'");
}

static void prints_examples_that_stand_alone(G_GNUC_UNUSED void **state)
{
    g_auto(GStrv) lines = g_strsplit(cachequake("init", "--list").out, "\n", -1);
    assert_true(g_strv_length(lines) > 1);
    for (char **line = lines; **line; line++) {
        save(cachequake("init", g_strdelimit(*line, " ", '\0')));
        assert_status(check_saved("--format=json"), 0);
    }
}

static void a_nodes_file_decides_how_many_replicas_can_be_waited_for(G_GNUC_UNUSED void **state)
{
    write_file("a.yaml", "model: redis-cluster\nworkload: {rate: 100/s}\nrun: {duration: 1s}\n");
    static const char nodes[] =
        "--set=redis.nodes-file=" SOURCE_DIR "/tests/data/samples/nodes-redis7-healthy.txt";
    assert_status(cachequake("check", "a.yaml", nodes, "--set=redis.requests.wait-replicas=1"), 0);
    assert_refused(cachequake("check", "a.yaml", nodes, "--set=redis.requests.wait-replicas=2"),
                   "fewer replicas");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_nodes_file_decides_how_many_replicas_can_be_waited_for),
        scratch_test(carries_the_files_into_the_facts),
        scratch_test(a_ping_file_gives_the_loss_unless_that_is_set),
        scratch_test(only_known_zones_can_be_lost),
        scratch_test(simulates_the_imported_pairing),
        scratch_test(counts_the_imported_replicas),
        scratch_test(keeps_passwords_to_itself),
        scratch_test(asks_for_the_period_and_fits_a_tail),
        scratch_test(places_hosts_in_zones),
        scratch_test(zones_go_by_their_own_names),
        scratch_test(counts_the_measured_stalls),
        scratch_test(refuses_what_it_would_ignore),
        scratch_test(prints_examples_that_stand_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
