/* state.h: what a cluster is made of; private to the protocol's own files.
 *
 * Every node has a row of beliefs about every other. Gossip reads and writes the rows at random,
 * so the fields that it touches have dense arrays of their own, and the rest fills one cache line
 * a pair. Nodes and rows hold no pointers and lie in one block, which a copy moves whole.
 *
 * A time in _ms is on the node's own wall clock, where 0 is long ago. That clock leaves out
 * fast-forwarded time, so that pings keep their phases. A time that must grow old meanwhile is
 * marked "calendar", and is on view_calendar_ms instead. */
#pragma once
#include "models/redis/cluster/cluster.h"
#include "models/redis/cluster/invariants.h"
#include "models/redis/cluster/node/message.h"
#include "models/redis/cluster/node/report_table.h"
#include "models/redis/cluster/node/reshard_state.h"
#include "models/redis/server/server.h"
#include "sim/world/world.h"

enum channel { CHANNEL_BUS, CHANNEL_REPLICATION };
enum timer_kind {
    TIMER_TICK,
    TIMER_SAVED,
    TIMER_REPLICATION,
    TIMER_RESHARD,
    TIMER_EXIT,
    TIMER_TAKE_OVER
};
enum { MS_PER_S = 1000 };
/* A search of a row of codes passes over this many at once, in vector registers. */
enum { GLANCE_PEERS = 32 };

/* Of the codes. It ends with CODE_SPARE. */
static inline size_t row_length(size_t node_count)
{
    return (node_count + GLANCE_PEERS - 1) / GLANCE_PEERS * GLANCE_PEERS;
}

enum peer_flag {
    PEER_SELF = 1 << 0,
    PEER_STRANGER = 1 << 1, /* There is no record at all. */
    PEER_BANNED = 1 << 2, /* A stranger that was forgotten, and that gossip must not bring back. */
    PEER_HANDSHAKE = 1 << 3,
    PEER_OWED_MEET = 1 << 4,
    PEER_NO_ADDRESS = 1 << 5,
    PEER_UNLINKED = 1 << 6,
    PEER_PINGED = 1 << 7, /* It has a ping time. */
    PEER_PFAIL = 1 << 8,
    PEER_FAIL = 1 << 9,
    PEER_REPORTED = 1 << 10, /* The node's report table has a column for it. */
    PEER_REPLICA = 1 << 11,
    PEER_WANTS_REPLICA = 1 << 12,       /* R60 */
    PEER_SEES_PRIMARY_FAILED = 1 << 13, /* V14 */
    PEER_REFUSED = 1 << 14,             /* Its link is one that will not outlast this tick. */

    PEER_UNKNOWN = PEER_STRANGER | PEER_HANDSHAKE,
    PEER_SUSPECTED = PEER_PFAIL | PEER_FAIL,
    /* Neither of these is plain; see pong_time.h. */
    PEER_UNWATCHED = PEER_SELF | PEER_STRANGER | PEER_NO_ADDRESS,
    PEER_EVENTFUL = PEER_HANDSHAKE | PEER_UNLINKED | PEER_REFUSED | PEER_PINGED | PEER_SUSPECTED |
                    PEER_REPORTED,
};

/* A node's record of itself holds its own role, shard and config epoch. */
struct peer {
    int64_t ping_ms, data_ms;
    int64_t link_ms; /* When the last connect, or the handshake, began. */
    union {
        int64_t fail_ms;     /* Calendar. */
        int64_t ban_ends_ms; /* Calendar. */
        int64_t handshake_ms;
    };
    int64_t voted_ms; /* Calendar: for one of its replicas. */
    int64_t offset;
    uint32_t config_epoch;
    uint32_t socket; /* The outbound link. */

    int16_t primary, shard;
    uint8_t address; /* Of its host, as last heard. */
};

struct shard_view {
    int64_t orphaned_ms; /* Calendar; 0 unless its owner is an orphan. */
    int32_t owner;
    bool disowned; /* R50: its owner has stopped claiming it. */
};

