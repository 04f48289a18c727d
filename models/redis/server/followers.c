/* followers.c: a primary's end of its replication links (R55, R56, R65). */
#include "models/redis/server/buffer.h"
#include "models/redis/server/costs.h"
#include "models/redis/server/link.h"
#include "sim/world/tcp.h"

void followers_tell(const struct turn *turn, const struct follower *follower,
                    enum link_message_type type)
{
    uint32_t record = (uint32_t)(follower - (struct follower *)turn->servers->followers.items);
    struct data data = {follower->sent, turn->own->data.history, follower->sent_empty};
    link_send(turn, follower->socket, (struct link_message){type, record, data});
}

/* R67 */
static void count_good_followers(const struct turn *turn)
{
    int64_t max_lag_ms = turn->settings->min_replicas_max_lag_ns / NS_PER_MS;
    int good = 0;
    for_each_follower (each, turn)
        good += follower_is_online(each) &&
                whole_age_ms(turn_clock_ms(turn), each->heard_ms) <= max_lag_ms;
    bool allowed = server_allows_write(turn->servers, turn->host);
    turn->own->good_followers = good;
    /* Links that are built before time begins are no news. */
    if (server_allows_write(turn->servers, turn->host) != allowed && turn->own->link == LINK_NONE &&
        turn->world->now_ns && world_running(turn->world, turn->host))
        link_announce(turn->servers, turn->host,
                      allowed ? NEWS_WRITES_REFUSED : NEWS_WRITES_ALLOWED);
}

uint32_t followers_add(const struct turn *turn, int host, uint32_t socket,
                       enum follower_state state)
{
    struct server *own = turn->own;
    uint32_t record = pool_take(&turn->servers->followers);
    *follower_at(turn->servers, record) = (struct follower){
        .next = own->followers,
        .socket = socket,
        .state = state,
        .host = host,
        .in_full_sync = state == FOLLOWER_WAITING,
        .sent = own->data.progress,
        .read_offset = own->data.progress.offset,
        .heard_ms = turn_clock_ms(turn),
        .soft_since_ns = TIME_NEVER,
    };
    own->followers = record;
    own->followed_ms = turn_calendar_ms(turn);
    count_good_followers(turn);
    return record;
}

void followers_on_close(const struct turn *turn, uint32_t socket)
{
    uint32_t *link = &turn->own->followers;
    while (*link && follower_at(turn->servers, *link)->socket != socket)
        link = &follower_at(turn->servers, *link)->next;
    uint32_t record = *link;
    if (!record)
        return;
    *link = follower_at(turn->servers, record)->next;
    pool_give_back(&turn->servers->followers, record);
    turn->own->followed_ms = turn_calendar_ms(turn);
    count_good_followers(turn);
}

void followers_disconnect(const struct turn *turn, const struct follower *follower)
{
    tcp_close(turn->world, follower->socket);
    followers_on_close(turn, follower->socket);
}

static void finish_transfer(const struct turn *turn, struct follower *follower)
{
    struct sync_costs costs =
        sync_costs(turn->settings, follower->sent_empty, follower->asked_empty);
    follower->state = FOLLOWER_LOADING;
    /* A replica sends newlines while it flushes and loads. */
    follower->heard_ms = turn_clock_ms(turn) + (costs.flush_ns + costs.load_ns) / NS_PER_MS;
    followers_tell(turn, follower, LINK_SNAPSHOT);
    if (turn->own->data.empty) { /* The dataset is taken to be refilled by now. */
        turn->own->data.empty = false;
        persistence_change_all(&turn->own->disk, &turn->own->data);
    }
    if (follower->stream_is_cut)
        followers_disconnect(turn, follower);
    count_good_followers(turn);
}

void followers_on_timer(const struct turn *turn)
{
    for_each_follower (each, turn) {
        if (each->due_ns > world_calendar_ns(turn->world))
            continue;
        if (each->state == FOLLOWER_RECEIVING)
            finish_transfer(turn, each);
        else if (follower_reads_stream(each))
            stream_send(turn, each);
    }
}

/* R56: one fork serves all who wait, once they have waited long enough and no other child runs. */
static bool fork_is_due(const struct turn *turn)
{
    const struct server_settings *settings = turn->settings;
    int64_t waiting = 0, longest_ms = 0;
    for_each_follower (each, turn) {
        if (each->state == FOLLOWER_RECEIVING)
            return false;
        if (each->state != FOLLOWER_WAITING)
            continue;
        waiting++;
        longest_ms = MAX(longest_ms, whole_age_ms(turn_clock_ms(turn), each->heard_ms));
    }
    int64_t enough = settings->diskless_sync_most_replicas;
    return waiting && !persistence_has_child(&turn->own->disk, settings) &&
           (!settings->diskless_sync || (enough && waiting >= enough) ||
            longest_ms >= settings->diskless_sync_delay_ns / NS_PER_MS);
}

