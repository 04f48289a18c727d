#include "models/redis/trial/experience.h"

#include "models/redis/clients/application.h"

enum { MOST_CHARTED_HOSTS = 12 }; /* More lines than this cannot be told apart. */
#define LONGEST_STREAK_NS (100 * NS_PER_US)

/* Like requests in a row, the rule on a steady network, are recorded together. */
struct streak {
    int64_t at_ns, latency_ns;
    bool failed;
    double count;
};

struct experience {
    const struct setup *setup;
    const struct cluster *cluster;
    struct application *application;
    struct episode *episode; /* NULL while nothing is measured. */
    int64_t incident_ns;     /* Its start, or TIME_NEVER. */
    int64_t spell_ns;        /* Likewise for its part since requests last went well. */
    int64_t disturbed_ns;
    double outage_s;
    int64_t start_ns;
    GPtrArray *series; /* NULL if none are kept. */
    struct time_series *errors, *latencies, *loads[MOST_CHARTED_HOSTS];
    struct streak streak;
};

static void flush_streak(struct experience *experience)
{
    struct streak *streak = &experience->streak;
    if (streak->count == 0)
        return;
    double latency_ms = (double)streak->latency_ns / NS_PER_MS;
    episode_add(experience->episode, REDIS_LATENCY_MS, latency_ms * streak->count, streak->count);
    tally_duration(&experience->episode->tallies[REDIS_LATENCY_MS], latency_ms, streak->count);
    time_series_add(experience->errors, streak->at_ns, streak->failed * streak->count,
                    streak->count);
    time_series_add(experience->latencies, streak->at_ns, latency_ms, streak->count);
    streak->count = 0;
}

