/* timeouts.h: all that can end a client's wait for a server that does not answer. L numbers cite
 * the rules of TCP. */
#pragma once
#include "sim/world/world.h"

/* A duration of 0 means none, unless noted. */
struct timeouts {
    int64_t attempt_ns;
    int64_t deadline_ns;  /* For all of a request's attempts. */
    int64_t connect_ns;   /* 0: an attempt's, or else the kernel's. */
    int64_t tcp_user_ns;  /* TCP_USER_TIMEOUT. 0: the kernel's retransmissions run out (L3). */
    int64_t keepalive_ns; /* The idle time and all of the probes together. */
    int64_t silence_ns;   /* The library closes a connection that owes it replies for so long. */
};

/* When a timeout that starts at from_ns ends; TIME_NEVER for none. */
static inline int64_t timeout_end_ns(int64_t from_ns, int64_t timeout_ns)
{
    return timeout_ns ? from_ns + timeout_ns : TIME_NEVER;
}

int64_t timeouts_connect_ns(const struct timeouts *timeouts);

/* Each of these takes two hosts, and judges by the faults that are now in force. */

/* Whether a connect that starts now will time out. */
bool timeouts_end_connect(const struct timeouts *timeouts, const struct world *world,
                          uint32_t client, uint32_t server);
/* How long it is until a connection is closed that now sends a request; or TIME_NEVER. A frozen
 * server's kernel acknowledges the request, so there only the library can close it. */
int64_t timeouts_close_busy_in_ns(const struct timeouts *timeouts, const struct world *world,
                                  uint32_t client, uint32_t server);
/* The same for one that sends nothing. TCP probes only a connection with nothing unacknowledged. */
int64_t timeouts_close_idle_in_ns(const struct timeouts *timeouts, const struct world *world,
                                  uint32_t client, uint32_t server);
