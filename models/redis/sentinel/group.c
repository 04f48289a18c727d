/* group.c: a group's life, its event loop, and how its messages travel. */
#include <inttypes.h>

#include "models/redis/sentinel/state.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

enum { PROTOCOL_STREAM = 0x10000, SERVER_STREAM };
/* The jitter of the timer takes about this long to make the phases of two pings unrelated. */
#define SCATTERING_NS (300 * NS_PER_S)

/* Of a request and of its reply, without TCP's headers. */
static const uint32_t message_bytes[][2] = {
    [MESSAGE_PING] = {14, 7},  [MESSAGE_INFO] = {14, 5200},    [MESSAGE_HELLO] = {HELLO_BYTES, 4},
    [MESSAGE_ASK] = {120, 40}, [MESSAGE_REPLICAOF] = {200, 0}, [MESSAGE_SUBSCRIBE] = {44, 48},
};

static size_t instance_count(const struct group *group)
{
    return (size_t)group->config->sentinels * group->host_count;
}

void group_notify(struct group *group, int host, struct notice notice)
{
    notice.at_ns = group->world->now_ns;
    notice.node = host;
    uint32_t epoch = group->processes[host].sentinel.epoch;
    const char *complaint = ballots_check(&group->ballots, &notice, epoch, group->config);
    if (complaint)
        g_error("a bug in the Sentinel model, at %.6f s of simulated time (seed %" PRIu64
                ", stream %" PRIu64 "): %s",
                (double)world_calendar_ns(group->world) / NS_PER_S, group->seed, group->stream,
                complaint);
    if (group->observer.notice)
        group->observer.notice(group->observer.context, &notice);
}

static void announce(void *owner, int host, enum server_news news)
{
    struct group *group = owner;
    group_notify(
        group, host,
        notice_of_news(&group->servers, host, news, group->processes[host].configured_primary));
}

static void disarm(struct group *group, int host)
{
    if (group->processes[host].timer)
        event_queue_cancel(group->world->queue, group->processes[host].timer);
    group->processes[host].timer = 0;
}

void group_arm(struct group *group, int host, int64_t delay_ns)
{
    disarm(group, host);
    group->processes[host].timer = world_after(
        group->world, delay_ns, host < group->server_count ? TIMER_SERVER : TIMER_SENTINEL, host);
}

static void wake(struct group *group, uint32_t host)
{
    if ((int)host < group->server_count || (int)host >= group->host_count)
        return;
    struct view view = view_of(group, (int)host);
    monitor_wake(&view);
}

static bool is_quick(const struct network_config *network, int64_t down_after_ns)
{
    bool is_quick = true;
    for (uint32_t zone = 0; zone < 2; zone++) {
        const struct distribution *rtt = network_rtt(network, 0, zone);
        is_quick &= distribution_mean_ns(rtt) < 5.0 * NS_PER_MS &&
                    distribution_share_above(rtt, (double)down_after_ns / 2) < 1e-15;
    }
    return is_quick;
}

void group_reseed(struct group *group, uint64_t seed, uint64_t stream)
{
    group->seed = seed;
    group->stream = stream;
    group->random = random_stream(seed, stream, PROTOCOL_STREAM);
    group->servers.random = random_stream(seed, stream, SERVER_STREAM);
}

struct group *group_new(const struct redis_settings *redis, const struct sentinel_settings *config,
                        struct world *world, uint64_t seed, uint64_t stream)
{
    struct group *group = g_new(struct group, 1);
    *group = (struct group){redis,
                            config,
                            config->down_after_ns / NS_PER_MS,
                            config->failover_timeout_ns / NS_PER_MS,
                            .server_count = 1 + (int)redis->replicas,
                            .host_count = 1 + (int)(redis->replicas + config->sentinels),
                            .has_quick_network = is_quick(world->network, config->down_after_ns),
                            .world = world,
                            .messages = POOL_OF(struct message)};
    group->processes = g_new0(struct process, group->host_count);
    group->instances = g_new0(struct instance, instance_count(group));
    group_reseed(group, seed, stream);
    struct server_context context = {{&redis->server, &settings_after_rollout(redis)->server},
                                     world,
                                     TIMER_REPLICATION,
                                     CHANNEL_REPLICATION,
                                     announce,
                                     group,
                                     .exit_timer_kind = TIMER_EXIT};
    servers_init(&group->servers, context, group->server_count,
                 WALL_EPOCH_NS + random_below(&group->random, NS_PER_S), group->servers.random);
    for_each_server (host, group) {
        group->processes[host].configured_primary = host ? 0 : NOBODY;
        group->processes[host].run_id = random_bits(&group->random) | 1;
        if (host)
            server_settle(&group->servers, host, 0);
        group_arm(group, host, random_below(&group->random, NS_PER_S));
    }
    for_each_sentinel (host, group) {
        struct view view = view_of(group, host);
        monitor_settle(&view);
        group_arm(group, host, random_below(&group->random, SENTINEL_SHORTEST_TICK_NS));
    }
    return group;
}

