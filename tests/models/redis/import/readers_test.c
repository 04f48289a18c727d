/* The readers, on the recorded output of real servers and tools. */
#include <gsl/gsl_statistics_double.h>

#include "models/redis/import/config.h"
#include "models/redis/import/stalls.h"
#include "models/redis/import/zones.h"
#include "models/redis/study/settings.h"
#include "sim/yaml/tree.h"
#include "tests/support/input_error.h"
#include "tests/support/program.h"

#define SAMPLE(name) SOURCE_DIR "/tests/data/samples/" name
#define ID(digit) "000000000000000000000000000000000000000" #digit
#define PRIMARY(digit, slots)                                                                      \
    ID(digit) " 10.0.0." #digit ":1@2 master - 0 0 1 connected " slots "\n"

#define REPLICA(digit, primary, flags)                                                             \
    ID(digit) " 10.0.0." #digit ":1@2 " flags " " ID(primary) " 0 0 1 connected\n"

static void reads_probes_and_stalls(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *file;
        unsigned count;
        double mean_ms, sent, period_s;
    } cases[] = {
        {SAMPLE("ping-clean.txt"), 20, 0.055, 20, 0},
        {SAMPLE("ping-loss.txt"), 16, 0.063, 20, 0},
        {SAMPLE("ping-loss-timestamps.txt"), 16, 0.034, 20, 0},
        {SAMPLE("ping-quiet.txt"), 16, 0.029, 20, 0},
        {SAMPLE("fping-count.txt"), 18, 0.032, 20, 0},
        {SAMPLE("fping-table.txt"), 18, 0.0323, 20, 0},
        {SAMPLE("fping-summary.txt"), 18, 0.0337, 20, 0},
        {SAMPLE("latency-history-raw.txt"), 3, (45 + 245 + 20) / 3.0, 0, 6.5},
        {SAMPLE("latency-history-csv.txt"), 3, (46 + 242 + 19) / 3.0, 0, 6.5},
        {SAMPLE("latency-history-tty.txt"), 3, (46 + 251 + 18) / 3.0, 0, 6.5},
        {SAMPLE("latency-once.txt"), 1, 3, 0, 0},
        {SAMPLE("latency-history-command.txt"), 5, 126.8, 0, 8},
        {SAMPLE("latency-history-command-tty.txt"), 5, 126.8, 0, 8},
        {SAMPLE("slowlog-get.txt"), 7, 90.875, 0, 8},
        {SAMPLE("slowlog-get-tty.txt"), 7, 90.875, 0, 8},
        {"interrupted.txt", 2, 1.5, 4, 0},
        {"grafana.csv", 2, 725, 0, 3600},
        {"resaved.csv", 1, 46, 0, 2},
        {"jitter.txt", 1, 80, 0, 45},
        {"unix.csv", 2, 2, 0, 60},
        {"local-dates.csv", 2, 2, 0, 0},
    };
    write_file("interrupted.txt", "$ ping a\n64 bytes from a: icmp_seq=65535 ttl=64 time=1 ms\n"
                                  "64 bytes from a: icmp_seq=2 ttl=64 time=2 ms\n"
                                  "64 bytes from a: icmp_seq=2 ttl=64 time=9 ms (DUP!)\n");
    write_file("grafana.csv", "\"Time\",\"max(latency)\"\n2027-01-02 10:00:00,250 ms\n"
                              "2027-01-02 11:00:00,1.2 s\n");
    write_file("resaved.csv",
               "0;1;0,5;2\n\033[1m0;46;0,58;3\033[0m\n\" -- 2.00 seconds range\";;;\n");
    write_file("jitter.txt",
               "0 3 0.20 9 -- 15.00 seconds range\n0 80 0.20 9 -- 15.00 seconds range\n"
               "0 1 0.20 9 -- 15.00 seconds range\n");
    write_file("unix.csv", "timestamp_ms,stall_ms\n1798873800000,1\n1798873860000,3\n");
    write_file("local-dates.csv", "When;ms\n01/02/2027;1\n02/02/2027;3\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct measurements read;
        struct measurement_request request = {cases[i].file, .forms = redis_stall_forms};
        assert_true(measurements_read(request, &read, NULL));
        assert_int_equal(read.samples_ns->len, cases[i].count);
        assert_near(gsl_stats_mean((double *)read.samples_ns->data, 1, cases[i].count),
                    cases[i].mean_ms * 1e6, 0.015);
        assert_true(read.sent == cases[i].sent);
        assert_near(read.watched_ns / 1e9 + (read.last_s - read.first_s), cases[i].period_s, 0.01);
        measurements_clear(&read);
    }
}

