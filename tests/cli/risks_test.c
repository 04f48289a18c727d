/* The risks that `check` finds in a layout. */
#include <jansson.h>

#include "tests/support/program.h"

#define SAMPLES SOURCE_DIR "/tests/data/samples/"
#define THREE_SHARDS "1 0-5460", "2 5461-10922", "3 10923-16383"

/* Each node is "HOST SLOTS", or "HOST of N" for a replica of the Nth node, from 1. */
static void write_nodes(const char *const *nodes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; nodes[i]; i++) {
        g_string_append_printf(text, "%040d 10.0.0.%c:%d@1 ", i + 1, nodes[i][0], 7001 + i);
        if (nodes[i][2] == 'o')
            g_string_append_printf(text, "slave %039d%c 0 0 1 connected\n", 0, nodes[i][5]);
        else
            g_string_append_printf(text, "master - 0 0 1 connected %s\n", nodes[i] + 2);
    }
    write_file("nodes.txt", text->str);
}

/* Asserts one finding for each of the `expected` phrases, in order, leaving aside the remarks on
 * how files were read. */
static void assert_findings(const char *sections, const char *const *expected)
{
    g_autofree char *scenario = g_strdup_printf(
        "{model: redis-%s, %s}", strstr(sections, "sentinel:") ? "sentinel" : "cluster", sections);
    write_file("cluster.yaml", scenario);
    struct outcome check = cachequake("check", "cluster.yaml", "--format=json");
    assert_status(check, 0);
    json_auto_t *json = json_loads(check.out, 0, NULL);
    const json_t *findings = json_object_get(json, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const char *finding = json_string_value(json_array_get(findings, i));
        if (!g_str_has_prefix(finding, "nodes-file:"))
            assert_contains(finding, *expected ? *expected++ : "no further finding");
    }
    assert_null(*expected);
}

#define NONE ((const char *const[]){NULL})
#define IMPORTED "redis: {nodes-file: nodes.txt}"

static void a_sound_layout_has_none(void **state G_GNUC_UNUSED)
{
    assert_findings("redis: {nodes-file: " SAMPLES "nodes-redis7-healthy.txt}", NONE);
    assert_findings("redis: {shards: 1000}", NONE); /* 16 or 17 slots each. */
    assert_findings("redis: {shards: 5}, network: {zones: 5}", NONE);
    assert_findings("redis: {shards: 9}, network: {zones: 3}", NONE);
}

static void names_primaries_without_a_usable_replica(void **state G_GNUC_UNUSED)
{
    assert_findings("redis: {nodes-file: " SAMPLES "nodes-redis7-fail.txt}",
                    ARGUMENTS("no usable replica for 192.0.2.14:6379:"));
    write_nodes(ARGUMENTS("1 0-2339", "2 2340-4679", "3 4680-7019", "4 7020-9359", "5 9360-11699",
                          "6 11700-14039", "7 14040-16383", "8 of 2"));
    assert_findings(IMPORTED, ARGUMENTS("for 10.0.0.1:7001, 10.0.0.3:7003, 10.0.0.4:7004, "
                                        "10.0.0.5:7005 and 2 more:"));
    assert_findings("redis: {shards: 3, replicas: 0}", ARGUMENTS("there are no replicas"));
    assert_findings("redis: {shards: 2}", ARGUMENTS("fewer than 3 primaries"));
}

