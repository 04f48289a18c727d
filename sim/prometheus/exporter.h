/* exporter.h: what an exporter's series say of the restarts and outages of its servers. */
#pragma once
#include "sim/measured/history.h"
#include "sim/prometheus/metrics.h"

/* Names of series. The lists end with NULL. */
struct exporter {
    const char *prefix; /* Of them all. */
    const char *up, *uptime;
    const char *const *at_each_scrape; /* Besides those two. */
    const char *const *now_and_then;   /* Counters and sizes, of which a hundred samples will do. */
    const char *const *at_the_end;
};

/* Adds an instance as a node, with the time for which it was scraped, its restarts, and the times
 * that it was unreachable. False if its series are those of several servers. */
bool exporter_add_node(const struct exporter *exporter, const struct metrics *metrics,
                       const struct instance *instance, struct history *history, GError **error);
/* Call it after the last. */
void exporter_finish(const struct metrics *metrics, struct history *history);