static void on_request(void *context, int64_t began_ns, int64_t ended_ns, int served_on)
{
    struct experience *experience = context;
    if (!experience->episode || experience->setup->skips_quiet)
        return;
    struct streak *streak = &experience->streak;
    struct streak next = {began_ns - experience->start_ns, ended_ns - began_ns, served_on == NOBODY,
                          0};
    if (next.latency_ns != streak->latency_ns || next.failed != streak->failed ||
        ABS(next.at_ns - streak->at_ns) > LONGEST_STREAK_NS) {
        flush_streak(experience);
        *streak = next;
    }
    streak->count++;
    if (!next.failed && experience->loads[0])
        time_series_add(experience->loads[served_on], next.at_ns,
                        (double)experience->setup->demand->weight, 0);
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
        .spell_ns = TIME_NEVER,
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

int64_t experience_repeatable_ns(struct experience *experience, const struct standstill *standstill,
                                 int64_t room_ns)
{
    return experience ? application_repeatable_ns(experience->application, standstill->since_ns,
                                                  standstill->wait_ns, room_ns)
                      : room_ns;
}

/* The cluster's clock leaves the time out, so what came before it moves back. */
void experience_skip(struct experience *experience, int64_t duration_ns, bool calm)
{
    if (!experience)
        return;
    application_skip(experience->application, duration_ns, calm);
    if (experience->incident_ns != TIME_NEVER)
        experience->incident_ns -= duration_ns;
    if (experience->spell_ns != TIME_NEVER)
        experience->spell_ns -= duration_ns;
}

/* Whether requests have gone well since a time, for long enough to be sure of it. */
static bool calm_since(const struct experience *experience, int64_t since_ns)
{
    since_ns = MAX(since_ns, application_last_trouble_ns(experience->application));
    return since_ns <
           cluster_now_ns(experience->cluster) - application_watch_ns(experience->application);
}

bool experience_is_settled(const struct experience *experience)
{
    return !experience || (calm_since(experience, experience->disturbed_ns) &&
                           !application_has_troubled_requests(experience->application));
}

/* A sample's last troubled request comes, on average, one of its gaps before the trouble ends. */
static int64_t sampling_lag_ns(const struct setup *setup)
{
    const struct demand *demand = setup->demand;
    double gap_ns = (double)NS_PER_S * (double)setup->settings->shards / demand->traffic.rate_per_s;
    return (int64_t)(gap_ns * (1 - 1 / (double)demand->weight));
}

/* From a time to the last trouble; negative if there has been none since. */
static int64_t outage_since_ns(const struct experience *experience, int64_t since_ns)
{
    int64_t last_ns = application_last_trouble_ns(experience->application);
    return last_ns >= since_ns && experience->episode
               ? last_ns + sampling_lag_ns(experience->setup) - since_ns
               : -1;
}

static void end_spell(struct experience *experience)
{
    int64_t outage_ns = outage_since_ns(experience, experience->spell_ns);
    experience->outage_s += (double)MAX(outage_ns, 0) / NS_PER_S;
    experience->spell_ns = TIME_NEVER;
}

void experience_disturb(struct experience *experience)
{
    if (!experience)
        return;
    if (calm_since(experience, -TIME_NEVER) &&
        !application_has_troubled_requests(experience->application))
        end_spell(experience);
    experience->disturbed_ns = cluster_now_ns(experience->cluster);
    experience->incident_ns = MIN(experience->incident_ns, experience->disturbed_ns);
    experience->spell_ns = MIN(experience->spell_ns, experience->disturbed_ns);
}

void experience_end_incident(struct experience *experience)
{
    if (!experience)
        return;
    end_spell(experience);
    int64_t outage_ns = outage_since_ns(experience, experience->incident_ns);
    if (outage_ns >= 0)
        episode_add_duration(experience->episode, REDIS_CLIENT_OUTAGE_MS, outage_ns);
    experience->incident_ns = TIME_NEVER;
}

void experience_measure(struct experience *experience, struct episode *episode)
{
    if (!experience)
        return;
    application_take_counts(experience->application);
    experience->episode = episode;
}

void experience_chart(struct experience *experience, GPtrArray *series)
{
    if (!experience || experience->setup->steady || experience->setup->skips_quiet)
        return;
    const struct layout *layout = &experience->setup->layout;
    int64_t span_ns = experience->setup->measured_ns;
    experience->series = series;
    experience->start_ns = cluster_now_ns(experience->cluster);
    experience->errors = time_series_open(series, SERIES_ERRORS, TIME_SHARE, span_ns);
    experience->latencies = time_series_open(series, SERIES_LATENCY, TIME_P99, span_ns);
    for (int host = 0; host < layout->hosts && layout->hosts <= MOST_CHARTED_HOSTS; host++) {
        g_autofree char *name = g_strconcat(SERIES_LOAD ": ", layout->host_names[host], NULL);
        experience->loads[host] = time_series_open(series, name, TIME_RATE, span_ns);
    }
}

void experience_mark(struct experience *experience, const char *name)
{
    if (experience)
        time_series_mark(experience->series, name,
                         cluster_now_ns(experience->cluster) - experience->start_ns);
}

void experience_notice(struct experience *experience, const struct notice *notice)
{
    static const char *const marks[] = {
        [NOTICE_FAIL_DECLARED] = "FAIL",
        [NOTICE_PROMOTED] = "promotion",
        [NOTICE_RESHARD_STARTED] = "reshard begins",
        [NOTICE_RESHARD_FINISHED] = "reshard ends",
        [NOTICE_RESHARD_STOPPED] = "reshard stops",
    };
    if (notice->kind < G_N_ELEMENTS(marks) && marks[notice->kind])
        experience_mark(experience, marks[notice->kind]);
}

void experience_finish(struct experience *experience, int64_t duration_ns)
{
    if (!experience)
        return;
    struct episode *episode = experience->episode;
    if (!experience->setup->steady)
        application_abandon(experience->application);
    flush_streak(experience);
    time_series_end_replication(experience->series);
    struct application_counts counts = application_take_counts(experience->application);
    double years = (double)duration_ns / NS_PER_YEAR;
    double weight = (double)experience->setup->demand->weight;
    /* Sums are in simulated requests, which is what the bound on an unseen event rests on. */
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
