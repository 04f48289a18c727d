/* server.c: the life of a process, and the events that it hands to the other files. */
#include <string.h>

#include "models/redis/server/costs.h"
#include "models/redis/server/link.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

/* Any offset above 0 will do for a primary that has been running for a while. */
enum { SETTLED_OFFSET = 1000 * LINK_PING_BYTES };

static int64_t next_fork_ns(const struct servers *servers, double share_of_period)
{
    return servers->fork_period_ns == TIME_NEVER
               ? TIME_NEVER
               : world_calendar_ns(servers->context.world) +
                     (int64_t)(share_of_period * (double)servers->fork_period_ns);
}

/* Gives it the writes of as long as its disk can be behind, and a disk to match. In a steady state
 * every key had been written before those. */
static void settle_data(const struct turn *turn, uint64_t history)
{
    const struct server_settings *settings = turn->settings;
    struct progress past = {.offset = SETTLED_OFFSET,
                            .promised = settings->counts_past_writes ? settings->keys : 0};
    struct progress one = {settings->write_bytes, 1, settings->counts_past_writes};
    double writes = (double)persistence_memory_ns(settings) / NS_PER_S * settings->writes_per_s;
    double phase = random_unit(&turn->servers->random);
    struct server *own = turn->own;
    own->data =
        (struct data){progress_along(past, (struct progress){0}, one, writes), history, false};
    own->written_ns = world_calendar_ns(turn->world);
    own->disk = persistence_settled(settings, past, own->data, own->written_ns, phase);
    own->forks_ns = next_fork_ns(turn->servers, phase);
}

void servers_init(struct servers *servers, struct server_context context, int count,
                  int64_t wall_origin_ns, struct random random)
{
    const struct server_settings *settings = context.settings[0];
    bool forks = fork_cost_ns(settings) && settings->writes_per_s > 0 && !settings->forks_by_fault;
    *servers = (struct servers){
        .context = context,
        .count = count,
        .on_host = g_new0(struct server, count),
        .followers = POOL_OF(struct follower),
        .messages = POOL_OF(struct link_message),
        .random = random,
        .wall_origin_ns = wall_origin_ns,
        .make_own_writes = settings->writes_per_s > 0,
        .fork_period_ns = forks ? persistence_fork_period_ns(settings) : TIME_NEVER,
    };
    for (int host = 0; host < count; host++) {
        struct turn turn = turn_of(servers, host);
        turn.own->primary = NO_PRIMARY;
        turn.own->takes_writes = true;
        settle_data(&turn, 0);
    }
}

void servers_clear(struct servers *servers)
{
    g_free(servers->on_host);
    pool_free(&servers->followers);
    pool_free(&servers->messages);
}

void servers_copy(struct servers *to, const struct servers *from)
{
    memcpy(to->on_host, from->on_host, from->count * sizeof *from->on_host);
    pool_copy(&to->followers, &from->followers);
    pool_copy(&to->messages, &from->messages);
    to->random = from->random;
    to->wall_origin_ns = from->wall_origin_ns;
    to->make_own_writes = from->make_own_writes;
}

void server_settle(struct servers *servers, int host, int primary)
{
    struct turn turn = turn_of(servers, host), source = turn_of(servers, primary);
    if (!source.own->data.history) {
        settle_data(&source, link_new_history(servers));
        source.own->seconds =
            1 +
            random_below(&servers->random, (uint32_t)(turn.settings->ping_period_ns / NS_PER_S));
    }
    struct server *own = turn.own;
    settle_data(&turn, source.own->data.history);
    own->takes_writes = false;
    own->link = LINK_UP;
    own->primary = primary;
    own->socket = tcp_establish(turn.world, host, primary, servers->context.channel);
    own->record = followers_add(&source, host, tcp_other_end(own->socket), FOLLOWER_IN_STEP);
    own->heard_ms = turn_clock_ms(&turn) - (source.own->seconds - 1) * NS_PER_S / NS_PER_MS;
}

/* Brings the data and the disk of a process that has been running up to the present. */
static void keep_up(const struct turn *turn)
{
    stream_make_writes(turn, false);
    persistence_advance(&turn->own->disk, turn->settings, &turn->own->data,
                        world_calendar_ns(turn->world));
}

void servers_expect_writes(struct servers *servers)
{
    servers_fast_forward(servers, 0);
    servers->make_own_writes = false;
}

/* R71. The forks of fast-forwarded time are past, but keep their phase. */
static void fork_if_due(const struct turn *turn)
{
    struct server *own = turn->own;
    int64_t late_ns = world_calendar_ns(turn->world) - own->forks_ns;
    if (late_ns < 0)
        return;
    int64_t period_ns = turn->servers->fork_period_ns;
    own->forks_ns += (late_ns / period_ns + 1) * period_ns;
    if (late_ns % period_ns < 2 * NS_PER_S && !own->data.empty)
        world_occupy(turn->world, (uint32_t)turn->host, fork_cost_ns(turn->settings));
}

