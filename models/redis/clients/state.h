/* state.h: what an application is made of; private to this folder. */
#pragma once
#include "models/client/request_path.h"
#include "models/redis/clients/application.h"

/* Keeps a client with no back-off on a network with no delay from standing still in time. */
#define SHORTEST_WAIT_NS (10 * NS_PER_US)
#define LONGEST_HOLD_NS (3600 * NS_PER_S)

/* Events of the application's own queue. The subject is a call, unless noted. */
enum step {
    STEP_SEND,
    STEP_SERVE,
    STEP_COUNT_COPIES,
    STEP_ERROR,
    STEP_REFRESH,     /* Its back-off is over, and it refreshes the map before it goes on. */
    STEP_REFRESHED,   /* A client. */
    STEP_REDIAL,      /* A client times the hosts, plus a host. */
    STEP_OFFER,       /* Likewise. */
    STEP_SWITCH,      /* Likewise: it hears that the host is the new primary. */
    STEP_KILLED,      /* Likewise: the host closes its connections. */
    STEP_CLOSE,       /* None. */
    STEP_ROUND,       /* None. */
    STEP_REFRESH_DUE, /* A client. */
};

/* One request, over all its attempts. It lives on the stack until it has to wait for something. */
struct call {
    uint32_t key, client;
    int64_t began_ns;
    int64_t called_ns;  /* When the library got it, which is later if the client was frozen. */
    int64_t expires_ns; /* When the client gives up on this attempt. */
    int64_t return_ns;  /* The length of the reply's way back. */
    int64_t held_ns;    /* When the server began to hold it. */
    int64_t offset;     /* What its WAIT waits for. */
    event_id step;      /* What it waits for. */
    int host;           /* Where it is, or is to go next; NOBODY to go by the map. */
    int redirector;     /* The host that last answered MOVED. */
    int identity;       /* Of the server that applied it, during a WAIT. */
    uint16_t slot, key_count;
    uint16_t zone; /* Of the real client, for which a sample's may stand. */
    uint16_t attempts, redirects, connection_errors;
    uint8_t error; /* enum attempt_error */
    struct route_request route;
    bool troubled;
    bool has_waited;        /* Time passed before its present step. */
    bool holds_connection;  /* Of a pool, until its step is taken. */
    bool failed_to_connect; /* That is how its attempt will end. */
    bool goes_anywhere;     /* Its next attempt is at a random primary. */
    bool unsampled;         /* It is counted nowhere; see pooling.c and rounds.c. */
    bool orphaned; /* A write that the client has given up on, but the server will still read. */
    bool waiting;  /* This record of the pool is in use. */
};

/* Where a call waits: its record in application.calls, and the step that will resume it. */
struct deferral {
    uint32_t record;
    event_id step;
};

struct call_list {
    GArray *items; /* struct listed_call; NULL until there is one. */
    guint first;   /* Those before it have gone. */
};

struct listed_call {
    struct deferral deferral;
    int64_t since_ns;
};

/* One client's connections to one host. */
struct connections {
    struct call_list waiting; /* For a reconnect, or for a connection from the pool. */
    struct call_list sent;    /* Those in trouble, which wait for a reply. */
    bool stalled;             /* The shared one will be closed, for want of a reply. */
    bool prompts_refreshes;   /* A failed request has done so, since the host last changed. */
    bool closed;              /* None is open and free, so a request has to connect. */
    int64_t failed_connects;  /* Simulated ones in a row, */
    int64_t first_failed_ns;  /* since this time. */

    uint32_t busy;        /* Of the pool. */
    int64_t unsampled_ns; /* When the next unsampled request comes, or came; or TIME_NEVER. */
    double unsampled_per_s;
    int shard;               /* That those are for, */
    int64_t left_ns;         /* and when it left this host in the client's map; or TIME_NEVER. */
    GArray *unsampled_spans; /* If the newest is served first, those that came before; or NULL. */
    event_id offer;

