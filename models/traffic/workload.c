#include "models/traffic/workload.h"

#include <math.h>
#include <string.h>

#include "sim/kernel/time.h"

#define KEY_NUMBER "<n>"
enum { MOST_DIGITS = 10 };

static const struct param popularity_params[] = {
    {"zipf", PARAM_NUMBER, offsetof(struct key_skew, zipf), .max = 10,
     .help = "Key n is asked for in proportion to 1/(n+1)^zipf"},
    {0},
};

static const struct param mix_params[] = {
    {"get", PARAM_PROBABILITY, offsetof(struct request_mix, get), .help = "Share of reads"},
    {"set", PARAM_PROBABILITY, offsetof(struct request_mix, set), .help = "Share of writes"},
    {"delete", PARAM_PROBABILITY, offsetof(struct request_mix, delete), .help = "Share of deletes"},
    {0},
};

static const struct param rate_change_params[] = {
    {"at", PARAM_DURATION, offsetof(struct rate_change, at_ns), .required = true,
     .help = "When the rate begins to change"},
    {"rate", PARAM_RATE, offsetof(struct rate_change, rate_per_s), .required = true, .min = 1e-3,
     .max = 1e9, .help = "The new rate"},
    {"over", PARAM_DURATION, offsetof(struct rate_change, over_ns),
     .help = "How long it takes to get there, in a straight line; at once if absent"},
    {0},
};

#define FIELD(member) .offset = offsetof(struct workload_config, member)

const struct param workload_params[] = {
    {"rate", PARAM_RATE, FIELD(rate_per_s), .fallback = "10000/s", .min = 1e-3, .max = 1e9,
     .help = "The rate of operations from all clients together, which arrive at random"},
    {"rate-changes", PARAM_ENTRIES, FIELD(rate_changes), .members = rate_change_params,
     .entry_bytes = sizeof(struct rate_change),
     .help = "Throttles and surges, in order of time; for memcached, with `run.duration`"},
    {"clients", PARAM_COUNT, FIELD(clients), .fallback = "1", .min = 1, .max = 1e6,
     .help = "The number of application hosts, each with its own clock; they are placed in the "
             "zones in turn"},
    {"keys", PARAM_COUNT, FIELD(keys), .fallback = "100000", .min = 1, .max = MOST_KEYS,
     .help = "The number of distinct keys"},
    {"key-pattern", PARAM_TEXT, FIELD(key_pattern), .fallback = "key:" KEY_NUMBER,
     .help = "A key's name; `" KEY_NUMBER "` counts from 0, most popular first"},
    {"popularity", PARAM_SECTION, FIELD(popularity), .fallback = "uniform",
     .choices = (const char *const[]){"uniform", NULL}, .members = popularity_params,
     .help = "How requests spread over the keys"},
    {"mix", PARAM_SECTION, FIELD(mix), .fallback = "{get: 80%, set: 20%}", .members = mix_params,
     .help = "Shares of the operations, adding up to 100%"},
    {"trace", PARAM_FILE, FIELD(trace),
     .help = "Recorded requests to replay; see docs/reference/traces.md"},
    {"trace-format", PARAM_CHOICE, FIELD(trace_format),
     .choices = (const char *const[]){"auto", "keys", "twitter", "monitor", NULL},
     .help = "The trace's format; if absent, it is recognised from the first lines"},
    {0},
};

static bool check_key_pattern(const struct workload_config *workload, const struct point *point,
                              GError **error)
{
    const char *number = strstr(workload->key_pattern, KEY_NUMBER);
    if (!number || strstr(number + 1, KEY_NUMBER))
        return point_refuse(point, "workload.key-pattern", error,
                            "write " KEY_NUMBER
                            " once, where the key's number goes, as in user:" KEY_NUMBER);
    if (strlen(workload->key_pattern) - strlen(KEY_NUMBER) + MOST_DIGITS > KEY_NAME_BYTES)
        return point_refuse(
            point, "workload.key-pattern", error,
            "shorten the pattern: a key, with up to %d digits, has at most %d bytes", MOST_DIGITS,
            KEY_NAME_BYTES);
    return true;
}

static bool check_rate_changes(const struct workload_config *workload, const struct point *point,
                               GError **error)
{
    const struct rate_change *changes = workload->rate_changes.items;
    if (!workload->rate_changes.count)
        return true;
    if (workload->trace)
        return point_refuse(point, "workload.rate-changes", error,
                            "a trace keeps its own pace; remove this");
    if (!point->run.duration_ns)
        return point_refuse(point, "workload.rate-changes", error,
                            "a rate that changes has no steady state; give run.duration");
    for (size_t i = 1; i < workload->rate_changes.count; i++) {
        g_autofree char *path = g_strconcat("workload.rate-changes.", changes[i].name, NULL);
        if (changes[i].at_ns - changes[i - 1].at_ns < changes[i - 1].over_ns)
            return point_refuse(
                point, path, error,
                "this begins before '%s' is over; list the changes in order of time",
                changes[i - 1].name);
    }
    return true;
}

bool workload_check(const struct workload_config *workload, const struct point *point,
                    GError **error)
{
    double total = workload->mix.get + mix_write_share(&workload->mix);
    if (fabs(total - 1) > 1e-9)
        return point_refuse(point, "workload.mix", error,
                            "get, set and delete add up to %.10g%%; make them add up to 100%%",
                            100 * total);
    return check_key_pattern(workload, point, error) && check_rate_changes(workload, point, error);
}

struct rate_segment rate_segment_at(const struct workload_config *workload, int64_t at_ns)
{
    const struct rate_change *changes = workload->rate_changes.items;
    double per_s = workload->rate_per_s;
    int64_t since_ns = 0;
    for (const struct rate_change *change = changes;
         change < changes + workload->rate_changes.count; change++) {
        if (at_ns < change->at_ns)
            return (struct rate_segment){since_ns, change->at_ns, per_s, per_s};
        since_ns = MIN(change->at_ns + change->over_ns, TIME_NEVER - 1);
        if (at_ns < since_ns)
            return (struct rate_segment){change->at_ns, since_ns, per_s, change->rate_per_s};
        per_s = change->rate_per_s;
    }
    return (struct rate_segment){since_ns, TIME_NEVER, per_s, per_s};
}

size_t workload_key_name(const struct workload_config *workload, uint32_t key,
                         char name[KEY_NAME_BYTES])
{
    /* By hand, since this runs for every key and printf would be most of its cost. */
    char digits[MOST_DIGITS];
    char *first = digits + MOST_DIGITS;
    do {
        *--first = (char)('0' + key % 10);
        key /= 10;
    } while (key);
    const char *number = strstr(workload->key_pattern, KEY_NUMBER);
    const char *suffix = number + strlen(KEY_NUMBER);
    char *end = mempcpy(name, workload->key_pattern, (size_t)(number - workload->key_pattern));
    end = mempcpy(end, first, (size_t)(digits + MOST_DIGITS - first));
    end = mempcpy(end, suffix, strlen(suffix));
    return (size_t)(end - name);
}
