/* stream.c: what a primary writes, and how that reaches its followers (R65, R66, S4). */
#include <math.h>
#include <string.h>

#include "models/redis/server/buffer.h"
#include "models/redis/server/costs.h"
#include "models/redis/server/link.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

/* On a disturbed link, the writes of this long travel as one message. */
#define BATCH_NS NS_PER_MS
#define CATCH_UP_STEP_NS (100 * NS_PER_MS)

static struct server *connected_replica(const struct servers *servers,
                                        const struct follower *follower)
{
    struct server *replica = &servers->on_host[follower->host];
    bool connected = replica->socket == tcp_other_end(follower->socket) && replica->link == LINK_UP;
    return connected ? replica : NULL;
}

double stream_held_bytes(const struct turn *turn, const struct follower *follower)
{
    double unsent_bytes = (double)(turn->own->data.progress.offset - follower->sent.offset);
    return !follower_reads_stream(follower)
               ? unsent_bytes - buffer_replica_room_bytes(turn->settings)
               : unsent_bytes;
}

/* Counts up to that much more as sent. Returns whether any of the stream was owed. */
static bool advance_by(const struct turn *turn, struct follower *follower, double bytes)
{
    struct progress end = turn->own->data.progress;
    double owed_bytes = (double)(end.offset - follower->sent.offset);
    follower->sent = progress_between(follower->sent, end, owed_bytes > 0 ? bytes / owed_bytes : 1);
    return owed_bytes > 0;
}

static void enforce_limit(const struct turn *turn, struct follower *follower)
{
    struct server *replica = &turn->servers->on_host[follower->host];
    if (follower->stream_is_cut ||
        !buffer_overflows(turn->settings, stream_held_bytes(turn, follower),
                          &follower->soft_since_ns, world_calendar_ns(turn->world)))
        return;
    const struct host *hosts = turn->world->hosts;
    double room_bytes = buffer_replica_room_bytes(turn->settings);
    if (replica->socket == tcp_other_end(follower->socket)) {
        replica->cut_sync_arrives = follower->state != FOLLOWER_RECEIVING || room_bytes > 0;
        link_announce(turn->servers, follower->host, NEWS_BUFFER_OVERFLOWED);
        if (follower->in_full_sync && !hosts[turn->host].effects && !hosts[follower->host].effects)
            replica->cut_syncs = MIN(replica->cut_syncs + 1, CUTS_THAT_SHOW_FUTILITY);
    }
    if (follower->state != FOLLOWER_RECEIVING || room_bytes == 0) {
        followers_disconnect(turn, follower);
        return;
    }
    follower->stream_is_cut = true;
    advance_by(turn, follower, room_bytes);
}

/* Whether the sockets are full, so that the kernel takes no more. */
static bool is_blocked(const struct turn *turn, struct follower *follower)
{
    const struct server *replica = connected_replica(turn->servers, follower);
    if (replica)
        follower->read_offset = replica->data.progress.offset;
    return follower->sent.offset - follower->read_offset > SOCKET_BUFFER_BYTES;
}

/* Under a delay, TCP sends one buffer's worth in each round trip. */
static double window_bytes_per_s(const struct turn *turn, const struct follower *follower)
{
    struct world *world = turn->world;
    if (!world->hosts[turn->host].effects && !world->hosts[follower->host].effects)
        return INFINITY;
    int64_t delay_ns = faults_delay_ns(world, turn->host, follower->host) +
                       faults_delay_ns(world, follower->host, turn->host);
    return delay_ns ? SOCKET_BUFFER_BYTES * (double)NS_PER_S / (double)delay_ns : INFINITY;
}

static void fall_into_step(const struct turn *turn, struct follower *follower)
{
    struct server *replica = &turn->servers->on_host[follower->host];
    follower->state = FOLLOWER_IN_STEP;
    follower->in_full_sync = false;
    follower->soft_since_ns = TIME_NEVER;
    follower->due_ns = replica->cut_syncs = 0;
}

/* Sends what the link has carried since the last step, and `extra_bytes`. */
static void catch_up(const struct turn *turn, struct follower *follower, double extra_bytes)
{
    int64_t now_ns = world_calendar_ns(turn->world);
    if (!is_blocked(turn, follower)) {
        double rate =
            fmin(catch_up_bytes_per_s(turn->settings), window_bytes_per_s(turn, follower));
        int64_t step_ns = now_ns - follower->drained_ns;
        if (advance_by(turn, follower,
                       extra_bytes + (step_ns ? rate * (double)step_ns / NS_PER_S : 0)))
            followers_tell(turn, follower, LINK_STREAM);
        follower->drained_ns = now_ns;
        if (follower->sent.offset == turn->own->data.progress.offset) {
            fall_into_step(turn, follower);
            return;
        }
    } else if (!link_can_flow(turn->world, turn->host, follower->host)) {
        follower->drained_ns = now_ns;
    }
    follower->due_ns = now_ns + CATCH_UP_STEP_NS;
    link_wake_after(turn, CATCH_UP_STEP_NS);
    enforce_limit(turn, follower);
}

void stream_start_catching_up(const struct turn *turn, struct follower *follower, double room_bytes)
{
    follower->state = FOLLOWER_CATCHING_UP;
    follower->drained_ns = world_calendar_ns(turn->world);
    catch_up(turn, follower, room_bytes);
}

void stream_send(const struct turn *turn, struct follower *follower)
{
    if (follower->state == FOLLOWER_CATCHING_UP) {
        catch_up(turn, follower, 0);
    } else if (is_blocked(turn, follower) ||
               window_bytes_per_s(turn, follower) < stream_bytes_per_s(turn->settings)) {
        stream_start_catching_up(turn, follower, SOCKET_BUFFER_BYTES);
    } else if (memcmp(&follower->sent, &turn->own->data.progress, sizeof follower->sent) != 0) {
        follower->sent = turn->own->data.progress;
        follower->due_ns = world_calendar_ns(turn->world) + BATCH_NS;
        follower->batch_is_open = false;
        followers_tell(turn, follower, LINK_STREAM);
    }
}