    uint32_t dials;     /* Reconnects in a row, with the next; 0 while connected. */
    int64_t alarmed_ns; /* When they began, or last caused a refresh. */
    int64_t detours_from_ns;
    event_id redial;
};

/* The coming end of a client's connections to a host. It is on the calendar, to outlast
 * fast-forwards. */
struct closing {
    int64_t calendar_ns;
    uint32_t client;
    int host;
    enum closing_cause { CLOSING_UNANSWERED, CLOSING_IDLE, CLOSING_UNLISTED } cause;
};

struct client {
    int32_t *host_of_shard;
    /* For each host: its first replica, or the next of its primary's; NULL unless those are read.
     */
    struct replica_link {
        int32_t first, next;
    } * replicas;
    uint8_t *addresses; /* For each host. */
    bool *unlisted;     /* For each host: its last refresh left it out. */
    /* From slot to host, where the map knows better than by the slot's first shard; or NULL. */
    GHashTable *patches;
    struct connections **connections; /* For each host, as it is needed; NULL until one is. */
    /* When the last refresh began: on the clock, for the phase of periodic ones, and on the
     * calendar. */
    int64_t refreshed_ns, refreshed_calendar_ns;
    event_id refresh;        /* The step that ends the one under way, or 0; */
    int64_t refresh_ends_ns; /* and its time. */
    int64_t drawn_until_ns;  /* Rounds have planned its requests to healthy shards this far. */
    bool has_restarted;
    int source; /* The host that answers that refresh, or NOBODY. */
    uint32_t moves;
    uint32_t map_changes; /* By refreshes, since the cluster last changed. */
};

/* A span of quiescence, whose requests stand for those of the time that is skipped after it. */
struct watch {
    bool open;
    int64_t since_ns;          /* When the quiescence began. */
    int64_t lag_ns;            /* How long the clients then took to come to theirs. */
    int64_t fast_forwarded_ns; /* Of it, so far. */
    int64_t opened_ns;
    int64_t room_ns;                     /* What is left of it. */
    int64_t errors, bad, troubled_calls; /* The counts at that time, */
    struct progress *streams;            /* and each host's stream. */
};

/* See rounds.c. */
struct rounds {
    event_id next;  /* 0 while there are none, */
    int64_t gap_ns; /* as is this. */
    int64_t last_calendar_ns;
    int64_t changed_ns; /* When a fault last began or ended, or the deployment acted on one. */
    bool *settled;      /* For each shard: no client has anything to learn about it. */
};

struct application {
    const struct demand *demand;
    const struct client_settings *settings;
    struct backend backend;
    struct servers *servers; /* The backend's, */
    struct world *world;     /* as is this. */
    struct application_observer observer;
    struct random random;

    struct arrivals arrivals;
    struct arrival next;
    int64_t origin_ns; /* The cluster's time at the stream's time 0. */
    struct event_queue *steps;
    uint32_t pending_steps;
    int64_t stepping_ns; /* The time of the last step to leave that queue. */
    struct pool calls;
    struct client *clients;
    GArray *closings; /* struct closing, earliest first. */
    event_id next_closing;
    struct host *noticed; /* The world's hosts, as of the last noticing_review. */
    bool has_noticed_faults;
    int64_t cluster_changed_ns;
    int64_t changed_ns; /* When a client last lost a connection, or mended its map. */

    int64_t last_trouble_ns, last_bad_ns; /* On the calendar. */
    uint32_t troubled_calls;
    int64_t requests, errors, bad, hops;                /* Simulated ones. */
    int64_t *served_on_host, served, served_by_busiest; /* The last two as of the last count. */
    double stale, cross_zone_bytes;
    double fast_forwarded_requests, fast_forwarded_errors, fast_forwarded_bad;
    struct watch watch;
    struct rounds rounds;
    int64_t least_watch_ns; /* See application_watch_ns. */
    int64_t lost_to_split;  /* Under Sentinel: those counted since there have been two primaries. */
    int64_t *promised_by_shard; /* All that were acknowledged, less those found missing. */
};

