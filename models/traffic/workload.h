/* workload.h: the `workload` section: who asks for which keys, and how often. */
#pragma once
#include "models/traffic/trace/request.h"
#include "sim/kernel/random.h"
#include "sim/scenario/scenario.h"

struct request_mix {
    double get, set, delete; /* They add up to 1. */
};

struct rate_change {
    const char *name;
    int64_t at_ns, over_ns;
    double rate_per_s;
};

struct workload_config {
    double rate_per_s;
    struct param_entries rate_changes;
    int64_t clients, keys;
    const char *key_pattern;
    struct key_skew {
        double zipf;
    } popularity;
    struct request_mix mix;
    const char *trace;
    int trace_format; /* enum trace_format */
};

/* The members of a PARAM_SECTION named "workload". */
extern const struct param workload_params[];

bool workload_check(const struct workload_config *workload, const struct point *point,
                    GError **error);

/* A time in which the rate is constant, or changes in a straight line. */
struct rate_segment {
    int64_t start_ns, end_ns; /* The last ends at TIME_NEVER. */
    double first_per_s, last_per_s;
};

/* The one that has begun by then, and not ended. */
struct rate_segment rate_segment_at(const struct workload_config *workload, int64_t at_ns);

static inline double rate_segment_per_s(const struct rate_segment *segment, int64_t at_ns)
{
    return segment->first_per_s + (segment->last_per_s - segment->first_per_s) *
                                      (double)(at_ns - segment->start_ns) /
                                      (double)(segment->end_ns - segment->start_ns);
}

static inline double mix_write_share(const struct request_mix *mix)
{
    return mix->set + mix->delete;
}

/* The mean length of a write and the reads up to the next. Reads alone are cut into cycles too. */
static inline double cycle_operations(const struct request_mix *mix)
{
    return mix_write_share(mix) > 0 ? 1 / mix_write_share(mix) : 16;
}

static inline enum request_kind mix_draw_write(const struct request_mix *mix, struct random *random)
{
    bool deletes = mix->delete > 0 && random_unit(random) * mix_write_share(mix) < mix->delete;
    return deletes ? REQUEST_DELETE : REQUEST_SET;
}

static inline enum request_kind mix_draw(const struct request_mix *mix, struct random *random)
{
    /* A sum, since no branch on the kind could be predicted. */
    double draw = random_unit(random);
    return (enum request_kind)((draw < mix_write_share(mix)) + (draw < mix->delete));
}

/* Writes a key's name, unterminated, and returns its length. */
size_t workload_key_name(const struct workload_config *workload, uint32_t key,
                         char name[KEY_NAME_BYTES]);
