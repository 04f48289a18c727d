/* One failover of real servers beside a simulated one: the same events in the same order, and the
 * same slots in the end. Times are not compared here; scripts/validate does that. */
#include <glib/gstdio.h>

#include "models/keys/slots.h"
#include "tests/support/rig.h"
#include "tests/support/server.h"

/* Three primaries, and a replica of the first. */
enum { SHARDS = 3, REPLICA = 3, NODES = 4, POLL_US = 20000, MOST_POLLS = 1500 };

/* What the replica logs after its primary dies. */
static const struct {
    enum notice_kind kind;
    const char *pattern;
} milestones[] = {
    {NOTICE_REPLICATION_LOST, "Connection with master lost"},
    {NOTICE_FAIL_LEARNT, "FAIL message received|Marking node .* as failing"},
    {NOTICE_STATE_FAIL, "Cluster state changed: fail"},
    {NOTICE_ELECTION_SCHEDULED, "Start of election delayed .*rank #0"},
    {NOTICE_ELECTION_STARTED, "Starting a failover election for epoch 7"},
    {NOTICE_PROMOTED, "Failover election won"},
    {NOTICE_STATE_OK, "Cluster state changed: ok"},
};

static struct {
    GSubprocess *process;
    uint16_t port, bus_port;
} nodes[NODES];
static char *folder;

static void start_node(int node)
{
    GSocket *held = server_reserve_port(&nodes[node].bus_port);
    nodes[node].port = server_free_port();
    g_object_unref(held);
    g_autofree char *quoted_folder = g_shell_quote(folder);
    g_autofree char *line = g_strdup_printf(
        "redis-server --bind 127.0.0.1 --port %u --cluster-port %u --dir %s --logfile %d.log "
        "--cluster-enabled yes --cluster-config-file %d.conf --cluster-node-timeout 700 "
        "--save '' --repl-diskless-sync-delay 0",
        nodes[node].port, nodes[node].bus_port, quoted_folder, node, node);
    g_auto(GStrv) command = NULL;
    assert_true(g_shell_parse_argv(line, NULL, &command, NULL));
    nodes[node].process = server_start((const char *const *)command, nodes[node].port);
}

static char *ask(int node, const char *command)
{
    g_autofree char *line = g_strdup_printf("redis-cli -p %u %s", nodes[node].port, command);
    char *reply = NULL;
    assert_true(g_spawn_command_line_sync(line, &reply, NULL, NULL, NULL));
    return g_strstrip(reply);
}

/* Repeats a command until the reply matches a regular expression. Frees the command. */
static void insist(int node, char *command, const char *pattern)
{
    for (int poll = 0;; poll++) {
        g_autofree char *reply = ask(node, command);
        if (g_regex_match_simple(pattern, reply, G_REGEX_MULTILINE, 0))
            break;
        if (poll == MOST_POLLS)
            fail_msg("node %d: %s gave %s, not %s", node, command, reply, pattern);
        g_usleep(POLL_US);
    }
    g_free(command);
}

static void form_cluster(const struct slot_range *ranges)
{
    for (int node = 0; node < NODES; node++)
        start_node(node);
    for (int node = 0; node < SHARDS; node++) {
        insist(node, g_strdup_printf("CLUSTER SET-CONFIG-EPOCH %d", node + 1), "OK");
        insist(
            node,
            g_strdup_printf("CLUSTER ADDSLOTSRANGE %u %u", ranges[node].first, ranges[node].last),
            "OK");
    }
    /* `redis-cli --cluster create` gives replicas epochs too, and the rig has one per shard. */
    insist(REPLICA, g_strdup_printf("CLUSTER SET-CONFIG-EPOCH %d", 2 * SHARDS), "OK");
    for (int node = 0; node < NODES; node++)
        for (int other = 0; other < node; other++)
            insist(node,
                   g_strdup_printf("CLUSTER MEET 127.0.0.1 %u %u", nodes[other].port,
                                   nodes[other].bus_port),
                   "OK");
    g_autofree char *primary = ask(0, "CLUSTER MYID");
    insist(REPLICA, g_strconcat("CLUSTER REPLICATE ", primary, NULL), "OK");
    insist(REPLICA, g_strdup("INFO replication"), "master_link_status:up");
    for (int node = 0; node < NODES; node++) {
        insist(node, g_strdup("CLUSTER NODES"), "slave");
        insist(node, g_strdup("CLUSTER INFO"), "cluster_state:ok");
    }
}

