#include "models/memcached/model.h"

#include <math.h>

#include "models/memcached/study/figures.h"
#include "models/memcached/study/sampler.h"

#define BY_CAUSE(cause) [STALE_BY_CAUSE + (cause)-1]

static const struct metric metrics[] = {
    [KEY_ERROR_RATE] = {"key_error_rate", METRIC_SHARE,
                        "Share of operations that fail on every mirror", true,
                        .label = "share of operations that the cache fails"},
    [STALE_READ_RATE] = {"stale_read_rate", METRIC_SHARE,
                         "Share of reads that return a version older than the last write finished "
                         "before the read began",
                         true, .label = "share of reads that are stale"},
    BY_CAUSE(CAUSE_MISSED_WRITE) = {"stale_missed_write_rate", METRIC_SHARE,
                                    "The part of those whose copy missed a set", false,
                                    .label = "share of reads stale from a missed write"},
    BY_CAUSE(CAUSE_MISSED_DELETE) = {"stale_missed_delete_rate", METRIC_SHARE,
                                     "The part whose copy missed a delete", false,
                                     .label = "share of reads stale from a missed delete"},
    BY_CAUSE(
        CAUSE_FLAP) = {"stale_flap_rate", METRIC_SHARE,
                       "The part whose copy was left on a node that the key had moved to before",
                       false, .label = "share of reads stale from a flapping node"},
    BY_CAUSE(CAUSE_CLOCK) = {"stale_clock_rate", METRIC_SHARE,
                             "The part in which a newer version lost to an older one's timestamp",
                             false, .label = "share of reads stale from skewed clocks"},
    BY_CAUSE(CAUSE_RACE) = {"stale_race_rate", METRIC_SHARE,
                            "The part whose copy was stored after a newer one: a slow refill, or "
                            "an overtaken or late write",
                            false, .label = "share of reads stale from a race"},
    [STALE_AGE_MS] = {"stale_age_ms", METRIC_DURATION,
                      "How long a stale read's copy had been out of date, in whole milliseconds",
                      false, .label = "mean age of stale data"},
    [NODE_ERROR_RATE] = {"node_error_rate", METRIC_SHARE, "Share of requests to a node that fail",
                         false, .label = "share of requests that a node fails"},
    [CLUSTER_ERROR_RATE] = {"cluster_error_rate", METRIC_SHARE,
                            "Chance that at least one node of a mirror would fail a request; where "
                            "`error-rate` is the only source of failures",
                            false, .label = "chance that some node fails a request"},
    [MISS_RATE] = {"miss_rate", METRIC_SHARE, "Share of reads sent on to the origin database",
                   false, .label = "share of reads that miss"},
    [REQUEST_ERROR_RATE] = {"request_error_rate", METRIC_SHARE,
                            "Share of operations that fail the application, the origin too having "
                            "timed out; needs `origin.capacity`",
                            false, .label = "share of operations that fail the application"},
    [LATENCY_MS] = {"latency_ms", METRIC_DURATION, "Of an operation, with any load from the origin",
                    false, .label = "mean latency"},
    [REQUESTS_PER_OPERATION] = {"requests_per_operation", METRIC_MEAN,
                                "Requests that clients send to nodes, with fills and repairs",
                                false, .label = "number of cache requests an operation takes"},
    [ORIGIN_PEAK_PER_S] = {"origin_peak_per_s", METRIC_COUNT,
                           "Loads in the origin's busiest second; needs `run.duration`", false,
                           .label = "number of loads in the origin's busiest second"},
    {0},
};

static void add_finding(struct survey *survey, bool applies, const char *text)
{
    if (applies)
        survey_finding(survey, "%s", text);
}

/* Every request to a node fails by `error-rate` alone. */
static bool only_errors_fail(const struct deployment *deployment)
{
    return deployment_is_undisturbed(deployment) &&
           !is_given(&deployment->config->memcached.service_time);
}

static void survey_layout(const struct deployment *deployment, struct survey *survey)
{
    const struct memcached_config *config = deployment->config;
    const struct memcached_settings *settings = &config->memcached;
    double hottest = 0;
    bool uneven = false;
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++) {
        const struct server_list *list = deployment_list(deployment, 0, mirror);
        for (uint32_t node = 0; node < list->nodes; node++) {
            double share = deployment_load(deployment, 0, list->first_server + node)->share;
            hottest = fmax(hottest, share);
            uneven |= share * list->nodes > 1.5;
        }
    }
    survey_fact(survey, "mirrors", deployment->mirrors);
    survey_fact(survey, "servers", deployment->server_count);
    survey_fact(survey, "keys", deployment->traffic.key_count);
    survey_fact(survey, "hottest_node_share", hottest);
    if (!settings->mirror_nodes)
        memcached_survey_law(settings, survey);
    if (is_given(&settings->service_time)) {
        double busy = hottest * deployment->traffic.rate_per_s *
                      distribution_mean_ns(&settings->service_time) / NS_PER_S;
        survey_fact(survey, "hottest_node_utilisation", busy);
        add_finding(survey, busy >= 1, "The hottest node gets more requests than it can serve.");
    }
    add_finding(survey, uneven,
                "Load is uneven: a node carries over 1.5 times its share, so adding nodes helps "
                "less than the even-load formula says.");
    add_finding(survey, deployment->mirrors > config->network.zones,
                "Mirrors share a zone, so one outage can take them together.");
    add_finding(survey, deployment->scheme_count > 1,
                "Clients place keys differently, so they do not see each other's writes.");
}

static void survey_too_late(struct survey *survey, const struct point *point, const char *name,
                            int64_t at_ns)
{
    if (point->run.duration_ns && at_ns >= point->run.duration_ns)
        survey_finding(survey, "'%s' has no effect, since the run is over by then.", name);
}

