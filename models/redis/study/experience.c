#include "models/redis/study/experience.h"

#include "models/redis/application/application.h"

struct experience {
    const struct setup *setup;
    const struct cluster *cluster;
    struct application *application;
    struct episode *episode; /* NULL while nothing is measured. */
    int64_t incident_ns;     /* Its start, or TIME_NEVER. */
    int64_t disturbed_ns;
    double outage_s;
    /* Equal latencies in a row, the rule on a steady network, enter the histogram together. */
    int64_t latency_ns, latency_count;
};

static void flush_latencies(struct experience *experience)
{
    struct episode *episode = experience->episode;
    double latency_ms = (double)experience->latency_ns / NS_PER_MS;
    double count = (double)experience->latency_count;
    if (count > 0) {
        episode_add(episode, REDIS_LATENCY_MS, latency_ms * count, count);
        tally_duration(&episode->tallies[REDIS_LATENCY_MS], latency_ms, count);
    }
    experience->latency_count = 0;
}

static void on_request(void *context, int64_t began_ns, int64_t ended_ns, bool failed G_GNUC_UNUSED)
{
    struct experience *experience = context;
    if (!experience->episode || experience->setup->skips_quiet)
        return;
    if (ended_ns - began_ns != experience->latency_ns)
        flush_latencies(experience);
    experience->latency_ns = ended_ns - began_ns;
    experience->latency_count++;
}

struct experience *experience_new(const struct setup *setup, struct cluster *cluster,
                                  struct random random)
{
    if (!setup->demand)
        return NULL;
    struct experience *experience = g_new(struct experience, 1);
    *experience = (struct experience){
        .setup = setup,
        .cluster = cluster,
        .application = application_new(setup->demand, cluster, random,
                                       (struct application_observer){on_request, experience}),
        .incident_ns = TIME_NEVER,
    };
    return experience;
}

void experience_free(struct experience *experience)
{
    if (experience)
        application_free(experience->application);
    g_free(experience);
}

void experience_run(struct experience *experience, struct cluster *cluster, int64_t until_ns)
{
    if (experience)
        application_run(experience->application, until_ns);
    else
        cluster_run(cluster, until_ns);
}

void experience_skip(struct experience *experience, int64_t duration_ns)
{
    if (experience)
        application_skip(experience->application, duration_ns);
}

/* Whether requests have gone well since a time, for long enough to be sure of it. */
static bool calm_since(const struct experience *experience, int64_t since_ns)
{
    since_ns = MAX(since_ns, application_last_trouble_ns(experience->application));
    return cluster_now_ns(experience->cluster) - since_ns >
           application_watch_ns(experience->application);
}

bool experience_is_settled(const struct experience *experience)
{
    return !experience || (calm_since(experience, experience->disturbed_ns) &&
                           !application_has_troubled_requests(experience->application));
}

void experience_disturb(struct experience *experience)
{
    if (!experience)
        return;
    experience->disturbed_ns = cluster_now_ns(experience->cluster);
    experience->incident_ns = MIN(experience->incident_ns, experience->disturbed_ns);
}

/* A sample's last troubled request comes, on average, one of its gaps before the trouble ends. */
static int64_t sampling_lag_ns(const struct setup *setup)
{
    const struct demand *demand = setup->demand;
    double gap_ns = (double)NS_PER_S * (double)setup->settings->shards / demand->traffic.rate_per_s;
    return (int64_t)(gap_ns * (1 - 1 / (double)demand->weight));
}

void experience_end_incident(struct experience *experience)
{
    if (!experience)
        return;
    int64_t outage_ns = application_last_trouble_ns(experience->application);
    bool troubled = outage_ns >= experience->incident_ns;
    if (troubled && experience->episode) {
        outage_ns += sampling_lag_ns(experience->setup) - experience->incident_ns;
        experience->outage_s += (double)outage_ns / NS_PER_S;
        episode_add_duration(experience->episode, REDIS_CLIENT_OUTAGE_MS, outage_ns);
    }
    experience->incident_ns = TIME_NEVER;
}

void experience_measure(struct experience *experience, struct episode *episode)
{
    if (!experience)
        return;
    application_take_counts(experience->application);
    experience->episode = episode;
}

void experience_finish(struct experience *experience, int64_t duration_ns)
{
    if (!experience)
        return;
    struct episode *episode = experience->episode;
    if (!experience->setup->steady)
        application_abandon(experience->application);
    flush_latencies(experience);
    struct application_counts counts = application_take_counts(experience->application);
    double years = (double)duration_ns / NS_PER_YEAR;
    double weight = (double)experience->setup->demand->weight;
    /* In simulated requests, so that an error that is never seen gets an honest bound. */
    episode_add(episode, REDIS_REQUEST_ERROR_RATE, counts.errors / weight,
                counts.requests / weight);
    episode_add(episode, REDIS_HOPS_PER_REQUEST, counts.hops, counts.requests);
    episode_add(episode, REDIS_HOTTEST_NODE_SHARE, counts.served_by_busiest, counts.served);
    episode_add(episode, REDIS_LOST_WRITES, counts.lost_writes / weight, 1 / weight);
    episode_add(episode, REDIS_CLIENT_UNRECOVERED_SHARE, !calm_since(experience, -TIME_NEVER), 1);
    episode_add(episode, REDIS_CLIENT_OUTAGE_S_PER_YEAR, experience->outage_s, years);
    episode_add(episode, REDIS_LOST_WRITES_PER_YEAR, counts.lost_writes / weight, years / weight);
}

void experience_add_quiet(const struct setup *setup, struct episode *episode, double quiet_s)
{
    if (!setup->demand)
        return;
    double years = quiet_s * NS_PER_S / NS_PER_YEAR;
    episode_add(episode, REDIS_REQUEST_ERROR_RATE, 0, quiet_s * setup->demand->traffic.rate_per_s);
    episode_add(episode, REDIS_CLIENT_OUTAGE_S_PER_YEAR, 0, years);
    episode_add(episode, REDIS_LOST_WRITES_PER_YEAR, 0, years / (double)setup->demand->weight);
}
