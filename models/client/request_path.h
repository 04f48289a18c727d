/* request_path.h: one request's way from a client over the link, through the server's queue and
 * back, against a deadline. Its whole timing is drawn when it is sent, from the faults then in
 * force and their known ends, so a model needs events only for what it does at those times. A fault
 * that begins on the way is the model's to notice when the request is served. */
#pragma once
#include "sim/world/world.h"

/* As a timeout: the client knows at once when a server is cut off or frozen, and sends nothing. */
#define TIMEOUT_IDEAL 0

/* A server that is this far behind has run out of connections and buffers. */
#define LONGEST_BACKLOG_NS (10 * NS_PER_S)

enum trip_end {
    TRIP_ANSWERED,
    TRIP_REFUSED,   /* No process listens, or its backlog is full. */
    TRIP_TIMED_OUT, /* The request may still be served, before or after. */
};

struct trip {
    int64_t served_ns; /* When the server acts on it; TIME_NEVER if it never does. */
    int64_t ended_ns;  /* When the client knows. Never TIME_NEVER: TCP gives up in the end. */
    enum trip_end end;
};

/* A caller may settle whether a packet is lost, if chance allows either. */
enum packet_fate { PACKET_BY_CHANCE, PACKET_LOST, PACKET_PASSES };

struct request {
    uint32_t client, server; /* Hosts. */
    int64_t sent_ns;         /* The world's present, or later within a fused exchange. */
    int64_t timeout_ns;      /* TIME_NEVER for none, or TIMEOUT_IDEAL. */
    int64_t work_ns;         /* How long it keeps the server's one thread busy. */
    enum packet_fate first_packet;
    bool waits_its_turn; /* Behind the server's backlog, although it brings no work. */
};

/* False if the server is frozen, or cut off from the client in either direction. */
bool request_can_pass(const struct world *world, uint32_t client, uint32_t server);

/* Likewise, but a frozen server's kernel accepts, and a crashed one's does not. */
bool request_would_connect(const struct world *world, uint32_t client, uint32_t server);

/* The share of round trips that resending makes later than a limit, if packets are lost with these
 * chances on the way in and on the way out. */
double request_resent_late_share(double loss_in, double loss_out, int64_t limit_ns);

static inline int64_t draw_delay_ns(const struct distribution *delay, struct random *random)
{
    return bounded_delay_ns(distribution_draw_ns(delay, random));
}

/* For request_send alone. */
struct trip request_send_disturbed(struct world *world, const struct request *request,
                                   int64_t round_trip_ns);

static inline struct trip request_send(struct world *world, const struct request *request)
{
    const struct host *client = &world->hosts[request->client];
    const struct host *server = &world->hosts[request->server];
    int64_t round_trip_ns =
        network_round_trip_ns(world->network, client->zone, server->zone, &world->network_random);
    round_trip_ns = bounded_delay_ns(round_trip_ns);
    bool late = request->timeout_ns != TIMEOUT_IDEAL && round_trip_ns > request->timeout_ns;
    if (client->effects || server->effects || world->network->loss > 0 || request->work_ns ||
        request->waits_its_turn || late)
        return request_send_disturbed(world, request, round_trip_ns);
    return (struct trip){request->sent_ns + round_trip_ns / 2, request->sent_ns + round_trip_ns,
                         TRIP_ANSWERED};
}
