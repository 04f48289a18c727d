#include "tests/support/server.h"

#include <signal.h>
#include <sys/prctl.h>

#include "tests/support/check.h"

enum { POLL_US = 2000, MOST_POLLS = 10000 };

static GSocket *new_socket(void)
{
    GSocket *socket =
        g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, NULL);
    assert_non_null(socket);
    return socket;
}

GSocket *server_reserve_port(uint16_t *port)
{
    GSocket *socket = new_socket();
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    assert_true(g_socket_bind(socket, any_port, FALSE, NULL));
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, NULL);
    *port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
    return socket;
}

uint16_t server_free_port(void)
{
    uint16_t port;
    g_object_unref(server_reserve_port(&port));
    return port;
}

static gboolean accepts_connections(uint16_t port)
{
    g_autoptr(GSocket) socket = new_socket();
    g_autoptr(GSocketAddress) address = g_inet_socket_address_new_from_string("127.0.0.1", port);
    return g_socket_connect(socket, address, NULL, NULL);
}

static void die_with_parent(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

GSubprocess *server_start(const char *const *command, uint16_t port)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
    g_subprocess_launcher_set_child_setup(launcher, die_with_parent, NULL, NULL);
    GSubprocess *server = g_subprocess_launcher_spawnv(launcher, command, NULL);
    if (!server)
        fail_msg("cannot run %s; `scripts/setup test` installs it", command[0]);
    for (int poll = 0; !accepts_connections(port); poll++) {
        if (poll == MOST_POLLS || !g_subprocess_get_identifier(server))
            fail_msg("%s does not listen on port %u", command[0], port);
        g_usleep(POLL_US);
    }
    return server;
}

GSubprocess *server_start_memcached(uint16_t port)
{
    g_autofree char *port_text = g_strdup_printf("%u", port);
    /* Root must name a user. */
    const char *const command[] = {"memcached", "-l", "127.0.0.1",       "-p", port_text, "-U",
                                   "0",         "-u", g_get_user_name(), "-t", "1",       NULL};
    return server_start(command, port);
}

void server_stop(GSubprocess *server)
{
    if (!server)
        return;
    g_subprocess_force_exit(server);
    g_subprocess_wait(server, NULL, NULL);
    g_object_unref(server);
}
