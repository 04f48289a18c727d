#include "models/redis/reshard/migrate.h"

#include "models/redis/reshard/command.h"
#include "models/redis/reshard/costs.h"

#define NOTABLE_BLOCK_NS (100 * NS_PER_MS)

enum { DELETE_BYTES_PER_KEY = 20 };

static struct move_cost batch_cost(const struct cluster *cluster)
{
    const struct reshard *reshard = &cluster->reshard;
    return cost_of_migrate(cluster->settings, reshard->batch_end - reshard->deleted,
                           reshard->big_key_left);
}

/* R71. The source does nothing else from the dump until the target answers or the wait runs out. */
void migrate_send(struct cluster *cluster)
{
    const struct reshard_settings *settings = &cluster->settings->reshard;
    struct reshard *reshard = &cluster->reshard;
    struct world *world = cluster->world;
    reshard->batch_end =
        MIN(reshard->deleted + settings->pipeline, move_in_hand(cluster)[1].first_key);
    struct move_cost cost = batch_cost(cluster);
    int64_t dumped_ns = MAX(world->now_ns, reshard->answered_ns) + cost.dump_ns;
    struct trip trip = command_exchange(cluster, host_of(cluster, reshard->source), reshard->target,
                                        dumped_ns, 0, settings->timeout_ns);
    int64_t queue_ns =
        MAX(0, world_backlog_ns(world, host_of(cluster, reshard->target)) - cost.dump_ns);
    int64_t wait_ns = trip.ended_ns - dumped_ns;
    if (trip.end == TRIP_ANSWERED)
        wait_ns += queue_ns + cost.restore_ns;
    reshard->timed_out = trip.end == TRIP_TIMED_OUT || wait_ns > settings->timeout_ns;
    wait_ns = MIN(wait_ns, settings->timeout_ns);

    int64_t block_ns = cost.dump_ns + wait_ns;
    reshard->migrated_ns = command_send(cluster, reshard->source, block_ns);
    if (reshard->lost) {
        command_due_at(cluster, RESHARD_MIGRATE, reshard->migrated_ns);
        return;
    }
    reshard->longest_block_ns = MAX(reshard->longest_block_ns, block_ns);
    reshard->stalls_source = block_ns >= NOTABLE_BLOCK_NS;
    if (reshard->stalls_source)
        command_announce(cluster, reshard->source,
                         (struct notice){.kind = NOTICE_MIGRATE_BLOCKS,
                                         .peer = reshard->target,
                                         .value = block_ns / NS_PER_MS});
    if (trip.served_ns == TIME_NEVER)
        command_due_at(cluster, RESHARD_MIGRATE, reshard->migrated_ns);
    else
        command_due_at(cluster, RESHARD_RESTORE,
                       reshard->migrated_ns - wait_ns + MIN(trip.served_ns - dumped_ns, wait_ns));
}

/* The target's replicas are given the same work. */
void migrate_restore(struct cluster *cluster)
{
    struct reshard *reshard = &cluster->reshard;
    if (cluster_node(cluster, reshard->source).alive &&
        !command_obstacle(cluster, reshard->target)) {
        struct move_cost cost = batch_cost(cluster);
        for (int host = 0; host < cluster->host_count; host++) {
            int node = cluster->node_on_host[host];
            struct node_status status = cluster_node(cluster, node);
            if (node == reshard->target || (status.running && status.primary == reshard->target))
                world_occupy(cluster->world, host, cost.restore_ns);
        }
        replication_write(cluster, reshard->target, cost.bytes, 0);
        reshard->restored = reshard->batch_end;
        reshard->big_key_left = false;
    }
    command_due_at(cluster, RESHARD_MIGRATE, reshard->migrated_ns);
}

void migrate_finish(struct cluster *cluster)
{
    struct reshard *reshard = &cluster->reshard;
    enum notice_reason trouble = command_obstacle(cluster, reshard->target);
    if (reshard->timed_out) {
        command_end_run(cluster, REASON_MIGRATE_TIMED_OUT, reshard->source);
    } else if (trouble || reshard->restored != reshard->batch_end || reshard->big_key_left) {
        command_end_run(cluster, trouble ? trouble : REASON_UNREACHABLE, reshard->target);
    } else {
        int64_t keys = reshard->batch_end - reshard->deleted;
        replication_write(cluster, reshard->source, (keys + 1) * DELETE_BYTES_PER_KEY, 0);
        reshard->deleted = reshard->batch_end;
        command_send_plain(cluster, RESHARD_LIST_KEYS, reshard->source);
    }
}