/* Past the head, with line ends falling across the pieces in which it is read. */
static void assert_streams(const char *ending)
{
    enum { WINDOWS = 3000, PROBES = 501 };
    g_autoptr(GString) log = g_string_new("");
    for (int window = 0; window < WINDOWS; window++) {
        for (int probe = 2; probe < PROBES; probe++)
            g_string_append(g_string_append(log, "0 1 0.50 100"), ending);
        g_string_append_printf(log, "0 %d 0.50 100%s%s -- 2.00 seconds range", 10 + window, ending,
                               ending);
        g_string_append(log, ending);
    }
    assert_true(log->len > TRANSCRIPT_HEAD_MB << 20);
    write_file("long.txt", log->str);
    struct measurements read;
    struct measurement_request request = {"long.txt", .forms = redis_stall_forms};
    assert_true(measurements_read(request, &read, NULL));
    assert_int_equal(read.samples_ns->len, WINDOWS);
    for (int window = 0; window < WINDOWS; window++)
        assert_true(g_array_index(read.samples_ns, double, window) == (10 + window) * 1e6);
    measurements_clear(&read);

    write_file("long.txt", g_string_append(log, "Connection refused")->str);
    g_autoptr(GError) error = NULL;
    assert_false(measurements_read(request, &read, &error));
    g_autofree char *place = g_strdup_printf("long.txt:%d: ", WINDOWS * (PROBES + 1) + 1);
    assert_contains(error->message, place);
    measurements_clear(&read);
}

static void streams_a_long_log(G_GNUC_UNUSED void **state)
{
    assert_streams("\n");
    assert_streams("\r\n");
    assert_streams("\r");
}

static void supplies_the_most_replicas_of_any_shard(G_GNUC_UNUSED void **state)
{
    write_file("nodes.txt",
               PRIMARY(1, "0-99") PRIMARY(2, "100-16383") REPLICA(3, 1, "slave")
                   REPLICA(4, 2, "slave") REPLICA(5, 4, "slave") REPLICA(6, 2, "slave,fail"));

    g_autoptr(GPtrArray) arena = arena_new();
    struct param_file file = {"nodes.txt", .arena = arena};
    assert_non_null(nodes_import(&file, NULL));
    assert_string_equal(tree_child(file.supplied, "replicas")->text, "2");
}

static void reads_clusters(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *file, *owner_of_3300;
        int shards, count, slots_of_first;
        bool has_remark;
    } cases[] = {
        {SAMPLE("nodes-redis7-tty.txt"), "192.0.2.11:6379", 3, 6, 5461, false},
        {SAMPLE("nodes-valkey9-on-disk.conf"), "192.0.2.11:6379", 3, 6, 5461, false},
        {SAMPLE("nodes-redis7-importing.txt"), "192.0.2.11:6379", 3, 6, 5461, false},
        {SAMPLE("nodes-redis7-handshake.txt"), "192.0.2.11:6379", 3, 6, 5461, true},
        {SAMPLE("nodes-redis7-pfail.txt"), "192.0.2.11:6379", 3, 6, 5461, true},
        {SAMPLE("nodes-redis7-noaddr.txt"), "192.0.2.11:6379", 3, 5, 5461, true},
        {SAMPLE("nodes-redis7-fragmented.txt"), "192.0.2.24:6379", 4, 4, 301, false},
        {SAMPLE("nodes-redis7-ipv6.txt"), "2001:db8::31:6379", 3, 3, 5461, false},
    };
    g_autoptr(GPtrArray) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct imported_nodes *cluster =
            nodes_import(&(struct param_file){cases[i].file, .arena = arena}, NULL);
        int slots_of_first = 0;
        for (int slot = 0; slot < SLOT_COUNT; slot++)
            slots_of_first += cluster->shard_of_slot[slot] == 0;
        assert_int_equal(slots_of_first, cases[i].slots_of_first);
        assert_int_equal(cluster->shards, cases[i].shards);
        assert_int_equal(cluster->count, cases[i].count);
        assert_int_equal(cluster->remarks[0] != NULL, cases[i].has_remark);
        assert_string_equal(cluster->nodes[cluster->shard_of_slot[3300]].name,
                            cases[i].owner_of_3300);
    }
}

