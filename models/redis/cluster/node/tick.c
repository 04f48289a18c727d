#include "models/redis/cluster/node/tick.h"

#include "models/redis/cluster/node/bus.h"
#include "models/redis/cluster/node/detection.h"
#include "models/redis/cluster/node/election.h"
#include "models/redis/cluster/node/manual_failover.h"
#include "models/redis/cluster/node/membership.h"
#include "models/redis/cluster/node/node_table.h"
#include "models/redis/cluster/node/pong_time.h"
#include "models/redis/cluster/node/prompt_ping.h"
#include "models/redis/cluster/node/replica_migration.h"
#include "sim/world/tcp.h"

#define NO_DEADLINE INT64_MAX

enum {
    TICKS_PER_SECOND = 10,
    WATCHED_PER_EVENT = 8, /* In the measure of work. */

    RANDOM_PING_DRAWS = 5,
    LEAST_HANDSHAKE_MS = 1000,
    CONNECTS_PER_TIMEOUT = 20,
    THROTTLE_MS_PER_NODE = 200,
};

static void run(struct view *view);

static void arm(struct view *view, int64_t at_ns)
{
    struct process *process = &view->node->process;
    struct world *world = view->cluster->world;
    if (at_ns >= process->armed_ns)
        return;
    if (process->armed)
        event_queue_cancel(world->queue, process->armed);
    process->armed_ns = at_ns;
    process->armed = world_after(world, at_ns - world->now_ns, TIMER_TICK, view->self);
}

/* Arms the first tick that is later than at_ns. */
static void arm_after(struct view *view, int64_t at_ns)
{
    const struct process *process = &view->node->process;
    if (at_ns >= process->armed_ns - process->tick_period_ns || process->tick_has_waited)
        return;
    int64_t ticks = MAX(0, at_ns - process->tick_ns) / process->tick_period_ns + 1;
    arm(view, process->tick_ns + ticks * process->tick_period_ns);
}

void tick_need_next(struct view *view)
{
    arm_after(view, view->cluster->world->now_ns);
}

void tick_need_after(struct view *view, int64_t deadline_ms)
{
    /* The clock is up to a millisecond further on than it reads, so this errs early. */
    int64_t wait_ms = CLAMP(deadline_ms - view->now_ms, 0, 2 * TICKS_PER_SECOND * MS_PER_S);
    arm_after(view, view->cluster->world->now_ns + wait_ms * NS_PER_MS);
}

/* Moves the grid's origin over the ticks that were skipped. */
static void catch_up(struct view *view)
{
    struct process *process = &view->node->process;
    int64_t ticks =
        MAX(0, view->cluster->world->now_ns - process->tick_ns) / process->tick_period_ns;
    process->tick_number += ticks;
    process->tick_ns += ticks * process->tick_period_ns;
    process->armed = 0;
    process->tick_has_waited = false;
    process->armed_ns = TIME_NEVER;
}

/* R2. Processes differ a little in how late their timers run, so phases drift apart. */
static void draw_period(struct view *view)
{
    struct cluster *cluster = view->cluster;
    double lateness_ns = cluster->settings->tick_ns - NOMINAL_TICK_NS;
    view->node->process.tick_period_ns =
        NOMINAL_TICK_NS + (int64_t)(lateness_ns * (0.5 + random_unit(&cluster->random)));
    view->node->process.armed_ns = TIME_NEVER;
}

void tick_start(struct view *view)
{
    struct process *process = &view->node->process;
    draw_period(view);
    process->tick_ns = view->cluster->world->now_ns - process->tick_period_ns;
    process->tick_number = -1; /* R63: the first tick starts replication. */
    arm(view, view->cluster->world->now_ns);
}

void tick_start_at_random_phase(struct view *view)
{
    struct process *process = &view->node->process;
    struct cluster *cluster = view->cluster;
    draw_period(view);
    process->tick_ns =
        cluster->world->now_ns - random_below(&cluster->random, process->tick_period_ns);
    process->tick_number = random_below(&cluster->random, TICKS_PER_SECOND);
    tick_need_next(view);
}

void tick_suspend(struct view *view)
{
    /* A tick that was due at this very instant has not run, and stays overdue. */
    struct process *process = &view->node->process;
    if (!event_queue_cancel(view->cluster->world->queue, process->armed))
        return;
    bool was_due = process->armed_ns == view->cluster->world->now_ns;
    catch_up(view);
    process->tick_number -= was_due;
    process->tick_ns -= was_due * process->tick_period_ns;
}