static void finds_pods_that_share_a_machine(void **state G_GNUC_UNUSED)
{
    write_nodes(
        ARGUMENTS("1 0-5460", "2 5461-10922", "3 10923-16383", "4 of 1", "5 of 2", "6 of 3"));
    write_file("pods.txt", "NAME      READY   STATUS    RESTARTS      AGE   IP         NODE   "
                           "NOMINATED NODE   READINESS GATES\n"
                           "redis-0   1/1     Running   0             9d    10.0.0.1   w-a    "
                           "<none>           <none>\n"
                           "redis-1   1/1     Running   2 (3d ago)    9d    10.0.0.2   w-b    "
                           "<none>           <none>\n"
                           "redis-2   1/1     Running   0             9d    10.0.0.3   w-c    "
                           "<none>           <none>\n"
                           "redis-3   1/1     Running   0             9d    10.0.0.4   w-a    "
                           "<none>           <none>\n"
                           "redis-4   1/1     Running   11 (5h ago)   9d    10.0.0.5   w-d    "
                           "<none>           <none>\n"
                           "redis-5   1/1     Running   0             9d    10.0.0.6   w-e    "
                           "<none>           <none>\n");
    assert_findings("redis: {nodes-file: nodes.txt, machines-file: pods.txt}, "
                    "faults: {it: {kind: crash, target: w-a, every: 1y, for: 1h}}",
                    ARGUMENTS("every replica of 10.0.0.1:7001 shares its primary's machine"));
    write_file("workers.txt", "NAME   STATUS                     ROLES    AGE   VERSION   ZONE\n"
                              "w-a    Ready                      <none>   9d    v1.30.2   east\n"
                              "w-b    Ready,SchedulingDisabled   <none>   9d    v1.30.2   west\n"
                              "w-c    Ready                      <none>   9d    v1.30.2   north\n"
                              "w-d    Ready                      <none>   9d    v1.30.2   south\n"
                              "w-e    Ready                      <none>   9d    v1.30.2   south\n");
    assert_findings("redis: {nodes-file: nodes.txt, machines-file: pods.txt, zones-file: "
                    "workers.txt}, network: {zones: 4}",
                    ARGUMENTS("shares its primary's machine", "shares its primary's zone"));
    assert_findings("redis: {shards: 4, machines: 2}",
                    ARGUMENTS("machine-0 holds 2 of the 4", "machine-1 holds 2 of the 4"));
}

static void finds_uncovered_and_uneven_slots(void **state G_GNUC_UNUSED)
{
    assert_findings("redis: {nodes-file: " SAMPLES "nodes-redis7-fragmented.txt}",
                    ARGUMENTS("no replicas", "192.0.2.21:6379 has 5362 and 192.0.2.24:6379 has "
                                             "301, where an even share is 4096"));
    write_nodes(ARGUMENTS("1 0-5460", "2 5461-10922", "3 10923-16283"));
    assert_findings(IMPORTED, ARGUMENTS("100 of the 16384 slots are uncovered: with "
                                        "cluster-require-full-coverage",
                                        "no replicas"));
    assert_findings("redis: {nodes-file: nodes.txt, cluster-require-full-coverage: no}",
                    ARGUMENTS("their keys cannot be served", "no replicas"));
    assert_refused(cachequake("run", "cluster.yaml"), "100 slots have no owner");
}

static void finds_what_one_host_takes_with_it(void **state G_GNUC_UNUSED)
{
    write_nodes(ARGUMENTS(THREE_SHARDS, "1 of 1", "2 of 2", "4 of 2", "5 of 3"));
    assert_findings(IMPORTED,
                    ARGUMENTS("every replica of 10.0.0.1:7001 shares its primary's machine",
                              "a replica of 10.0.0.2:7002 shares its primary's machine"));
    write_nodes(ARGUMENTS(THREE_SHARDS, "4 of 1", "3 of 2", "5 of 3"));
    assert_findings(IMPORTED,
                    ARGUMENTS("as from 10.0.0.2:7002 to 10.0.0.3:7005, a machine can hold 2 "
                              "of the 3 primaries, and its loss would leave no majority "
                              "(10.0.0.3)"));
    write_nodes(
        ARGUMENTS("1 0-5460", "1 5461-10922", "3 10923-16383", "4 of 1", "5 of 2", "6 of 3"));
    assert_findings(IMPORTED, ARGUMENTS("10.0.0.1 holds 2 of the 3 primaries"));
}

