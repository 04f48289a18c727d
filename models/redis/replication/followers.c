/* followers.c: a primary's end of its replication links (R55, R56, R65). */
#include "models/redis/replication/link.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

/* On a disturbed link, the writes of this long travel as one message. */
#define STREAM_BATCH_NS NS_PER_MS
enum { MIB = 1 << 20 };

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

/* R67 */
static void count_good_followers(struct view *view)
{
    int64_t max_lag_ms = view->cluster->settings->min_replicas_max_lag_ns / NS_PER_MS;
    int good = 0;
    for (struct follower *each = first_follower(view); each; each = next_follower(view, each))
        good += each->state == FOLLOWER_ONLINE && link_age_ms(view, each->heard_ms) <= max_lag_ms;
    view->node->replication.good_followers = good;
}

bool replication_allows_write(const struct cluster *cluster, int node)
{
    const struct redis_settings *settings = cluster->settings;
    return !settings->min_replicas_max_lag_ns ||
           cluster->nodes[node].replication.good_followers >= settings->min_replicas_to_write;
}

uint32_t followers_add(struct view *view, int node, uint32_t socket, enum follower_state state)
{
    struct replication *replication = &view->node->replication;
    uint32_t record = pool_take(&view->cluster->followers);
    *follower_at(view->cluster, record) = (struct follower){.next = replication->followers,
                                                            .socket = socket,
                                                            .state = state,
                                                            .node = node,
                                                            .heard_ms = view->now_ms};
    replication->followers = record;
    replication->followed_ms = view->now_ms;
    count_good_followers(view);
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
    count_good_followers(view);
}

static void disconnect(struct view *view, uint32_t socket)
{
    tcp_close(view->cluster->world, socket);
    followers_on_close(view, socket);
}

/* The kernel still sends what the process had written; the world then closes the sockets. */
void followers_crash(struct view *view)
{
    for (const struct follower *follower; (follower = first_follower(view));) {
        if (follower->behind)
            tell(view, follower, LINK_STREAM);
        followers_on_close(view, follower->socket);
    }
}

void followers_disconnect(struct view *view)
{
    for (const struct follower *follower; (follower = first_follower(view));)
        disconnect(view, follower->socket);
}

static void send_stream(struct view *view, struct follower *follower)
{
    int64_t now_ns = view->cluster->world->now_ns;
    if (now_ns >= follower->due_ns) {
        follower->behind = false;
        follower->due_ns = now_ns + STREAM_BATCH_NS;
        tell(view, follower, LINK_STREAM);
    } else if (!follower->behind) {
        follower->behind = true;
        link_wake_after(view, follower->due_ns - now_ns);
    }
}

/* What is sent on an idle link is sure to arrive, so it is handed over without an event. */
void followers_feed(struct cluster *cluster, int node)
{
    const struct replication *own = &cluster->nodes[node].replication;
    for (uint32_t record = own->followers; record; record = follower_at(cluster, record)->next) {
        struct follower *follower = follower_at(cluster, record);
        if (follower->state != FOLLOWER_ONLINE)
            continue;
        struct node *replica = &cluster->nodes[follower->node];
        if (!tcp_is_idle(cluster->world, follower->socket) || replica->replication.followers) {
            struct view view = view_of(cluster, node);
            send_stream(&view, follower);
            continue;
        }
        replica->replication.offset = own->offset;
        replica->replication.promised = own->promised;
        replica->replication.heard_ms = view_of(cluster, follower->node).now_ms;
    }
}

void replication_write(struct cluster *cluster, int node, int64_t bytes, int64_t promised)
{
    cluster->nodes[node].replication.offset += bytes;
    cluster->nodes[node].replication.promised += promised;
    followers_feed(cluster, node);
}

static bool has_copy(const struct cluster *cluster, const struct follower *follower, int64_t offset)
{
    const struct replication *replica = &cluster->nodes[follower->node].replication;
    return replica->socket == tcp_other_end(follower->socket) && replica->link == LINK_UP &&
           replica->offset >= offset;
}

int replication_copies(const struct cluster *cluster, int node, int64_t offset)
{
    const struct world *world = cluster->world;
    int copies = 0;
    uint32_t record = cluster->nodes[node].replication.followers;
    for (; record; record = follower_at(cluster, record)->next) {
        const struct follower *follower = follower_at(cluster, record);
        uint32_t host = (uint32_t)cluster->nodes[follower->node].host;
        copies += has_copy(cluster, follower, offset) && world_running(world, host) &&
                  world_backlog_ns(world, host) <= 0 &&
                  faults_passage(world, host, (uint32_t)cluster->nodes[node].host) > 0;
    }
    return copies;
}

