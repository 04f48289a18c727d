/* internal.h: the records and events that the files of sim/world share. Not for models. */
#pragma once
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

enum internal_event {
    EVENT_ARRIVAL = WORLD_INTERNAL, /* subject: a packet */
    EVENT_TURN,                     /* subject: a packet that has waited for a busy host */
    EVENT_READABLE,                 /* subject: a socket */
    EVENT_RECOVERY,                 /* subject: a socket */
    EVENT_SOCKET_REVIEW,
    EVENT_EFFECT, /* subject: an effect */
};

enum socket_state {
    SOCKET_CLOSED,
    SOCKET_DOWN, /* Connecting, or failed without the process knowing yet. */
    SOCKET_OPEN,
};

struct socket {
    uint32_t first, last; /* The packets sent from this end and not yet read at the other. */
    uint32_t recovery;    /* 0 while all that was sent is acknowledged, or is sure to be. */
    /* The round-trip estimator, counting only what lost acknowledgements have added. */
    uint16_t excess_ms, deviation_ms;
    uint16_t host;
    uint8_t state, channel;
};

/* A whole message. A process learns of a connect or a close through one too, which keeps those in
 * order with the data, and holds them while it is paused. */
struct packet {
    uint32_t next, sender;
    uint32_t kind; /* The world_event_kind that reading it gives. */
    uint32_t message;
    event_id arrival;
    uint32_t missing_segments;
    bool arrived;
};

enum recovery_timer { TIMER_NONE, TIMER_SYN, TIMER_HANDSHAKE, TIMER_RESEND, TIMER_ACK };

/* The sender's state while it waits for an acknowledgement that may not come. */
struct recovery {
    event_id timer;
    int64_t unacknowledged_ns; /* When the oldest unacknowledged copy got through, or TIME_NEVER. */
    uint8_t awaited;           /* enum recovery_timer */
    uint8_t timeouts;          /* In a row. */
    uint8_t address;           /* That its SYNs go to. */
    bool probed;               /* The one tail-loss probe is spent. */
    bool gap;                  /* The segment that a timeout would resend is missing. */
    bool heard; /* The peer has news for the sender, which any packet from it will bring. */
};

enum effect_phase {
    EFFECT_UNUSED,
    EFFECT_QUEUED,    /* Behind a rollout's earlier steps. */
    EFFECT_ANNOUNCED, /* Its WORLD_STOP_DUE is on the way. */
    EFFECT_STOPPING,  /* The model is stopping the process. */
    EFFECT_WAITING,
    EFFECT_IN_FORCE,
    EFFECT_RETURNING, /* It has ended, and its rollout probes the host until that is ready. */
};

/* One fault on one host. */
struct effect {
    uint32_t next; /* In its host's list. */
    uint32_t fault, host, occurrence;
    enum effect_phase phase;
    bool outlived;            /* The process that it began on has been replaced. */
    uint32_t rollout;         /* The number of its first occurrence; 0 outside a rollout. */
    int64_t rollout_began_ns; /* On the calendar. */
    int64_t duration_ns;
    int64_t due_ns; /* Of the next phase. */
    event_id timer;
};

static inline struct socket *socket_at(const struct world *world, uint32_t socket)
{
    return POOL_AT(&world->connections, struct socket, socket);
}

/* Whether the socket has nothing to recover from, and no memory of it. */
static inline bool socket_is_quiescent(const struct socket *socket)
{
    return !(socket->recovery | socket->excess_ms | socket->deviation_ms);
}

static inline struct packet *packet_at(const struct world *world, uint32_t packet)
{
    return POOL_AT(&world->packets, struct packet, packet);
}

static inline struct effect *effect_at(const struct world *world, uint32_t effect)
{
    return POOL_AT(&world->effects, struct effect, effect);
}

static inline const struct fault *fault_of(const struct world *world, const struct effect *effect)
{
    return &world->plan->faults[effect->fault];
}

/* path.c: what the network and the faults in force do to a packet. */
static inline bool path_is_clean(const struct world *world, uint32_t from, uint32_t to)
{
    return !(world->hosts[from].effects | world->hosts[to].effects) && world->network->loss == 0;
}
int64_t path_delay_ns(struct world *world, uint32_t from, uint32_t to);

/* tcp.c */
void tcp_launch(struct world *world, uint32_t packet);
/* Tells the socket's process, as soon as it runs, of a WORLD_CONNECTED or a WORLD_CLOSED. */
void tcp_notify(struct world *world, uint32_t socket, enum world_event_kind kind);
void tcp_give_up(struct world *world, uint32_t socket);
/* Returns whether the packet has to wait for its reader to finish other work. */
bool tcp_wait_for_turn(struct world *world, uint32_t packet);
bool tcp_on_arrival(struct world *world, uint32_t packet, struct world_event *event);
bool tcp_read(struct world *world, uint32_t socket, struct world_event *event);
void tcp_review_sockets(struct world *world);

/* recovery.c: handshakes and retransmission. */
void recovery_connect(struct world *world, uint32_t socket, uint8_t address);
void recovery_send(struct world *world, uint32_t socket, uint32_t packet);
void recovery_on_timer(struct world *world, uint32_t socket);
void recovery_on_traffic(struct world *world, uint32_t socket);
void recovery_end(struct world *world, uint32_t socket);

/* rollout.c */
/* Sets off a rollout's next step. False if it has none left. */
bool rollout_take_step(struct world *world, uint32_t rollout, int64_t delay_ns);
void rollout_await(struct world *world, uint32_t effect);
bool rollout_host_is_ready(const struct world *world, const struct effect *effect);
bool rollout_on_probe(struct world *world, uint32_t index, struct world_event *event);

/* faults.c */
void effect_set_timer(struct world *world, uint32_t index, int64_t delay_ns);
/* Sets an effect off that has no timer yet. */
void effect_launch(struct world *world, uint32_t index, int64_t delay_ns);
void effect_discard(struct world *world, uint32_t index);
bool faults_on_timer(struct world *world, uint32_t effect, struct world_event *event);
