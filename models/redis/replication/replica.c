/* replica.c: a replica's end of its link. The primary's is in followers.c. */
#include "models/redis/replication/replication.h"

#include "models/redis/replication/link.h"
#include "sim/world/tcp.h"

_Static_assert(sizeof(struct link_message) <= sizeof(struct message),
               "link messages travel in the bus's records");

/* Any offset above 0 will do for a shard that has been running for a while. */
enum { SETTLED_OFFSET = 1000 * LINK_PING_BYTES };

void link_send(const struct view *view, uint32_t socket, enum link_message_type type,
               uint32_t record)
{
    const struct replication *own = &view->node->replication;
    struct link_message message = {.type = type,
                                   .emptied = own->emptied,
                                   .sender = (int16_t)view->self,
                                   .record = record,
                                   .history = own->history,
                                   .offset = own->offset,
                                   .promised = own->promised};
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
        .record = followers_add(&primary, view->self, tcp_other_end(socket), FOLLOWER_ONLINE),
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
    if (own->link >= LINK_LOADING)
        own->lost_ms = view->now_ms;
    own->link = LINK_DOWN;
    own->socket = 0;
    if (!was_up)
        return;
    announce(view, NOTICE_REPLICATION_LOST);
    connect_to_primary(view);
}

void replication_follow(struct view *view)
{
    struct replication *own = &view->node->replication;
    if (own->link >= LINK_LOADING)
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

static void finish_loading_if_due(struct view *view)
{
    struct replication *own = &view->node->replication;
    if (own->link != LINK_LOADING || own->loaded_ns > view->cluster->world->now_ns)
        return;
    own->link = LINK_UP;
    own->heard_ms = view->now_ms;
    announce(view, NOTICE_FULL_SYNC_DONE);
}

void replication_on_timer(struct view *view)
{
    finish_loading_if_due(view);
    followers_on_timer(view);
}

void replication_each_second(struct view *view)
{
    const struct replication *own = &view->node->replication;
    finish_loading_if_due(view); /* Its timer may have found the process frozen. */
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

static void take_stream(struct view *view, const struct link_message *message)
{
    view->node->replication.offset = message->offset;
    view->node->replication.promised = message->promised;
    followers_feed(view->cluster, view->self);
}

static void continue_stream(struct view *view, const struct link_message *message)
{
    struct replication *own = &view->node->replication;
    if (message->history != own->history)
        branch_history(view, message->history);
    own->link = LINK_UP;
    own->record = message->record;
    take_stream(view, message);
    announce(view, NOTICE_PARTIAL_SYNC);
}

/* R56, R71: the flush blocks everything, while loading stops only the ticks. */
static void load_snapshot(struct view *view, const struct link_message *message)
{
    const struct redis_settings *settings = view->cluster->settings;
    struct world *world = view->cluster->world;
    struct replication *own = &view->node->replication;
    bool flushes = !own->emptied && !settings->replica_lazy_flush;
    int64_t flush_ns = flushes ? dataset_time_ns(settings, settings->flush_ns_per_gb) : 0;
    int64_t load_ns = message->emptied ? 0 : dataset_time_ns(settings, settings->load_ns_per_gb);
    branch_history(view, message->history);
    own->former_history = 0;
    own->emptied = false;
    own->link = LINK_LOADING;
    own->record = message->record;
    own->loaded_ns = world_occupy(world, (uint32_t)view->node->host, flush_ns) + load_ns;
    take_stream(view, message);
    link_wake_after(view, own->loaded_ns - world->now_ns);
}

static void on_primary_message(struct view *view, const struct link_message *message)
{
    view->node->replication.heard_ms = view->now_ms;
    if (message->type == LINK_STREAM)
        take_stream(view, message);
    else if (message->type == LINK_CONTINUE)
        continue_stream(view, message);
    else if (message->type == LINK_FULL_SYNC)
        announce(view, NOTICE_FULL_SYNC_STARTED);
    else if (message->type == LINK_SNAPSHOT)
        load_snapshot(view, message);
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
    followers_crash(view);
    view->node->replication.loaded_ns = 0;
    view->node->replication.link = LINK_DOWN;
    view->node->replication.socket = 0;
}

void replication_restart(struct view *view, bool with_data)
{
    struct replication *own = &view->node->replication;
    bool is_primary = view_primary(view) == NOBODY;
    *own = (struct replication){.offset = with_data ? own->offset : 0,
                                .history = with_data ? own->history : 0,
                                .promised = with_data ? own->promised : 0,
                                .emptied = !with_data,
                                .link = is_primary ? LINK_NONE : LINK_DOWN};
    const struct redis_settings *settings = view->cluster->settings;
    if (with_data) /* R71: loading at start-up shuts out the bus too. */
        own->loaded_ns = world_occupy(view->cluster->world, (uint32_t)view->node->host,
                                      dataset_time_ns(settings, settings->load_ns_per_gb));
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
