/* `collect` against real servers. A busy machine adds stalls of its own, so the tests look for the
 * events that they cause, and allow others. */
#include <jansson.h>
#include <linux/filter.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "sim/base/pattern.h"
#include "tests/support/live.h"

#define JOURNAL "watch/events.jsonl"
#define SECRET "hunter2"

static double unix_now_s(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

/* The longest such entry that ended after that time, in seconds; -1 if there is none. */
static double logged(const char *event, const char *node, double since_s)
{
    g_autofree char *text = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(JOURNAL, &text, NULL, NULL) ? text : "", "\n", -1);
    double longest_s = -1;
    for (char **line = lines; *line; line++) {
        json_auto_t *entry = json_loads(*line, 0, NULL);
        const char *at, *kind, *name = NULL;
        double ms = 0;
        if (json_unpack(entry, "{ss ss s?s s?F}", "at", &at, "event", &kind, "node", &name, "ms",
                        &ms) != 0)
            continue;
        g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(at, NULL);
        double end_s =
            (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6 + ms / 1000;
        if (g_str_equal(kind, event) && g_strcmp0(name, node) == 0 && end_s >= since_s)
            longest_s = fmax(longest_s, ms / 1000);
    }
    return longest_s;
}

#define start_watching(...)                                                                        \
    program_start(ARGUMENTS("collect", "--for=10min", "--output=watch", __VA_ARGS__))

static void await_watching(const struct redis *servers, int count)
{
    for (int i = 0; i < count; i++)
        eventually(logged("watching", servers[i].address, 0) >= 0);
    g_usleep(200000); /* For a PING, which tells the usual round trip. */
}

static struct outcome interrupt(GSubprocess *collector)
{
    g_autoptr(GDataInputStream) messages =
        g_data_input_stream_new(g_subprocess_get_stderr_pipe(collector));
    g_filter_input_stream_set_close_base_stream(G_FILTER_INPUT_STREAM(messages), FALSE);
    for (bool is_ready = false; !is_ready;) {
        g_autofree char *line = g_data_input_stream_read_line(messages, NULL, NULL, NULL);
        is_ready = !line || strstr(line, "Ctrl-C");
    }
    g_subprocess_send_signal(collector, SIGINT);
    struct outcome outcome = program_finish(collector, "");
    assert_status(outcome, 130);
    return outcome;
}

/* Whether the stall is logged to within 10% for each. */
static bool stall_is_found(const struct redis *servers, int count, double length_s)
{
    double start_s = unix_now_s();
    for (int i = 0; i < count; i++)
        g_subprocess_send_signal(servers[i].process, SIGSTOP);
    g_usleep((gulong)(length_s * G_USEC_PER_SEC));
    for (int i = 0; i < count; i++)
        g_subprocess_send_signal(servers[i].process, SIGCONT);
    double real_s = unix_now_s() - start_s;
    bool is_found = true;
    for (int i = 0; i < count; i++) {
        while (logged("stall", servers[i].address, start_s + length_s / 2) < 0 &&
               unix_now_s() < start_s + 10)
            g_usleep(50000);
        is_found &=
            fabs(logged("stall", servers[i].address, start_s + length_s / 2) / real_s - 1) < 0.1;
    }
    return is_found;
}

/* This test's own clock and signals may be late too. */
static void assert_stall_is_found(const struct redis *servers, int count, double length_s)
{
    for (int tries = 1; !stall_is_found(servers, count, length_s); tries++)
        assert_true(tries < 4);
}

static void assert_restart_is_no_stall(struct redis *server)
{
    double start_s = unix_now_s();
    redis_kill(server);
    g_usleep(G_USEC_PER_SEC);
    redis_start(server);
    eventually(logged("restart", server->address, start_s) >= 0);
    double length_s = logged("restart", server->address, start_s);
    assert_true(length_s > 0.5 && length_s < unix_now_s() - start_s + 0.2);
    assert_true(logged("stall", server->address, start_s) < 0.9);
}

static const char *draft(void)
{
    struct outcome init = cachequake("init", "--from=watch");
    assert_status(init, 0);
    return init.out;
}

static void kill_all(struct redis *servers, int count)
{
    for (int i = 0; i < count; i++)
        redis_kill(&servers[i]);
}

static void watches_a_cluster_with_a_password(G_GNUC_UNUSED void **state)
{
    struct redis servers[5];
    for (size_t i = 0; i < G_N_ELEMENTS(servers); i++)
        servers[i] = (struct redis){.options = "--requirepass " SECRET " --masterauth " SECRET
                                               " --cluster-node-timeout 61234 "
                                               "--user watcher on >" SECRET
                                               "-too +ping +info +cluster|nodes +config|get",
                                    .cli_options = "--no-auth-warning -a " SECRET};
    redis_form_cluster(servers, 4, 3);
    assert_refused(cachequake("collect", servers->address, "--output=watch"), "needs a password");
    g_setenv("REDISCLI_AUTH", SECRET "-too", TRUE);
    struct outcome refused = cachequake("collect", servers->address, "--output=watch");
    assert_refused(refused, "password was refused");
    assert_true(!strstr(refused.err, SECRET) && !file_exists("watch"));
    redis_cli(servers, "acl log reset");

    GSubprocess *collector = start_watching(servers->address, "--user=watcher");
    await_watching(servers, 4);
    assert_stall_is_found(&servers[1], 1, 0.6);
    assert_stall_is_found(&servers[1], 2, 0.8);
    assert_contains(draft(), "count: 2");
    assert_refused(cachequake("collect", servers->address, "--output=watch", "--user=watcher"),
                   "another `collect`");

    redis_start(&servers[4]);
    redis_join(&servers[4], servers);
    assert_contains(redis_cli(&servers[3], "cluster failover takeover"), "OK");
    assert_restart_is_no_stall(&servers[2]);
    eventually(logged("watching", servers[4].address, 0) >= 0);
    eventually(logged("failover", servers[3].address, 0) >= 0);
    eventually(strstr(redis_cli(servers, "cluster nodes"), "myself,slave"));
    assert_contains(interrupt(collector).out, "Restarts: 1. Network faults: 0. Failovers: 1.");
    assert_status(cachequake("collect", servers->address, "--output=watch", "--user=watcher"), 0);
    assert_string_equal(redis_cli(servers, "acl log"), "\n"); /* The ACL refused nothing. */

    write_file("cluster.yaml", draft());
    assert_contains(draft(), "  restart:\n    kind: crash");
    assert_contains(draft(), "3 primaries and 2 replicas");
    assert_status(run_tool("grep", "-r", SECRET, "watch", "cluster.yaml"), 1);
    assert_status(run_tool("mv", "watch", "elsewhere"), 0);
    assert_true(
        line_matches("cluster_node_timeout_ms +61234", cachequake("check", "cluster.yaml").out));
    g_unsetenv("REDISCLI_AUTH");
    kill_all(servers, 5);
}

static void make_certificate(const char *certificate, const char *key)
{
    assert_status(run_tool("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                           "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=localhost",
                           "-addext", "subjectAltName=DNS:localhost", "-out", certificate,
                           "-keyout", key),
                  0);
}

static void assert_failed(struct outcome outcome, const char *part)
{
    assert_status(outcome, 3);
    assert_contains(outcome.err, part);
}

static void watches_a_cluster_with_tls(G_GNUC_UNUSED void **state)
{
    make_certificate("own.crt", "own.key");
    make_certificate("other.crt", "other.key");
    struct redis servers[3];
    for (size_t i = 0; i < G_N_ELEMENTS(servers); i++)
        servers[i] = (struct redis){
            .options = "--tls-cluster yes --tls-cert-file own.crt --tls-key-file own.key "
                       "--tls-ca-cert-file own.crt",
            .cli_options = "--tls --cacert own.crt --cert own.crt --key own.key"};
    redis_form_cluster(servers, 3, 3);
    g_autofree char *name = g_strdup_printf("localhost:%u", servers->port);
    assert_failed(cachequake("collect", name, "--output=watch"), "add --tls");
    assert_failed(cachequake("collect", name, "--output=watch", "--tls"), "no known authority");
    assert_failed(cachequake("collect", name, "--output=watch", "--cacert=other.crt"),
                  "no known authority");
    assert_failed(cachequake("collect", servers->address, "--output=watch", "--cacert=own.crt"),
                  "for another host");
    assert_failed(cachequake("collect", name, "--output=watch", "--cacert=own.crt"),
                  "--cert and --key");

    g_autofree char *url = g_strconcat("https://", name, NULL);
    assert_failed(cachequake("init", "--prometheus", url), "certificate is not trusted");

    GSubprocess *collector =
        start_watching(name, "--cacert=own.crt", "--cert=own.crt", "--key=own.key");
    await_watching(servers, 3);
    assert_stall_is_found(&servers[1], 1, 0.6);
    assert_restart_is_no_stall(&servers[2]);
    assert_contains(interrupt(collector).out, "Watched 3 nodes");
    kill_all(servers, 3);
}

/* Passes bytes between its callers and a server, and can lose every packet that it is sent. */
struct relay {
    GSocket *listener;
    uint16_t server_port;
    gint is_cut, has_ended;
};

static void set_cut(GSocket *socket, bool is_cut)
{
    struct sock_filter drop_all = BPF_STMT(BPF_RET | BPF_K, 0);
    struct sock_fprog filter = {1, &drop_all};
    setsockopt(g_socket_get_fd(socket), SOL_SOCKET, is_cut ? SO_ATTACH_FILTER : SO_DETACH_FILTER,
               &filter, sizeof filter);
}

static void *run_relay(void *context)
{
    enum { MOST_SOCKETS = 64 };
    struct relay *relay = context;
    g_autoptr(GSocketAddress) server =
        g_inet_socket_address_new_from_string("127.0.0.1", relay->server_port);
    g_autoptr(GPtrArray) sockets =
        g_ptr_array_new_with_free_func(g_object_unref); /* A caller's, then the server's. */
    struct pollfd polled[1 + MOST_SOCKETS] = {{g_socket_get_fd(relay->listener), POLLIN, 0}};
    for (bool is_cut = false; !g_atomic_int_get(&relay->has_ended);
         poll(polled, 1 + sockets->len, 10)) {
        if (is_cut != g_atomic_int_get(&relay->is_cut)) {
            set_cut(relay->listener, is_cut = !is_cut);
            for (guint i = 0; i < sockets->len; i += 2)
                set_cut(sockets->pdata[i], is_cut);
        }
        for (guint i = 0; i < sockets->len; i++) {
            char bytes[1 << 14];
            gssize count = polled[1 + i].revents ? g_socket_receive(sockets->pdata[i], bytes,
                                                                    sizeof bytes, NULL, NULL)
                                                 : 0;
            if (count > 0)
                g_socket_send(sockets->pdata[i ^ 1], bytes, (gsize)count, NULL, NULL);
            else if (polled[1 + i].revents)
                polled[1 + i].fd = -1;
        }
        if (polled->revents && sockets->len < MOST_SOCKETS) {
            g_ptr_array_add(sockets, g_socket_accept(relay->listener, NULL, NULL));
            g_ptr_array_add(sockets,
                            g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL));
            g_socket_connect(sockets->pdata[sockets->len - 1], server, NULL, NULL);
            for (guint i = sockets->len - 2; i < sockets->len; i++)
                polled[1 + i] = (struct pollfd){g_socket_get_fd(sockets->pdata[i]), POLLIN, 0};
        }
    }
    return NULL;
}