static inline event_id application_plan(struct application *application, int64_t at_ns,
                                        enum step step, uint32_t subject)
{
    application->pending_steps++;
    return event_queue_push(application->steps, (struct event){at_ns, step, subject});
}

/* The same, for a step that concerns a client's connections to a host. */
static inline event_id application_plan_link(struct application *application, int64_t at_ns,
                                             enum step step, uint32_t client, int host)
{
    return application_plan(application, at_ns, step,
                            client * application->backend.host_count + host);
}

/* Harmless if the step has been taken. */
static inline void application_cancel(struct application *application, event_id step)
{
    application->pending_steps -= event_queue_cancel(application->steps, step);
}

static inline uint32_t application_host(const struct application *application, uint32_t client)
{
    return application->demand->has_own_hosts ? (uint32_t)application->backend.host_count + client
                                              : application->world->host_count - 1;
}

static inline uint32_t application_zone(const struct application *application, uint32_t client)
{
    return client % (uint32_t)application->world->network->zones;
}

/* Its host, for a client that is about to send. A shared host moves to its zone. */
static inline uint32_t application_sender(const struct application *application, uint32_t client,
                                          uint32_t zone)
{
    uint32_t host = application_host(application, client);
    application->world->hosts[host].zone = (uint16_t)zone;
    return host;
}

static inline struct backend_role application_role_on(const struct application *application,
                                                      int host)
{
    return application->backend.calls->role(application->backend.self, host);
}

/* application.c. The backend's true_primaries. Free it. */
int *application_true_primaries(const struct application *application);

/* call.c */
void call_begin(struct application *application, const struct arrival *arrival);
void call_begin_unsampled(struct application *application, uint32_t client, int shard, int host,
                          int64_t began_ns);
/* `host` is the shard's primary in the client's map, or a replica to read from. */
void call_begin_in_round(struct application *application, uint32_t client, int shard, int host,
                         bool writes, int64_t at_ns);
void call_resume(struct application *application, enum step step, struct call *call);
void call_finish(struct application *application, const struct call *call, int64_t ended_ns,
                 bool failed);
void call_fail(struct application *application, struct call *call, int64_t at_ns);
void call_note_trouble(struct application *application, struct call *call);
/* When the deadline will cut its present wait short, or TIME_NEVER. */
int64_t call_interruption_ns(const struct application *application, const struct call *call);
/* Both keep a copy of the call for later, so the caller's is done with. */
struct deferral call_defer(struct application *application, const struct call *call, enum step step,
                           int64_t at_ns);
struct deferral call_await_error(struct application *application, struct call *call,
                                 enum attempt_error error, int64_t at_ns);
/* Like the last, for an error that nothing can forestall. It may be handled at once. */
void call_meet_error(struct application *application, struct call *call, enum attempt_error error,
                     int64_t at_ns);
void call_take_step(struct application *application, enum step step, uint32_t record);
/* Cancels the step of a deferred call, gives up its record, and returns the call. */
struct call call_wake(struct application *application, struct deferral deferral);

/* call_list.c. A call leaves a list by itself when its step is taken. */
void call_list_add(const struct application *application, struct call_list *list,
                   struct deferral deferral);
const struct listed_call *call_list_first(const struct application *application,
                                          struct call_list *list); /* Or NULL. */
const struct listed_call *call_list_last(const struct application *application,
                                         struct call_list *list); /* Or NULL. */
/* Cancels the step of the first, and takes that call back. False if there is none. */
bool call_list_take(struct application *application, struct call_list *list, struct call *call);
struct call_list call_list_copy(struct call_list list);
void call_list_clear(struct call_list *list);