void tick_resume(struct view *view)
{
    struct process *process = &view->node->process;
    int64_t latest_origin_ns = view->cluster->world->now_ns - process->tick_period_ns;
    if (process->tick_ns > latest_origin_ns) {
        tick_need_next(view);
        return;
    }
    process->tick_ns = latest_origin_ns;
    run(view);
}

static int64_t handshake_deadline_ms(const struct view *view, int peer)
{
    return view->peers[peer].handshake_ms + MAX(view->config->timeout_ms, LEAST_HANDSHAKE_MS);
}

/* V12: no connect is made until the clock is past this. Only a peer whose process is dead has no
 * inbound link, and the allowance starts at zero only in a small cluster. */
static int64_t throttle_deadline_ms(const struct view *view, int peer)
{
    const struct cluster *cluster = view->cluster;
    if (!view->config->rules->throttles_reconnects ||
        (int64_t)view->node->known_count * THROTTLE_MS_PER_NODE >= view->config->timeout_ms ||
        !tcp_would_refuse(cluster->world, view->node->host, cluster->nodes[peer].host))
        return 0;
    return view->peers[peer].link_ms + view->config->timeout_ms / CONNECTS_PER_TIMEOUT - 1;
}

/* R4(a) */
static void mend_links(struct view *view, struct watch_list list)
{
    for (int i = 0; i < list.count; i++) {
        int peer = list.peers[i];
        uint16_t flags = view_events(view, peer);
        if (flags & PEER_UNWATCHED)
            continue;
        if (flags & PEER_HANDSHAKE && view->now_ms > handshake_deadline_ms(view, peer))
            membership_remove(view, peer);
        else if (flags & PEER_UNLINKED && view->now_ms > throttle_deadline_ms(view, peer))
            bus_connect(view, peer);
    }
}

/* R9: the peer to ping in any case, or NOBODY. */
static int choose_at_random(struct view *view)
{
    struct node_table table = node_table_of(view);
    int chosen = NOBODY;
    uint32_t now = pong_stamp(view->now_ms);
    int32_t oldest = INT32_MIN;
    for (int draw = 0; draw < RANDOM_PING_DRAWS; draw++) {
        int peer = node_table_pick(&table, random_bits(&view->cluster->random));
        bool wasted =
            view_events(view, peer) & (PEER_SELF | PEER_HANDSHAKE | PEER_UNLINKED | PEER_PINGED);
        int32_t age = wasted ? INT32_MIN : pong_stamp_lead(now, pong_of(view, peer));
        chosen = age > oldest ? peer : chosen;
        oldest = MAX(oldest, age);
    }
    return chosen;
}

/* R15, R19. Returns the next deadline. */
static int64_t await_answer(struct view *view, int peer)
{
    const struct peer *record = &view->peers[peer];
    int64_t timeout_ms = view->config->timeout_ms, deadline_ms = NO_DEADLINE;
    int64_t silent_since_ms = MAX(record->ping_ms, record->data_ms);
    if (record->socket) {
        deadline_ms = MAX(record->link_ms + timeout_ms, silent_since_ms + timeout_ms / 2);
        if (view->now_ms > deadline_ms)
            bus_close(view, peer);
    }
    if (view->flags[peer] & PEER_SUSPECTED)
        return deadline_ms;
    if (view->now_ms > silent_since_ms + timeout_ms)
        detection_suspect(view, peer);
    return MIN(deadline_ms, silent_since_ms + timeout_ms);
}

/* R4(c), R11. Returns the next deadline. */
static int64_t ping_if_due(struct view *view, int peer, bool is_chosen)
{
    uint16_t flags = view_events(view, peer);
    if (flags & PEER_HANDSHAKE)
        return handshake_deadline_ms(view, peer);
    if (flags & PEER_PINGED)
        return await_answer(view, peer);
    int64_t overdue_ms =
        pong_stamp_ms(pong_of(view, peer), view->now_ms) + view->config->ping_interval_ms;
    if (!(flags & PEER_UNLINKED) && (is_chosen || view->now_ms > overdue_ms))
        return prompt_ping(view, peer) ? NO_DEADLINE : await_answer(view, peer);
    /* Throttled connects are spaced from the last, and only their ticks can ping. */
    int64_t throttle_ms =
        flags & (PEER_UNLINKED | PEER_REFUSED) ? throttle_deadline_ms(view, peer) : 0;
    return throttle_ms ? throttle_ms : overdue_ms;
}