static void tells_the_network_and_its_own_pause_from_a_stall(G_GNUC_UNUSED void **state)
{
    g_autofree char *address = NULL;
    g_autoptr(GSocket) listener = stand_in_listen(&address);
    g_autofree char *options =
        g_strdup_printf("--cluster-announce-port %s", strchr(address, ':') + 1);
    struct redis server = {.options = options};
    redis_form_cluster(&server, 1, 1);
    struct relay relay = {listener, .server_port = server.port};
    GThread *thread = g_thread_new("relay", run_relay, &relay);
    GSubprocess *collector = start_watching(server.address);
    eventually(logged("watching", address, 0) >= 0);
    g_usleep(200000);

    double start_s = unix_now_s();
    g_subprocess_send_signal(collector, SIGSTOP);
    g_usleep(G_USEC_PER_SEC);
    g_subprocess_send_signal(collector, SIGCONT);
    eventually(logged("own-pause", NULL, start_s) > 0.5);
    g_usleep(200000);
    g_atomic_int_set(&relay.is_cut, true);
    g_usleep(1500000);
    g_atomic_int_set(&relay.is_cut, false);
    eventually(logged("unreachable", address, start_s) > 1);
    assert_contains(interrupt(collector).out, "Restarts: 0");
    assert_true(logged("stall", address, start_s) < 0.9);
    assert_contains(draft(), "kind: blackhole\n    target: node");
    g_atomic_int_set(&relay.has_ended, true);
    g_thread_join(thread);
    redis_kill(&server);
}

