#include "models/memcached/study/survey.h"

#include <math.h>

#include "models/memcached/study/law.h"

static void add_finding(struct survey *survey, bool applies, const char *text)
{
    if (applies)
        survey_finding(survey, "%s", text);
}

/* `hottest_per_s` is the busiest node's requests. */
static void survey_queues(const struct deployment *deployment, double hottest_per_s,
                          struct survey *survey)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    const struct request_mix *mix = &deployment->traffic.mix;
    if (is_given(&settings->service_time)) {
        double busy = hottest_per_s * distribution_mean_ns(&settings->service_time) / NS_PER_S;
        survey_fact(survey, "hottest_node_utilisation", busy);
        if (busy >= 1)
            survey_risk(survey, SEVERITY_BROKEN,
                        "The hottest node gets more requests than it can serve.");
    }
    if (settings->bandwidth_bits_per_s > 0) {
        double busy = hottest_per_s * fmax(mix->get, mix->set) *
                      (double)memcached_transfer_ns(settings) / NS_PER_S;
        survey_fact(survey, "hottest_link_utilisation", busy);
        if (busy >= 1)
            survey_risk(survey, SEVERITY_BROKEN,
                        "The hottest node's link is too slow for its items, if its reads hit.");
    }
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
        law_survey(settings, survey);
    survey_queues(deployment, hottest * deployment->traffic.peak_per_s, survey);
    if (uneven)
        survey_risk(
            survey, SEVERITY_MILD,
            "Load is uneven: a node carries over 1.5 times its share, so adding nodes helps "
            "less than the even-load formula says.");
    if (deployment->mirrors > config->network.zones)
        survey_risk(survey, SEVERITY_EXPOSED,
                    "Mirrors share a zone, so one outage can take them together.");
    if (deployment->scheme_count > 1)
        survey_risk(survey, SEVERITY_BROKEN,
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
    const struct rate_change *changes = config->workload.rate_changes.items;
    bool mirrored = deployment->mirrors > 1;
    bool sets_clocks = config->network.clock_skew_ns > 0 || settings->clock_drift > 0 ||
                       settings->timestamp_resolution_ns > 1;
    for (size_t i = 0; i < config->faults.count; i++) {
        survey_too_late(survey, point, faults[i].name, faults[i].at_ns);
        sets_clocks |= faults[i].step_ns != 0;
    }
    for (size_t i = 0; i < config->workload.rate_changes.count; i++)
        survey_too_late(survey, point, changes[i].name, changes[i].at_ns);
    for (size_t i = 0; i < settings->resizes.count; i++)
        survey_too_late(survey, point, resizes[i].name, resizes[i].at_ns);
    add_finding(survey, deployment->rehashes_in_vain,
                "This placement never moves a key off an ejected node, so rehashing has no effect "
                "with it.");
    add_finding(survey,
                !client->health.failure_limit &&
                    (client->on_failure == ON_FAILURE_REHASH || client_ejection_setting(point)),
                "This client ejects no node, so rehashing and the settings for ejection have no "
                "effect; give memcached.client.failure-limit.");
    add_finding(survey, !mirrored && (sets_clocks || settings->tombstones),
                "Clocks and tombstones decide nothing with one mirror, which has no timestamps to "
                "compare.");
    add_finding(
        survey, sets_clocks && deployment_reads_until_hit(deployment),
        "Clocks decide nothing where a read takes the first hit, and compares no timestamps.");
    add_finding(survey,
                (config->network.clock_skew_ns > 0 || settings->clock_drift > 0) &&
                    deployment->clients == 1,
                "Clock skew and drift have no effect with one client, whose clock stamps every "
                "write; set workload.clients.");
    add_finding(survey,
                !mirrored && (settings->read_repair || settings->reads != READS_PARALLEL ||
                              is_given(&settings->replication_lag)),
                "Read repair, the order of reads and replication have no effect with one mirror.");
    add_finding(survey,
                client->writes == WRITES_FIRST
                    ? !mirrored
                    : client->writes == WRITES_MAJORITY && deployment->mirrors < 3,
                "With so few mirrors, memcached.writes waits for all of them.");
    add_finding(survey, settings->replay_deletes_ns && !deployment_replays_deletes(deployment),
                "Replaying deletes has no effect, since the workload has none.");
    add_finding(survey, !client->retries && point_gives(point, "memcached.client.retry-delay"),
                "The retry delay has no effect without memcached.client.retries.");
    add_finding(survey,
                !client->health.longest_ejection_ns &&
                    point_gives(point, "memcached.client.ejection-growth"),
                "Ejections do not grow without memcached.client.longest-ejection.");
    add_finding(survey,
                !client->health.reconnects_unseen &&
                    point_gives(point, "memcached.client.probe-needs-reply"),
                "There are no probes without memcached.client.reconnects-unseen.");
    add_finding(survey,
                !deployment->gutter_nodes && (settings->gutter_nodes || settings->gutter_ttl_ns),
                "The gutter's settings have no effect unless memcached.on-failure is gutter.");
}

static void survey_unused_settings(const struct deployment *deployment, struct survey *survey)
{
    survey_unused(survey, "network.mtu", "network.syn-backoff", NULL);
    fault_plan_survey(deployment->plan, survey);
    if (!deployment->awaits_warmth)
        survey_unused(survey, "memcached.warm-hit-rate", NULL);
    if (deployment->mirrors == 1)
        survey_unused(survey, "memcached.reads", NULL);
    if (deployment->client.timeout_ns != TIMEOUT_IDEAL) /* It is no longer the ideal one. */
        survey_unused(survey, "memcached.client.preset", NULL);
    if (deployment->clients == 1) /* One clock stamps every write. */
        survey_unused(survey, "network.clock-skew", NULL);
}

void survey_deployment(const struct deployment *deployment, const struct point *point,
                       struct survey *survey)
{
    survey_layout(deployment, survey);
    if (deployment->client.release)
        survey_text(survey, "client_release", deployment->client.release);
    survey_idle_settings(deployment, point, survey);
    traffic_survey(&deployment->traffic, point, survey);
    survey_unused_settings(deployment, survey);
}