void group_free(struct group *group)
{
    world_free(group->world);
    servers_clear(&group->servers);
    pool_free(&group->messages);
    g_free(group->processes);
    g_free(group->instances);
    g_free(group);
}

void group_copy(struct group *to, const struct group *from)
{
    world_copy(to->world, from->world);
    to->random = from->random;
    to->traffic = from->traffic;
    to->role_changes_on_their_way = from->role_changes_on_their_way;
    to->ballots = from->ballots;
    servers_copy(&to->servers, &from->servers);
    pool_copy(&to->messages, &from->messages);
    memcpy(to->processes, from->processes, from->host_count * sizeof *from->processes);
    memcpy(to->instances, from->instances, instance_count(from) * sizeof *from->instances);
}

void group_observe(struct group *group, struct node_observer observer)
{
    group->observer = observer;
}

void group_stop(struct group *group)
{
    group->stopped = true;
}

static struct connection *connection_of(const struct group *group, const struct message *message)
{
    return &instances_of(group, message->sentinel)[message->peer].connections[message->channel];
}

static void release(struct group *group, uint32_t handle)
{
    struct message *message = POOL_AT(&group->messages, struct message, handle);
    group->role_changes_on_their_way -= message->type == MESSAGE_REPLICAOF;
    message->is_in_transit = false;
    pool_give_back(&group->messages, handle);
}

/* Counts it, and returns its size. */
static uint32_t count_traffic(struct group *group, const struct message *message)
{
    const struct host *hosts = group->world->hosts;
    bool is_answer = message->is_reply &&
                     (message->channel == CHANNEL_COMMANDS || message->type == MESSAGE_SUBSCRIBE);
    uint32_t bytes = message_bytes[message->type][is_answer];
    group->traffic.messages++;
    group->traffic.bytes += bytes;
    group->traffic.cross_zone_bytes +=
        hosts[message->sentinel].zone != hosts[message->peer].zone ? bytes : 0;
    return bytes;
}

static void transmit(struct group *group, uint32_t handle)
{
    struct message *message = POOL_AT(&group->messages, struct message, handle);
    const struct connection *connection = connection_of(group, message);
    message->is_in_transit = true;
    if (!message->socket || connection->socket != message->socket ||
        (message->is_reply && !connection->accepted))
        release(group, handle);
    else
        tcp_send(group->world, message->is_reply ? tcp_other_end(message->socket) : message->socket,
                 handle, count_traffic(group, message));
}

static void deliver(struct group *group, const struct message *message)
{
    struct connection *connection = connection_of(group, message);
    connection->accepted |= !message->is_reply && connection->socket == message->socket;
    if (!message->is_reply && message->peer < group->server_count) {
        monitored_on_request(group, message);
        return;
    }
    struct view view = view_of(group, message->is_reply ? message->sentinel : message->peer);
    (message->is_reply ? monitor_on_reply : monitor_on_request)(&view, message);
}

/* Whether a message tells nobody anything new, and nothing could hold it up for long enough to
 * matter. Such a one is handed over without an event. */