static void reads_settings(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {SAMPLE("config-get-redis7.txt"), "10", "none"},
        {SAMPLE("config-get-redis7-tty.txt"), "10", "none"},
        {SAMPLE("config-get-redis8-resp3.txt"), "10", "redis-8"},
        {SAMPLE("config-get-valkey9.txt"), "10", "valkey-9.1"},
        {"redis.conf", "3", "none"},
    };
    write_file("redis.conf", "cluster-replica-validity-factor 7\ncluster-node-timeout 1\n"
                             "include more.conf\n  CLUSTER-SLAVE-VALIDITY-FACTOR\t\"3\"\n");
    write_file("more.conf", "cluster-node-timeout 5000\n# cluster-node-timeout 15000\n");
    g_autoptr(GPtrArray) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct param_file file = {cases[i][0], .arena = arena, .section = redis_params};
        const struct imported_config *config = config_import(&file, NULL);
        assert_string_equal(tree_child(file.supplied, "cluster-node-timeout")->text, "5000");
        assert_string_equal(tree_child(file.supplied, "cluster-replica-validity-factor")->text,
                            cases[i][1]);
        assert_string_equal(config->version ? config->version : "none", cases[i][2]);
    }
}

static void adds_up_lines_and_names_only_what_can_matter(G_GNUC_UNUSED void **state)
{
    write_file("redis.conf", "save 1 1\nsave \"\"\nsave 900 1\nSAVE 60 10\nappendfsync always\n"
                             "client-output-buffer-limit slave 1gb 0 0\n"
                             "client-output-buffer-limit pubsub 32mb 8mb 60\n"
                             "maxmemory 2gb\nhz 100\nhz 10\nloglevel notice\n");
    g_autoptr(GPtrArray) arena = arena_new();
    struct param_file file = {"redis.conf", .arena = arena, .section = redis_params};
    const struct imported_config *config = config_import(&file, NULL);
    assert_string_equal(tree_child(file.supplied, "save")->text, "900 1 60 10");
    assert_string_equal(tree_child(file.supplied, "appendfsync")->text, "always");
    assert_string_equal(tree_child(file.supplied, "client-output-buffer-limit")->text,
                        "slave 1gb 0 0 pubsub 32mb 8mb 60");
    assert_true(g_strv_equal(config->unmodelled, ARGUMENTS("maxmemory")));
    assert_int_equal(config->other_count, 2);
}

static void reads_zones(G_GNUC_UNUSED void **state)
{
    static const char *const texts[] = {
        "2001:db8::31  b\n# spare\n2001:db8::32:6379: a\n2001:db8::33 = b\n192.0.2.9 c\n",
        "2001:db8::31 b\r2001:db8::32 \033[1;31ma\033[0m\r2001:db8::33 b\r",
        "# all\r2001:db8::31, b\r2001:db8::32, a\r2001:db8::33,\u00a0b\r",
        "Hosts by zone\nAZ;Name;IP\nb;x;2001:db8::31\na;y;2001:db8::32\nB;z;2001:db8::33\n",
    };
    g_autoptr(GPtrArray) arena = arena_new();
    const struct imported_nodes *cluster =
        nodes_import(&(struct param_file){SAMPLE("nodes-redis7-ipv6.txt"), .arena = arena}, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        write_file("zones.txt", texts[i]);
        int zone_of_node[3];
        g_auto(GStrv) names =
            zones_assign(zones_import(&(struct param_file){"zones.txt", .arena = arena}, NULL),
                         cluster, NULL, zone_of_node, NULL);
        assert_true(g_strv_equal((const char *const *)names, ARGUMENTS("a", "b")));
        assert_memory_equal(zone_of_node, ((int[]){1, 0, 1}), sizeof zone_of_node);
    }
}

static const char *titled(const char *file)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(file, &text, NULL, NULL));
    g_autofree char *whole = g_strconcat("Production, 2 Jan 2027\r\n=====\r\n\r\n", text, NULL);
    write_file("titled", whole);
    return "titled";
}

