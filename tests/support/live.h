/* live.h: real Redis servers on loopback for `collect` and `init` to look at, and a stand-in that
 * answers with any bytes. For a scratch_test. */
#pragma once
#include "tests/support/program.h"
#include "tests/support/server.h"

/* Polls, and fails the test if the condition does not come to hold within a minute. */
#define eventually(condition)                                                                      \
    for (gint64 end_us = g_get_monotonic_time() + 60 * G_USEC_PER_SEC; !(condition);               \
         g_usleep(50000))                                                                          \
    assert_true(g_get_monotonic_time() < end_us)

/* Call it first. The programs that a test starts then get no password, token or proxy of the
 * user's. */
void live_prepare_environment(void);

struct redis {
    uint16_t port, bus_port;
    char address[32];        /* "127.0.0.1:port" */
    const char *options;     /* Of redis-server, as a shell would take them; may be NULL. */
    const char *cli_options; /* Likewise of redis-cli. With "--tls", the port is one for TLS. */
    bool is_standalone;
    GSubprocess *process;
};

/* Chooses its ports the first time. Its files are in the working directory. */
void redis_start(struct redis *server);
void redis_kill(struct redis *server);
/* What redis-cli prints for a command, whose words a shell would part. */
const char *redis_cli(const struct redis *server, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Starts them, and makes the first `primaries` share the slots. The rest replicate the first. */
void redis_form_cluster(struct redis *servers, int count, int primaries);
void redis_join(struct redis *server, const struct redis *primary);

/* A listening socket, and its address as "127.0.0.1:port", to free. */
GSocket *stand_in_listen(char **address);
/* Takes a connection, and answers what it first says with `reply`, and then `filler_bytes` of x.
 * Returns what it said, to free. */
char *stand_in_answer(GSocket *listener, const char *reply, size_t filler_bytes);