static bool is_uneventful(const struct group *group, const struct message *message)
{
    const struct connection *connection = connection_of(group, message);
    const struct sentinel *reader =
        &group->processes[message->is_reply ? message->sentinel : message->peer].sentinel;
    bool is_for_server = !message->is_reply && message->peer < group->server_count;
    bool is_stale = message->type == MESSAGE_HELLO
                        ? is_for_server || (message->epoch <= reader->epoch &&
                                            message->config_epoch <= reader->config_epoch)
                        : message->type == MESSAGE_PING &&
                              !instances_of(group, message->sentinel)[message->peer].is_down;
    return is_stale && group->has_quick_network && connection->accepted && message->socket &&
           connection->socket == message->socket &&
           world_backlog_ns(group->world, message->peer) <= 0 &&
           world_backlog_ns(group->world, message->sentinel) <= 0 &&
           tcp_is_idle(group->world, message->socket);
}

void group_send(struct group *group, const struct message *message)
{
    if (is_uneventful(group, message)) {
        group->world->events += !message->is_reply; /* It is still work. */
        count_traffic(group, message);
        deliver(group, message);
        return;
    }
    uint32_t handle = pool_take(&group->messages);
    *POOL_AT(&group->messages, struct message, handle) = *message;
    group->role_changes_on_their_way += message->type == MESSAGE_REPLICAOF;
    int sender = message->is_reply ? message->peer : message->sentinel;
    int64_t wait_ns = sender < group->server_count ? 0 : world_backlog_ns(group->world, sender);
    if (wait_ns > 0)
        world_after(group->world, wait_ns, TIMER_SAVED, handle);
    else
        transmit(group, handle);
}

void group_command(const struct view *view, int host, struct message message)
{
    struct instance *instance = &view->instances[host];
    view->own->due_ms = 0;
    message.sentinel = view->self;
    message.peer = host;
    message.socket = instance->connections[message.channel].socket;
    if (message.type <= MESSAGE_ASK)
        instance->unanswered[message.type] += instance->unanswered[message.type] < UINT8_MAX;
    group_send(view->group, &message);
}

void group_reply(struct group *group, const struct message *request, struct message reply)
{
    reply.type = request->type;
    reply.channel = request->channel;
    reply.is_reply = true;
    reply.sentinel = request->sentinel;
    reply.peer = request->peer;
    reply.socket = request->socket;
    group_send(group, &reply);
}

void group_save(const struct view *view)
{
    world_occupy(view->group->world, view->self, view->group->redis->fsync_ns);
}

static void receive(struct group *group, uint32_t handle)
{
    struct message message = *POOL_AT(&group->messages, struct message, handle);
    release(group, handle);
    deliver(group, &message);
}

static void on_closed(struct group *group, const struct world_event *event)
{
    bool is_own = tcp_is_outbound(event->socket);
    struct connection *connection =
        &instances_of(group,
                      (int)(is_own ? event->host : event->peer))[is_own ? event->peer : event->host]
             .connections[event->channel];
    if (is_own)
        connection->socket = 0;
    else if (connection->socket == tcp_other_end(event->socket))
        connection->accepted = false;
}

/* A timer that finds its process frozen runs when that wakes, and one that finds it busy waits. */
static void on_tick(struct group *group, int host)
{
    struct process *process = &group->processes[host];
    int64_t wait_ns = world_backlog_ns(group->world, host);
    process->timer = 0;
    process->sentinel.slept_ns = TIME_NEVER;
    if (!world_running(group->world, host))
        return;
    process->has_waited = wait_ns > 0 && !process->has_waited;
    if (process->has_waited) {
        group_arm(group, host, wait_ns);
    } else if (host < group->server_count) {
        monitored_tick(group, host);
    } else {
        struct view view = view_of(group, host);
        monitor_tick(&view);
    }
}

static void drop_connections(struct group *group, int host)
{
    for_each_sentinel (sentinel, group)
        for (int peer = 0; peer < group->host_count; peer++)
            for (int channel = CHANNEL_COMMANDS; channel <= CHANNEL_HELLOS; channel++) {
                struct connection *connection =
                    &instances_of(group, sentinel)[peer].connections[channel];
                connection->accepted &= peer != host;
                connection->socket = sentinel == host ? 0 : connection->socket;
            }
}

