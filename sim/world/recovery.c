/* recovery.c: how Linux gets a SYN or a segment through a network that drops them.
 * A segment's fate, and its acknowledgement's, are drawn when it is sent, so a timer is set only
 * when it will be needed. */
#include "sim/world/internal.h"

#define PROBE_SLACK_NS (2 * NS_PER_MS)
enum { MAX_ORPHAN_TIMEOUTS = 8 }; /* tcp_orphan_retries */

/* The seconds that each SYN is waited for. A 0 ends the attempt. */
static const uint8_t syn_waits_s[][12] = {
    [SYN_BACKOFF_LINEAR] = {1, 1, 1, 1, 1, 2, 4, 8, 16, 32, 64},
    [SYN_BACKOFF_EXPONENTIAL] = {1, 2, 4, 8, 16, 32, 64},
};

/* Taking a record may move the others. */
static struct recovery *recovery_of(struct world *world, uint32_t socket)
{
    struct socket *sender = socket_at(world, socket);
    if (!sender->recovery) {
        sender->recovery = pool_take(&world->recoveries);
        *POOL_AT(&world->recoveries, struct recovery, sender->recovery) =
            (struct recovery){.unacknowledged_ns = TIME_NEVER};
    }
    return POOL_AT(&world->recoveries, struct recovery, sender->recovery);
}

void recovery_end(struct world *world, uint32_t socket)
{
    struct socket *sender = socket_at(world, socket);
    if (!sender->recovery)
        return;
    event_queue_cancel(world->queue, recovery_of(world, socket)->timer);
    pool_give_back(&world->recoveries, sender->recovery);
    sender->recovery = 0;
}

static void await(struct world *world, uint32_t socket, enum recovery_timer timer, int64_t delay_ns)
{
    struct recovery *recovery = recovery_of(world, socket);
    event_queue_cancel(world->queue, recovery->timer);
    recovery->awaited = timer;
    recovery->timer = world_after(world, delay_ns, EVENT_RECOVERY, socket);
}

static uint32_t host_of(const struct world *world, uint32_t socket)
{
    return socket_at(world, socket)->host;
}

static bool segment_passes(struct world *world, uint32_t sender)
{
    double passage =
        faults_passage(world, host_of(world, sender), host_of(world, tcp_other_end(sender)));
    return passage == 1 || (passage > 0 && random_chance(&world->network_random, passage));
}

static bool reply_passes(struct world *world, uint32_t sender)
{
    return segment_passes(world, tcp_other_end(sender));
}

static int64_t round_trip_ns(struct world *world, uint32_t socket)
{
    uint32_t host = host_of(world, socket), peer = host_of(world, tcp_other_end(socket));
    int64_t outward_ns = path_delay_ns(world, host, peer);
    return outward_ns + path_delay_ns(world, peer, host);
}

static int64_t smoothed_round_trip_ns(struct world *world, uint32_t socket)
{
    return round_trip_ns(world, socket) + socket_at(world, socket)->excess_ms * NS_PER_MS;
}

static int64_t timeout_ns(struct world *world, uint32_t socket, unsigned timeouts)
{
    int64_t margin_ns = 4 * socket_at(world, socket)->deviation_ms * NS_PER_MS;
    int64_t first_ns = smoothed_round_trip_ns(world, socket) + MAX(margin_ns, TCP_MIN_TIMEOUT_NS);
    return MIN(MIN(first_ns, TCP_MAX_TIMEOUT_NS) << timeouts, TCP_MAX_TIMEOUT_NS);
}

static int64_t probe_ns(struct world *world, uint32_t socket, uint32_t segments)
{
    int64_t latest_ns = timeout_ns(world, socket, 0);
    int64_t wait_ns = 2 * smoothed_round_trip_ns(world, socket) +
                      (segments > 1 ? PROBE_SLACK_NS : TCP_MIN_TIMEOUT_NS);
    return MIN(wait_ns, latest_ns);
}