static int64_t watch_peer(struct view *view, int peer, bool is_chosen)
{
    if (view->codes[peer] == CODE_WATCHED) /* It may be plain again. */
        pong_set(view, peer, view->pongs[peer]);
    if (view->codes[peer] == CODE_UNWATCHED)
        return NO_DEADLINE;
    bool refused = view_events(view, peer) & PEER_REFUSED;
    int64_t deadline_ms = ping_if_due(view, peer, is_chosen);
    if (refused)
        bus_link_lost(view, peer);
    return deadline_ms;
}

/* Returns the earliest deadline. */
static int64_t watch_peers(struct view *view, struct watch_list list, int chosen)
{
    int64_t deadline_ms = chosen == NOBODY ? NO_DEADLINE : watch_peer(view, chosen, true);
    for (int i = 0; i < list.count; i++) {
        int64_t peers_deadline_ms =
            list.peers[i] == chosen ? NO_DEADLINE : watch_peer(view, list.peers[i], false);
        deadline_ms = MIN(deadline_ms, peers_deadline_ms);
    }
    return MIN(deadline_ms, list.next_ping_ms);
}

/* Whether something is under way that every tick may advance. */
static bool is_busy(const struct view *view)
{
    const struct process *process = &view->node->process;
    return (!process->ok && !process->trouble) || process->manual.ends_ms ||
           view_server(view)->stop_stage || (process->migration_due && process->ok) ||
           election_is_called_for(view);
}

enum write_access tick_write_access(const struct view *view)
{
    if (view_holds_writes(view))
        return WRITES_PAUSED;
    return view->node->process.ok && view_is_voter(view, view->self) ? WRITES_ARRIVE
                                                                     : WRITES_ABSENT;
}

static void run(struct view *view)
{
    struct process *process = &view->node->process;
    catch_up(view);
    if (view_server(view)->stop_stage)
        server_step_shutdown(&view->cluster->servers, view->node->host);
    if (view_server(view)->stop_stage == STOP_DONE)
        return;
    process->pfails_to_gossip = process->pfail_count;
    struct watch_list list = pong_watch_list(view);
    view->cluster->world->events += list.count / WATCHED_PER_EVENT;
    mend_links(view, list);
    int ticks_into_second = process->tick_number % TICKS_PER_SECOND, chosen = NOBODY;
    if (!ticks_into_second) {
        server_each_second(&view->cluster->servers, view->node->host, tick_write_access(view));
        chosen = choose_at_random(view);
    }
    int64_t deadline_ms = watch_peers(view, list, chosen);
    prompt_ping_send_all(view);
    if (process->manual.ends_ms)
        manual_failover_tick(view);
    election_step(view);
    if (process->migration_due)
        process->migration_due = replica_migration_step(view);
    if (!process->ok)
        detection_evaluate_state(view);

    int ticks = is_busy(view) ? 1 : TICKS_PER_SECOND - ticks_into_second;
    arm(view, process->tick_ns + ticks * process->tick_period_ns);
    tick_need_after(view, deadline_ms);
    prompt_ping_hear_pongs(view);
}

void tick_fire(struct view *view)
{
    struct process *process = &view->node->process;
    struct world *world = view->cluster->world;
    int64_t wait_ns = MAX(world_backlog_ns(world, view->node->host),
                          view_server(view)->loaded_ns - world->now_ns);
    if (wait_ns <= 0 || process->tick_has_waited) {
        run(view);
        return;
    }
    /* R2, R71: the whole grid slips, and no tick is made up. */
    catch_up(view);
    process->tick_number--;
    process->tick_ns += wait_ns - process->tick_period_ns;
    process->tick_has_waited = true;
    arm(view, world->now_ns + wait_ns);
}

void tick_follow_load(struct view *view)
{
    struct process *process = &view->node->process;
    int64_t loaded_ns = view_server(view)->loaded_ns;
    if (!process->tick_has_waited || process->armed_ns <= loaded_ns)
        return;
    process->tick_ns -= process->armed_ns - loaded_ns;
    arm(view, loaded_ns);
}

void tick_before_sleep(struct view *view)
{
    if (view->node->process.manual.ends_ms)
        manual_failover_progress(view);
    if (view->election_due)
        election_step(view);
    if (view->state_due) {
        detection_evaluate_state(view);
        tick_need_next(view);
    }
}
