/* state.h: what a group is made of; private to this folder.
 *
 * Times in _ms are on the sentinel's wall clock, which a fast-forward leaves alone. Those that must
 * grow old meanwhile are on its calendar, as their comments say. */
#pragma once
#include "models/redis/sentinel/group.h"
#include "models/redis/sentinel/invariants.h"

enum {
    PING_PERIOD_MS = SENTINEL_PING_PERIOD_NS / NS_PER_MS,
    INFO_PERIOD_MS = SENTINEL_INFO_PERIOD_NS / NS_PER_MS,
    HELLO_PERIOD_MS = 2000,
    LONGEST_DESYNC_MS = 1000,
    HELLO_BYTES = 150,
};

/* A sentinel has both to each server, and the first to each other sentinel. */
enum channel { CHANNEL_COMMANDS, CHANNEL_HELLOS, CHANNEL_REPLICATION };
enum timer { TIMER_SENTINEL, TIMER_SERVER, TIMER_REPLICATION, TIMER_EXIT, TIMER_SAVED };

/* A reply has its request's type. */
enum message_type {
    MESSAGE_PING,
    MESSAGE_INFO,
    MESSAGE_HELLO,
    MESSAGE_ASK,
    MESSAGE_REPLICAOF,
    MESSAGE_SUBSCRIBE
};

/* What a sentinel reads in INFO. */
struct report {
    int primary; /* NOBODY if it is one. */
    bool link_is_up;
    int64_t link_down_ms; /* 0 if it is up, or has not been since the server started. */
    int64_t offset;
    uint64_t run_id;
};

struct message {
    uint8_t type, channel;
    bool is_reply;
    bool flag;          /* In a reply. PING: -LOADING; ASK: it holds the primary as down. */
    bool is_in_transit; /* TCP has it. */
    int sentinel, peer; /* The hosts that opened its connection, and that accepted it. */
    uint32_t socket;    /* The sentinel's end. */
    int primary;        /* The one that it names, or NOBODY. */
    union {
        struct report report;
        struct {
            uint32_t epoch, config_epoch;
            int author; /* Of a hello; in an ASK, the candidate, or the one that has the vote. */
            int former; /* REPLICAOF NO ONE, for oracles: the primary that is being replaced. */
            enum notice_reason reason;
        };
    };
};

struct connection {
    uint32_t socket;
    bool accepted; /* The peer has read from it, and has not closed it. */
    int64_t opened_ms;
};

enum reconfiguration { RECONF_NONE, RECONF_SENT, RECONF_IN_PROGRESS, RECONF_DONE };

/* What one sentinel keeps about another host. */
struct instance {
    struct connection connections[2];
    uint8_t unanswered[MESSAGE_ASK + 1]; /* By type, on the present connection. */
    bool is_down;                        /* SDOWN */
    int64_t dialled_ms, answered_ms;
    int64_t waiting_since_ms; /* For the answer to any ping; or 0. */
    int64_t published_ms, heard_hello_ms, informed_ms;
    int64_t down_since_ms; /* Calendar. It stays when SDOWN ends. */

    /* Of a server. */
    struct report report;
    int64_t role_since_ms, primary_since_ms; /* Calendar: since when it has reported those. */
    enum reconfiguration reconfiguration;
    int64_t reconfigured_ms;

    /* Of a sentinel: its latest reply. */
    bool agrees;
    int vote;
    uint32_t vote_epoch;
    int64_t replied_ms;
};

enum stage {
    STAGE_NONE,
    STAGE_ELECTION,
    STAGE_SELECTION,
    STAGE_COMMAND,
    STAGE_PROMOTION,
    STAGE_RECONFIGURATION
};

/* What a sentinel forgets when it switches to another primary. */
struct failover {
    bool is_down; /* ODOWN */
    bool is_forced, has_told_of_delay;
    enum stage stage;
    uint32_t epoch;
    int vote, promoted;
    int64_t stage_ms;
    int64_t tried_ms;    /* Calendar: when it last stood or voted, with a random delay. */
    int64_t rebooted_ms; /* When the primary was found restarted, until its next PONG; or 0. */
};

struct sentinel {
    /* These four are kept in sentinel.conf. */
    int primary;
    uint32_t epoch, config_epoch, vote_epoch;
    struct failover failover;
    int64_t ticked_ns; /* Calendar. */
    int64_t tilt_ms;   /* When TILT began, or 0. */
    /* Ticks with nothing to do are slept through, and replayed if something happens meanwhile. */
    int64_t due_ms; /* The earliest deadline that the present tick has found, or 0 once it acts. */
    int64_t slept_ns; /* Since when, on now_ns; or TIME_NEVER. */
    struct random periods;
};