/* An acknowledgement echoes the timestamp of the first copy that arrived. If earlier ones were
 * lost, that makes a long round-trip sample, and so longer timeouts for a while (RFC 6298). */
static void sample_round_trip(struct world *world, uint32_t socket)
{
    struct recovery *recovery = recovery_of(world, socket);
    int64_t sample_ns = MAX(world->now_ns - recovery->unacknowledged_ns, 0);
    recovery->unacknowledged_ns = TIME_NEVER;
    struct socket *sender = socket_at(world, socket);
    int sample_ms = (int)MIN(sample_ns / NS_PER_MS, UINT16_MAX);
    sender->deviation_ms = (3 * sender->deviation_ms + ABS(sample_ms - sender->excess_ms)) / 4;
    sender->excess_ms = (7 * sender->excess_ms + sample_ms) / 8;
}

static void note_heard(const struct world *world, struct recovery *recovery)
{
    recovery->heard = true;
    recovery->unacknowledged_ns = MIN(recovery->unacknowledged_ns, world->now_ns);
}

static bool peer_listens(const struct world *world, uint32_t socket)
{
    return world->hosts[host_of(world, tcp_other_end(socket))].process != PROCESS_CRASHED;
}

static void send_syn(struct world *world, uint32_t socket)
{
    struct recovery *recovery = recovery_of(world, socket);
    int64_t wait_s = syn_waits_s[world->network->syn_backoff][recovery->timeouts++];
    if (wait_s == 0) {
        tcp_give_up(world, socket);
        return;
    }
    if (recovery->address != world->hosts[host_of(world, tcp_other_end(socket))].address) {
        await(world, socket, TIMER_SYN, wait_s * NS_PER_S);
        return;
    }
    /* A listener that heard an earlier SYN repeats its answer unasked, at about the same times. */
    bool answered = recovery->heard && reply_passes(world, socket);
    if (!answered && segment_passes(world, socket)) {
        recovery->heard = peer_listens(world, socket);
        answered = reply_passes(world, socket);
    }
    if (answered)
        await(world, socket, TIMER_HANDSHAKE, round_trip_ns(world, socket));
    else
        await(world, socket, TIMER_SYN, wait_s * NS_PER_S);
}

void recovery_connect(struct world *world, uint32_t socket, uint8_t address)
{
    recovery_of(world, socket)->address = address;
    send_syn(world, socket);
}

/* What came of sending several segments back to back. */
struct burst {
    uint32_t segments;
    bool gap;          /* A segment, of this burst or before it, is missing. */
    bool heard;        /* The last segment got through. */
    bool acknowledged; /* And so did its acknowledgement. */
    bool gap_reported; /* A segment past the gap was acknowledged. */
};

static void send_segments(struct world *world, uint32_t socket, uint32_t packet,
                          struct burst *burst)
{
    uint32_t *missing = &packet_at(world, packet)->missing_segments;
    for (uint32_t left = *missing; left > 0; left--) {
        burst->segments++;
        burst->heard = segment_passes(world, socket);
        burst->acknowledged = burst->heard && reply_passes(world, socket);
        burst->gap |= !burst->heard;
        burst->gap_reported |= burst->gap && burst->acknowledged;
        if (burst->heard && --*missing == 0)
            tcp_launch(world, packet);
    }
}

/* Sends all that is missing from `packet` on. */
static void send_burst(struct world *world, uint32_t socket, uint32_t packet, bool gap)
{
    struct burst burst = {.gap = gap};
    for (; packet; packet = packet_at(world, packet)->next)
        send_segments(world, socket, packet, &burst);
    if (!burst.gap && (burst.acknowledged || burst.segments == 0)) {
        if (burst.segments > 0)
            sample_round_trip(world, socket);
        recovery_end(world, socket);
        return;
    }
    struct recovery *recovery = recovery_of(world, socket);
    recovery->gap = burst.gap;
    recovery->heard = false;
    if (burst.heard)
        note_heard(world, recovery);
    if (burst.gap_reported) {
        recovery->probed = true; /* Linux does not probe during a repair. */
        await(world, socket, TIMER_ACK, round_trip_ns(world, socket) * 5 / 4);
    } else if (recovery->awaited != TIMER_RESEND) {
        await(world, socket, TIMER_RESEND,
              recovery->probed ? timeout_ns(world, socket, 0)
                               : probe_ns(world, socket, burst.segments));
    }
}

