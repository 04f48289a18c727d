/* tcp.c: sockets and their queues. A packet stays in its sender's queue until it is read, and only
 * the first can be read: that gives order, head-of-line blocking and a paused reader's backlog. */
#include "sim/world/internal.h"

enum { HEADER_BYTES = 52 }; /* IPv4, and TCP with timestamps. */

static uint32_t new_connection(struct world *world, uint32_t host, uint32_t peer, uint8_t channel)
{
    uint32_t socket = 2 * pool_take(&world->connections);
    *socket_at(world, socket) = (struct socket){.host = (uint16_t)host, .channel = channel};
    *socket_at(world, socket + 1) = (struct socket){.host = (uint16_t)peer, .channel = channel};
    return socket;
}

uint32_t tcp_connect_at(struct world *world, uint32_t host, uint32_t peer, uint8_t address,
                        uint8_t channel)
{
    uint32_t socket = new_connection(world, host, peer, channel);
    socket_at(world, socket)->state = SOCKET_DOWN;
    recovery_connect(world, socket, address);
    return socket;
}

uint32_t tcp_establish(struct world *world, uint32_t host, uint32_t peer, uint8_t channel)
{
    uint32_t socket = new_connection(world, host, peer, channel);
    socket_at(world, socket)->state = SOCKET_OPEN;
    socket_at(world, tcp_other_end(socket))->state = SOCKET_OPEN;
    return socket;
}

void tcp_expect_connections(struct world *world, uint32_t count)
{
    /* Room for more costs nothing until it is touched. */
    pool_reserve(&world->connections, 2 * count);
}

static inline uint32_t enqueue(struct world *world, uint32_t socket, uint32_t kind,
                               uint32_t message)
{
    uint32_t packet = pool_take(&world->packets);
    *packet_at(world, packet) = (struct packet){.sender = socket, .kind = kind, .message = message};
    struct socket *sender = socket_at(world, socket);
    if (sender->first)
        packet_at(world, sender->last)->next = packet;
    else
        sender->first = packet;
    sender->last = packet;
    return packet;
}

static struct packet dequeue(struct world *world, struct socket *sender)
{
    struct packet packet = *packet_at(world, sender->first);
    pool_give_back(&world->packets, sender->first);
    sender->first = packet.next;
    return packet;
}

static void drop_first(struct world *world, struct socket *sender)
{
    struct packet packet = dequeue(world, sender);
    if (packet.arrival && !packet.arrived)
        event_queue_cancel(world->queue, packet.arrival);
    if (packet.kind == WORLD_MESSAGE)
        world_after(world, 0, WORLD_DROPPED, packet.message);
}

static void drop_all_sent(struct world *world, uint32_t socket)
{
    recovery_end(world, socket);
    struct socket *sender = socket_at(world, socket);
    while (sender->first)
        drop_first(world, sender);
}

static bool first_has_arrived(const struct world *world, const struct socket *sender)
{
    return sender->first && packet_at(world, sender->first)->arrived;
}

static void drop_unread(struct world *world, uint32_t socket)
{
    struct socket *sender = socket_at(world, tcp_other_end(socket));
    while (first_has_arrived(world, sender))
        drop_first(world, sender);
}

void tcp_launch(struct world *world, uint32_t packet)
{
    struct packet *launched = packet_at(world, packet);
    int64_t delay_ns = path_delay_ns(world, socket_at(world, launched->sender)->host,
                                     socket_at(world, tcp_other_end(launched->sender))->host);
    launched->arrival = world_after(world, delay_ns, EVENT_ARRIVAL, packet);
}

static inline void transmit(struct world *world, uint32_t socket, uint32_t packet, uint32_t bytes)
{
    const struct socket *sender = socket_at(world, socket);
    bool connected = sender->state != SOCKET_DOWN;
    if (connected && socket_is_quiescent(sender) &&
        path_is_clean(world, sender->host, socket_at(world, tcp_other_end(socket))->host)) {
        tcp_launch(world, packet);
        return;
    }
    uint32_t segment_bytes = (uint32_t)world->network->mtu_bytes - HEADER_BYTES;
    packet_at(world, packet)->missing_segments = bytes ? (bytes - 1) / segment_bytes + 1 : 1;
    if (connected)
        recovery_send(world, socket, packet);
}

void tcp_send(struct world *world, uint32_t socket, uint32_t message, uint32_t bytes)
{
    g_assert(socket_at(world, socket)->state != SOCKET_CLOSED);
    transmit(world, socket, enqueue(world, socket, WORLD_MESSAGE, message), bytes);
}

static void send_close(struct world *world, uint32_t socket)
{
    transmit(world, socket, enqueue(world, socket, WORLD_CLOSED, 0), 0);
}

void tcp_close(struct world *world, uint32_t socket)
{
    struct socket *closing = socket_at(world, socket);
    g_assert(closing->state != SOCKET_CLOSED);
    bool was_open = closing->state == SOCKET_OPEN;
    closing->state = SOCKET_CLOSED;
    if (socket_at(world, tcp_other_end(socket))->state == SOCKET_CLOSED) {
        drop_all_sent(world, socket);
        drop_all_sent(world, tcp_other_end(socket));
        pool_give_back(&world->connections, socket / 2);
        return;
    }
    drop_unread(world, socket);
    if (was_open)
        send_close(world, socket);
    else
        drop_all_sent(world, socket);
}

