/* application.h: clients that send a workload to a deployment, from hosts of their own or else
 * from the world's last.
 *
 * A request is *troubled* if it meets an error, or a node that is frozen or cut off, or if it
 * is late from a host that has a fault. Redirects alone are no trouble. Counts are of real
 * requests, also when a sample stands for them. */
#pragma once
#include "models/redis/clients/backend.h"
#include "models/redis/clients/demand.h"

struct application;

/* Hears of each simulated request when its end is known. Times are the world's.
 * `served_on` is a host, or NOBODY if the request failed. */
struct application_observer {
    void (*request)(void *context, int64_t began_ns, int64_t ended_ns, int served_on);
    void *context;
};

/* Clients start with true maps, unless they never mend them. Borrows the demand. */
struct application *application_new(const struct demand *demand, struct backend backend,
                                    struct random random, struct application_observer observer);
void application_free(struct application *application); /* Accepts NULL. */

/* `to` keeps its own backend and observer. */
void application_copy(struct application *to, const struct application *from, struct random random);
/* The cluster has been replaced by a new one. Requests in trouble fail, and clients start afresh.
 */
void application_restart(struct application *application);

/* Takes the place of the backend's run. */
bool application_run(struct application *application, int64_t until_ns);
/* For a cluster that has not changed since since_ns, and will not for room_ns more. Watches its
 * requests for spans of watch_ns, and at the end of each returns how much may be skipped; else 0.
 */
int64_t application_repeatable_ns(struct application *application, int64_t since_ns,
                                  int64_t watch_ns, int64_t room_ns);
/* Time passes that is not simulated. If it is quiescent all requests succeed; otherwise they fare
 * as in the span that is being watched. */
void application_fast_forward(struct application *application, int64_t duration_ns, bool quiescent);
/* Give it every notice. Returns whether clients must act on it, for which the run has to stop. */
bool application_hear(struct application *application, const struct notice *notice);
/* Fails the troubled requests that are still waiting. */
void application_abandon(struct application *application);

/* When the latest troubled request began, on the calendar; -TIME_NEVER if there has been none. */
int64_t application_last_trouble_ns(const struct application *application);
/* Likewise, when a request was last found to have failed or to be late. */
int64_t application_last_bad_ns(const struct application *application);
/* How long without trouble it takes to be sure that it is over. */
int64_t application_watch_ns(const struct application *application);
bool application_has_troubled_requests(const struct application *application); /* Still waiting. */

struct application_counts {
    double requests, errors;
    double bad;              /* Those that failed or were late. */
    double hops;             /* Times that a request was sent to a node. */
    double stale;            /* Reads. */
    double cross_zone_bytes; /* Of values, on their way to or from clients and to replicas. */
    double served, served_by_busiest;
};
/* Those that were acknowledged and are missing from their shard's present owner, each only once.
 * A write that a later one has replaced is not lost, so a shard loses at most one for each key. */
double application_take_lost_writes(struct application *application);
/* What has happened since the last call. */
struct application_counts application_take_counts(struct application *application);
