/* experience.h: one replication as the application saw it, turned into metrics.
 * Without a workload there is none, and NULL may be passed for it everywhere. */
#pragma once
#include "models/redis/cluster/cluster.h"
#include "models/redis/study/metrics.h"
#include "models/redis/trial/standstill.h"

struct experience;

/* The time series, by when each request began. */
#define SERIES_ERRORS "request_error_rate"
#define SERIES_LATENCY "p99_latency_ms"
#define SERIES_LOAD "requests_per_s"

/* Borrows the setup and the cluster. Nothing is measured before experience_measure. */
struct experience *experience_new(const struct setup *setup, struct cluster *cluster,
                                  struct random random);
void experience_free(struct experience *experience);

/* Takes the place of cluster_run. */
void experience_run(struct experience *experience, struct cluster *cluster, int64_t until_ns);
/* How much of room_ns may be skipped in a standstill, with requests faring as they lately have. */
int64_t experience_repeatable_ns(struct experience *experience, const struct standstill *standstill,
                                 int64_t room_ns);
void experience_skip(struct experience *experience, int64_t duration_ns, bool calm);
/* Whether requests have all succeeded for long enough that they will go on doing so. */
bool experience_is_settled(const struct experience *experience);

/* Something begins or ends that could trouble requests. The first time opens an incident. */
void experience_disturb(struct experience *experience);
void experience_end_incident(struct experience *experience);

void experience_measure(struct experience *experience, struct episode *episode);
/* Keeps time series from now on, if the replication is simulated whole. */
void experience_chart(struct experience *experience, GPtrArray *series);
void experience_mark(struct experience *experience, const char *name);
void experience_notice(struct experience *experience, const struct notice *notice);
void experience_finish(struct experience *experience, int64_t duration_ns);
/* Adds time in which no replication ran and every request succeeded. */
void experience_add_quiet(const struct setup *setup, struct episode *episode, double quiet_s);