void replication_promise(struct cluster *cluster, int node, int64_t offset, int64_t promised)
{
    const struct replication *own = &cluster->nodes[node].replication;
    replication_write(cluster, node, 0, promised);
    for (uint32_t record = own->followers; record; record = follower_at(cluster, record)->next) {
        const struct follower *follower = follower_at(cluster, record);
        if (has_copy(cluster, follower, offset))
            cluster->nodes[follower->node].replication.promised = own->promised;
    }
}

static void finish_transfer(struct view *view, struct follower *follower)
{
    const struct redis_settings *settings = view->cluster->settings;
    follower->state = FOLLOWER_ONLINE;
    /* A replica sends newlines while it flushes and loads. */
    follower->heard_ms =
        view->now_ms +
        dataset_time_ns(settings, settings->flush_ns_per_gb + settings->load_ns_per_gb) / NS_PER_MS;
    tell(view, follower, LINK_SNAPSHOT);
    count_good_followers(view);
}

void followers_on_timer(struct view *view)
{
    bool transferred = false;
    for (struct follower *each = first_follower(view); each; each = next_follower(view, each)) {
        if (each->due_ns > view->cluster->world->now_ns)
            continue;
        transferred |= each->state == FOLLOWER_RECEIVING;
        if (each->state == FOLLOWER_RECEIVING)
            finish_transfer(view, each);
        else if (each->behind)
            send_stream(view, each);
    }
    view->node->replication.emptied &= !transferred;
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
    int64_t ends_ns = world->now_ns;
    if (!view->node->replication.emptied)
        ends_ns = world_occupy(world, (uint32_t)view->node->host,
                               dataset_time_ns(settings, settings->fork_ns_per_gb)) +
                  dataset_time_ns(settings, settings->transfer_ns_per_gb);
    for (struct follower *each = first_follower(view); each; each = next_follower(view, each)) {
        if (each->state != FOLLOWER_WAITING)
            continue;
        each->state = FOLLOWER_RECEIVING;
        each->due_ns = ends_ns;
        tell(view, each, LINK_FULL_SYNC);
    }
    link_wake_after(view, ends_ns - world->now_ns);
}

static int64_t backlog_bytes(const struct cluster *cluster)
{
    int64_t chosen_bytes = cluster->settings->backlog_bytes;
    return chosen_bytes ? chosen_bytes : (cluster->rules->larger_backlog ? 10 : 1) * MIB;
}

/* R55 */
static bool can_continue(const struct view *view, const struct link_message *request)
{
    const struct replication *own = &view->node->replication;
    if (!request->history || own->offset - request->offset > backlog_bytes(view->cluster))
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
    } else if (can_continue(view, request)) {
        link_send(view, socket, LINK_CONTINUE,
                  followers_add(view, request->sender, socket, FOLLOWER_ONLINE));
    } else {
        if (!own->history)
            own->history = link_new_history(view->cluster);
        followers_add(view, request->sender, socket, FOLLOWER_WAITING);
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

/* Returns whether any follower is still owed data. */
static bool watch_followers(struct view *view)
{
    bool owed = false;
    for (struct follower *each = first_follower(view), *next; each; each = next) {
        next = next_follower(view, each);
        owed |= each->state != FOLLOWER_ONLINE || each->behind;
        if (each->state != FOLLOWER_ONLINE) {
            tell(view, each, LINK_KEEPALIVE);
        } else if (link_timed_out(view, each->heard_ms)) {
            disconnect(view, each->socket);
        }
    }
    return owed;
}

void followers_each_second(struct view *view)
{
    struct replication *own = &view->node->replication;
    uint32_t second = own->seconds++;
    if (!own->followers) {
        int64_t ttl_ms = view->cluster->settings->backlog_ttl_ns / NS_PER_MS;
        if (own->link == LINK_NONE && ttl_ms && view->now_ms - own->followed_ms > ttl_ms)
            own->history = own->former_history = 0;
        return;
    }
    own->followed_ms = view->now_ms;
    uint32_t period_s = (uint32_t)(view->cluster->settings->repl_ping_period_ns / NS_PER_S);
    if (own->link == LINK_NONE && second % period_s == 0 && !view_holds_writes(view))
        replication_write(view->cluster, view->self, LINK_PING_BYTES, 0);
    if (watch_followers(view)) {
        followers_on_timer(view); /* The timer may have found the process frozen. */
        start_transfers_if_due(view);
    }
    if (view->cluster->settings->min_replicas_to_write)
        count_good_followers(view);
}