static void send_or_batch(const struct turn *turn, struct follower *follower)
{
    int64_t wait_ns = follower->due_ns - world_calendar_ns(turn->world);
    if (wait_ns <= 0) {
        stream_send(turn, follower);
    } else if (!follower->batch_is_open) {
        follower->batch_is_open = true;
        link_wake_after(turn, wait_ns);
    }
}

/* What is sure to arrive, or has long since, is handed over without an event. */
static void hand_over(const struct turn *turn, struct follower *follower, bool elapsed)
{
    struct turn replica = turn_of(turn->servers, follower->host);
    bool is_news = replica.own->data.progress.offset < turn->own->data.progress.offset;
    replica.own->data.progress = follower->sent = turn->own->data.progress;
    replica.own->heard_ms = turn_clock_ms(&replica);
    follower->read_offset = follower->sent.offset;
    if (is_news && replica.own->followers)
        stream_feed(&replica, elapsed);
}

static void feed_elapsed(const struct turn *turn, struct follower *follower)
{
    bool flows = connected_replica(turn->servers, follower) &&
                 link_can_flow(turn->world, turn->host, follower->host);
    if (follower->state == FOLLOWER_CATCHING_UP) {
        if (flows) /* What was in flight has long arrived. */
            turn->servers->on_host[follower->host].data.progress = follower->sent;
        catch_up(turn, follower, 0);
    } else if (flows) {
        hand_over(turn, follower, true);
    } else {
        stream_start_catching_up(turn, follower, SOCKET_BUFFER_BYTES);
    }
}

void stream_feed(const struct turn *turn, bool elapsed)
{
    struct data *data = &turn->own->data;
    data->empty &= data->progress.offset < turn->settings->dataset_bytes; /* Writes refill it. */
    for_each_follower (each, turn) {
        if (each->state == FOLLOWER_WAITING)
            continue;
        if (elapsed && follower_reads_stream(each))
            feed_elapsed(turn, each);
        else if (each->state == FOLLOWER_IN_STEP && tcp_is_idle(turn->world, each->socket))
            hand_over(turn, each, false);
        else if (each->state == FOLLOWER_IN_STEP)
            send_or_batch(turn, each);
        else if (each->state != FOLLOWER_CATCHING_UP) /* That is judged as it is sent more. */
            enforce_limit(turn, each);
    }
}

void server_write(struct servers *servers, int host, struct progress added)
{
    struct turn turn = turn_of(servers, host);
    struct progress *progress = &turn.own->data.progress;
    progress->offset += added.offset;
    progress->changes += added.changes;
    progress->promised += added.promised;
    stream_feed(&turn, false);
}

void server_write_elapsed(struct servers *servers, int host, struct progress added, double times)
{
    struct turn turn = turn_of(servers, host);
    struct progress *progress = &turn.own->data.progress;
    *progress = progress_along(*progress, (struct progress){0}, added, times);
    stream_feed(&turn, true);
}

/* Whole writes are made, and the time of the last fraction of one is left for later. */
void stream_make_writes(const struct turn *turn, bool elapsed)
{
    struct server *own = turn->own;
    const struct server_settings *settings = turn->settings;
    int64_t now_ns = world_calendar_ns(turn->world);
    if (!turn->servers->make_own_writes || !own->takes_writes) {
        own->written_ns = now_ns;
        return;
    }
    double due = (double)(now_ns - own->written_ns) / NS_PER_S * settings->writes_per_s;
    double writes = floor(due);
    if (writes < 1)
        return;
    own->written_ns = now_ns - (int64_t)((due - writes) / settings->writes_per_s * NS_PER_S);
    struct progress one = {settings->write_bytes, 1, settings->counts_past_writes};
    own->data.progress = progress_along(own->data.progress, (struct progress){0}, one, writes);
    stream_feed(turn, elapsed);
}

static bool has_copy(const struct servers *servers, const struct follower *follower, int64_t offset)
{
    const struct server *replica = connected_replica(servers, follower);
    return replica && replica->data.progress.offset >= offset;
}

int server_copies(const struct servers *servers, int host, int64_t offset)
{
    struct turn turn = turn_of(servers, host);
    int copies = 0;
    for_each_follower (each, &turn)
        copies += has_copy(servers, each, offset) && world_running(turn.world, each->host) &&
                  world_backlog_ns(turn.world, each->host) <= 0 &&
                  faults_passage(turn.world, each->host, host) > 0;
    return copies;
}

int64_t server_nearest_replica_ns(const struct servers *servers, int host, struct random *random)
{
    struct turn turn = turn_of(servers, host);
    const struct host *hosts = turn.world->hosts;
    int64_t nearest_ns = turn.own->followers ? TIME_NEVER : 0;
    for_each_follower (each, &turn) {
        int64_t trip_ns = network_round_trip_ns(turn.world->network, hosts[host].zone,
                                                hosts[each->host].zone, random);
        nearest_ns = MIN(nearest_ns, trip_ns);
    }
    return nearest_ns;
}

void server_promise(struct servers *servers, int host, int64_t offset, int64_t promised)
{
    struct turn turn = turn_of(servers, host);
    server_write(servers, host, (struct progress){.promised = promised});
    for_each_follower (each, &turn)
        if (has_copy(servers, each, offset))
            servers->on_host[each->host].data.progress.promised = turn.own->data.progress.promised;
}
