/* client_metrics.h: a trial as the application saw it, turned into metrics.
 * Without a workload there is none, and NULL may be passed for it everywhere. */
#pragma once
#include "models/redis/trial/fleet.h"
#include "models/redis/trial/metrics.h"
#include "models/redis/trial/setup.h"

struct client_metrics;

/* The time series, by when each request began. */
#define SERIES_ERRORS "request_error_rate"
#define SERIES_LATENCY "p99_latency_ms"
#define SERIES_LOAD "requests_per_s"

/* What unavailability counts in a second: requests, or without a workload the second itself. */
static inline double client_metrics_requests_per_s(const struct setup *setup)
{
    return setup->demand ? setup->demand->traffic.rate_per_s * (double)setup->demand->weight : 1;
}

/* Borrows the setup, the fleet and the score. */
struct client_metrics *client_metrics_new(const struct setup *setup, struct fleet *fleet,
                                          struct score *score, struct random random);
void client_metrics_free(struct client_metrics *clients);
/* `to` keeps its own fleet, which must be a clone already, and draws no time series. */
void client_metrics_copy(struct client_metrics *to, const struct client_metrics *from,
                         struct random random);
/* The fleet has been repaired, and the clients start afresh. */
void client_metrics_restart(struct client_metrics *clients);

/* Takes the place of cluster_run. */
void client_metrics_run(struct client_metrics *clients, struct fleet *fleet, int64_t until_ns);
/* How much of idle_ns may be fast-forwarded in a fleet that has not changed since since_ns, with
 * requests faring as they lately have. */
int64_t client_metrics_repeatable_ns(struct client_metrics *clients, int64_t since_ns,
                                     int64_t idle_ns);
/* The world's calendar has moved on by that much. */
void client_metrics_fast_forward(struct client_metrics *clients, int64_t span_ns);

/* Whether a request is in trouble, or was so lately that the trouble may not be over. */
bool client_metrics_show_trouble(const struct client_metrics *clients);
/* Whether requests have all gone well since the last disturbance, for long enough to be sure that
 * they will go on doing so. */
bool client_metrics_are_quiescent(const struct client_metrics *clients);

/* Something begins or ends that could trouble requests. */
void client_metrics_disturb(struct client_metrics *clients);
void client_metrics_begin_incident(struct client_metrics *clients);
void client_metrics_end_incident(struct client_metrics *clients);
void client_metrics_notice(struct client_metrics *clients, const struct notice *notice);
/* Call this after each stride. `has_owners`: it is known by now which node keeps each shard. */
void client_metrics_review(struct client_metrics *clients, bool has_owners);
void client_metrics_count_losses(struct client_metrics *clients);
void client_metrics_collect(struct client_metrics *clients);
void client_metrics_finish(struct client_metrics *clients);

/* Keeps time series from now on, if the replication is simulated whole. */
void client_metrics_chart(struct client_metrics *clients, GPtrArray *series);
void client_metrics_mark(struct client_metrics *clients, const char *name);