static void keeps_what_it_has_whatever_fails(G_GNUC_UNUSED void **state)
{
    struct redis managed = {.options = "--rename-command CONFIG ''"}, other = {0},
                 single = {.is_standalone = true};
    redis_form_cluster(&managed, 1, 1);
    struct outcome snapshot = cachequake("collect", managed.address, "--output=watch");
    assert_status(snapshot, 0);
    assert_contains(snapshot.err, "refuses CONFIG GET");
    assert_contains(draft(), "Note: the settings were not read");
    assert_true(line_matches("version: \\S+ +# measured", draft()));

    const char *before = file_checksum(JOURNAL);
    assert_failed(run_tool("sh", "-c", "ulimit -f 1 && exec \"$@\"", "sh", CACHEQUAKE_BINARY,
                           "collect", managed.address, "--output=watch", "--for=10min"),
                  "cannot write " JOURNAL);
    redis_form_cluster(&other, 1, 1);
    assert_refused(cachequake("collect", other.address, "--output=watch"),
                   "holds another deployment");
    write_file("nodes.txt", "mine\n");
    assert_refused(cachequake("collect", other.address, "--output=."), "would be overwritten");
    redis_start(&single);
    assert_refused(cachequake("collect", single.address, "--output=watch"),
                   "give a sentinel's address");
    redis_kill(&managed);
    assert_failed(cachequake("collect", managed.address, "--output=watch"), "Connection refused");
    assert_string_equal(file_checksum(JOURNAL), before);
    redis_kill(&other);
    redis_kill(&single);
}

