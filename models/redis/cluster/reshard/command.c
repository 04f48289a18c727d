#include "models/redis/cluster/reshard/command.h"

#include "models/redis/cluster/reshard_costs.h"

void command_announce(const struct cluster *cluster, int node, struct notice notice)
{
    struct view view = view_of(cluster, node);
    view_notify(&view, notice);
}

void command_due_at(struct cluster *cluster, enum reshard_step step, int64_t at_ns)
{
    cluster->reshard.step = step;
    world_after(cluster->world, MAX(0, at_ns - cluster->world->now_ns), TIMER_RESHARD,
                RESHARD_TIMER_STEP);
}

void command_end_run(struct cluster *cluster, enum notice_reason trouble, int node)
{
    struct reshard *reshard = &cluster->reshard;
    reshard->step = trouble ? RESHARD_STOPPED : RESHARD_FINISHED;
    reshard->ended_ns = cluster->world->now_ns;
    command_announce(
        cluster, node,
        (struct notice){.kind = trouble ? NOTICE_RESHARD_STOPPED : NOTICE_RESHARD_FINISHED,
                        .reason = trouble,
                        .peer = NOBODY,
                        .value = reshard->move});
}

struct trip command_request(struct cluster *cluster, int from_host, int node, int64_t sent_ns,
                            int64_t work_ns, int64_t timeout_ns)
{
    int host = cluster_host_of(cluster, node);
    struct request request = {.client = from_host,
                              .server = host,
                              .sent_ns = sent_ns,
                              .timeout_ns = timeout_ns,
                              .work_ns = work_ns};
    return request_send(cluster->world, &request);
}

int64_t command_send(struct cluster *cluster, int node, int64_t work_ns)
{
    struct reshard *reshard = &cluster->reshard;
    int64_t sent_ns = MAX(reshard->answered_ns, cluster->world->now_ns);
    struct trip trip =
        command_request(cluster, cluster->host_count, node, sent_ns, work_ns, TIME_NEVER);
    reshard->addressee = node;
    reshard->answered_ns = trip.ended_ns;
    reshard->lost = trip.end != TRIP_ANSWERED;
    return reshard->lost ? trip.ended_ns : trip.served_ns;
}

void command_send_plain(struct cluster *cluster, enum reshard_step step, int node)
{
    int64_t work_ns = cost_of_command_ns(cluster->settings, step != RESHARD_LIST_KEYS);
    command_due_at(cluster, step, command_send(cluster, node, work_ns));
}

enum notice_reason command_obstacle(const struct cluster *cluster, int node)
{
    struct node_status status = cluster_node(cluster, node);
    if (!status.alive)
        return REASON_UNREACHABLE;
    /* Only the node that was added may be a primary with no slots. */
    bool awaits_slots = node == cluster->reshard.target &&
                        cluster_owner(cluster, node, cluster->reshard_plan->target) == NOBODY;
    return status.primary == NOBODY && (status.shard != NOBODY || awaits_slots)
               ? REASON_NONE
               : REASON_NO_LONGER_PRIMARY;
}