void tcp_notify(struct world *world, uint32_t socket, enum world_event_kind kind)
{
    uint32_t packet = enqueue(world, tcp_other_end(socket), kind, 0);
    packet_at(world, packet)->arrived = true;
    world_after(world, 0, EVENT_READABLE, socket);
}

/* The peer is not told. It meets a reset when it next gets a packet through. */
void tcp_give_up(struct world *world, uint32_t socket)
{
    drop_all_sent(world, socket);
    if (socket_at(world, socket)->state == SOCKET_CLOSED)
        return;
    socket_at(world, socket)->state = SOCKET_DOWN;
    drop_all_sent(world, tcp_other_end(socket));
    tcp_notify(world, socket, WORLD_CLOSED);
}

/* A closed socket answers data with a reset, unless news of the close is already on its way. */
static void reject(struct world *world, uint32_t socket)
{
    drop_unread(world, socket);
    const struct socket *closed = socket_at(world, socket);
    if (closed->first && !closed->recovery)
        return;
    drop_all_sent(world, socket);
    send_close(world, socket);
}

bool tcp_wait_for_turn(struct world *world, uint32_t packet)
{
    struct packet *waiting = packet_at(world, packet);
    int64_t wait_ns =
        world_backlog_ns(world, socket_at(world, tcp_other_end(waiting->sender))->host);
    if (wait_ns <= 0)
        return false;
    /* The extra nanosecond lets a timer that waited for the same work run first. */
    waiting->arrival = world_after(world, wait_ns + 1, EVENT_TURN, packet);
    return true;
}

bool tcp_on_arrival(struct world *world, uint32_t packet, struct world_event *event)
{
    packet_at(world, packet)->arrived = true;
    uint32_t socket = tcp_other_end(packet_at(world, packet)->sender);
    const struct socket *receiver = socket_at(world, socket);
    if (receiver->state == SOCKET_CLOSED) {
        reject(world, socket);
        return false;
    }
    if (receiver->recovery)
        recovery_on_traffic(world, socket);
    return tcp_read(world, socket, event);
}

/* Checks everything afresh, so an EVENT_READABLE that outlives its connection is harmless. */
bool tcp_read(struct world *world, uint32_t socket, struct world_event *event)
{
    const struct socket *reader = socket_at(world, socket);
    struct socket *sender = socket_at(world, tcp_other_end(socket));
    if (reader->state == SOCKET_CLOSED || !world_running(world, reader->host) ||
        !first_has_arrived(world, sender))
        return false;
    struct packet packet = dequeue(world, sender);
    *event = (struct world_event){.kind = packet.kind,
                                  .subject = packet.message,
                                  .host = reader->host,
                                  .peer = sender->host,
                                  .socket = socket,
                                  .channel = reader->channel};
    if (packet.kind == WORLD_CLOSED)
        tcp_close(world, socket);
    else if (first_has_arrived(world, sender))
        world_after(world, 0, EVENT_READABLE, socket);
    return true;
}

/* Crashes are rare enough that listing each host's sockets, at half as much memory again, would not
 * pay. */
static void close_crashed(struct world *world)
{
    bool has_crashed = false;
    for (uint32_t host = 0; host < world->host_count; host++)
        has_crashed |= world->hosts[host].process == PROCESS_CRASHED;
    for (uint32_t socket = 2; has_crashed && socket < 2 * world->connections.used; socket++) {
        const struct socket *reviewed = socket_at(world, socket);
        if (reviewed->state != SOCKET_CLOSED &&
            world->hosts[reviewed->host].process == PROCESS_CRASHED)
            tcp_close(world, socket);
    }
}

/* One pass serves all the processes that crashed or woke at this instant. */
void tcp_review_sockets(struct world *world)
{
    world->socket_review_due = false;
    close_crashed(world);
    for (uint32_t index = 1; index < world->packets.used; index++) {
        const struct packet *packet = packet_at(world, index);
        if (packet->arrived && socket_at(world, packet->sender)->first == index)
            world_after(world, 0, EVENT_READABLE, tcp_other_end(packet->sender));
    }
}

bool tcp_would_refuse(const struct world *world, uint32_t host, uint32_t peer)
{
    return world->hosts[peer].process == PROCESS_CRASHED &&
           faults_passage(world, host, peer) == 1 && faults_passage(world, peer, host) == 1;
}

bool tcp_is_idle(const struct world *world, uint32_t socket)
{
    const struct socket *near = socket_at(world, socket);
    const struct socket *far = socket_at(world, tcp_other_end(socket));
    return near->state == SOCKET_OPEN && far->state == SOCKET_OPEN && !(near->first | far->first) &&
           socket_is_quiescent(near) && socket_is_quiescent(far) &&
           path_is_clean(world, near->host, far->host);
}
