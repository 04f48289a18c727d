#include "models/client/timeouts.h"

#include "models/client/backoff.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

#define FIRST_SYN_TIMEOUT_NS NS_PER_S
#define KERNEL_CONNECT_TIMEOUT_NS (127 * NS_PER_S) /* Linux's six retries of a SYN. */

int64_t timeouts_connect_ns(const struct timeouts *timeouts)
{
    int64_t own_ns = timeouts->connect_ns ? timeouts->connect_ns : timeouts->attempt_ns;
    return own_ns ? MIN(own_ns, KERNEL_CONNECT_TIMEOUT_NS) : KERNEL_CONNECT_TIMEOUT_NS;
}

static bool is_cut_after(const struct world *world, uint32_t client, uint32_t server,
                         int64_t delay_ns)
{
    return faults_passage_at(world, client, server, world->now_ns + delay_ns) == 0 ||
           faults_passage_at(world, server, client, world->now_ns + delay_ns) == 0;
}

/* How long after the first copy of a packet the last one is sent, before a limit. */
static int64_t last_resend_ns(int64_t first_timeout_ns, int64_t limit_ns)
{
    int64_t sent_ns = 0;
    for (uint32_t resend = 0; resend < TCP_MAX_TIMEOUTS; resend++) {
        int64_t next_ns = sent_ns + backoff_ns(first_timeout_ns, TCP_MAX_TIMEOUT_NS, resend);
        if (next_ns >= limit_ns)
            break;
        sent_ns = next_ns;
    }
    return sent_ns;
}

bool timeouts_end_connect(const struct timeouts *timeouts, const struct world *world,
                          uint32_t client, uint32_t server)
{
    return is_cut_after(world, client, server,
                        last_resend_ns(FIRST_SYN_TIMEOUT_NS, timeouts_connect_ns(timeouts)));
}

int64_t timeouts_close_busy_in_ns(const struct timeouts *timeouts, const struct world *world,
                                  uint32_t client, uint32_t server)
{
    int64_t tcp_ns = timeouts->tcp_user_ns ? timeouts->tcp_user_ns : TCP_GIVE_UP_NS;
    int64_t silence_ns = timeouts->silence_ns;
    if (!is_cut_after(world, client, server, 0) ||
        !is_cut_after(world, client, server, last_resend_ns(TCP_MIN_TIMEOUT_NS, tcp_ns)))
        tcp_ns = TIME_NEVER;
    bool stays_silent =
        silence_ns &&
        (faults_kind_end_ns(world, server, FAULT_PAUSE) > world->now_ns + silence_ns ||
         is_cut_after(world, client, server, last_resend_ns(TCP_MIN_TIMEOUT_NS, silence_ns)));
    return stays_silent ? MIN(tcp_ns, silence_ns) : tcp_ns;
}

int64_t timeouts_close_idle_in_ns(const struct timeouts *timeouts, const struct world *world,
                                  uint32_t client, uint32_t server)
{
    int64_t keepalive_ns = timeouts->keepalive_ns;
    return keepalive_ns && is_cut_after(world, client, server, keepalive_ns) ? keepalive_ns
                                                                             : TIME_NEVER;
}
