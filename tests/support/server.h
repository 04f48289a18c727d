/* server.h: real servers on loopback. A failure to start one fails the test, and a server never
 * outlives the test program, even one that crashes. */
#pragma once
#include <gio/gio.h>
#include <stdint.h>

/* Reserves a loopback port, which refuses connections until the socket is unreferenced. */
GSocket *server_reserve_port(uint16_t *port);
uint16_t server_free_port(void);

/* Runs a NULL-terminated command, and waits until it accepts connections on 127.0.0.1:port. */
GSubprocess *server_start(const char *const *command, uint16_t port);
GSubprocess *server_start_memcached(uint16_t port);
/* Kills the server, waits for it and frees it. Accepts NULL. */
void server_stop(GSubprocess *server);
