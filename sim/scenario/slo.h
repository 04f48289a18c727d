/* slo.h: the service level objective, and the metrics that every model measures against it.
 * docs/guides/availability.md has their meanings. */
#pragma once
#include "sim/scenario/model.h"

struct slo_settings {
    int64_t latency_ns; /* A request is *bad* if it fails or takes longer. */
    double target;      /* Of availability; 0 if there is none. */
    int64_t window_ns;
};

extern const struct param slo_params[];

/* The error budget: the bad requests that a window can bear, in seconds of its whole traffic. */
double slo_budget_s(const struct slo_settings *slo);

/* The places of the four metrics, counted from the first. A model says that it measures
 * unavailability, and the engine adds availability. The sampler works out slo_miss_share, whose
 * batches hold what sim/stats/miss_share.h describes. */
enum { SLO_UNAVAILABILITY, SLO_AVAILABILITY, SLO_MISS_SHARE, SLO_OUTAGES, SLO_METRIC_COUNT };

/* Their entries in a model's table of metrics. */
#define SLO_METRICS                                                                                \
    {"unavailability",                                                                             \
     METRIC_SHARE,                                                                                 \
     "Share of requests that fail or take longer than `slo.latency`",                              \
     true,                                                                                         \
     .label = "unavailability",                                                                    \
     .defined_by = "slo.latency",                                                                  \
     .negligible = 1e-9},                                                                          \
        {"availability",                                                                           \
         METRIC_COMPLEMENT,                                                                        \
         "Share of requests that succeed within `slo.latency`",                                    \
         false,                                                                                    \
         .label = "availability",                                                                  \
         .defined_by = "slo.latency",                                                              \
         .negligible = 1e-9},                                                                      \
        {"slo_miss_share",                                                                         \
         METRIC_SHARE,                                                                             \
         "Share of windows whose availability is below `slo.target`",                              \
         true,                                                                                     \
         .label = "share of windows that miss the target",                                         \
         .defined_by = "slo.*",                                                                    \
         .negligible = 1e-3},                                                                      \
    {                                                                                              \
        "outages_per_year", METRIC_COUNT,                                                          \
            "The number of outages a year, which are spells that have a bad request", false,       \
            .label = "number of outages a year", .defined_by = "slo.latency", .negligible = 1e-3,  \
            .denominator = "years"                                                                 \
    }

/* The index of one of the four in a table; -1 if the table lacks them. */
int slo_metric(const struct metric *metrics, int place);
/* Its bit in a set of metrics; 0 if the table lacks them. */
uint64_t slo_bit(const struct metric *metrics, int place);

/* Of a set of metrics: the unavailability, or else the first. */
static inline int slo_leading_metric(const struct metric *metrics, uint64_t chosen)
{
    uint64_t unavailability = chosen & slo_bit(metrics, SLO_UNAVAILABILITY);
    return chosen ? __builtin_ctzll(unavailability ? unavailability : chosen) : -1;
}