static uint32_t first_missing(const struct world *world, uint32_t socket)
{
    uint32_t packet = socket_at(world, socket)->first;
    while (packet && packet_at(world, packet)->missing_segments == 0)
        packet = packet_at(world, packet)->next;
    return packet;
}

void recovery_send(struct world *world, uint32_t socket, uint32_t packet)
{
    bool gap = false;
    if (socket_at(world, socket)->recovery) {
        const struct recovery *recovery = recovery_of(world, socket);
        /* After a timeout the window is one segment, so new data waits for the acknowledgement. */
        if (recovery->timeouts > 0 || recovery->awaited == TIMER_ACK)
            return;
        gap = first_missing(world, socket) != packet;
    }
    send_burst(world, socket, packet, gap);
}

static void on_acknowledgement(struct world *world, uint32_t socket)
{
    struct recovery *recovery = recovery_of(world, socket);
    sample_round_trip(world, socket);
    recovery->timeouts = 0;
    recovery->awaited = TIMER_NONE;
    send_burst(world, socket, socket_at(world, socket)->first, false);
}

void recovery_on_traffic(struct world *world, uint32_t socket)
{
    if (recovery_of(world, socket)->heard)
        on_acknowledgement(world, socket);
}

static void fill_first_gap(struct world *world, uint32_t socket)
{
    uint32_t packet = first_missing(world, socket);
    if (packet && --packet_at(world, packet)->missing_segments == 0)
        tcp_launch(world, packet);
}

/* Resends one segment: as the tail-loss probe the first time, and after that as a timeout. */
static void resend(struct world *world, uint32_t socket)
{
    struct recovery *recovery = recovery_of(world, socket);
    recovery->timeouts += recovery->probed;
    recovery->probed = true;
    bool orphaned = socket_at(world, socket)->state == SOCKET_CLOSED;
    if (recovery->timeouts > (orphaned ? MAX_ORPHAN_TIMEOUTS : TCP_MAX_TIMEOUTS)) {
        tcp_give_up(world, socket);
        return;
    }
    if (segment_passes(world, socket)) {
        /* Once the gap is filled, repeats are duplicates that only ask to be acknowledged. */
        if (recovery->gap)
            fill_first_gap(world, socket);
        recovery->gap = false;
        note_heard(world, recovery);
        if (reply_passes(world, socket)) {
            await(world, socket, TIMER_ACK, round_trip_ns(world, socket));
            return;
        }
    }
    await(world, socket, TIMER_RESEND, timeout_ns(world, socket, recovery->timeouts));
}

static void finish_handshake(struct world *world, uint32_t socket)
{
    if (!peer_listens(world, socket)) {
        tcp_give_up(world, socket);
        return;
    }
    recovery_end(world, socket);
    socket_at(world, socket)->state = SOCKET_OPEN;
    socket_at(world, tcp_other_end(socket))->state = SOCKET_OPEN;
    tcp_notify(world, socket, WORLD_CONNECTED);
    send_burst(world, socket, socket_at(world, socket)->first, false);
}

void recovery_on_timer(struct world *world, uint32_t socket)
{
    struct recovery *recovery = recovery_of(world, socket);
    recovery->timer = 0;
    switch (recovery->awaited) {
    case TIMER_SYN:
        send_syn(world, socket);
        break;
    case TIMER_HANDSHAKE:
        finish_handshake(world, socket);
        break;
    case TIMER_RESEND:
        resend(world, socket);
        break;
    default:
        on_acknowledgement(world, socket);
    }
}