struct election {
    int64_t start_ms; /* Calendar. */
    uint32_t epoch;
    int votes, rank, shard_rank;
    bool requested, concluded;
    enum notice_reason obstacle; /* The last one that was announced. */
};

struct manual_failover {
    int64_t ends_ms;       /* 0: there is none. */
    int64_t paused_offset; /* A replica's target, once it has heard it. */
    int replica;           /* On a primary: the one that asked. */
    bool heard_offset, can_start;
};

/* See saving.h. */
struct held_message {
    bool waiting;
    enum message_type type;
    int recipient;
};

/* See node_table.h. */
struct table_place {
    int row;
    int bucket_count; /* 0: the table must be rebuilt before the next draw. */
    int shift;
    int64_t next_sample;
};

/* See node_table.h. Samples are numbered as they are drawn. */
struct shared_table {
    int bucket_count; /* 0 until it is first needed. */
    int64_t oldest_sample, samples_drawn;
};

/* All that is lost with the process. */
struct process {
    int64_t tick_ns, tick_period_ns; /* When tick `tick_number` ran, or would have. */
    int64_t tick_number;
    int64_t armed_ns; /* The next tick that will really run. */
    event_id armed;
    bool tick_has_waited; /* For a busy thread, which it does only once. */
    uint64_t hash_seed;
    struct table_place table;
    int pfail_count, pfails_to_gossip, ban_count;
    bool ok, migration_due;
    int64_t first_evaluation_ms, minority_ms;
    enum notice_reason trouble; /* As last evaluated. Only a change of flags or slots alters it. */
    struct election election;
    struct manual_failover manual;
    int64_t saved_ns; /* When its last save of nodes.conf ends. */
    struct held_message held;
};

struct node {
    uint64_t id; /* Only its order matters. */
    int host;
    int known_count, voter_count;
    uint32_t current_epoch, vote_epoch;
    uint32_t pong_origin; /* See pong_time.h. */
    struct process process;
};

/* What a process runs. */
struct node_config {
    const struct redis_settings *settings;
    const struct version_rules *rules;
    int64_t timeout_ms, ping_interval_ms;
};

struct cluster {
    const struct redis_settings *settings;
    struct node_config configs[2]; /* Before a host's rollout, and after it. */
    const bool *no_failover;       /* For each host. */
    int host_count, node_count, shard_count;
    const struct slot_map *slots;            /* NULL unless requests are served. */
    const struct reshard_plan *reshard_plan; /* NULL until a resharding is due. */
    int claim_words;                         /* See slot_claims.h; 0 without resharding. */
    struct world *world;
    struct node_observer observer;
    bool stopped;
    bool has_prompt_pings; /* See prompt_ping.h. */
    uint64_t seed, stream; /* Its latest, to name in the report of a bug. */

    struct random random;
    int64_t wall_origin_ns;
    struct bus_counters counters;
    int64_t memory_ends_ns; /* On world_calendar_ns. */
    int last_new_node;
    struct shared_table shared_table;
    struct reshard reshard;
    struct message_store messages;
    struct servers servers;
    struct report_table *report_tables; /* For each node. */

    char *block;
    size_t block_bytes;
    struct peer *peers;
    struct shard_view *shards;
    struct node *nodes;
    struct node_history *histories; /* The invariant checker's. */
    uint32_t *pongs;                /* See pong_time.h. */
    int32_t *node_on_host;
    int32_t *reshard_primaries; /* By shard, as the resharding tool found them. */
    uint64_t *claims;
    uint16_t *flags;
    uint16_t *members, *bucket_starts, *samples; /* See node_table.h. */
    uint8_t *sample_sets;
    uint8_t *codes;            /* See pong_time.h. */
    int16_t *untouched_shards; /* For each node; see prompt_ping.h. */

    /* Scratch space, which carries nothing from one event to the next. */
    struct message *inbox;
    uint16_t *watched, *listed; /* Peers for a tick, and for a message. */
    uint8_t *marks;             /* As long as a row of codes. */
    struct pinged_peer {
        uint16_t peer;
        bool is_routine;
    } * pinged; /* See prompt_ping.h. */
    int pinged_count;
    uint64_t
        *drawn_for; /* The number of the last message or sample that each node was drawn for. */
    uint64_t draw_number;
};

