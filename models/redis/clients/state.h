/* state.h: what an application is made of; private to this folder. */
#pragma once
#include "models/client/request_path.h"
#include "models/redis/clients/application.h"

/* Keeps a client with no back-off on a network with no delay from standing still in time. */
#define SHORTEST_WAIT_NS (10 * NS_PER_US)
#define CONNECT_TIMEOUT_NS (10 * NS_PER_S)
#define LONGEST_HOLD_NS (3600 * NS_PER_S)

/* Events of the application's own queue. The subject is a call, unless noted. */
enum step {
    STEP_SEND,
    STEP_SERVE,
    STEP_COUNT_COPIES,
    STEP_ERROR,
    STEP_REFRESHED, /* A client. */
    STEP_REDIAL,    /* A client times the hosts, plus a host. */
    STEP_RELEASE,   /* Likewise. */
};

/* One request, over all its attempts. It lives on the stack until it has to wait for something. */
struct call {
    uint32_t key, client;
    int64_t began_ns;
    int64_t expires_ns; /* When the client gives up on this attempt. */
    int64_t return_ns;  /* The length of the reply's way back. */
    int64_t held_ns;    /* When the server began to hold it. */
    int64_t offset;     /* What its WAIT waits for. */
    event_id step;      /* What it waits for. */
    int host;           /* Where it is, or is to go next; NOBODY to go by the map. */
    int identity;       /* Of the server that applied it, during a WAIT. */
    uint16_t slot, key_count;
    uint16_t zone; /* Of the real client, for which a sample's may stand. */
    uint16_t attempts, redirects, connection_errors;
    uint8_t error; /* enum attempt_error */
    struct route_request route;
    bool troubled;
    bool stalled;  /* Its attempt is on a shared connection that TCP will give up. */
    bool orphaned; /* A write that the client has given up on, but the server will still read. */
    bool waiting;  /* This record of the pool is in use. */
};

/* Where a call waits: its record in application.calls, and the step that will resume it. */
struct deferral {
    uint32_t record;
    event_id step;
};

/* A slot that the map knows better than by its first shard, until the next refresh. */
struct patch {
    uint32_t refresh;
    int32_t host;
};

/* One client's connections to one host. */
struct connections {
    uint32_t failures;          /* Reconnects in a row; 0 while connected. */
    uint32_t stuck, most_stuck; /* See connections_admit. */
    bool stalled;               /* TCP will give it up. */
    bool closed;                /* TCP has done so, and no connect has succeeded since. */
    GArray *queue; /* The requests that wait for a reconnect; NULL until there is one. */
};

/* The end of a stalled connection (L3). */
struct give_up {
    int64_t calendar_ns;
    uint32_t client;
    int host;
};

struct client {
    int32_t *host_of_shard;
    /* For each host: its first replica, or the next of its primary's; NULL unless those are read.
     */
    struct replica_link {
        int32_t first, next;
    } * replicas;
    uint8_t *addresses;              /* For each host. */
    struct patch *patches;           /* For each slot; NULL until one is needed. */
    struct connections *connections; /* For each host; likewise. */
    uint32_t refreshes;              /* Counted from 1. */
    /* When the last refresh began: on the clock, for the phase of periodic ones, and on the
     * calendar. */
    int64_t refreshed_ns, refreshed_calendar_ns;
    bool refreshing;
    int source; /* The host that answers that refresh, or NOBODY. */
    uint32_t moves;
    uint32_t map_changes; /* By refreshes, since the cluster last changed. */
};

/* A span of a standstill, whose requests stand for those of the time that is skipped after it. */
struct watch {
    bool open;
    int64_t since_ns;   /* When the standstill began. */
    int64_t lag_ns;     /* How long the clients then took to come to theirs. */
    int64_t skipped_ns; /* Of it, so far. */
    int64_t opened_ns;
    int64_t errors, bad;      /* The counts at that time, */
    struct progress *streams; /* and each host's stream. */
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
    struct pool calls;
    struct client *clients;
    GArray *give_ups; /* struct give_up, earliest first. */
    int64_t cluster_changed_ns;
    int64_t changed_ns; /* When a client last lost a connection to TCP, or mended its map. */