static char *replica_log(void)
{
    g_autofree char *path = g_strdup_printf("%s/%d.log", folder, REPLICA);
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

/* Orders are spelt with a digit for each milestone. */
static char *real_order(const char *log)
{
    GString *order = g_string_new("");
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    for (char **line = lines; *line; line++)
        for (size_t i = 0; i < G_N_ELEMENTS(milestones); i++)
            if (g_regex_match_simple(milestones[i].pattern, *line, 0, 0) &&
                !strchr(order->str, '0' + i))
                g_string_append_c(order, '0' + i);
    return g_string_free(order, FALSE);
}

static char *simulated_order(const struct rig *rig)
{
    GString *order = g_string_new("");
    for (guint at = 0; at < rig->notices->len; at++) {
        struct notice notice = g_array_index(rig->notices, struct notice, at);
        if (notice.kind == NOTICE_FAIL_DECLARED)
            notice.kind = NOTICE_FAIL_LEARNT;
        for (size_t i = 0; i < G_N_ELEMENTS(milestones); i++)
            if (notice.node == REPLICA && notice.kind == milestones[i].kind)
                g_string_append_c(order, '0' + i);
    }
    return g_string_free(order, FALSE);
}

/* Waits until a real node gives each range the owner and the epoch that its simulated counterpart
 * does. */
static void assert_same_slots(const struct rig *rig, int node, const struct slot_range *ranges)
{
    for (int shard = 0; shard < SHARDS; shard++) {
        int owner = cluster_owner(rig->cluster, node, shard);
        assert_in_range(owner, 1, REPLICA);
        g_autofree char *pattern =
            g_strdup_printf(":%u@.*master .* %u connected %u-%u$", nodes[owner].port,
                            cluster_peer(rig->cluster, node, owner).config_epoch,
                            ranges[shard].first, ranges[shard].last);
        insist(node, g_strdup("CLUSTER NODES"), pattern);
    }
}

/* R29, R33, R41, R43, R47, R50, R65 */
static void a_real_failover_takes_the_same_steps(void **state)
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
    rig_converge(rig);

    struct slot_range ranges[SHARDS];
    slot_ranges(SHARDS, ranges);
    form_cluster(ranges);
    g_autofree char *log_before = replica_log();
    g_clear_pointer(&nodes[0].process, server_stop);
    for (int node = 1; node < NODES; node++)
        assert_same_slots(rig, node, ranges);

    g_autofree char *log = replica_log();
    g_autofree char *real = real_order(log + strlen(log_before));
    g_autofree char *simulated = simulated_order(rig);
    assert_string_equal(simulated, "0123456");
    /* A tick that comes in the same pass as FAIL schedules the election before the state is judged.
     */
    if (!g_str_equal(real, "0132456"))
        assert_string_equal(real, simulated);
}

static int make_folder(void **state)
{
    (void)state;
    folder = g_dir_make_tmp("cachequake-XXXXXX", NULL);
    return !folder;
}

static int clean_up(void **state)
{
    (void)state;
    for (int node = 0; node < NODES; node++)
        server_stop(nodes[node].process);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    int status = g_rmdir(folder);
    g_free(folder);
    return status;
}

int main(void)
{
    const struct CMUnitTest tests[] = {rig_test(a_real_failover_takes_the_same_steps)};
    return cmocka_run_group_tests(tests, make_folder, clean_up);
}
