#include "models/memcached/model.h"

#include <math.h>

#include "models/memcached/figures.h"
#include "models/memcached/sampler.h"

/* What one replication may hold in memory: its keys, and its operations in flight. */
#define MOST_COPIES 5e7
#define MOST_IN_FLIGHT 1e6

static const struct metric metrics[] = {
    [KEY_ERROR_RATE] = {"key_error_rate", METRIC_SHARE,
                        "Share of operations that fail on every mirror", true},
    [STALE_READ_RATE] = {"stale_read_rate", METRIC_SHARE,
                         "Share of reads that return a version older than the last write finished "
                         "before the read began",
                         true},
    [NODE_ERROR_RATE] = {"node_error_rate", METRIC_SHARE, "Share of requests to a node that fail",
                         false},
    [CLUSTER_ERROR_RATE] = {"cluster_error_rate", METRIC_SHARE,
                            "Chance that at least one node of a mirror would fail a request",
                            false},
    [MISS_RATE] = {"miss_rate", METRIC_SHARE, "Share of reads sent on to the origin database",
                   false},
    [ORIGIN_PEAK_PER_S] = {"origin_peak_per_s", METRIC_COUNT,
                           "Loads in the origin's busiest second; needs `run.duration`", false},
    {0},
};

static bool check_size(const struct point *point, GError **error)
{
    const struct memcached_config *config = point->config;
    const struct workload_config *workload = &config->workload;
    double write_share = mix_write_share(&workload->mix);
    if (!point->run.duration_ns && write_share > 0 && write_share < 1.0 / RAREST_WRITE)
        return point_refuse(point, "workload.mix", error,
                            "fewer than one write in %d operations is too few for a steady state; "
                            "give run.duration, or more writes",
                            RAREST_WRITE);
    if (point->run.duration_ns &&
        (double)workload->keys * (double)config->memcached.mirrors > MOST_COPIES)
        return point_refuse(point, "workload.keys", error,
                            "a run of fixed duration holds at most %.0f keys times mirrors; use "
                            "fewer, or remove run.duration",
                            MOST_COPIES);
    double in_flight =
        workload->rate_per_s * slowest_round_trip_ns(&config->network, 0.99) / NS_PER_S;
    if (in_flight > MOST_IN_FLIGHT)
        return point_refuse(point, "workload.rate", error,
                            "this rate keeps %.3g operations in flight, and the limit is %.0f; "
                            "lower the rate or the round trip",
                            in_flight, MOST_IN_FLIGHT);
    return true;
}

static void add_finding(struct survey *survey, bool applies, const char *text)
{
    if (applies)
        g_ptr_array_add(survey->findings, g_strdup(text));
}

static void survey_layout(const struct sampler *sampler, struct survey *survey)
{
    const struct memcached_config *config = sampler->deployment.config;
    double hottest = 0;
    for (int64_t node = 0; node < config->memcached.nodes; node++)
        hottest = fmax(hottest, sampler->deployment.load_shares[node]);
    survey_fact(survey, "mirrors", (double)config->memcached.mirrors);
    survey_fact(survey, "nodes_per_mirror", (double)config->memcached.nodes);
    survey_fact(survey, "keys", (double)config->workload.keys);
    survey_fact(survey, "hottest_node_share", hottest);
    memcached_survey_law(&config->memcached, survey);

    add_finding(survey, hottest * (double)config->memcached.nodes > 1.5,
                "Load is uneven: the hottest node carries over 1.5 times its share, so adding "
                "nodes helps less than the even-load formula says.");
    add_finding(survey,
                config->memcached.mirrors > 1 && config->memcached.mirrors > config->network.zones,
                "Mirrors share a zone. Their errors are taken as independent, which an outage of "
                "that zone would not be.");
    add_finding(survey, config->network.clock_skew_ns > 0 && config->workload.clients == 1,
                "network.clock-skew has no effect with one client, whose clock stamps every write; "
                "set workload.clients.");
    add_finding(survey, sampler->duration_ns && !sampler->exact,
                "With run.duration, errors are oversampled but stale reads and misses are not; "
                "remove it to reach rarer ones.");
    add_finding(survey, true,
                "The origin answers at once, and nodes have no service time, expiry or eviction.");
}

static void survey_work(const struct sampler *sampler, struct survey *survey)
{
    const struct workload_config *workload = &sampler->deployment.config->workload;
    survey->metrics = 1U << KEY_ERROR_RATE | 1U << NODE_ERROR_RATE | 1U << CLUSTER_ERROR_RATE;
    if (workload->mix.get > 0)
        survey->metrics |= 1U << STALE_READ_RATE | 1U << MISS_RATE;
    if (!sampler->duration_ns)
        return;
    survey->metrics |= 1U << ORIGIN_PEAK_PER_S;
    double operations = workload->rate_per_s * (double)sampler->duration_ns / NS_PER_S;
    /* Resetting ten keys costs about as much as an operation. */
    survey->replications_per_batch =
        (int64_t)ceil(BATCH_OPERATIONS / (1 + operations + (double)workload->keys / 10));
}

static void *prepare(const struct point *point, bool exact, struct survey *survey, GError **error)
{
    const struct memcached_config *config = point->config;
    if (!memcached_check(config, point, error) || !check_size(point, error))
        return NULL;
    struct sampler *sampler = g_new0(struct sampler, 1);
    deployment_init(&sampler->deployment, config);
    sampler->exact = exact;
    sampler->duration_ns = point->run.duration_ns;
    /* Aims at about one mirror that answers, which is what exposes a stale copy. */
    sampler->request_boost = exact ? 0 : fmax(0.5, 1 - 1 / (double)config->memcached.mirrors);
    episodes_plan(sampler);
    survey_layout(sampler, survey);
    survey_work(sampler, survey);
    return sampler;
}

static void run_batch(const void *prepared, struct batch *batch)
{
    enum { STREAM_OPERATIONS, STREAM_PROBES };
    const struct sampler *sampler = prepared;
    struct random random = random_stream(batch->seed, batch->index, STREAM_OPERATIONS);
    (sampler->duration_ns ? replications_run : episodes_run)(sampler, batch, &random);
    random = random_stream(batch->seed, batch->index, STREAM_PROBES);
    probes_run(sampler, batch, &random);
}

static void release(void *prepared)
{
    struct sampler *sampler = prepared;
    deployment_clear(&sampler->deployment);
    g_free(sampler);
}

const struct model memcached_model = {
    .name = "memcached",
    .params = memcached_sections,
    .config_bytes = sizeof(struct memcached_config),
    .metrics = metrics,
    .prepare = prepare,
    .run_batch = run_batch,
    .release = release,
    .draw = memcached_draw,
};
