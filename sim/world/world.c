#include "sim/world/world.h"

#include <string.h>

#include "sim/world/internal.h"

#define PURPOSE_NETWORK (UINT64_C(1) << 32)
#define PURPOSE_FAULTS (PURPOSE_NETWORK + 1)

struct world *world_new(const struct network_config *network, const struct fault_plan *plan,
                        uint32_t host_count, const void *model)
{
    g_assert(host_count > 0 && host_count <= WORLD_MAX_HOSTS);
    g_assert(!plan || plan->targets.servers + plan->targets.clients <= host_count);
    struct world *world = g_new(struct world, 1);
    *world = (struct world){
        .queue = event_queue_new(),
        .hosts = g_new0(struct host, host_count),
        .host_count = host_count,
        .network = network,
        .plan = plan,
        .model = model,
        .connections = POOL_OF(struct socket[2]),
        .packets = POOL_OF(struct packet),
        .recoveries = POOL_OF(struct recovery),
        .effects = POOL_OF(struct effect),
    };
    for (uint32_t host = 0; host < host_count; host++)
        world->hosts[host].place = (uint16_t)host;
    world_seed(world, 0, 0);
    return world;
}

void world_free(struct world *world)
{
    if (!world)
        return;
    event_queue_free(world->queue);
    pool_free(&world->connections);
    pool_free(&world->packets);
    pool_free(&world->recoveries);
    pool_free(&world->effects);
    g_free(world->hosts);
    g_free(world);
}

void world_copy(struct world *to, const struct world *from)
{
    g_assert(to->host_count == from->host_count);
    to->now_ns = from->now_ns;
    to->fast_forwarded_ns = from->fast_forwarded_ns;
    to->network_random = from->network_random;
    to->fault_random = from->fault_random;
    to->occurrences = from->occurrences;
    to->live_effects = from->live_effects;
    to->rollouts = from->rollouts;
    to->socket_review_due = from->socket_review_due;
    memcpy(to->hosts, from->hosts, from->host_count * sizeof *from->hosts);
    event_queue_copy(to->queue, from->queue);
    pool_copy(&to->connections, &from->connections);
    pool_copy(&to->packets, &from->packets);
    pool_copy(&to->recoveries, &from->recoveries);
    pool_copy(&to->effects, &from->effects);
}

void world_seed(struct world *world, uint64_t seed, uint64_t replication)
{
    world->network_random = random_stream(seed, replication, PURPOSE_NETWORK);
    world->fault_random = random_stream(seed, replication, PURPOSE_FAULTS);
}

void world_draw_clocks(struct world *world)
{
    for (uint32_t host = 0; host < world->host_count; host++)
        world->hosts[host].clock_offset_ns =
            network_clock_offset_ns(world->network, &world->network_random);
}

void world_swap_places(struct world *world, uint32_t one, uint32_t other)
{
    struct host first = world->hosts[one], second = world->hosts[other];
    world->hosts[one].zone = second.zone;
    world->hosts[one].place = second.place;
    world->hosts[other].zone = first.zone;
    world->hosts[other].place = first.place;
}

bool world_handle(struct world *world, struct world_event *event)
{
    switch (event->kind) {
    case EVENT_ARRIVAL:
        return !tcp_wait_for_turn(world, event->subject) &&
               tcp_on_arrival(world, event->subject, event);
    case EVENT_TURN:
        return tcp_on_arrival(world, event->subject, event);
    case EVENT_READABLE:
        return tcp_read(world, event->subject, event);
    case EVENT_EFFECT:
        return faults_on_timer(world, event->subject, event);
    case EVENT_RECOVERY:
        recovery_on_timer(world, event->subject);
        return false;
    default:
        g_assert(event->kind == EVENT_SOCKET_REVIEW);
        tcp_review_sockets(world);
        return false;
    }
}
