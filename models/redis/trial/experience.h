/* experience.h: a trial as the application saw it, turned into metrics.
 * Without a workload there is none, and NULL may be passed for it everywhere. */
#pragma once
#include "models/redis/trial/fleet.h"
#include "models/redis/trial/metrics.h"
#include "models/redis/trial/setup.h"

struct experience;

/* The time series, by when each request began. */
#define SERIES_ERRORS "request_error_rate"
#define SERIES_LATENCY "p99_latency_ms"
#define SERIES_LOAD "requests_per_s"

/* What unavailability counts in a second: requests, or without a workload the second itself. */
static inline double experience_requests_per_s(const struct setup *setup)
{
    return setup->demand ? setup->demand->traffic.rate_per_s * (double)setup->demand->weight : 1;
}

/* Borrows the setup, the fleet and the score. */
struct experience *experience_new(const struct setup *setup, struct fleet *fleet,
                                  struct score *score, struct random random);
void experience_free(struct experience *experience);
/* `to` keeps its own fleet, which must be a clone already, and draws no time series. */
void experience_copy(struct experience *to, const struct experience *from, struct random random);
/* The fleet has been repaired, and the clients start afresh. */
void experience_restart(struct experience *experience);

/* Takes the place of cluster_run. */
void experience_run(struct experience *experience, struct fleet *fleet, int64_t until_ns);
/* How much of idle_ns may be fast-forwarded in a fleet that has not changed since since_ns, with
 * requests faring as they lately have. */
int64_t experience_repeatable_ns(struct experience *experience, int64_t since_ns, int64_t idle_ns);
/* The world's calendar has moved on by that much. */
void experience_fast_forward(struct experience *experience, int64_t span_ns);

/* Whether a request is in trouble, or was so lately that the trouble may not be over. */
bool experience_is_troubled(const struct experience *experience);
/* Whether requests have all gone well since the last disturbance, for long enough to be sure that
 * they will go on doing so. */
bool experience_is_calm(const struct experience *experience);

/* Something begins or ends that could trouble requests. */
void experience_disturb(struct experience *experience);
void experience_begin_incident(struct experience *experience);
void experience_end_incident(struct experience *experience);
void experience_notice(struct experience *experience, const struct notice *notice);
/* Call this after each stride. `has_owners`: it is known by now which node keeps each shard. */
void experience_review(struct experience *experience, bool has_owners);
void experience_count_losses(struct experience *experience);
void experience_collect(struct experience *experience);
void experience_finish(struct experience *experience);

/* Keeps time series from now on, if the replication is simulated whole. */
void experience_chart(struct experience *experience, GPtrArray *series);
void experience_mark(struct experience *experience, const char *name);
