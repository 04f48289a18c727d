#include "models/redis/study/unused.h"

#include "models/redis/server/costs.h"

static void of_syncs(const struct server_settings *server, const struct version_rules *rules,
                     struct point_description *description)
{
    if (!server->dataset_bytes)
        description_unused(description, "redis.*-per-gb", "redis.*-per-key",
                           "redis.replica-lazy-flush", "redis.repl-diskless-load",
                           "redis.auto-aof-*", NULL);
    if (server->lazy_flush)
        description_unused(description, "redis.flush-per-*", NULL);
    if (!server->flush_ns_per_key)
        description_unused(description, "redis.flush-per-key", NULL);
    if (!server->load_ns_per_key)
        description_unused(description, "redis.load-per-key", NULL);
    if (!server->flush_ns_per_key && !server->load_ns_per_key &&
        !(server->keys && server->keys_are_implied))
        description_unused(description, "redis.memory-per-key", NULL);
    if (!server->diskless_sync)
        description_unused(description, "redis.repl-diskless-sync-*", NULL);
    if (!rules->has_dual_channel || server->writes_per_s <= 0)
        description_unused(description, "redis.dual-channel-replication-enabled", NULL);
    if (!rules->prefers_dual_channel || !server->dual_channel || server->writes_per_s <= 0)
        description_unused(description, "redis.replica-full-sync-buffer-limit", NULL);
}

static void of_persistence(const struct server_settings *server,
                           struct point_description *description)
{
    if (!server->keys || server->keys_are_implied)
        description_unused(description, "redis.keys-per-shard", NULL);
    if (!server->append_only)
        description_unused(description, "redis.appendfsync", "redis.auto-aof-*", NULL);
    if (server->append_only || server->save.count)
        description_unused(description, "redis.rdb-del-sync-files", NULL);
}

static void of_the_servers(const struct setup *setup, struct point_description *description)
{
    const struct redis_settings *settings = setup->settings;
    const struct version_rules *rules = &redis_version_rules[settings->version];
    if (!rules->has_ping_interval)
        description_unused(description, "redis.cluster-ping-interval", NULL);
    if (!rules->gossips_in_one_batch)
        description_unused(description, "redis.cluster-message-gossip-perc", NULL);
    if (!rules->has_manual_timeout)
        description_unused(description, "redis.cluster-manual-failover-timeout", NULL);
    of_syncs(&settings->server, rules, description);
    of_persistence(&settings->server, description);
    if (settings->server.writes_per_s <= 0 && !settings->reshard.at_ns)
        description_unused(description, "redis.client-output-buffer-limit", NULL);
    if (!settings->server.min_replicas_to_write)
        description_unused(description, "redis.min-replicas-max-lag", NULL);
}

static void of_resharding(const struct reshard_settings *reshard,
                          struct point_description *description)
{
    if (!reshard->at_ns)
        description_unused(description, "redis.reshard.*", NULL);
    if (reshard->method == RESHARD_ATOMIC)
        description_unused(description, "redis.reshard.pipeline", NULL);
    if (!reshard->big_key.elements && !reshard->big_key.bytes)
        description_unused(description, "redis.reshard.big-key.*", NULL);
}

static bool restarts_a_server(const struct fault *fault)
{
    return fault->kind == FAULT_CRASH && !fault_is_for_good(fault);
}

static bool any_fault(const struct fault_plan *plan, bool (*holds)(const struct fault *))
{
    for (uint32_t i = 0; plan && i < plan->count; i++)
        if (holds(&plan->faults[i]))
            return true;
    return false;
}

static bool shuts_a_server_down(const struct fault_plan *plan)
{
    for (uint32_t i = 0; plan && i < plan->count; i++)
        if (plan->faults[i].is_planned)
            return true;
    return false;
}

/* What only shifts a result a little, or is a switch that nobody has turned on. */
static void describe_minor_settings(const struct setup *setup,
                                    struct point_description *description)
{
    const struct redis_settings *settings = setup->settings;
    const struct server_settings *server = &settings->server;
    const bool writes = server->writes_per_s > 0,
               restarts = any_fault(setup->plan, restarts_a_server);
    description_minor(description, "redis.tick", "redis.bus-message-time", "network.mtu",
                      "network.syn-backoff", "redis.cluster-ping-interval",
                      "redis.cluster-replica-no-failover", "redis.repl-ping-replica-period",
                      "redis.repl-backlog-ttl", "redis.repl-diskless-sync",
                      "redis.repl-diskless-load", "redis.repl-diskless-sync-max-replicas", NULL);
    if (!any_fault(setup->plan, fault_is_action))
        description_minor(description, "redis.cluster-manual-failover-timeout", NULL);
    if (setup->layout.hosts < 40) /* A message gossips about three nodes at the least. */
        description_minor(description, "redis.cluster-message-gossip-perc", NULL);
    if (!server->append_only)
        description_minor(description, "redis.fsync", NULL);
    if (setup->layout.hosts <= 2 * setup->layout.shards) /* No replica is spare. */
        description_minor(description, "redis.cluster-*migration*", NULL);
    if (!writes)
        description_minor(description, "redis.min-replicas-to-write", "redis.repl-backlog-size",
                          "redis.repl-timeout", "redis.repl-diskless-sync-delay", NULL);
    if (!server->dataset_bytes)
        description_minor(description, "redis.client-output-buffer-limit", NULL);
    if (!restarts && (!writes || !server->dataset_bytes))
        description_minor(description, "redis.save", "redis.appendonly", NULL);
    /* A stall of a replica that is far shorter than the timeout goes unnoticed. */
    if (flush_cost_ns(server) < settings->node_timeout_ns / 2)
        description_minor(description, "redis.flush-per-*", "redis.replica-lazy-flush", NULL);
    if (setup->duration_ns && setup->duration_ns <= settings->repair_after_ns)
        description_minor(description, "redis.repair-after", NULL);
}

void describe_unused_settings(const struct setup *setup, struct point_description *description)
{
    const struct request_settings *requests = &setup->section->requests;
    of_the_servers(setup, description);
    describe_minor_settings(setup, description);
    of_resharding(&setup->settings->reshard, description);
    fault_plan_describe(setup->plan, description);
    if (!shuts_a_server_down(setup->plan))
        description_unused(description, "redis.shutdown-*", NULL);
    if (setup->demand)
        description_unused(description, "redis.write-rate", NULL);
    else
        description_unused(description, "workload.*", "redis.client.*", NULL);
    if (!setup->demand && setup->settings->server.writes_per_s <= 0)
        description_unused(description, "redis.requests.*", NULL);
    if (requests->multi_key_share == 0)
        description_unused(description, "redis.requests.keys-per-request", NULL);
    if (!requests->wait_replicas)
        description_unused(description, "redis.requests.wait-timeout", NULL);
}