static void passes_over_a_title_and_says_so(G_GNUC_UNUSED void **state)
{
    static const char remark[] = "the text down to line 2 is taken for a title, and left out";
    static const char *const logs[] = {
        SAMPLE("ping-loss.txt"),           SAMPLE("fping-table.txt"),
        SAMPLE("latency-once.txt"),        SAMPLE("latency-history-csv.txt"),
        SAMPLE("latency-history-tty.txt"), SAMPLE("latency-history-command.txt"),
        SAMPLE("slowlog-get.txt"),         SAMPLE("slowlog-get-tty.txt")};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        struct measurements plain, read;
        struct measurement_request request = {logs[i], .forms = redis_stall_forms};
        assert_true(measurements_read(request, &plain, NULL));
        request.file = titled(logs[i]);
        assert_true(measurements_read(request, &read, NULL));
        assert_int_equal(read.samples_ns->len, plain.samples_ns->len);
        assert_string_equal(read.remarks->pdata[0], remark);
        measurements_clear(&plain);
        measurements_clear(&read);
    }
    g_autoptr(GPtrArray) arena = arena_new();
    const struct imported_nodes *cluster = nodes_import(
        &(struct param_file){titled(SAMPLE("nodes-redis7-tty.txt")), .arena = arena}, NULL);
    assert_int_equal(cluster->count, 6);
    assert_string_equal(cluster->remarks[0], remark);
    static const char *const configs[] = {SAMPLE("config-get-redis7.txt"),
                                          SAMPLE("config-get-redis7-tty.txt"),
                                          SAMPLE("config-get-redis8-resp3.txt")};
    for (size_t i = 0; i < G_N_ELEMENTS(configs); i++) {
        struct param_file file = {titled(configs[i]), .arena = arena, .section = redis_params};
        const struct imported_config *config = config_import(&file, NULL);
        assert_string_equal(config->remarks[0], remark);
        assert_string_equal(tree_child(file.supplied, "cluster-node-timeout")->text, "5000");
    }
}

static void names_the_line_that_it_cannot_read(G_GNUC_UNUSED void **state)
{
    static const struct {
        const void *(*read)(struct param_file *file, GError **error);
        const char *text, *message;
    } cases[] = {
        {nodes_import, PRIMARY(1, "0-9") "\nwhat?\n", "input:3: expected a line of CLUSTER NODES"},
        {nodes_import, PRIMARY(1, "0-9") PRIMARY(2, "9"),
         ":2: slot 9 already belongs to 10.0.0.1:1"},
        {nodes_import, PRIMARY(1, "0") PRIMARY(1, "1"), ":2: 10.0.0.1:1 is listed twice"},
        {nodes_import, "01 a:1@2 master - 0 0 1 connected 0\n" PRIMARY(2, "9"),
         ":1: expected a line"},
        {nodes_import, PRIMARY(1, "0-16384"), ":1: expected a primary's slots"},
        {nodes_import, PRIMARY(1, ""), "no node owns a slot"},
        {config_import, "port 1\nappendonly\n", ":2: expected a setting's name and its value"},
        {config_import, "cluster-announce-ip\nport\n6379\n", ":3: expected a setting's name;"},
        {config_import, "include input\n", "does one include itself?"},
        {config_import, "port 26379\nsentinel monitor a 10.0.0.1 6379 2\n",
         ":2: this is a sentinel.conf"},
        {config_import, "port\n6379\ncluster-enabled\nno\n", ":4: cluster mode is off"},
        {config_import, "port 6379\n# cluster-enabled yes\n", "nothing turns cluster mode on"},
        {config_import, "save 60 1\nsave 60\n", ":2: save: expected pairs"},
        {config_import, "", "holds no settings"},
        {zones_import, "a Z\xfcrich\n", ":1: the zone's name has a character"},
        {zones_import, "a b\nc\n", ":2: expected a host and then its zone"},
    };
    g_autoptr(GPtrArray) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        write_file("input", cases[i].text);
        assert_null(cases[i].read(
            &(struct param_file){"input", .arena = arena, .section = redis_params}, &error));
        assert_input_error(error, cases[i].message);
    }
}

static void tells_releases_apart_by_their_settings(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"cluster-announce-human-nodename x\nmax-new-connections-per-cycle 10\n", "redis-7.4"},
        {"cluster-blacklist-ttl 60\nmax-new-connections-per-cycle 10\n", "valkey-8.0"},
        {"cluster-manual-failover-timeout 5000\ncluster-blacklist-ttl 60\n", "valkey-8.1"},
        {"cluster-databases 1\ncluster-manual-failover-timeout 5000\n", "valkey-9.0"},
    };
    g_autoptr(GPtrArray) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_file("input", cases[i][0]);
        const struct imported_config *config = config_import(
            &(struct param_file){"input", .arena = arena, .section = redis_params}, NULL);
        assert_string_equal(config->version, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(reads_probes_and_stalls),
        scratch_test(streams_a_long_log),
        scratch_test(supplies_the_most_replicas_of_any_shard),
        scratch_test(reads_clusters),
        scratch_test(reads_settings),
        scratch_test(adds_up_lines_and_names_only_what_can_matter),
        scratch_test(reads_zones),
        scratch_test(passes_over_a_title_and_says_so),
        scratch_test(names_the_line_that_it_cannot_read),
        cmocka_unit_test(tells_releases_apart_by_their_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
