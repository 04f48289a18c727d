#include "sim/scenario/slo.h"

#include "sim/kernel/time.h"

#define SLO(name) offsetof(struct slo_settings, name)

const struct param slo_params[] = {
    {"latency", PARAM_DURATION, SLO(latency_ns), .fallback = "1s", .min = 1, .max = NS_PER_HOUR,
     .help = "A request is good if it succeeds within this time"},
    {"target", PARAM_PROBABILITY, SLO(target), .min = 0.5, .max = 1 - 1e-12,
     .help = "The availability to reach in each window, such as 99.99%"},
    {"window", PARAM_DURATION, SLO(window_ns), .fallback = "30d", .min = 60.0 * NS_PER_S,
     .max = 10.0 * NS_PER_YEAR, .help = "The time over which `target` is judged"},
    {0},
};

double slo_budget_s(const struct slo_settings *slo)
{
    return (double)slo->window_ns / NS_PER_S * (1 - slo->target);
}

int slo_metric(const struct metric *metrics, int place)
{
    for (int i = 0; metrics[i].name; i++)
        if (metrics[i].kind == METRIC_COMPLEMENT)
            return i - SLO_AVAILABILITY + place;
    return -1;
}

uint64_t slo_bit(const struct metric *metrics, int place)
{
    int metric = slo_metric(metrics, place);
    return metric < 0 ? 0 : UINT64_C(1) << metric;
}
