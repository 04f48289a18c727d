/* replication.c: a replica's end of its link. The primary's is in followers.c. */
#include "models/redis/replication.h"

#include "models/redis/replication_link.h"
#include "sim/world/tcp.h"

_Static_assert(sizeof(struct link_message) <= sizeof(struct message),
               "link messages travel in the bus's records");

/* Any offset above 0 will do for a shard that has been running for a while. */
enum { SETTLED_OFFSET = 1000 * LINK_PING_BYTES };

void link_send(const struct view *view, uint32_t socket, enum link_message_type type,
               uint32_t record)
{
    const struct replication *own = &view->node->replication;
    struct link_message message = {type, record, own->history, own->offset};
    uint32_t handle = message_new(&view->cluster->messages, 0);
    *(struct link_message *)message_at(&view->cluster->messages, handle) = message;
    /* Only the number of segments matters, and each of these messages stands for one. */
    tcp_send(view->cluster->world, socket, handle, LINK_PING_BYTES);
}

static void announce(const struct view *view, enum notice_kind kind)
{
    view_notify(view, (struct notice){.kind = kind, .peer = view_primary(view), .shard = NOBODY});
}

static int primary_host(const struct view *view)
{
    return view->cluster->nodes[view_primary(view)].host;
}

void replication_settle(struct view *view)
{
    struct cluster *cluster = view->cluster;
    struct view primary = view_of(cluster, view_primary(view));
    struct replication *source = &primary.node->replication;
    uint32_t period_s = (uint32_t)(cluster->settings->repl_ping_period_ns / NS_PER_S);
    if (!source->history) {
        source->history = link_new_history(cluster);
        source->offset = SETTLED_OFFSET;
        source->seconds = 1 + random_below(&cluster->random, period_s);
    }
    uint32_t socket = tcp_establish(cluster->world, (uint32_t)view->node->host,
                                    (uint32_t)primary_host(view), CHANNEL_REPLICATION);
    view->node->replication = (struct replication){
        .offset = source->offset,
        .history = source->history,
        .link = LINK_UP,
        .socket = socket,
        .record = followers_add(&primary, tcp_other_end(socket), FOLLOWER_ONLINE),
        .heard_ms = view->now_ms - (int64_t)(source->seconds - 1) * MS_PER_S,
    };
}

static void connect_to_primary(struct view *view)
{
    struct replication *own = &view->node->replication;
    own->link = LINK_SYNCING;
    own->heard_ms = view->now_ms;
    own->socket = tcp_connect(view->cluster->world, (uint32_t)view->node->host,
                              (uint32_t)primary_host(view), CHANNEL_REPLICATION);
}

static void close_link(struct view *view)
{
    struct replication *own = &view->node->replication;
    if (own->socket)
        tcp_close(view->cluster->world, own->socket);
    own->socket = 0;
}

/* R65: a link that was up is retried at once, and any other at the next second. */
static void on_link_lost(struct view *view)
{
    struct replication *own = &view->node->replication;
    bool was_up = own->link == LINK_UP;
    own->link = LINK_DOWN;
    own->socket = 0;
    if (!was_up)
        return;
    own->lost_ms = view->now_ms;
    announce(view, NOTICE_REPLICATION_LOST);
    connect_to_primary(view);
}

void replication_follow(struct view *view)
{
    struct replication *own = &view->node->replication;
    if (own->link == LINK_UP)
        own->lost_ms = view->now_ms;
    close_link(view);
    connect_to_primary(view);
}

/* Followers reconnect to learn the new history, and can continue from the former one. */
static void branch_history(struct view *view, uint64_t history)
{
    struct replication *own = &view->node->replication;
    own->former_history = own->history;
    own->former_offset = own->offset;
    own->history = history;
    own->followed_ms = view->now_ms;
    followers_disconnect(view);
}

void replication_promote(struct view *view)
{
    close_link(view);
    view->node->replication.link = LINK_NONE;
    view->node->replication.lost_ms = 0;
    branch_history(view, link_new_history(view->cluster));
}

/* An acknowledgement that nothing can delay is handed over without an event. */
static void acknowledge(const struct view *view)
{
    const struct cluster *cluster = view->cluster;
    const struct replication *own = &view->node->replication;
    if (tcp_is_idle(cluster->world, own->socket))
        follower_at(cluster, own->record)->heard_ms = view_of(cluster, view_primary(view)).now_ms;
    else
        link_send(view, own->socket, LINK_ACK, own->record);
}

void replication_each_second(struct view *view)
{
    const struct replication *own = &view->node->replication;
    if (own->socket && link_timed_out(view, own->heard_ms)) {
        close_link(view);
        on_link_lost(view);
    }
    if (own->link == LINK_DOWN)
        connect_to_primary(view);
    else if (own->link == LINK_UP)
        acknowledge(view);
    followers_each_second(view);
}

static void finish_sync(struct view *view, const struct link_message *message)
{
    struct replication *own = &view->node->replication;
    bool full = message->type == LINK_SNAPSHOT;
    if (full || message->history != own->history)
        branch_history(view, message->history);
    if (full)
        own->former_history = 0;
    own->link = LINK_UP;
    own->record = message->record;
    own->offset = message->offset;
    followers_feed(view);
    announce(view, full ? NOTICE_FULL_SYNC_DONE : NOTICE_PARTIAL_SYNC);
}

static void on_primary_message(struct view *view, const struct link_message *message)
{
    view->node->replication.heard_ms = view->now_ms;
    switch (message->type) {
    case LINK_CONTINUE:
    case LINK_SNAPSHOT:
        finish_sync(view, message);
        break;
    case LINK_FULL_SYNC:
        announce(view, NOTICE_FULL_SYNC_STARTED);
        break;
    case LINK_STREAM:
        view->node->replication.offset = message->offset;
        followers_feed(view);
        break;
    default:
        break;
    }
}

void replication_handle(struct view *view, const struct world_event *event)
{
    bool from_primary = tcp_is_outbound(event->socket);
    if (event->kind == WORLD_CONNECTED) {
        link_send(view, event->socket, LINK_SYNC_REQUEST, 0);
    } else if (event->kind == WORLD_CLOSED) {
        if (from_primary)
            on_link_lost(view);
        else
            followers_on_close(view, event->socket);
    } else {
        struct message_store *store = &view->cluster->messages;
        struct link_message message = *(struct link_message *)message_at(store, event->subject);
        message_free(store, event->subject);
        if (from_primary)
            on_primary_message(view, &message);
        else
            followers_on_message(view, event->socket, &message);
    }
}

void replication_crash(struct view *view)
{
    followers_forget(view);
    view->node->replication.link = LINK_DOWN;
    view->node->replication.socket = 0;
}

void replication_restart(struct view *view, bool with_data)
{
    struct replication *own = &view->node->replication;
    bool is_primary = view_primary(view) == NOBODY;
    *own = (struct replication){.offset = with_data ? own->offset : 0,
                                .history = with_data ? own->history : 0,
                                .link = is_primary ? LINK_NONE : LINK_DOWN};
    if (is_primary && with_data)
        branch_history(view, link_new_history(view->cluster));
}

int64_t replication_data_age_ms(const struct view *view)
{
    const struct replication *own = &view->node->replication;
    if (own->link == LINK_UP)
        return link_age_ms(view, own->heard_ms);
    return own->lost_ms ? link_age_ms(view, own->lost_ms) : DATA_AGE_INFINITE;
}

bool replication_is_synced(const struct cluster *cluster, int node)
{
    return cluster->nodes[node].replication.link == LINK_UP;
}