static void on_process_change(struct group *group, const struct world_event *event)
{
    int host = (int)event->host;
    bool is_server = host < group->server_count;
    if (event->change == CHANGE_CRASHED) {
        disarm(group, host);
        drop_connections(group, host);
        if (is_server)
            server_crash(&group->servers, host);
    } else if (event->change == CHANGE_RESTARTED && is_server) {
        monitored_restart(group, host, event->comeback);
    } else if (event->change == CHANGE_RESTARTED) {
        struct view view = view_of(group, host);
        monitor_restart(&view);
    } else if (is_server) {
        (event->change == CHANGE_PAUSED ? server_freeze : server_thaw)(&group->servers, host);
    }
    if (world_running(group->world, host) && !group->processes[host].timer)
        group_arm(group, host, 0);
}

static void handle(struct group *group, const struct world_event *event)
{
    const struct node_observer *observer = &group->observer;
    switch (event->kind) {
    case TIMER_SENTINEL:
    case TIMER_SERVER:
        on_tick(group, (int)event->subject);
        break;
    case TIMER_REPLICATION:
    case TIMER_EXIT:
        if (world_running(group->world, event->subject))
            (event->kind == TIMER_EXIT ? server_step_shutdown
                                       : server_on_timer)(&group->servers, (int)event->subject);
        break;
    case TIMER_SAVED:
        transmit(group, event->subject);
        break;
    case WORLD_DROPPED:
        if (!servers_drop_message(&group->servers, event->subject))
            release(group, event->subject);
        break;
    case WORLD_FAULT_BEGAN:
    case WORLD_FAULT_ENDED:
        wake(group, event->host);
        if (event->change != CHANGE_NONE && (int)event->host < group->host_count)
            on_process_change(group, event);
        if (observer->fault)
            observer->fault(observer->context, event);
        break;
    case WORLD_STOP_DUE:
    case WORLD_ROLLOUT_ENDED:
        if (observer->operation)
            observer->operation(observer->context, event);
        break;
    default:
        wake(group, event->host);
        if (event->channel == CHANNEL_REPLICATION)
            monitored_on_replication(group, event);
        else if (event->kind == WORLD_MESSAGE)
            receive(group, event->subject);
        else if (event->kind == WORLD_CLOSED)
            on_closed(group, event);
    }
}

bool group_run(struct group *group, int64_t until_ns)
{
    struct world_event event = {0};
    group->stopped = false;
    while (!group->stopped && world_next(group->world, until_ns, &event))
        handle(group, &event);
    return !group->stopped;
}

void group_fast_forward(struct group *group, int64_t duration_ns)
{
    struct world *world = group->world;
    for_each_server (host, group)
        if (world_running(world, host))
            server_admit_writes(&group->servers, host, monitored_write_access(group, host));
    faults_fast_forward(world, duration_ns);
    servers_fast_forward(&group->servers, duration_ns);
    for_each_server (host, group)
        if (world_running(world, host) && (group->servers.on_host[host].link == LINK_LOADING ||
                                           group->processes[host].is_loading))
            group_arm(group, host, 0);
    for_each_sentinel (host, group) {
        struct view view = view_of(group, host);
        if (!world_running(world, host))
            continue;
        monitor_wake(&view);
        view.own->ticked_ns += duration_ns;
        if (view.own->failover.is_down) { /* It has gone on trying, and reading INFO. */
            view.own->failover.tried_ms += duration_ns / NS_PER_MS;
            for_each_server (server, group)
                if (view.instances[server].report.link_down_ms)
                    view.instances[server].report.link_down_ms += duration_ns / NS_PER_MS;
        }
        if (duration_ns >= SCATTERING_NS)
            monitor_scatter(&view);
    }
}

bool group_failover(struct group *group, int sentinel)
{
    struct view view = view_of(group, sentinel);
    monitor_wake(&view);
    return world_running(group->world, sentinel) && failover_force(&view);
}

/* A sentinel has nothing to save. If it is frozen, it is left to be killed. */
void group_terminate(struct group *group, int host)
{
    int64_t tick_in_ns = random_below(&group->random, (uint32_t)group->redis->tick_ns);
    if (host < group->server_count) {
        server_terminate(&group->servers, host);
        group_arm(group, host, tick_in_ns);
    } else if (world_running(group->world, host)) {
        faults_stop_within(group->world, host, tick_in_ns);
    }
}
