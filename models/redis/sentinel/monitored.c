/* monitored.c: a server's side of being watched. The rest of it is in ../server. */
#include "models/redis/sentinel/state.h"
#include "sim/world/tcp.h"

enum { TICKS_PER_SECOND = 10 };

static bool is_primary(const struct group *group, int host)
{
    return group->processes[host].configured_primary == NOBODY;
}

/* A primary that has been replaced keeps the clients that it had, and gains none. */
enum write_access monitored_write_access(const struct group *group, int host)
{
    const struct server *server = &group->servers.on_host[host];
    if (!is_primary(group, host))
        return WRITES_ABSENT;
    if (server_pauses_writes(server))
        return WRITES_PAUSED;
    return server->takes_writes || group_newest_primary(group) == host ? WRITES_ARRIVE
                                                                       : WRITES_ABSENT;
}

/* Only the ticks that have work are simulated. */
void monitored_tick(struct group *group, int host)
{
    struct process *process = &group->processes[host];
    const struct server *server = &group->servers.on_host[host];
    int64_t now_ns = group->world->now_ns, tick_ns = group->redis->tick_ns;
    if (server->loaded_ns > now_ns) {
        group_arm(group, host, server->loaded_ns - now_ns);
        return;
    }
    if (process->is_loading) {
        process->is_loading = false;
        group_notify(group, host, (struct notice){NOTICE_STATE_OK, .peer = NOBODY});
    }
    server_step_shutdown(&group->servers, host);
    if (server->stop_stage == STOP_DONE)
        return;
    if (now_ns >= process->second_ns) {
        process->second_ns = now_ns + TICKS_PER_SECOND * tick_ns;
        server_each_second(&group->servers, host, monitored_write_access(group, host));
    }
    group_arm(group, host, server->stop_stage ? tick_ns : process->second_ns - now_ns);
}

/* N22. It goes on answering while it loads, so its thread is not occupied. */
void monitored_restart(struct group *group, int host, enum comeback comeback)
{
    struct process *process = &group->processes[host];
    server_restart(&group->servers, host, comeback, process->configured_primary, 0);
    group->world->hosts[host].busy_until_ns = 0;
    process->is_loading = server_is_starting(&group->servers, host);
    process->run_id = random_bits(&group->random) | 1;
    process->second_ns = 0;
}

void monitored_on_replication(struct group *group, const struct world_event *event)
{
    if (event->kind != WORLD_MESSAGE || !server_is_starting(&group->servers, (int)event->host)) {
        server_handle(&group->servers, event);
        return;
    }
    servers_drop_message(&group->servers, event->subject); /* -LOADING */
    tcp_close(group->world, event->socket);
}

struct report monitored_report(const struct group *group, int host)
{
    const struct server *server = &group->servers.on_host[host];
    struct report report = {group->processes[host].configured_primary, server->link == LINK_UP,
                            .run_id = group->processes[host].run_id};
    if (report.primary == NOBODY)
        return report;
    int64_t age_ms = server_data_age_ms(&group->servers, host);
    report.link_down_ms = report.link_is_up || age_ms == DATA_AGE_INFINITE ? 0 : age_ms;
    report.offset = server->data.progress.offset;
    return report;
}

/* N5. A primary also adds the hello to its stream. That matters only once it has been replaced,
 * since its history then parts from its successor's even if no client writes. */
static void publish(struct group *group, const struct message *hello)
{
    int host = hello->peer;
    if (is_primary(group, host) && group_newest_primary(group) != host &&
        !server_is_starting(&group->servers, host))
        server_write(&group->servers, host, (struct progress){.offset = HELLO_BYTES});
    struct message copy = *hello;
    copy.channel = CHANNEL_HELLOS;
    copy.is_reply = true;
    for_each_sentinel (sentinel, group) {
        copy.sentinel = sentinel;
        copy.socket = instances_of(group, sentinel)[host].connections[CHANNEL_HELLOS].socket;
        group_send(group, &copy);
    }
}

/* CLIENT KILL spares only the connection that it came on. */
static void kill_connections(struct group *group, const struct message *command)
{
    for_each_sentinel (sentinel, group)
        for (int channel = CHANNEL_COMMANDS; channel <= CHANNEL_HELLOS; channel++) {
            struct connection *connection =
                &instances_of(group, sentinel)[command->peer].connections[channel];
            if (connection->socket && connection->accepted &&
                connection->socket != command->socket) {
                tcp_close(group->world, tcp_other_end(connection->socket));
                connection->accepted = false;
            }
        }
}

/* N14 */
static void change_role(struct group *group, const struct message *command)
{
    int host = command->peer, primary = command->primary;
    struct process *process = &group->processes[host];
    int before = process->configured_primary;
    if (group->servers.on_host[host].loaded_ns > group->world->now_ns)
        return;
    kill_connections(group, command);
    process->configured_primary = primary;
    if (primary == NOBODY) {
        if (before != NOBODY)
            server_promote(&group->servers, host);
        process->promoted_in = MAX(process->promoted_in, command->epoch);
        group_notify(group, host,
                     (struct notice){NOTICE_PROMOTED, command->reason, .peer = command->former,
                                     .epoch = command->epoch});
    } else if (primary != before) {
        server_follow(&group->servers, host, primary, 0);
        group_notify(
            group, host,
            (struct notice){before == NOBODY ? NOTICE_DEMOTED : NOTICE_FOLLOWED, .peer = primary});
    }
}

void monitored_on_request(struct group *group, const struct message *request)
{
    int host = request->peer;
    struct message reply = {.flag = group->servers.on_host[host].loaded_ns > group->world->now_ns};
    if (request->type == MESSAGE_REPLICAOF) {
        change_role(group, request);
        return;
    }
    if (request->type == MESSAGE_INFO)
        reply.report = monitored_report(group, host);
    else if (request->type == MESSAGE_HELLO)
        publish(group, request);
    group_reply(group, request, reply);
}
