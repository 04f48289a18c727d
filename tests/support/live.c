#include "tests/support/live.h"

#include <string.h>

void live_prepare_environment(void)
{
    g_unsetenv("REDISCLI_AUTH");
    g_unsetenv("SENTINEL_AUTH");
    g_unsetenv("PROMETHEUS_TOKEN");
    g_setenv("no_proxy", "*", TRUE);
    /* LeakSanitizer misreads the thread-local storage of a library that is loaded late, and
     * crashes. */
    g_autofree char *options =
        g_strjoin(":", "intercept_tls_get_addr=0", g_getenv("ASAN_OPTIONS"), NULL);
    g_setenv("ASAN_OPTIONS", options, TRUE);
}

static char **words_of(const char *line)
{
    char **words = NULL;
    assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    return words;
}

void redis_start(struct redis *server)
{
    if (!server->port) {
        GSocket *held = server_reserve_port(&server->bus_port);
        server->port = server_free_port();
        g_object_unref(held);
    }
    g_snprintf(server->address, sizeof server->address, "127.0.0.1:%u", server->port);
    bool has_tls = server->cli_options && strstr(server->cli_options, "--tls");
    g_autofree char *line =
        g_strdup_printf("redis-server --bind 127.0.0.1 %s %u --save '' --dbfilename %u.rdb "
                        "--repl-diskless-sync-delay 0 "
                        "--cluster-enabled %s --cluster-port %u --cluster-config-file %u.nodes %s",
                        has_tls ? "--port 0 --tls-port" : "--port", server->port, server->port,
                        server->is_standalone ? "no" : "yes", server->bus_port, server->port,
                        server->options ? server->options : "");
    g_auto(GStrv) words = words_of(line);
    server->process = server_start((const char *const *)words, server->port);
}

void redis_kill(struct redis *server)
{
    server_stop(g_steal_pointer(&server->process));
}

const char *redis_cli(const struct redis *server, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line =
        g_strdup_printf("env -u REDISCLI_AUTH redis-cli -p %u %s %s", server->port,
                        server->cli_options ? server->cli_options : "", command);
    g_auto(GStrv) words = words_of(line);
    return program_finish(tool_start((const char *const *)words), "").out;
}

static void meet(const struct redis *server, const struct redis *other)
{
    assert_contains(redis_cli(server, "cluster meet 127.0.0.1 %u %u", other->port, other->bus_port),
                    "OK");
}

void redis_join(struct redis *server, const struct redis *primary)
{
    const char *id = redis_cli(primary, "cluster myid");
    meet(server, primary);
    eventually(g_str_has_prefix(redis_cli(server, "cluster replicate %s", id), "OK"));
    eventually(strstr(redis_cli(primary, "cluster replicas %s", id), server->address));
}

void redis_form_cluster(struct redis *servers, int count, int primaries)
{
    enum { SLOTS = 16384 };
    for (int i = 0; i < count; i++)
        redis_start(&servers[i]);
    for (int i = 0; i < primaries; i++) {
        redis_cli(&servers[i], "cluster addslotsrange %d %d", SLOTS * i / primaries,
                  SLOTS * (i + 1) / primaries - 1);
        redis_cli(&servers[i], "cluster set-config-epoch %d", i + 1);
    }
    for (int i = 1; i < primaries; i++)
        meet(&servers[i], servers);
    for (int i = primaries; i < count; i++)
        redis_join(&servers[i], servers);
    eventually(strstr(redis_cli(servers, "cluster info"), "cluster_slots_assigned:16384"));
}

GSocket *stand_in_listen(char **address)
{
    uint16_t port;
    GSocket *listener = server_reserve_port(&port);
    assert_true(g_socket_listen(listener, NULL));
    g_socket_set_timeout(listener, 60);
    *address = g_strdup_printf("127.0.0.1:%u", port);
    return listener;
}

char *stand_in_answer(GSocket *listener, const char *reply, size_t filler_bytes)
{
    enum { CHUNK_BYTES = 1 << 16 };
    g_autoptr(GSocket) peer = g_socket_accept(listener, NULL, NULL);
    assert_non_null(peer);
    char *request = g_malloc0(CHUNK_BYTES);
    assert_true(g_socket_receive(peer, request, CHUNK_BYTES - 1, NULL, NULL) > 0);
    g_socket_send(peer, reply, strlen(reply), NULL, NULL);
    g_autofree char *filler = g_strnfill(CHUNK_BYTES, 'x');
    gssize count = 0;
    for (size_t sent = 0; sent < filler_bytes && count >= 0; sent += (size_t)count)
        count = g_socket_send(peer, filler, CHUNK_BYTES, NULL, NULL);
    return request;
}
