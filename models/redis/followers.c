/* followers.c: a primary's end of its replication links (R55, R56, R65). */
#include "models/redis/replication_link.h"
#include "sim/world/tcp.h"

enum { BACKLOG_TTL_MS = 3600 * MS_PER_S }; /* repl-backlog-ttl's default */

static struct follower *first_follower(const struct view *view)
{
    uint32_t record = view->node->replication.followers;
    return record ? follower_at(view->cluster, record) : NULL;
}

static struct follower *next_follower(const struct view *view, const struct follower *follower)
{
    return follower->next ? follower_at(view->cluster, follower->next) : NULL;
}

static void tell(const struct view *view, const struct follower *follower,
                 enum link_message_type type)
{
    link_send(view, follower->socket, type, (uint32_t)(follower - follower_at(view->cluster, 0)));
}

uint32_t followers_add(struct view *view, uint32_t socket, enum follower_state state)
{
    struct replication *replication = &view->node->replication;
    uint32_t record = pool_take(&view->cluster->followers);
    *follower_at(view->cluster, record) = (struct follower){
        .next = replication->followers, .socket = socket, .state = state, .heard_ms = view->now_ms};
    replication->followers = record;
    replication->followed_ms = view->now_ms;
    return record;
}

void followers_on_close(struct view *view, uint32_t socket)
{
    uint32_t *link = &view->node->replication.followers;
    while (*link && follower_at(view->cluster, *link)->socket != socket)
        link = &follower_at(view->cluster, *link)->next;
    uint32_t record = *link;
    if (!record)
        return;
    *link = follower_at(view->cluster, record)->next;
    pool_give_back(&view->cluster->followers, record);
}

static void disconnect(struct view *view, uint32_t socket)
{
    tcp_close(view->cluster->world, socket);
    followers_on_close(view, socket);
}

void followers_forget(struct view *view)
{
    for (const struct follower *follower; (follower = first_follower(view));)
        followers_on_close(view, follower->socket);
}

void followers_disconnect(struct view *view)
{
    for (const struct follower *follower; (follower = first_follower(view));)
        disconnect(view, follower->socket);
}

void followers_feed(struct view *view)
{
    for (struct follower *each = first_follower(view); each; each = next_follower(view, each))
        if (each->state == FOLLOWER_ONLINE)
            tell(view, each, LINK_STREAM);
}

void replication_finish_transfers(struct view *view)
{
    for (struct follower *each = first_follower(view); each; each = next_follower(view, each)) {
        if (each->state != FOLLOWER_RECEIVING ||
            each->transfer_ends_ns > view->cluster->world->now_ns)
            continue;
        each->state = FOLLOWER_ONLINE;
        each->heard_ms = view->now_ms;
        tell(view, each, LINK_SNAPSHOT);
    }
}

/* R56: one fork serves all who wait, once the first has waited long enough and no other runs. */
static void start_transfers_if_due(struct view *view)
{
    const struct redis_settings *settings = view->cluster->settings;
    bool due = false;
    for (struct follower *each = first_follower(view); each; each = next_follower(view, each)) {
        if (each->state == FOLLOWER_RECEIVING)
            return;
        due |= each->state == FOLLOWER_WAITING &&
               link_age_ms(view, each->heard_ms) >= settings->diskless_sync_delay_ns / NS_PER_MS;
    }
    if (!due)
        return;
    struct world *world = view->cluster->world;
    for (struct follower *each = first_follower(view); each; each = next_follower(view, each)) {
        if (each->state != FOLLOWER_WAITING)
            continue;
        each->state = FOLLOWER_RECEIVING;
        each->transfer_ends_ns = world->now_ns + settings->full_sync_ns;
        tell(view, each, LINK_FULL_SYNC);
    }
    world_after(world, settings->full_sync_ns, TIMER_FULL_SYNC, (uint32_t)view->node->host);
}

/* R55. Pings alone would take over a week to fill the backlog, so its size is not tested. */
static bool can_continue(const struct replication *own, const struct link_message *request)
{
    if (!request->history)
        return false;
    return (request->history == own->history && request->offset <= own->offset) ||
           (request->history == own->former_history && request->offset <= own->former_offset);
}

static void answer_sync_request(struct view *view, uint32_t socket,
                                const struct link_message *request)
{
    struct replication *own = &view->node->replication;
    if (own->link != LINK_NONE && own->link != LINK_UP) {
        tcp_close(view->cluster->world, socket); /* A replica serves only while it is in sync. */
    } else if (can_continue(own, request)) {
        link_send(view, socket, LINK_CONTINUE, followers_add(view, socket, FOLLOWER_ONLINE));
    } else {
        if (!own->history)
            own->history = link_new_history(view->cluster);
        followers_add(view, socket, FOLLOWER_WAITING);
        start_transfers_if_due(view);
    }
}

void followers_on_message(struct view *view, uint32_t socket, const struct link_message *message)
{
    if (message->type == LINK_SYNC_REQUEST)
        answer_sync_request(view, socket, message);
    else
        follower_at(view->cluster, message->record)->heard_ms = view->now_ms;
}

/* Returns whether any follower is still to get its data. */
static bool watch_followers(struct view *view)
{
    bool syncing = false;
    for (struct follower *each = first_follower(view), *next; each; each = next) {
        next = next_follower(view, each);
        if (each->state != FOLLOWER_ONLINE) {
            syncing = true;
            tell(view, each, LINK_KEEPALIVE);
        } else if (link_timed_out(view, each->heard_ms)) {
            disconnect(view, each->socket);
        }
    }
    return syncing;
}

void followers_each_second(struct view *view)
{
    struct replication *own = &view->node->replication;
    uint32_t second = own->seconds++;
    if (!own->followers) {
        if (own->link == LINK_NONE && view->now_ms - own->followed_ms > BACKLOG_TTL_MS)
            own->history = own->former_history = 0;
        return;
    }
    own->followed_ms = view->now_ms;
    uint32_t period_s = (uint32_t)(view->cluster->settings->repl_ping_period_ns / NS_PER_S);
    if (own->link == LINK_NONE && second % period_s == 0 && !view_holds_writes(view)) {
        own->offset += LINK_PING_BYTES;
        followers_feed(view);
    }
    if (watch_followers(view)) {
        replication_finish_transfers(view); /* Those whose timer found the process frozen. */
        start_transfers_if_due(view);
    }
}
