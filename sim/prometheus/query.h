/* query.h: fetches an exporter's series from a Prometheus server, or from one with the same API. */
#pragma once
#include "sim/prometheus/exporter.h"

struct prometheus_query {
    const char *url;
    const char *selector;            /* Such as job="redis", with or without braces; may be NULL. */
    double period_s;                 /* Up to now. */
    const char *token, *authorities; /* See http.h. */
};

/* Of the one among `exporters`, which ends with NULL, that the selector matches. NULL on a failure.
 */
struct metrics *prometheus_fetch(const struct prometheus_query *query,
                                 const struct exporter *const *exporters, GError **error);
