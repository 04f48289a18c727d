#include "models/redis/cluster/reshard/migrate.h"

#include "models/redis/cluster/reshard/command.h"
#include "models/redis/cluster/reshard_costs.h"
#include "sim/world/faults.h"

#define NOTABLE_BLOCK_NS (100 * NS_PER_MS)

enum { DELETE_BYTES_PER_KEY = 20 };

/* R71. The source does nothing else from the dump until it has deleted the keys, or its wait for
 * the target runs out. */
void migrate_send(struct cluster *cluster)
{
    const struct reshard_settings *settings = &cluster->settings->reshard;
    struct reshard *reshard = &cluster->reshard;
    struct world *world = cluster->world;
    reshard->batch_end =
        MIN(reshard->deleted + settings->pipeline, move_in_hand(cluster)[1].first_key);
    struct move_cost cost = cost_of_migrate(
        cluster->settings, reshard->batch_end - reshard->deleted, reshard->big_key_left);
    int64_t dumped_ns = MAX(world->now_ns, reshard->answered_ns) + cost.dump_ns;
    struct trip trip = command_request(cluster, cluster_host_of(cluster, reshard->source),
                                       reshard->target, dumped_ns, 0, settings->timeout_ns);
    int64_t queue_ns =
        MAX(0, world_backlog_ns(world, cluster_host_of(cluster, reshard->target)) - cost.dump_ns);
    int64_t wait_ns = trip.ended_ns - dumped_ns;
    if (trip.end == TRIP_ANSWERED)
        wait_ns += queue_ns + cost.restore_ns;
    reshard->timed_out = trip.end == TRIP_TIMED_OUT || wait_ns > settings->timeout_ns;
    wait_ns = MIN(wait_ns, settings->timeout_ns);

    int64_t delete_ns = trip.end == TRIP_ANSWERED && !reshard->timed_out ? cost.delete_ns : 0;
    int64_t block_ns = cost.dump_ns + wait_ns + delete_ns;
    reshard->batch_cost = cost;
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
                       reshard->migrated_ns - delete_ns - wait_ns +
                           MIN(trip.served_ns - dumped_ns, wait_ns));
}

/* R65. A command reaches the replicas once their primary has run it, and blocks them as long. */
static void replicate(struct cluster *cluster, int primary, int64_t bytes, int64_t work_ns)
{
    int64_t keys = cluster->reshard.batch_end - cluster->reshard.deleted;
    server_write(&cluster->servers, cluster->nodes[primary].host,
                 (struct progress){bytes, keys, 0});
    for (int host = 0; work_ns && host < cluster->host_count; host++) {
        struct node_status status = cluster_status_on(cluster, host);
        if (status.running && status.primary == primary &&
            faults_leave_linked(cluster->world, cluster_host_of(cluster, primary), host))
            world_occupy(cluster->world, host, work_ns);
    }
}

/* R72. The target refuses the keys while its state is `fail`. */
void migrate_restore(struct cluster *cluster)
{
    struct reshard *reshard = &cluster->reshard;
    struct world *world = cluster->world;
    bool arrives =
        cluster_node(cluster, reshard->source).alive && !command_obstacle(cluster, reshard->target);
    reshard->refused = arrives && !cluster_node(cluster, reshard->target).ok;
    if (arrives && !reshard->refused) {
        int64_t done_ns = world_occupy(world, cluster_host_of(cluster, reshard->target),
                                       reshard->batch_cost.restore_ns);
        world_after(world, done_ns - world->now_ns, TIMER_RESHARD, RESHARD_TIMER_RESTORED);
        reshard->restored = reshard->batch_end;
        reshard->big_key_left = false;
    }
    command_due_at(cluster, RESHARD_MIGRATE, reshard->migrated_ns);
}

void migrate_on_restored(struct cluster *cluster)
{
    const struct reshard *reshard = &cluster->reshard;
    if (!command_obstacle(cluster, reshard->target))
        replicate(cluster, reshard->target, reshard->batch_cost.bytes,
                  reshard->batch_cost.restore_ns);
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
        replicate(cluster, reshard->source, (keys + 1) * DELETE_BYTES_PER_KEY,
                  reshard->batch_cost.delete_ns);
        reshard->deleted = reshard->batch_end;
        command_send_plain(cluster, RESHARD_LIST_KEYS, reshard->source);
    }
}
