#include "models/memcached/study/description.h"

#include <math.h>

#include "models/memcached/study/law.h"

static void add_finding(struct point_description *description, bool applies, const char *text)
{
    if (applies)
        description_finding(description, "%s", text);
}

/* `hottest_per_s` is the busiest node's requests. */
static void describe_queues(const struct deployment *deployment, double hottest_per_s,
                            struct point_description *description)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    const struct request_mix *mix = &deployment->traffic.mix;
    if (is_given(&settings->service_time)) {
        double busy = hottest_per_s * distribution_mean_ns(&settings->service_time) / NS_PER_S;
        description_fact(description, "hottest_node_utilisation", busy);
        if (busy >= 1)
            description_risk(description, SEVERITY_BROKEN,
                             "The hottest node gets more requests than it can serve.");
    }
    if (settings->bandwidth_bits_per_s > 0) {
        double busy = hottest_per_s * fmax(mix->get, mix->set) *
                      (double)memcached_transfer_ns(settings) / NS_PER_S;
        description_fact(description, "hottest_link_utilisation", busy);
        if (busy >= 1)
            description_risk(
                description, SEVERITY_BROKEN,
                "The hottest node's link is too slow for its items, if its reads hit.");
    }
}

static void describe_layout(const struct deployment *deployment,
                            struct point_description *description)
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
    description_fact(description, "mirrors", deployment->mirrors);
    description_fact(description, "servers", deployment->server_count);
    description_fact(description, "keys", deployment->traffic.key_count);
    description_fact(description, "hottest_node_share", hottest);
    if (!settings->mirror_nodes)
        law_describe(settings, description);
    describe_queues(deployment, hottest * deployment->traffic.peak_per_s, description);
    if (uneven)
        description_risk(
            description, SEVERITY_MILD,
            "Load is uneven: a node carries over 1.5 times its share, so adding nodes helps "
            "less than the even-load formula says.");
    if (deployment->mirrors > config->network.zones)
        description_risk(description, SEVERITY_EXPOSED,
                         "Mirrors share a zone, so one outage can take them together.");
    if (deployment->scheme_count > 1)
        description_risk(description, SEVERITY_BROKEN,
                         "Clients place keys differently, so they do not see each other's writes.");
}

static void describe_too_late(struct point_description *description, const struct point *point,
                              const char *name, int64_t at_ns)
{
    if (point->run.duration_ns && at_ns >= point->run.duration_ns)
        description_finding(description, "'%s' has no effect, since the run is over by then.",
                            name);
}

/* These are not refused, so that a sweep can share settings that only some of its points use. */
static void describe_idle_settings(const struct deployment *deployment, const struct point *point,
                                   struct point_description *description)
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
        describe_too_late(description, point, faults[i].name, faults[i].at_ns);
        sets_clocks |= faults[i].step_ns != 0;
    }
    for (size_t i = 0; i < config->workload.rate_changes.count; i++)
        describe_too_late(description, point, changes[i].name, changes[i].at_ns);
    for (size_t i = 0; i < settings->resizes.count; i++)
        describe_too_late(description, point, resizes[i].name, resizes[i].at_ns);
    add_finding(description, deployment->rehashes_in_vain,
                "This placement never moves a key off an ejected node, so rehashing has no effect "
                "with it.");
    add_finding(description,
                !client->health.failure_limit &&
                    (client->on_failure == ON_FAILURE_REHASH || client_ejection_setting(point)),
                "This client ejects no node, so rehashing and the settings for ejection have no "
                "effect; give memcached.client.failure-limit.");
    add_finding(description, !mirrored && (sets_clocks || settings->tombstones),
                "Clocks and tombstones decide nothing with one mirror, which has no timestamps to "
                "compare.");
    add_finding(
        description, sets_clocks && deployment_reads_until_hit(deployment),
        "Clocks decide nothing where a read takes the first hit, and compares no timestamps.");
    add_finding(description,
                (config->network.clock_skew_ns > 0 || settings->clock_drift > 0) &&
                    deployment->clients == 1,
                "Clock skew and drift have no effect with one client, whose clock stamps every "
                "write; set workload.clients.");
    add_finding(description,
                !mirrored && (settings->read_repair || settings->reads != READS_PARALLEL ||
                              is_given(&settings->replication_lag)),
                "Read repair, the order of reads and replication have no effect with one mirror.");
    add_finding(description,
                client->writes == WRITES_FIRST
                    ? !mirrored
                    : client->writes == WRITES_MAJORITY && deployment->mirrors < 3,
                "With so few mirrors, memcached.writes waits for all of them.");
    add_finding(description, settings->replay_deletes_ns && !deployment_replays_deletes(deployment),
                "Replaying deletes has no effect, since the workload has none.");
    add_finding(description, !client->retries && point_gives(point, "memcached.client.retry-delay"),
                "The retry delay has no effect without memcached.client.retries.");
    add_finding(description,
                !client->health.longest_ejection_ns &&
                    point_gives(point, "memcached.client.ejection-growth"),
                "Ejections do not grow without memcached.client.longest-ejection.");
    add_finding(description,
                !client->health.reconnects_unseen &&
                    point_gives(point, "memcached.client.probe-needs-reply"),
                "There are no probes without memcached.client.reconnects-unseen.");
    add_finding(description,
                !deployment->gutter_nodes && (settings->gutter_nodes || settings->gutter_ttl_ns),
                "The gutter's settings have no effect unless memcached.on-failure is gutter.");
}

static void describe_unused_settings(const struct deployment *deployment,
                                     struct point_description *description)
{
    description_unused(description, "network.mtu", "network.syn-backoff", NULL);
    fault_plan_describe(deployment->plan, description);
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault_config *fault = deployment->plan->faults[i].config;
        g_autofree char *path = g_strdup_printf("faults.%s.returns", fault->name);
        if (fault->comeback == COMEBACK_SAVED) /* memcached saves nothing. */
            description_unused(description, path, NULL);
    }
    if (!deployment->awaits_warmth)
        description_unused(description, "memcached.warm-hit-rate", NULL);
    if (deployment->mirrors == 1)
        description_unused(description, "memcached.reads", NULL);
    if (deployment->client.timeout_ns != TIMEOUT_IDEAL) /* It is no longer the ideal one. */
        description_unused(description, "memcached.client.preset", NULL);
    if (deployment->clients == 1) /* One clock stamps every write. */
        description_unused(description, "network.clock-skew", NULL);
}

void describe_deployment(const struct deployment *deployment, const struct point *point,
                         struct point_description *description)
{
    describe_layout(deployment, description);
    if (deployment->client.release)
        description_text(description, "client_release", deployment->client.release);
    describe_idle_settings(deployment, point, description);
    traffic_describe(&deployment->traffic, point, description);
    describe_unused_settings(deployment, description);
}