static bool clients_reach(const struct turn *turn)
{
    const struct world *world = turn->world;
    return !world->hosts[turn->host].effects ||
           faults_passage(world, world->plan->targets.servers, (uint32_t)turn->host) > 0;
}

void server_admit_writes(struct servers *servers, int host, enum write_access access)
{
    struct turn turn = turn_of(servers, host);
    keep_up(&turn);
    turn.own->takes_writes = turn.own->link == LINK_NONE && access == WRITES_ARRIVE &&
                             clients_reach(&turn) && server_allows_write(servers, host);
}

void server_each_second(struct servers *servers, int host, enum write_access access)
{
    struct turn turn = turn_of(servers, host);
    struct server *own = turn.own;
    if (turn.settings->writes_per_s > 0 || own->disk.is_saving) {
        server_admit_writes(servers, host, access);
        fork_if_due(&turn);
    }
    uint32_t second = own->seconds++;
    if (own->link != LINK_NONE)
        replica_each_second(&turn);
    else if (own->followers && access != WRITES_PAUSED &&
             second % (uint32_t)(turn.settings->ping_period_ns / NS_PER_S) == 0)
        server_write(servers, host, (struct progress){.offset = LINK_PING_BYTES});
    followers_each_second(&turn);
}

void server_on_timer(struct servers *servers, int host)
{
    struct turn turn = turn_of(servers, host);
    stream_make_writes(&turn, false);
    replica_on_timer(&turn);
    followers_on_timer(&turn);
}

void server_handle(struct servers *servers, const struct world_event *event)
{
    struct turn turn = turn_of(servers, (int)event->host);
    bool from_primary = tcp_is_outbound(event->socket);
    if (event->kind == WORLD_CONNECTED) {
        link_send(&turn, event->socket,
                  (struct link_message){.type = LINK_SYNC_REQUEST, .data = turn.own->data});
    } else if (event->kind == WORLD_CLOSED) {
        if (from_primary)
            replica_on_link_lost(&turn);
        else
            followers_on_close(&turn, event->socket);
    } else {
        struct link_message message = link_receive(servers, event->subject);
        if (from_primary)
            replica_on_message(&turn, &message);
        else
            followers_on_message(&turn, event, &message);
    }
}

void server_freeze(struct servers *servers, int host)
{
    struct turn turn = turn_of(servers, host);
    keep_up(&turn);
    turn.own->frozen = true;
}

/* Clients have waited for it, so it finds a write in its sockets before it hears any news. */
void server_thaw(struct servers *servers, int host)
{
    struct turn turn = turn_of(servers, host);
    struct server *own = turn.own;
    own->frozen = false;
    own->written_ns = world_calendar_ns(turn.world);
    persistence_resume(&own->disk, &own->data, own->written_ns);
    if (servers->make_own_writes && own->takes_writes)
        server_write(servers, host, (struct progress){turn.settings->write_bytes, 1, 0});
}

int server_list_replicas(const struct servers *servers, int host, int *hosts, int most)
{
    struct turn turn = turn_of(servers, host);
    int count = 0;
    for_each_follower (each, &turn)
        if (follower_reads_stream(each) && count < most)
            hosts[count++] = each->host;
    return count;
}

/* The kernel still sends what the process had written; the world then closes the sockets. */
void server_crash(struct servers *servers, int host)
{
    struct turn turn = turn_of(servers, host);
    struct server *own = turn.own;
    if (!own->frozen)
        persistence_advance(&own->disk, turn.settings, &own->data, world_calendar_ns(turn.world));
    for_each_follower (each, &turn) {
        if (each->state == FOLLOWER_IN_STEP && each->batch_is_open) {
            each->sent = own->data.progress;
            followers_tell(&turn, each, LINK_STREAM);
        }
        followers_on_close(&turn, each->socket);
    }
    for (int other = 0; other < servers->count; other++)
        if (servers->on_host[other].primary == host)
            servers->on_host[other].cut_syncs = 0;
    *own = (struct server){
        .data = own->data, .disk = own->disk, .link = LINK_DOWN, .primary = NO_PRIMARY};
}

/* R71: loading at start-up shuts out everything else. */
void server_restart(struct servers *servers, int host, enum comeback comeback, int primary,
                    uint8_t address)
{
    struct turn turn = turn_of(servers, host);
    struct server *own = turn.own;
    int64_t load_ns = load_cost_ns(turn.settings);
    own->data = persistence_reload(&own->disk, turn.settings, own->data, comeback,
                                   world_calendar_ns(turn.world));
    own->backlog_start = own->data.progress.offset;
    own->primary = primary;
    own->primary_address = address;
    own->link = primary == NO_PRIMARY ? LINK_NONE : LINK_DOWN;
    own->forks_ns = next_fork_ns(servers, 1);
    own->starting = true;
    own->loaded_ns = world_occupy(turn.world, (uint32_t)host, own->data.empty ? 0 : load_ns);
    if (primary == NO_PRIMARY && own->data.history)
        replica_branch_history(&turn, link_new_history(servers));
}