static void start_transfers_if_due(const struct turn *turn)
{
    if (!fork_is_due(turn))
        return;
    const struct data *data = &turn->own->data;
    int64_t now_ns = world_calendar_ns(turn->world), forked_in_ns = 0;
    if (!data->empty)
        forked_in_ns =
            world_occupy(turn->world, (uint32_t)turn->host, fork_cost_ns(turn->settings)) -
            turn->world->now_ns;
    if (!turn->settings->diskless_sync)
        persistence_snapshot(&turn->own->disk, turn->settings, data, now_ns);
    for_each_follower (each, turn) {
        if (each->state != FOLLOWER_WAITING)
            continue;
        each->state = FOLLOWER_RECEIVING;
        each->sent = data->progress;
        each->read_offset = data->progress.offset;
        each->sent_empty = data->empty;
        each->due_ns = now_ns + forked_in_ns +
                       sync_costs(turn->settings, data->empty, each->asked_empty).transfer_ns;
        followers_tell(turn, each, LINK_FULL_SYNC);
        link_wake_after(turn, each->due_ns - now_ns);
    }
}

/* R55 */
static bool can_continue(const struct turn *turn, const struct data *asker)
{
    const struct server *own = turn->own;
    int64_t offset = asker->progress.offset, own_offset = own->data.progress.offset;
    if (!asker->history || offset < own->backlog_start ||
        own_offset - offset > turn->settings->backlog_bytes)
        return false;
    return (asker->history == own->data.history && offset <= own_offset) ||
           (asker->history == own->former_history && offset <= own->former_offset);
}

static void continue_from(const struct turn *turn, struct follower *follower,
                          struct progress progress)
{
    follower->sent = progress;
    follower->read_offset = progress.offset;
    followers_tell(turn, follower, LINK_CONTINUE);
    stream_start_catching_up(turn, follower, SOCKET_BUFFER_BYTES);
}

static void answer_sync_request(const struct turn *turn, const struct world_event *event,
                                const struct data *asker)
{
    struct server *own = turn->own;
    if (own->link != LINK_NONE && own->link != LINK_UP) {
        tcp_close(turn->world, event->socket); /* A replica serves only while it is in sync. */
        return;
    }
    bool continues = can_continue(turn, asker);
    uint32_t record = followers_add(turn, (int)event->peer, event->socket,
                                    continues ? FOLLOWER_CATCHING_UP : FOLLOWER_WAITING);
    if (continues) {
        continue_from(turn, follower_at(turn->servers, record), asker->progress);
        return;
    }
    if (!own->data.history)
        own->data.history = link_new_history(turn->servers);
    follower_at(turn->servers, record)->asked_empty = asker->empty;
    start_transfers_if_due(turn);
}

void followers_on_message(const struct turn *turn, const struct world_event *event,
                          const struct link_message *message)
{
    if (message->type == LINK_SYNC_REQUEST) {
        answer_sync_request(turn, event, &message->data);
        return;
    }
    struct follower *follower = follower_at(turn->servers, message->record);
    follower->heard_ms = turn_clock_ms(turn);
    if (message->type == LINK_LOADED)
        stream_start_catching_up(
            turn, follower, MAX(buffer_replica_room_bytes(turn->settings), SOCKET_BUFFER_BYTES));
}

/* Returns whether any follower is still owed data. */
static bool watch_followers(const struct turn *turn)
{
    bool owed = false;
    for_each_follower (each, turn) {
        owed |=
            each->state != FOLLOWER_IN_STEP || each->sent.offset != turn->own->data.progress.offset;
        if (!follower_is_online(each))
            followers_tell(turn, each, LINK_KEEPALIVE);
        else if (link_timed_out(turn, each->heard_ms))
            followers_disconnect(turn, each);
    }
    return owed;
}

void followers_expire_backlog(const struct turn *turn)
{
    struct server *own = turn->own;
    int64_t ttl_ms = turn->settings->backlog_ttl_ns / NS_PER_MS;
    if (!own->followers && own->link == LINK_NONE && ttl_ms &&
        turn_calendar_ms(turn) - own->followed_ms > ttl_ms)
        own->data.history = own->former_history = 0;
}

void followers_each_second(const struct turn *turn)
{
    followers_expire_backlog(turn);
    if (watch_followers(turn)) {
        followers_on_timer(turn); /* The timer may have found the process frozen. */
        start_transfers_if_due(turn);
    }
    if (turn->settings->min_replicas_to_write)
        count_good_followers(turn);
}
