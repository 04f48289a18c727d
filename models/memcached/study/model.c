#include "models/memcached/model.h"

#include "models/memcached/sampling/method.h"
#include "models/memcached/study/advisor.h"
#include "models/memcached/study/description.h"
#include "models/memcached/study/figures.h"
#include "models/memcached/study/law.h"

#define NEGLIGIBLE_SHARE 1e-9 /* As much as 30 ms a year. */
#define OF_READS .negligible = NEGLIGIBLE_SHARE, .denominator = "reads"
#define OF_OPERATIONS .negligible = NEGLIGIBLE_SHARE, .denominator = "operations"
#define BY_CAUSE(cause) [STALE_BY_CAUSE + (cause)-1]

static const struct metric metrics[] = {
    [UNAVAILABILITY] = SLO_METRICS,
    [KEY_ERROR_RATE] = {"key_error_rate", METRIC_SHARE,
                        "Share of operations that fail on every mirror", true,
                        .label = "share of operations that the cache fails", OF_OPERATIONS},
    [STALE_READ_RATE] = {"stale_read_rate", METRIC_SHARE,
                         "Share of reads that return a version older than the last write finished "
                         "before the read began",
                         true, .label = "share of reads that are stale", OF_READS},
    BY_CAUSE(CAUSE_MISSED_WRITE) = {"stale_missed_write_rate", METRIC_SHARE,
                                    "Share of reads that are stale because their copy missed a set",
                                    false, .label = "share of reads stale from a missed write",
                                    OF_READS},
    BY_CAUSE(
        CAUSE_MISSED_DELETE) = {"stale_missed_delete_rate", METRIC_SHARE,
                                "Share of reads that are stale because their copy missed a delete",
                                false, .label = "share of reads stale from a missed delete",
                                OF_READS},
    BY_CAUSE(CAUSE_FLAP) = {"stale_flap_rate", METRIC_SHARE,
                            "Share of reads that are stale because their copy was left on a node "
                            "that the key had moved to before",
                            false, .label = "share of reads stale from a flapping node", OF_READS},
    BY_CAUSE(CAUSE_CLOCK) =
        {"stale_clock_rate", METRIC_SHARE,
         "Share of reads that are stale because an older version had the later timestamp", false,
         .label = "share of reads stale from skewed clocks", OF_READS},
    BY_CAUSE(CAUSE_RACE) = {"stale_race_rate", METRIC_SHARE,
                            "Share of reads that are stale because their copy was stored after a "
                            "newer one, as by a slow refill or a late write",
                            false, .label = "share of reads stale from a race", OF_READS},
    [STALE_AGE_MS] = {"stale_age_ms", METRIC_DURATION,
                      "How long a stale read's copy had been out of date, in whole milliseconds",
                      false, .label = "mean age of stale data", .event_rate = "stale_read_rate"},
    [NODE_ERROR_RATE] = {"node_error_rate", METRIC_SHARE, "Share of requests to a node that fail",
                         false, .label = "share of requests that a node fails",
                         .negligible = NEGLIGIBLE_SHARE, .denominator = "requests"},
    [CLUSTER_ERROR_RATE] = {"cluster_error_rate", METRIC_SHARE,
                            "Chance that at least one node of a mirror would fail a request; where "
                            "`error-rate` is the only source of failures",
                            false, .label = "chance that some node fails a request",
                            .negligible = NEGLIGIBLE_SHARE, .denominator = "probes"},
    [MISS_RATE] = {"miss_rate", METRIC_SHARE, "Share of reads sent on to the origin database",
                   false, .label = "share of reads that miss", OF_READS},
    [REQUEST_ERROR_RATE] = {"request_error_rate", METRIC_SHARE,
                            "Share of operations that fail because the origin timed out too; it "
                            "needs `origin.capacity`",
                            false, .label = "share of operations that fail the application",
                            OF_OPERATIONS},
    [LATENCY_MS] = {"latency_ms", METRIC_DURATION,
                    "The time that an operation takes, including any load from the origin", false,
                    .label = "mean latency"},
    [REQUESTS_PER_OPERATION] = {"requests_per_operation", METRIC_MEAN,
                                "Requests that clients send to nodes, with fills and repairs",
                                false, .label = "number of cache requests an operation takes"},
    [ORIGIN_PEAK_PER_S] = {"origin_peak_per_s", METRIC_AMOUNT,
                           "Loads in the origin's busiest second; needs `run.duration`, and in a "
                           "long run must be named in `run.metrics`",
                           false, .label = "number of loads in the origin's busiest second"},
    [ROLLOUT_MS] = ROLLOUT_METRICS,
    {0},
};

static void release(void *prepared)
{
    method_clear(prepared);
    g_free(prepared);
}

static void *prepare(const struct point *point, bool exact, struct point_description *description,
                     GError **error)
{
    struct method *method = g_new0(struct method, 1);
    method->exact = exact;
    if (!deployment_init(&method->deployment, point, error) ||
        !method_choose(method, point, metrics, description, error)) {
        release(method);
        return NULL;
    }
    description->servers = method->deployment.server_count;
    description->held_bytes =
        description->servers * (double)method->deployment.config->memcached.memory_bytes;
    return method;
}

static void complete(void *prepared, const struct point *point,
                     struct point_description *description)
{
    struct method *method = prepared;
    method_complete(method, metrics, description);
    describe_deployment(&method->deployment, point, description);
    description->metrics = method_metrics(method);
}

static void run_batch(const void *prepared, struct batch *batch)
{
    method_run(prepared, batch);
}

const struct model memcached_model = {
    .name = "memcached",
    .params = memcached_sections,
    .config_bytes = sizeof(struct memcached_config),
    .metrics = metrics,
    .prepare = prepare,
    .complete = complete,
    .run_batch = run_batch,
    .release = release,
    .draw = memcached_draw,
    .conclude = law_conclude,
    .advisor = &memcached_advisor,
};