/* One node at one instant, with its rows at hand. It lasts for one event. */
struct view {
    struct cluster *cluster;
    const struct node_config *config;
    struct node *node;
    int self;
    int64_t now_ms;
    uint16_t *flags;
    uint32_t *pongs;
    uint8_t *codes;
    struct peer *peers;
    struct shard_view *shards;
    bool state_due, election_due; /* Work for before the node sleeps (R5). */
};

static inline struct view view_of(const struct cluster *cluster, int node)
{
    size_t row = (size_t)node * cluster->node_count;
    int64_t clock_ns = world_clock_ns(cluster->world, cluster->nodes[node].host);
    return (struct view){
        .cluster = (struct cluster *)cluster,
        .config = &cluster->configs[cluster->world->hosts[cluster->nodes[node].host].rolled],
        .node = &cluster->nodes[node],
        .self = node,
        .now_ms = (uint64_t)(cluster->wall_origin_ns + clock_ns) / NS_PER_MS,
        .flags = cluster->flags + row,
        .pongs = cluster->pongs + row,
        .codes = cluster->codes + node * row_length(cluster->node_count),
        .peers = cluster->peers + row,
        .shards = cluster->shards + (size_t)node * cluster->shard_count,
    };
}

/* The process that a node runs in. That is another node's once its ID has been retired. */
static inline const struct server *server_of(const struct cluster *cluster, int node)
{
    return &cluster->servers.on_host[cluster->nodes[node].host];
}

static inline const struct server *view_server(const struct view *view)
{
    return server_of(view->cluster, view->self);
}

static inline int64_t view_calendar_ms(const struct view *view)
{
    return view->now_ms + view->cluster->world->fast_forwarded_ns / NS_PER_MS;
}

/* NOBODY on a primary. */
static inline int view_primary(const struct view *view)
{
    return view->peers[view->self].primary;
}

static inline bool view_is_replica(const struct view *view, int peer)
{
    return view->flags[peer] & PEER_REPLICA;
}

static inline bool view_is_voter(const struct view *view, int peer)
{
    return view->peers[peer].shard != NOBODY;
}

static inline int view_quorum(const struct view *view)
{
    return view->node->voter_count / 2 + 1;
}

static inline bool view_holds_writes(const struct view *view)
{
    const struct process *process = &view->node->process;
    return (process->manual.ends_ms || server_pauses_writes(view_server(view))) &&
           !view_is_replica(view, view->self);
}

/* Whether the peer's host is still where this node last heard that it was. */
static inline bool view_has_address(const struct view *view, int peer)
{
    const struct cluster *cluster = view->cluster;
    return view->peers[peer].address == cluster->world->hosts[cluster->nodes[peer].host].address;
}

/* Fills in the time and the node, checks the invariants, and tells the observer. */
void view_notify(const struct view *view, struct notice notice);

/* Flags, roles or slots have changed, and the cluster state may follow. */
static inline void view_changed(struct view *view)
{
    view->state_due = true;
    view->node->process.migration_due = true;
}

/* Whether the node's shard is; see prompt_ping.h. */
static inline bool cluster_is_untouched(const struct cluster *cluster, int node)
{
    return cluster->untouched_shards[node] != NOBODY;
}

/* Something has happened to a node, so its shard is no longer untouched. */
static inline void cluster_touch(const struct cluster *cluster, int node)
{
    int16_t *shards = cluster->untouched_shards, shard = shards[node];
    for (int other = 0; shard != NOBODY && other < cluster->node_count; other++)
        if (shards[other] == shard)
            shards[other] = NOBODY;
}

/* The node is changing its record of a peer, which may be itself. Once either of the two is
 * touched, they read each other's headers. */
static inline void view_touch(const struct view *view, int peer)
{
    if (cluster_is_untouched(view->cluster, view->self))
        cluster_touch(view->cluster, peer);
}