static void finds_what_one_zone_takes_with_it(void **state G_GNUC_UNUSED)
{
    assert_findings("redis: {shards: 3}, network: {zones: 3}",
                    ARGUMENTS("a zone can hold 2 of the 3 primaries"));
    assert_findings("redis: {restore-primaries-after: 1h}, network: {zones: 3}",
                    ARGUMENTS("that lasts until redis.restore-primaries-after"));
    assert_findings("redis: {shards: 4}, network: {zones: 2}", /* Half is too many. */
                    ARGUMENTS("zone-0 holds 2 of the 4", "zone-1 holds 2 of the 4"));
    write_nodes(ARGUMENTS(THREE_SHARDS, "4 of 1", "5 of 2", "6 of 3"));
    write_file("zones.txt", "10.0.0.1 west\n10.0.0.2 west\n10.0.0.3 east\n"
                            "10.0.0.4 north\n10.0.0.5 north\n10.0.0.6 east\n");
    assert_findings("redis: {nodes-file: nodes.txt, zones-file: zones.txt}, network: {zones: 3}",
                    ARGUMENTS("every replica of 10.0.0.3:7003 shares its primary's zone",
                              "west holds 2 of the 3 primaries"));
}

static void points_out_settings_that_need_a_workload(void **state G_GNUC_UNUSED)
{
    assert_findings("redis: {min-replicas-to-write: 1}", ARGUMENTS("taken to be writes"));
}

static void names_the_classic_risks_of_sentinel(void **state G_GNUC_UNUSED)
{
    assert_findings("redis: {replicas: 2}, sentinel: {placement: beside}, network: {zones: 3}",
                    NONE);
    assert_findings("redis: {replicas: 1}, sentinel: {placement: beside}", NONE);
    assert_findings("sentinel: {sentinels: 2, quorum: 1}", ARGUMENTS("with two sentinels"));
    assert_findings("sentinel: {quorum: 3}", ARGUMENTS("lower it to 2"));
    assert_findings("sentinel: {machines: [machine-0, machine-0, machine-1]}",
                    ARGUMENTS("machine-0 holds the primary and 2 of the 3 sentinels",
                              "machine-0 holds a majority"));
    assert_findings(
        "sentinel: {zones: [zone-1, zone-1, zone-0]}, network: {zones: 2}",
        ARGUMENTS("one failover can put the primary there", "they promote the replica there"));
    assert_findings("sentinel: {sentinels: 5, quorum: 2, machines: [a, a, b, c, d]}",
                    ARGUMENTS("a holds a quorum"));
    assert_findings("sentinel: {replica-priorities: [1, 0]}",
                    ARGUMENTS("no replica that may be promoted"));
    write_file("redis.conf", "cluster-enabled no\nsave \"\"\n");
    write_file("cluster.yaml", "{model: redis-cluster, redis: {config-file: redis.conf}}");
    assert_refused(cachequake("check", "cluster.yaml"), "redis.conf:1: cluster mode is off");
    assert_findings(
        "sentinel: {}, redis: {config-file: redis.conf}",
        ARGUMENTS("persistence is off", "config-file: other", "config-file: its cluster-*"));
    assert_findings("sentinel: {}, redis: {save: ''}", ARGUMENTS("persistence is off"));
    assert_findings("sentinel: {}, faults: {pod: {kind: crash, target: node, every: 1d, for: 9s, "
                    "returns: empty}}",
                    ARGUMENTS("as after the fault pod"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_sound_layout_has_none),
        scratch_test(names_primaries_without_a_usable_replica),
        scratch_test(finds_pods_that_share_a_machine),
        scratch_test(finds_uncovered_and_uneven_slots),
        scratch_test(finds_what_one_host_takes_with_it),
        scratch_test(finds_what_one_zone_takes_with_it),
        scratch_test(names_the_classic_risks_of_sentinel),
        scratch_test(points_out_settings_that_need_a_workload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