/* handling.c */
void handling_answer(struct application *application, struct call *call, int64_t at_ns);
void handling_answer_late(struct application *application, struct call *call);
void handling_count_copies(struct application *application, struct call *call);

/* discovery.c */
void discovery_on_switch(struct application *application, uint32_t client, int primary);
void discovery_on_killed(struct application *application, uint32_t client, int host);
/* The client has another primary now, which gets the requests that waited for this one. */
void discovery_leave(struct application *application, uint32_t client, int former);

/* losses.c */
int64_t *
losses_kept_by_shard(const struct application *application); /* Acknowledged writes. Free it. */
void losses_promise(struct application *application, int host, int64_t writes);

/* replica_reads.c */
/* Notes the replicas that a host lists. */
void replica_reads_copy_map(const struct application *application, struct client *client,
                            int informant);
/* The copies of a primary's data that a read from a zone may go to, and their number. */
int replica_reads_choices(const struct application *application, uint32_t number, uint32_t zone,
                          int primary, int hosts[MOST_REPLICAS + 1]);
/* The one that it does go to. */
int replica_reads_choose(struct application *application, const struct call *call, int primary);
/* The oracle's chance that a read which a replica serves now lacks an acknowledged write. */
double replica_reads_staleness(struct application *application, const struct call *call);

/* topology.c. `number` is a client's. */
void topology_init(struct application *application, uint32_t number);
/* Its process starts again, with a new map. */
void topology_restart(struct application *application, uint32_t number);
bool topology_is_reachable(const struct application *application, uint32_t number, int host);
/* Whether the host is only frozen, and a wait from since_ns ends before the limit or any timeout.
 */
bool topology_stalls_briefly(const struct application *application, uint32_t number, int host,
                             int64_t since_ns, int64_t limit_ns);
/* Where a request for the slot goes first, or NOBODY. */
int topology_route(struct application *application, uint32_t number, int slot);
int topology_random_primary(struct application *application, uint32_t number); /* Or NOBODY. */
/* The shard whose requests the client sends to a host, or NOBODY. */
int topology_shard_on(const struct application *application, uint32_t number, int host);
/* The rate of the real client's requests to a host that are left out of the sample. */
double topology_unsampled_per_s(const struct application *application, uint32_t number, int host);
/* The same, for a host that is known to be of this shard. */
double topology_unsampled_of(const struct application *application, uint32_t number, int shard,
                             int host);
void topology_patch(struct client *client, int slot, int host);
void topology_copy_patches(struct client *to, const struct client *from);
void topology_refresh_if_due(struct application *application, uint32_t number);
/* The periodic refreshes that were due until now, fast-forwarded time included, took place on time
 * and found nothing new. */
void topology_pass_refreshes(struct application *application, int64_t fast_forwarded_ns);
/* Sends a request of the client's, which waits its turn on a busy server. */
struct trip topology_send(struct application *application, struct request *request);
/* Whether the host has left the address that the client has for it. */
static inline bool topology_is_astray(const struct application *application, uint32_t number,
                                      int host)
{
    return application->clients[number].addresses[host] != application->world->hosts[host].address;
}
void topology_learn_address(struct application *application, uint32_t number, int host,
                            uint8_t heard);
/* A client's own small request, such as a connect. A timeout of 0 is that of a connect. */
struct trip topology_ask(struct application *application, uint32_t client, int host, int64_t at_ns,
                         int64_t timeout_ns);
/* Starts a refresh unless one is running or too recent. Returns when its caller may go on.
 * `failed` is the host whose silence or refusal prompted it, or NOBODY. */
int64_t topology_refresh(struct application *application, uint32_t number, int failed);
/* The same, but it first asks the node that has answered MOVED. */
int64_t topology_refresh_at(struct application *application, uint32_t number, int redirector);
void topology_on_refreshed(struct application *application, uint32_t number);

/* connections.c */
struct connections *connections_of(struct application *application, uint32_t number, int host);