static void finds_the_servers_of_a_sentinel(G_GNUC_UNUSED void **state)
{
    struct redis primary = {.options = "--requirepass " SECRET, .is_standalone = true};
    redis_start(&primary);
    g_autofree char *options = g_strdup_printf("--requirepass " SECRET " --masterauth " SECRET
                                               " --replica-priority 0 --replicaof 127.0.0.1 %u",
                                               primary.port);
    struct redis replica = {.options = options, .is_standalone = true},
                 sentinel = {.port = server_free_port()};
    redis_start(&replica);
    primary.cli_options = "--no-auth-warning -a " SECRET;
    eventually(strstr(redis_cli(&primary, "info replication"), "state=online"));
    g_autofree char *config = g_strdup_printf(
        "bind 127.0.0.1\nport %u\nsentinel monitor main 127.0.0.1 %u 1\nsentinel auth-pass "
        "main " SECRET "\n"
        "sentinel down-after-milliseconds main 61234\nsentinel monitor other 127.0.0.1 %u 2\n",
        sentinel.port, primary.port, primary.port);
    write_file("own.conf", config);
    sentinel.process =
        server_start(ARGUMENTS("redis-server", "own.conf", "--sentinel"), sentinel.port);
    eventually(run_tool("grep", "known-replica main", "own.conf").status == 0);

    g_autofree char *address = g_strdup_printf("127.0.0.1:%u", sentinel.port);
    g_setenv("REDISCLI_AUTH", SECRET, TRUE);
    assert_refused(cachequake("collect", address, "--output=watch"), "choose one with --master");
    assert_contains(cachequake("collect", address, "--output=watch", "--master=main").out,
                    "Watched 2 nodes");
    g_unsetenv("REDISCLI_AUTH");
    assert_contains(draft(), "replica-priorities: [100, 0]");
    assert_status(run_tool("grep", "-r", SECRET, "watch"), 1);
    assert_refused(cachequake("init", "--config=own.conf"), "choose one with --master");
    const char *scenarios[] = {draft(),
                               cachequake("init", "--sentinel=own.conf", "--master=main").out};
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        assert_null(strstr(scenarios[i], SECRET));
        write_file("group.yaml", scenarios[i]);
        assert_true(line_matches("down_after_ms +61234\n", cachequake("check", "group.yaml").out));
        assert_true(line_matches(
            "(?s)model: redis-sentinel.*replicas: 1 .*sentinels: 1 .*quorum: 1 ", scenarios[i]));
    }
    redis_kill(&sentinel);
    redis_kill(&replica);
    redis_kill(&primary);
}

static void names_what_is_wrong_with_a_reply(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *reply;
        size_t filler_bytes;
        const char *message;
    } cases[] = {
        {"", 0, "closed the connection without a reply"},
        {"$0\r\n\r\n", 0, "reply to INFO is empty"},
        {"*0\r\n", 0, "is empty, or of another kind"},
        {"HTTP/1.1 400 Bad Request\r\n", 0, "not in Redis's protocol"},
        {"*2000000000\r\n", 0, "passes the limit"},
        {"$2000000000\r\n", 100 << 20, "passes the limit of 16 MB"},
    };
    g_autofree char *address = NULL;
    g_autoptr(GSocket) listener = stand_in_listen(&address);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GSubprocess *collector = start_watching(address);
        g_free(stand_in_answer(listener, cases[i].reply, cases[i].filler_bytes));
        assert_failed(program_finish(collector, ""), cases[i].message);
    }
    struct outcome url = cachequake("collect", "redis://:" SECRET "@127.0.0.1:1", "--output=watch");
    assert_refused(url, "REDISCLI_AUTH");
    assert_null(strstr(url.err, SECRET));
}

int main(void)
{
    live_prepare_environment();
    const struct CMUnitTest tests[] = {
        scratch_test(names_what_is_wrong_with_a_reply),
        scratch_test(finds_the_servers_of_a_sentinel),
        scratch_test(keeps_what_it_has_whatever_fails),
        scratch_test(tells_the_network_and_its_own_pause_from_a_stall),
        scratch_test(watches_a_cluster_with_tls),
        scratch_test(watches_a_cluster_with_a_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
