/* replica.c: a replica's end of its link (R55, R56, R65). The primary's is in followers.c. */
#include "models/redis/server/costs.h"
#include "models/redis/server/link.h"
#include "sim/world/tcp.h"

static void connect_to_primary(const struct turn *turn)
{
    struct server *own = turn->own;
    own->link = LINK_SYNCING;
    own->heard_ms = turn_clock_ms(turn);
    own->socket = tcp_connect_at(turn->world, (uint32_t)turn->host, (uint32_t)own->primary,
                                 own->primary_address, turn->servers->context.channel);
}

static void close_link(const struct turn *turn)
{
    if (turn->own->socket)
        tcp_close(turn->world, turn->own->socket);
    turn->own->socket = 0;
}

/* A replica that is loading notices only once it has finished. */
static void note_loss(const struct turn *turn)
{
    struct server *own = turn->own;
    if (link_is_established(own->link))
        own->lost_ms =
            turn_calendar_ms(turn) + MAX(own->loaded_ns - turn->world->now_ns, 0) / NS_PER_MS;
}

/* R65: a link that was up is retried at once, and any other at the next second. */
void replica_on_link_lost(const struct turn *turn)
{
    struct server *own = turn->own;
    bool was_up = own->link == LINK_UP;
    note_loss(turn);
    own->link = LINK_DOWN;
    own->socket = 0;
    if (!was_up)
        return;
    link_announce(turn->servers, turn->host, NEWS_LINK_LOST);
    connect_to_primary(turn);
}

void server_follow(struct servers *servers, int host, int primary, uint8_t address)
{
    struct turn turn = turn_of(servers, host);
    stream_make_writes(&turn, false);
    note_loss(&turn);
    close_link(&turn);
    turn.own->takes_writes = false;
    turn.own->primary = primary;
    turn.own->primary_address = address;
    turn.own->cut_syncs = 0;
    connect_to_primary(&turn);
}

/* Followers reconnect to learn the new history, and can continue from the former one. */
void replica_branch_history(const struct turn *turn, uint64_t history)
{
    struct server *own = turn->own;
    own->former_history = own->data.history;
    own->former_offset = own->data.progress.offset;
    own->data.history = history;
    own->followed_ms = turn_calendar_ms(turn);
    for_each_follower (each, turn)
        followers_disconnect(turn, each);
}

void server_promote(struct servers *servers, int host)
{
    struct turn turn = turn_of(servers, host);
    close_link(&turn);
    turn.own->link = LINK_NONE;
    turn.own->primary = NO_PRIMARY;
    turn.own->lost_ms = turn.own->cut_syncs = 0;
    replica_branch_history(&turn, link_new_history(servers));
}

/* An acknowledgement that nothing can delay is handed over without an event. */
static void acknowledge(const struct turn *turn)
{
    const struct server *own = turn->own;
    struct turn primary = turn_of(turn->servers, own->primary);
    if (tcp_is_idle(turn->world, own->socket))
        follower_at(turn->servers, own->record)->heard_ms = turn_clock_ms(&primary);
    else
        link_send(turn, own->socket,
                  (struct link_message){.type = LINK_ACK, .record = own->record});
}

void replica_on_timer(const struct turn *turn)
{
    struct server *own = turn->own;
    if (own->link != LINK_LOADING || own->loaded_ns > turn->world->now_ns)
        return;
    own->link = LINK_UP;
    own->heard_ms = turn_clock_ms(turn);
    link_send(turn, own->socket, (struct link_message){.type = LINK_LOADED, .record = own->record});
    link_announce(turn->servers, turn->host, NEWS_FULL_SYNC_DONE);
}

void replica_each_second(const struct turn *turn)
{
    const struct server *own = turn->own;
    replica_on_timer(turn); /* The timer may have found the process frozen. */
    if (own->socket && link_timed_out(turn, own->heard_ms)) {
        close_link(turn);
        replica_on_link_lost(turn);
    }
    if (own->link == LINK_DOWN)
        connect_to_primary(turn);
    else if (own->link == LINK_UP)
        acknowledge(turn);
}