/* These are not refused, so that a sweep can share settings that only some of its points use. */
static void survey_idle_settings(const struct deployment *deployment, const struct point *point,
                                 struct survey *survey)
{
    const struct memcached_config *config = deployment->config;
    const struct memcached_settings *settings = &config->memcached;
    const struct client_policy *client = &deployment->client;
    const struct fault_config *faults = config->faults.items;
    const struct resize *resizes = settings->resizes.items;
    bool mirrored = deployment->mirrors > 1;
    bool sets_clocks = config->network.clock_skew_ns > 0 || settings->clock_drift > 0 ||
                       settings->timestamp_resolution_ns > 1;
    for (size_t i = 0; i < config->faults.count; i++) {
        survey_too_late(survey, point, faults[i].name, faults[i].at_ns);
        sets_clocks |= faults[i].step_ns != 0;
    }
    for (size_t i = 0; i < settings->resizes.count; i++)
        survey_too_late(survey, point, resizes[i].name, resizes[i].at_ns);
    add_finding(
        survey, deployment->rehashes_by_modula,
        "modula never moves a key off an ejected node, so rehashing has no effect with it.");
    add_finding(survey,
                !client->failure_limit &&
                    (client->on_failure == ON_FAILURE_REHASH || client_ejection_setting(point)),
                "This client ejects no node, so rehashing and the settings for ejection have no "
                "effect; give memcached.client.failure-limit.");
    add_finding(survey, !mirrored && (sets_clocks || settings->tombstones),
                "Clocks and tombstones decide nothing with one mirror, which has no timestamps to "
                "compare.");
    add_finding(survey,
                (config->network.clock_skew_ns > 0 || settings->clock_drift > 0) &&
                    deployment->clients == 1,
                "Clock skew and drift have no effect with one client, whose clock stamps every "
                "write; set workload.clients.");
    add_finding(survey,
                !mirrored && (settings->read_repair || settings->reads == READS_IN_TURN ||
                              is_given(&settings->replication_lag)),
                "Read repair, reading in turn and replication have no effect with one mirror.");
    add_finding(survey,
                !deployment->gutter_nodes && (settings->gutter_nodes || settings->gutter_ttl_ns),
                "The gutter's settings have no effect unless memcached.on-failure is gutter.");
}

static void survey_unused_settings(const struct deployment *deployment, struct survey *survey)
{
    survey_unused(survey, "network.mtu", "network.syn-backoff", NULL);
    if (deployment->mirrors == 1)
        survey_unused(survey, "memcached.reads", NULL);
    if (deployment->client.timeout_ns != TIMEOUT_IDEAL) /* It is no longer the ideal one. */
        survey_unused(survey, "memcached.client.preset", NULL);
    if (deployment->clients == 1) /* One clock stamps every write. */
        survey_unused(survey, "network.clock-skew", NULL);
}

static void survey_work(const struct sampler *sampler, const struct point *point,
                        struct survey *survey)
{
    const struct deployment *deployment = &sampler->deployment;
    const struct traffic *traffic = &deployment->traffic;
    uint64_t of_reads = ((1U << (STALE_AGE_MS + 1)) - (1U << STALE_READ_RATE)) | 1U << MISS_RATE;
    survey->metrics = 1U << KEY_ERROR_RATE | 1U << NODE_ERROR_RATE | 1U << LATENCY_MS |
                      1U << REQUESTS_PER_OPERATION | (traffic->mix.get > 0 ? of_reads : 0);
    if (only_errors_fail(deployment))
        survey->metrics |= 1U << CLUSTER_ERROR_RATE;
    if (deployment->config->origin.capacity_per_s > 0)
        survey->metrics |= 1U << REQUEST_ERROR_RATE;
    if (point->run.duration_ns)
        survey->metrics |= 1U << ORIGIN_PEAK_PER_S;
    double operations = traffic->rate_per_s * (double)point->run.duration_ns / NS_PER_S;
    /* Resetting ten keys costs about as much as an operation. */
    survey->replications_per_batch =
        (int64_t)ceil(BATCH_OPERATIONS / (1 + operations + traffic->key_count / 10.0));
}

static void release(void *prepared)
{
    struct sampler *sampler = prepared;
    deployment_clear(&sampler->deployment);
    g_free(sampler);
}

static void *prepare(const struct point *point, bool exact, struct survey *survey, GError **error)
{
    struct sampler *sampler = g_new0(struct sampler, 1);
    sampler->exact = exact;
    if (!deployment_init(&sampler->deployment, point, error) ||
        !sampler_plan(sampler, point, survey, error)) {
        release(sampler);
        return NULL;
    }
    return sampler;
}

static void complete(void *prepared, const struct point *point, struct survey *survey)
{
    struct sampler *sampler = prepared;
    deployment_place_keys(&sampler->deployment);
    if (sampler->key_by_key)
        sampler_plan_episodes(sampler);
    survey_layout(&sampler->deployment, survey);
    survey_idle_settings(&sampler->deployment, point, survey);
    traffic_survey(&sampler->deployment.traffic, point, survey);
    survey_unused_settings(&sampler->deployment, survey);
    survey_work(sampler, point, survey);
}

static void run_batch(const void *prepared, struct batch *batch)
{
    const struct sampler *sampler = prepared;
    struct random random = random_stream(batch->seed, batch->index, STREAM_OPERATIONS);
    (sampler->key_by_key ? episodes_run : replications_run)(sampler, batch, &random);
    random = random_stream(batch->seed, batch->index, STREAM_PROBES);
    if (only_errors_fail(&sampler->deployment))
        probes_run(sampler, batch, &random);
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
    .conclude = memcached_conclude,
};
