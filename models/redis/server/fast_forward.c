/* fast_forward.c: how far the calendar may jump, and what the servers did meanwhile. */
#include <math.h>

#include "models/redis/server/buffer.h"
#include "models/redis/server/costs.h"
#include "models/redis/server/link.h"

/* At start-up, or for a full sync. */
static bool is_loading(const struct servers *servers, int host)
{
    return servers->on_host[host].link == LINK_LOADING || server_is_starting(servers, host);
}

static void hasten_load(const struct turn *turn, int64_t duration_ns)
{
    int64_t left_ns = MAX(turn->own->loaded_ns - turn->world->now_ns - duration_ns, 0);
    turn->own->loaded_ns = turn->world->now_ns + left_ns;
    link_wake_after(turn, left_ns);
}

void servers_fast_forward(struct servers *servers, int64_t duration_ns)
{
    for (int host = 0; host < servers->count; host++) {
        struct turn turn = turn_of(servers, host);
        if (!world_running(turn.world, host))
            continue;
        stream_make_writes(&turn, true);
        followers_expire_backlog(&turn);
        /* Timers run on the clock, which has stood still. */
        if (is_loading(servers, host))
            hasten_load(&turn, duration_ns);
        for_each_follower (each, &turn) {
            if (each->state == FOLLOWER_RECEIVING)
                link_wake_after(&turn, MAX(each->due_ns - world_calendar_ns(turn.world), 0));
            else if (each->state == FOLLOWER_LOADING)
                each->heard_ms =
                    MAX(each->heard_ms - duration_ns / NS_PER_MS, turn_clock_ms(&turn));
        }
    }
}

/* What is left of a load that does not occupy the server's thread, as a flush does; otherwise 0. */
static double load_left_s(const struct servers *servers, int host)
{
    const struct world *world = servers->context.world;
    if (!is_loading(servers, host) || world->hosts[host].effects ||
        world_backlog_ns(world, host) > 0)
        return 0;
    return (double)(servers->on_host[host].loaded_ns - world->now_ns) / NS_PER_S;
}

/* A transfer, a load and a catch-up go on over the calendar. Timeouts need the clocks to run. */
static double follower_steady_s(const struct turn *turn, const struct follower *follower)
{
    if (!link_can_flow(turn->world, turn->host, follower->host) ||
        follower->state == FOLLOWER_WAITING)
        return 0;
    if (follower->state == FOLLOWER_IN_STEP)
        return INFINITY;
    int64_t now_ns = world_calendar_ns(turn->world);
    double held_bytes = stream_held_bytes(turn, follower);
    double growth = turn->own->takes_writes ? stream_bytes_per_s(turn->settings) : 0;
    double done_s = (double)(follower->due_ns - now_ns) / NS_PER_S;
    if (follower->state == FOLLOWER_LOADING)
        done_s = load_left_s(turn->servers, follower->host);
    if (follower->state == FOLLOWER_CATCHING_UP) {
        if (turn->world->hosts[turn->host].effects || turn->world->hosts[follower->host].effects)
            return 0;
        growth -= catch_up_bytes_per_s(turn->settings);
        done_s = growth < 0 ? held_bytes / -growth : INFINITY;
    }
    if (follower->stream_is_cut)
        return done_s;
    return fmin(done_s, buffer_lasts_s(turn->settings, held_bytes, growth, follower->soft_since_ns,
                                       now_ns));
}

/* Whether it is about to lose its link or to ask for a sync that its primary would grant. */
static bool link_is_changing(const struct turn *turn)
{
    const struct server *own = turn->own;
    if (own->link == LINK_NONE)
        return false;
    struct turn primary = turn_of(turn->servers, own->primary);
    /* Nothing syncs while either end is starting. */
    if (!link_is_established(own->link) &&
        (load_left_s(turn->servers, turn->host) > 0 ||
         (primary.own->starting && load_left_s(turn->servers, own->primary) > 0)))
        return false;
    if (!link_can_flow(turn->world, turn->host, own->primary) ||
        own->primary_address != turn->world->hosts[own->primary].address)
        return link_is_established(own->link);
    for_each_follower (each, &primary)
        if (each->host == turn->host)
            return false;
    return own->link == LINK_UP || primary.own->link == LINK_NONE || primary.own->link == LINK_UP;
}

/* Each snapshot that arrives stalls the replica, and renews its data and its right to stand. */
static bool retries_change_nothing(const struct servers *servers, int host)
{
    return server_sync_is_futile(servers, host) && !servers->on_host[host].cut_sync_arrives;
}

static double steady_s(const struct turn *turn)
{
    double soonest_s = INFINITY;
    if (!retries_change_nothing(turn->servers, turn->host)) {
        if (link_is_changing(turn))
            return 0;
        if (turn->own->loaded_ns > turn->world->now_ns)
            soonest_s = load_left_s(turn->servers, turn->host);
    }
    for_each_follower (each, turn)
        if (!retries_change_nothing(turn->servers, each->host))
            soonest_s = fmin(soonest_s, follower_steady_s(turn, each));
    return soonest_s;
}

int64_t servers_next_change_ns(const struct servers *servers)
{
    const struct world *world = servers->context.world;
    double soonest_ns = INFINITY;
    for (int host = 0; host < servers->count; host++) {
        struct turn turn = turn_of(servers, host);
        if (world_running(world, host))
            soonest_ns = fmin(soonest_ns, fmax(steady_s(&turn), 0) * NS_PER_S);
    }
    return soonest_ns < (double)(TIME_NEVER - world->now_ns) ? world->now_ns + (int64_t)soonest_ns
                                                             : TIME_NEVER;
}