/* NULL unless something has gone wrong with them. */
static inline const struct connections *connections_if_any(const struct client *client, int host)
{
    return client->connections ? client->connections[host] : NULL;
}

/* Whether the client is reconnecting in the background. */
static inline bool connections_are_lost(const struct client *client, int host)
{
    const struct connections *connections = connections_if_any(client, host);
    return connections && connections->dials;
}

/* Whether so many connects have failed that requests get an error without one. */
bool connections_fail_untried(struct application *application, uint32_t client, int host);
/* Whether the call may be sent to its host now. If not, it has been failed or queued. */
bool connections_admit(struct application *application, struct call *call);
/* The call waits for a connection, and meets the error at until_ns at the latest. */
void connections_await(struct application *application, struct connections *connections,
                       struct call *call, enum attempt_error error, int64_t until_ns);
/* The call's attempt is in trouble. It takes its step at until_ns, unless its connection closes. */
void connections_await_reply(struct application *application, struct call *call, enum step step,
                             int64_t until_ns);
/* For an attempt that has just ended so. */
void connections_count_failed_connect(struct application *application, const struct call *call);
/* The host has been cut off, which keepalives may find out. */
void connections_fall_silent(struct application *application, uint32_t client, int host);
/* The host has left the client's map. */
void connections_unlist(struct application *application, uint32_t client, int host);
void connections_close(struct application *application, uint32_t client, int host);
/* The time until the next closing, or TIME_NEVER. A fast-forward must not pass it. */
int64_t connections_close_in_ns(const struct application *application);
/* Plans the STEP_CLOSE anew, as must be done after a fast-forward. */
void connections_plan_closings(struct application *application);
void connections_close_due(struct application *application); /* For STEP_CLOSE. */
void connections_copy(struct client *to, const struct client *from, int hosts);
void connections_free(struct client *client, int hosts);

/* pooling.c. None of these does anything for a client without a limit. */
/* Whether a connection is free. If not, the call has been failed or queued. */
bool pooling_admit(struct application *application, struct connections *connections,
                   struct call *call);
void pooling_hold(struct application *application, struct call *call);
/* Gives back the call's connection, if it has one. True if the pool was full, so needs an offer. */
bool pooling_release(struct application *application, struct call *call);
/* The host is in trouble, so all of the real client's requests to it begin to matter. */
void pooling_expect_unsampled(struct application *application, uint32_t client, int host);
void pooling_follow_map(struct application *application, uint32_t client); /* It has changed. */
void pooling_forget_unsampled(struct connections *connections);
/* Hands the free connections to those who wait: now, as for STEP_OFFER, or in a moment. */
void pooling_offer(struct application *application, uint32_t client, int host);
void pooling_offer_soon(struct application *application, uint32_t client, int host);

/* reconnecting.c */
/* Does nothing if it is under way, or if the client does not reconnect in the background. */
void reconnecting_begin(struct application *application, uint32_t client, int host);
/* The host has a new address, which the client dials at once. */
void reconnecting_hasten(struct application *application, uint32_t client, int host);
void reconnecting_dial(struct application *application, uint32_t client,
                       int host); /* For STEP_REDIAL. */
/* Whether the client sends the host's requests to others meanwhile. */
bool reconnecting_detours(const struct application *application, uint32_t number, int host);
/* Where a request goes that the map sends to this host. */
int reconnecting_detour(struct application *application, uint32_t number, int host);

/* rounds.c */
/* Something has changed that clients may have to learn. Returns whether a round is planned. */
bool rounds_begin(struct application *application);
void rounds_take(struct application *application); /* For STEP_ROUND. */
/* The client is about to give up the host for this shard, or to get through to it again. */
void rounds_leave(struct application *application, uint32_t number, int shard, int host);

/* noticing.c. To be called whenever a fault may have begun or ended. */
void noticing_review(struct application *application);
