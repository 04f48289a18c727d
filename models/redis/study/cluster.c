/* cluster.c: what only a Redis Cluster adds to the setup of a point. */
#include "models/keys/slots.h"
#include "models/redis/clients/presets.h"
#include "models/redis/import/config.h"
#include "models/redis/study/resharding.h"
#include "models/redis/study/risks.h"
#include "models/redis/study/variant.h"
#include "models/redis/trial/cluster/protocol.h"
#include "sim/scenario/scenario.h"

static bool settle(struct setup *setup, const struct point *point, GError **error)
{
    const struct imported_config *config = setup->section->config;
    const struct client_settings *client = &setup->section->client;
    if (preset_settings(client->preset)->is_for_sentinel || client->follows_switches)
        return point_refuse(point, "redis.client", error,
                            "a cluster has no sentinels for this client to use; choose another, or "
                            "`model: redis-sentinel`");
    return !config || !config->why_no_cluster ||
           point_refuse(point, "redis.config-file", error, "%s", config->why_no_cluster);
}

static bool prepare(struct setup *setup, const struct point *point, struct survey *survey,
                    GError **error)
{
    layout_survey(&setup->layout, survey);
    risks_survey(&setup->layout, setup->section, survey);
    int uncovered = SLOT_COUNT - layout_assigned_slots(&setup->layout);
    if (uncovered)
        point_refuse(point, "redis.nodes-file", &survey->impediment,
                     "%d slots have no owner, so this cluster fails requests before any fault; "
                     "mend it with `redis-cli --cluster fix`, and save CLUSTER NODES again",
                     uncovered);
    if (!resharding_prepare(setup, point, survey, error))
        return false;
    setup->accusers_needed = setup->voters_needed = setup->layout.shards / 2 + 1;
    return true;
}

static void complete(struct setup *setup, struct survey *survey)
{
    resharding_complete(setup, survey);
    if (setup->settings->replica_no_failover)
        survey_finding(
            survey, "cluster-replica-no-failover is on: only a manual failover replaces a primary");
    if (!setup->demand && setup->settings->allow_reads_when_down)
        survey_finding(survey, "cluster-allow-reads-when-down has no effect without a workload: "
                               "a shard that serves only reads counts as down");
}

const struct variant cluster_variant = {
    &cluster_protocol, "redis.cluster-node-timeout", "cluster_node_timeout_ms",
    .settle = settle,  .prepare = prepare,           .complete = complete,
};