/* The process on a host. */
struct process {
    event_id timer;  /* 0 if it is overdue, or the process is dead. */
    bool has_waited; /* That timer has been put off for other work already. */
    struct sentinel sentinel;
    /* Of a server. */
    int configured_primary; /* In its redis.conf. */
    uint32_t promoted_in;
    uint64_t run_id;
    int64_t second_ns; /* When its once-a-second work is next due. */
    bool is_loading;
};

struct group {
    const struct redis_settings *redis;
    const struct sentinel_settings *config;
    int64_t down_after_ms, failover_timeout_ms;
    int server_count, host_count;
    bool has_quick_network; /* See is_uneventful. */
    struct world *world;
    struct node_observer observer;
    bool stopped;
    uint64_t seed, stream; /* Its latest, to name in the report of a bug. */

    struct random random;
    struct bus_counters traffic;
    struct ballots ballots;
    struct servers servers;
    struct pool messages;
    int role_changes_on_their_way;
    struct process *processes;
    struct instance *instances; /* A row for each sentinel. */
};

/* One sentinel at one instant. It lasts for one event. */
struct view {
    struct group *group;
    struct sentinel *own;
    struct instance *instances;
    int self;
    int64_t now_ms, calendar_ms;
};

/* Wall clocks start far enough from 0 for that to be long ago, whatever steps they take. */
#define WALL_EPOCH_NS (10 * NS_PER_YEAR)

static inline struct instance *instances_of(const struct group *group, int sentinel)
{
    return group->instances + (ptrdiff_t)(sentinel - group->server_count) * group->host_count;
}

static inline struct view view_of(const struct group *group, int sentinel)
{
    int64_t now_ms =
        (int64_t)((uint64_t)(WALL_EPOCH_NS + world_clock_ns(group->world, sentinel)) / NS_PER_MS);
    return (struct view){(struct group *)group,
                         &group->processes[sentinel].sentinel,
                         instances_of(group, sentinel),
                         sentinel,
                         now_ms,
                         now_ms + (int64_t)((uint64_t)group->world->fast_forwarded_ns / NS_PER_MS)};
}

#define for_each_server(each, group) for (int(each) = 0; (each) < (group)->server_count; (each)++)
#define for_each_sentinel(each, group)                                                             \
    for (int(each) = (group)->server_count; (each) < (group)->host_count; (each)++)

static inline bool is_connected(const struct view *view, int host)
{
    const struct connection *connections = view->instances[host].connections;
    return connections[CHANNEL_COMMANDS].socket &&
           (host >= view->group->server_count || connections[CHANNEL_HELLOS].socket);
}

static inline int announced_primary(const struct sentinel *sentinel)
{
    return sentinel->failover.stage == STAGE_RECONFIGURATION ? sentinel->failover.promoted
                                                             : sentinel->primary;
}

/* group.c */
void group_notify(struct group *group, int host, struct notice notice);
void group_arm(struct group *group, int host,
               int64_t delay_ns); /* In place of the process's timer. */
/* It leaves once its sender has saved its configuration, if the connection has lasted. */
void group_send(struct group *group, const struct message *message);
void group_command(const struct view *view, int host, struct message message);
void group_reply(struct group *group, const struct message *request, struct message reply);
void group_save(const struct view *view);

/* monitor.c: a sentinel's timer, its connections, and what it learns on them. */
void monitor_settle(const struct view *view);
/* Gives its periodic commands the unrelated phases that they drift into over minutes. */
void monitor_scatter(const struct view *view);
void monitor_restart(const struct view *view);
void monitor_tick(const struct view *view);
void monitor_wake(const struct view *view); /* Something has happened, so its next tick must run. */
bool monitor_would_tilt(const struct view *view);
void monitor_on_request(const struct view *view, const struct message *request);
void monitor_on_reply(const struct view *view, const struct message *reply);
void monitor_switch(const struct view *view, int primary);

/* failover.c: from ODOWN to the switch, and what a sentinel mends outside a failover. */
void failover_step(const struct view *view);
bool failover_force(const struct view *view);
void failover_on_ask(const struct view *view, const struct message *request);
void failover_on_report(const struct view *view, int server);
/* N13, but for the tests of whether the sentinel has heard from it lately. */
bool failover_is_eligible(const struct view *view, int server);

/* monitored.c: the servers' side. */
void monitored_tick(struct group *group, int host);
void monitored_on_request(struct group *group, const struct message *request);
void monitored_on_replication(struct group *group, const struct world_event *event);
void monitored_restart(struct group *group, int host, enum comeback comeback);
struct report monitored_report(const struct group *group, int host);
enum write_access monitored_write_access(const struct group *group, int host);
