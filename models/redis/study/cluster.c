/* cluster.c: what only a Redis Cluster adds to the setup of a point. */
#include "models/keys/slots.h"
#include "models/redis/clients/presets.h"
#include "models/redis/cluster/reshard_costs.h"
#include "models/redis/cluster/reshard_plan.h"
#include "models/redis/import/config.h"
#include "models/redis/study/risks.h"
#include "models/redis/study/variant.h"
#include "models/redis/trial/cluster/protocol.h"
#include "sim/scenario/scenario.h"

static void describe_resharding(const struct setup *setup, struct point_description *description)
{
    const struct redis_settings *settings = setup->settings;
    const struct reshard_plan *plan = setup->reshard;
    description_fact(description, "slots_to_move", plan->move_count);
    description_fact(description, "keys_to_move", plan->moves[plan->move_count].first_key);
    struct move_cost cost = cost_of_migrate(settings, 0, true);
    int64_t block_ns = cost.dump_ns + cost.restore_ns + cost.delete_ns;
    if (settings->reshard.method == RESHARD_BY_KEY && block_ns > settings->node_timeout_ns)
        description_finding(description,
                            "moving the big key blocks its node for %.3g s, which is longer than "
                            "cluster-node-timeout: the node may be failed over",
                            (double)block_ns / NS_PER_S);
}

/* Checks `redis.reshard`. If it asks for a resharding, adds any new hosts to the layout. */
static bool prepare_resharding(struct setup *setup, const struct point *point,
                               struct point_description *description, GError **error)
{
    const struct redis_settings *settings = setup->settings;
    if (!reshard_check(settings, setup->layout.slots, point, error))
        return false;
    if (!settings->reshard.at_ns)
        return true;
    if (settings->reshard.add_node)
        layout_add_shard(&setup->layout, 1 + settings->replicas);
    const struct demand *demand = setup->demand;
    double keys = demand ? demand->traffic.key_count : (double)settings->reshard.keys;
    double bytes = sizeof(struct reshard_plan) +
                   reshard_slot_count(settings) *
                       (sizeof(struct slot_move) + keys / SLOT_COUNT * sizeof(uint32_t));
    return description_reserve(description, bytes, point, "redis.reshard", error);
}

/* Sets setup->reshard, once the demand is complete. */
static void complete_resharding(struct setup *setup, struct point_description *description)
{
    const struct redis_settings *settings = setup->settings;
    const struct demand *demand = setup->demand;
    if (!settings->reshard.at_ns)
        return;
    setup->reshard =
        reshard_plan_new(settings, setup->layout.slots, demand ? demand->slot_of_key : NULL,
                         demand ? demand->traffic.key_count : 0);
    describe_resharding(setup, description);
}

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

static bool prepare(struct setup *setup, const struct point *point,
                    struct point_description *description, GError **error)
{
    layout_describe(&setup->layout, description);
    risks_describe(&setup->layout, setup->section, description);
    int uncovered = SLOT_COUNT - layout_assigned_slots(&setup->layout);
    if (uncovered)
        point_refuse(point, "redis.nodes-file", &description->impediment,
                     "%d slots have no owner, so this cluster fails requests before any fault; "
                     "mend it with `redis-cli --cluster fix`, and save CLUSTER NODES again",
                     uncovered);
    if (!prepare_resharding(setup, point, description, error))
        return false;
    setup->accusers_needed = setup->voters_needed = setup->layout.shards / 2 + 1;
    return true;
}

static void complete(struct setup *setup, struct point_description *description)
{
    complete_resharding(setup, description);
    if (setup->settings->replica_no_failover)
        description_finding(
            description,
            "cluster-replica-no-failover is on: only a manual failover replaces a primary");
}

const struct variant cluster_variant = {
    &cluster_protocol, "redis.cluster-node-timeout", "cluster_node_timeout_ms",
    .settle = settle,  .prepare = prepare,           .complete = complete,
};