    int64_t last_trouble_ns, last_bad_ns; /* On the calendar. */
    uint32_t troubled_calls;
    int64_t requests, errors, bad, hops;                /* Simulated ones. */
    int64_t *served_on_host, served, served_by_busiest; /* The last two as of the last count. */
    double stale, cross_zone_bytes;
    double skipped_requests, skipped_errors, skipped_bad;
    struct watch watch;
    int64_t *promised_by_shard; /* All that were acknowledged, less those found missing. */
};

static inline event_id application_plan(struct application *application, int64_t at_ns,
                                        enum step step, uint32_t subject)
{
    application->pending_steps++;
    return event_queue_push(application->steps, (struct event){at_ns, step, subject});
}

static inline uint32_t application_host(const struct application *application, uint32_t client)
{
    return application->demand->has_own_hosts ? (uint32_t)application->backend.host_count + client
                                              : application->world->host_count - 1;
}

/* The same, for a client that is about to send. A shared host moves to its zone. */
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
void call_resume(struct application *application, enum step step, struct call *call);
void call_finish(struct application *application, const struct call *call, int64_t ended_ns,
                 bool failed);
void call_fail(struct application *application, struct call *call, int64_t at_ns);
void call_note_trouble(struct application *application, struct call *call);
/* When the client will have spent its deadline, or TIME_NEVER. */
int64_t call_deadline_ns(const struct application *application, const struct call *call);
/* Both keep a copy of the call for later, so the caller's is done with. */
struct deferral call_defer(struct application *application, const struct call *call, enum step step,
                           int64_t at_ns);
struct deferral call_meet_error(struct application *application, struct call *call,
                                enum attempt_error error, int64_t at_ns);

/* Gives up the record of a deferred call, and returns the call. */
struct call call_take_back(struct application *application, uint32_t record);

/* handling.c */
void handling_answer(struct application *application, struct call *call, int64_t at_ns);
void handling_answer_late(struct application *application, struct call *call);
void handling_count_copies(struct application *application, struct call *call);

/* losses.c */
int64_t *
losses_kept_by_shard(const struct application *application); /* Acknowledged writes. Free it. */
void losses_promise(struct application *application, int host, int64_t writes);

/* replica_reads.c */
/* Notes the replicas that a host lists. */
void replica_reads_copy_map(const struct application *application, struct client *client,
                            int informant);
/* The copy of a primary's data that a read goes to. */
int replica_reads_choose(struct application *application, const struct call *call, int primary);
/* The oracle's chance that a read which a replica serves now lacks an acknowledged write. */
double replica_reads_staleness(struct application *application, const struct call *call);

/* topology.c. `number` is a client's. */
void topology_init(struct application *application, uint32_t number);
bool topology_is_reachable(const struct application *application, uint32_t number, int host);
/* Where a request for the slot goes first, or NOBODY. */
int topology_route(struct application *application, uint32_t number, int slot);
void topology_patch(struct client *client, int slot, int host);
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
/* Starts a refresh unless one is running or too recent. Returns when it will end, else now.
 * `failed` is the host whose silence or refusal prompted it, or NOBODY. */
int64_t topology_refresh(struct application *application, uint32_t number, int failed);
void topology_on_refreshed(struct application *application, uint32_t number);

/* connections.c */
/* Whether the call may be sent to its host now. If not, it has been failed or queued. */
bool connections_admit(struct application *application, struct call *call);
/* The call's attempt is in trouble, and keeps a connection until then. */
void connections_hold(struct application *application, const struct call *call, int64_t until_ns);
/* Begins to reconnect in the background, unless that is under way. */
void connections_lose(struct application *application, uint32_t client, int host);
/* The host has a new address, which the client dials at once. */
void connections_renew(struct application *application, uint32_t client, int host);
/* TCP will give up the connection that the call's attempt is on. */
void connections_stall(struct application *application, struct call *call);
/* The time until TCP next gives up a connection, or TIME_NEVER. A skip must not pass it. */
int64_t connections_give_up_in_ns(const struct application *application);
/* Closes those that are due, and disconnects the calls that wait on them. */
void connections_give_up(struct application *application);
/* For STEP_REDIAL and STEP_RELEASE. */
void connections_step(struct application *application, struct event step);
void connections_copy(struct client *to, const struct client *from, int hosts);
void connections_free(struct client *client, int hosts);