/* A message that was in flight across a fast-forward is out of date. */
static void take_stream(const struct turn *turn, const struct link_message *message)
{
    if (message->data.progress.offset < turn->own->data.progress.offset)
        return;
    turn->own->data.progress = message->data.progress;
    stream_feed(turn, false);
}

static void continue_stream(const struct turn *turn, const struct link_message *message)
{
    struct server *own = turn->own;
    if (message->data.history != own->data.history)
        replica_branch_history(turn, message->data.history);
    own->link = LINK_UP;
    own->record = message->record;
    take_stream(turn, message);
    link_announce(turn->servers, turn->host, NEWS_PARTIAL_SYNC);
}

static void replace_data(const struct turn *turn, struct data data, bool by_file)
{
    struct server *own = turn->own;
    replica_branch_history(turn, data.history);
    own->former_history = 0;
    own->data = data;
    own->backlog_start = data.progress.offset;
    persistence_adopt(&own->disk, turn->settings, &data, by_file, world_calendar_ns(turn->world));
}

/* S6: only flush-before-load gives up the old data before the new has come. */
static void begin_transfer(const struct turn *turn)
{
    if (flushes_first(turn->settings) && !turn->own->data.empty) {
        world_occupy(turn->world, (uint32_t)turn->host, flush_cost_ns(turn->settings));
        replace_data(turn, (struct data){.empty = true}, false);
    }
    link_announce(turn->servers, turn->host, NEWS_FULL_SYNC_STARTED);
}

/* S9. It finds out only once it has made room. */
static void reject_snapshot(const struct turn *turn)
{
    struct server *own = turn->own;
    link_announce(turn->servers, turn->host, NEWS_SNAPSHOT_UNREADABLE);
    if (turn->settings->diskless_load != LOAD_AND_SWAP)
        replace_data(turn, (struct data){.empty = true}, false);
    own->cut_syncs = MIN(own->cut_syncs + 1, CUTS_THAT_SHOW_FUTILITY);
    close_link(turn);
    replica_on_link_lost(turn);
}

/* R56, R71: the flush blocks everything, while loading stops only the ticks. */
static void load_snapshot(const struct turn *turn, const struct link_message *message)
{
    struct server *own = turn->own;
    struct sync_costs costs = sync_costs(turn->settings, message->data.empty, own->data.empty);
    struct data data = message->data;
    data.empty = false;
    replace_data(turn, data, !loads_directly(turn->settings, own->data.empty));
    own->link = LINK_LOADING;
    own->record = message->record;
    own->starting = false;
    own->loaded_ns =
        world_occupy(turn->world, (uint32_t)turn->host, costs.flush_ns) + costs.load_ns;
    link_wake_after(turn, own->loaded_ns - turn->world->now_ns);
}

void replica_on_message(const struct turn *turn, const struct link_message *message)
{
    turn->own->heard_ms = turn_clock_ms(turn);
    if (message->type == LINK_STREAM)
        take_stream(turn, message);
    else if (message->type == LINK_CONTINUE)
        continue_stream(turn, message);
    else if (message->type == LINK_FULL_SYNC)
        begin_transfer(turn);
    else if (message->type == LINK_SNAPSHOT &&
             turn_of(turn->servers, turn->own->primary).settings->oldest_format >
                 turn->settings->newest_format)
        reject_snapshot(turn);
    else if (message->type == LINK_SNAPSHOT)
        load_snapshot(turn, message);
}

int64_t server_data_age_ms(const struct servers *servers, int host)
{
    struct turn turn = turn_of(servers, host);
    const struct server *own = turn.own;
    if (own->link == LINK_UP)
        return whole_age_ms(turn_clock_ms(&turn), own->heard_ms);
    return own->lost_ms ? whole_age_ms(turn_calendar_ms(&turn), own->lost_ms) : DATA_AGE_INFINITE;
}

bool server_is_synced(const struct servers *servers, int host)
{
    const struct server *own = &servers->on_host[host];
    if (own->link != LINK_UP)
        return false;
    struct turn primary = turn_of(servers, own->primary);
    for_each_follower (each, &primary)
        if (each->socket == tcp_other_end(own->socket))
            return each->state == FOLLOWER_IN_STEP;
    return false;
}
