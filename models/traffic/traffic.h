/* traffic.h: a workload's keys and their shares, whether drawn or from a trace. */
#pragma once
#include "models/traffic/popularity_table.h"
#include "models/traffic/trace/trace.h"
#include "models/traffic/workload.h"

/* What a point's batches share, read-only. Keys are numbered from 0. */
struct traffic {
    const struct workload_config *workload;
    uint32_t key_count;
    double rate_per_s, peak_per_s; /* If it changes, its mean over the run, and its highest. */
    struct request_mix mix;
    struct popularity popularity;   /* Unless there is a trace. */
    struct popularity_table *table; /* NULL unless keys are drawn, and skewed. */
    const struct trace *trace;      /* NULL if the operations are drawn. */
    int64_t span_ns;                /* Every operation is earlier; TIME_NEVER without a trace. */
};

/* Checks the workload too. Clear it even if that fails. */
bool traffic_init(struct traffic *traffic, const struct workload_config *workload,
                  const struct point *point, GError **error);
void traffic_clear(struct traffic *traffic);
/* Adds what was read from the trace, if there is one. */
void traffic_describe(const struct traffic *traffic, const struct point *point,
                      struct point_description *description);
/* Writes a key's name, unterminated, and returns its length. */
size_t traffic_key_name(const struct traffic *traffic, uint32_t key, char name[KEY_NAME_BYTES]);
/* The share of all operations that name the key. */
double traffic_key_share(const struct traffic *traffic, uint32_t key);
