#include "models/redis/cluster/reshard/tool.h"

#include "models/redis/cluster/node/slot_claims.h"
#include "models/redis/cluster/node/tick.h"
#include "models/redis/cluster/reshard/command.h"
#include "models/redis/cluster/reshard/migrate.h"
#include "models/redis/cluster/reshard_costs.h"
#include "sim/world/faults.h"

#define JOIN_POLL_NS NS_PER_S

static bool knows_any(const struct cluster *cluster, int node, int first_host)
{
    for (int host = 0; host < first_host; host++)
        if (cluster_peer(cluster, node, cluster_node_on(cluster, host)).known)
            return true;
    return false;
}

static void introduce(struct cluster *cluster, int node, int first_host)
{
    for (int host = 0; host < first_host; host++) {
        int member = cluster_node_on(cluster, host);
        struct node_status status = cluster_node(cluster, member);
        if (status.running && status.shard != NOBODY) {
            cluster_meet(cluster, node, member);
            return;
        }
    }
}

static bool is_known_to_all(const struct cluster *cluster, int node, int primary, int host_count)
{
    for (int host = 0; host < host_count; host++) {
        int other = cluster_node_on(cluster, host);
        struct peer_status belief = cluster_peer(cluster, other, node);
        if (cluster_node(cluster, other).running && (!belief.known || belief.primary != primary ||
                                                     !cluster_peer(cluster, node, other).known))
            return false;
    }
    return cluster_node(cluster, node).ok;
}

/* Adds a primary and its replicas, as `redis-cli --cluster add-node` does. Gives whichever of MEET
 * and REPLICATE is due to the hosts from `first_host` on, of which the first is to be the primary.
 * True once every running node knows them all in their roles. */
static bool advance_joining(struct cluster *cluster, int first_host, int host_count)
{
    bool done = true;
    for (int host = first_host; host < host_count; host++) {
        int node = cluster_node_on(cluster, host);
        int primary = host == first_host ? NOBODY : cluster_node_on(cluster, first_host);
        if (!knows_any(cluster, node, first_host))
            introduce(cluster, node, first_host);
        else if (primary != NOBODY && cluster_node(cluster, node).primary != primary)
            cluster_replicate(cluster, node, primary);
        done &= is_known_to_all(cluster, node, primary, host_count);
    }
    return done;
}

/* The end of the moves that share the source of the one in hand. */
static int end_of_source(const struct cluster *cluster)
{
    const struct reshard_plan *plan = cluster->reshard_plan;
    int move = cluster->reshard.move;
    while (move < plan->move_count && plan->moves[move].source == move_in_hand(cluster)->source)
        move++;
    return move;
}

static void begin_stream(struct cluster *cluster)
{
    const struct redis_settings *settings = cluster->settings;
    struct reshard *reshard = &cluster->reshard;
    reshard->batch_end = cluster->reshard_plan->moves[end_of_source(cluster)].first_key;
    int64_t fork_ns = fork_cost_ns(&settings->server);
    int64_t begun_ns =
        command_send(cluster, reshard->source, cost_of_command_ns(settings, false) + fork_ns);
    int64_t stream_ns =
        cost_of_atomic_ns(settings, reshard->batch_end - reshard->deleted, reshard->big_key_left);
    reshard->longest_block_ns = MAX(reshard->longest_block_ns, fork_ns);
    command_due_at(cluster, RESHARD_STREAM, begun_ns + (reshard->lost ? 0 : stream_ns));
}

static void begin_move(struct cluster *cluster)
{
    struct reshard *reshard = &cluster->reshard;
    if (reshard->move == cluster->reshard_plan->move_count) {
        command_end_run(cluster, REASON_NONE, reshard->target);
        return;
    }
    reshard->source = cluster->reshard_primaries[move_in_hand(cluster)->source];
    if (cluster->settings->reshard.method == RESHARD_ATOMIC)
        begin_stream(cluster);
    else
        command_send_plain(cluster, RESHARD_MARK_IMPORTING, reshard->target);
}

/* Reads the layout, and like redis-cli refuses to touch a cluster that is not whole. */
static void begin_moving(struct cluster *cluster, int newcomer)
{
    int32_t *primaries = cluster->reshard_primaries;
    for (int shard = 0; shard < cluster->shard_count; shard++)
        primaries[shard] = shard < cluster->settings->shards ? NOBODY : newcomer;
    for (int host = 0; host < cluster->host_count; host++) {
        struct node_status status = cluster_node(cluster, cluster->node_on_host[host]);
        if (status.running && status.ok && status.shard != NOBODY)
            primaries[status.shard] = cluster->node_on_host[host];
    }
    for (int shard = 0; shard < cluster->shard_count; shard++) {
        if (primaries[shard] == NOBODY) {
            command_end_run(cluster, REASON_SLOTS_UNCOVERED, newcomer);
            return;
        }
    }
    cluster->reshard.target = primaries[cluster->reshard_plan->target];
    begin_move(cluster);
}

static void join(struct cluster *cluster)
{
    const struct redis_settings *settings = cluster->settings;
    bool adds = settings->reshard.add_node;
    int first_host = adds ? cluster->host_count - 1 - settings->replicas : 0;
    int newcomer = cluster->node_on_host[first_host];
    if (cluster->reshard.step == RESHARD_WAITING) {
        cluster->reshard.step = RESHARD_JOINING;
        cluster->reshard.started_ns = cluster->world->now_ns;
        command_announce(cluster, newcomer,
                         (struct notice){.kind = NOTICE_RESHARD_STARTED,
                                         .peer = NOBODY,
                                         .shard = cluster->reshard_plan->target,
                                         .value = cluster->reshard_plan->move_count});
    }
    if (adds && !advance_joining(cluster, first_host, cluster->host_count))
        command_due_at(cluster, RESHARD_JOINING, cluster->world->now_ns + JOIN_POLL_NS);
    else
        begin_moving(cluster, newcomer);
}

static void assign_on(struct cluster *cluster, int node, int end_move)
{
    struct reshard *reshard = &cluster->reshard;
    struct view view = view_of(cluster, node);
    slot_claims_assign(&view, reshard->move, end_move, reshard->target);
    tick_before_sleep(&view);
    for (int move = reshard->move; node == reshard->target && move < end_move; move++)
        view_notify(&view, (struct notice){.kind = NOTICE_SLOT_MOVED,
                                           .peer = reshard->source,
                                           .shard = cluster->reshard_plan->moves[move].source,
                                           .value = cluster->reshard_plan->moves[move].slot});
}

/* The target hears first, then the source, then the other primaries. */
static int next_to_inform(struct cluster *cluster)
{
    struct reshard *reshard = &cluster->reshard;
    if (reshard->addressee == reshard->target)
        return reshard->source;
    while (reshard->informed < cluster->shard_count) {
        int node = cluster->reshard_primaries[reshard->informed++];
        if (node != reshard->source && node != reshard->target)
            return node;
    }
    return NOBODY;
}

static void finish_assign(struct cluster *cluster)
{
    struct reshard *reshard = &cluster->reshard;
    if (!command_obstacle(cluster, reshard->addressee))
        assign_on(cluster, reshard->addressee, reshard->move + 1);
    reshard->importing = false;
    reshard->migrating &= reshard->addressee != reshard->source;
    int next = next_to_inform(cluster);
    if (next != NOBODY) {
        command_send_plain(cluster, RESHARD_ASSIGN, next);
        return;
    }
    reshard->informed = 0;
    reshard->move++;
    begin_move(cluster);
}

static bool is_connected(const struct cluster *cluster, int node, int other)
{
    return cluster_node(cluster, node).running &&
           faults_passage(cluster->world, cluster_host_of(cluster, node),
                          cluster_host_of(cluster, other)) > 0;
}

/* The source holds its requests for one round trip, in which the slots change hands. */
static void finish_stream(struct cluster *cluster)
{
    struct reshard *reshard = &cluster->reshard;
    int source = reshard->source, target = reshard->target, end_move = end_of_source(cluster);
    enum notice_reason trouble = command_obstacle(cluster, target);
    if (trouble || !is_connected(cluster, source, target) ||
        !is_connected(cluster, target, source)) {
        command_end_run(cluster, trouble ? trouble : REASON_UNREACHABLE, target);
        return;
    }
    int64_t now_ns = cluster->world->now_ns;
    int64_t pause_ns =
        command_request(cluster, cluster_host_of(cluster, source), target, now_ns, 0, TIME_NEVER)
            .ended_ns -
        now_ns;
    world_occupy(cluster->world, cluster_host_of(cluster, source), pause_ns);
    reshard->longest_block_ns = MAX(reshard->longest_block_ns, pause_ns);
    assign_on(cluster, target, end_move);
    assign_on(cluster, source, end_move);
    reshard->restored = reshard->deleted = reshard->batch_end;
    reshard->big_key_left = false;
    reshard->move = end_move;
    begin_move(cluster);
}

/* The command on its way has been carried out. */
static void take_step(struct cluster *cluster)
{
    struct reshard *reshard = &cluster->reshard;
    switch (reshard->step) {
    case RESHARD_MARK_IMPORTING:
        reshard->importing = true;
        command_send_plain(cluster, RESHARD_MARK_MIGRATING, reshard->source);
        break;
    case RESHARD_MARK_MIGRATING:
        reshard->migrating = true;
        command_send_plain(cluster, RESHARD_LIST_KEYS, reshard->source);
        break;
    case RESHARD_LIST_KEYS:
        if (reshard->big_key_left || reshard->deleted < move_in_hand(cluster)[1].first_key)
            migrate_send(cluster);
        else
            command_send_plain(cluster, RESHARD_ASSIGN, reshard->target);
        break;
    case RESHARD_MIGRATE:
        migrate_finish(cluster);
        break;
    case RESHARD_ASSIGN:
        finish_assign(cluster);
        break;
    default:
        finish_stream(cluster);
    }
}

void reshard_on_timer(struct cluster *cluster, enum reshard_timer timer)
{
    struct reshard *reshard = &cluster->reshard;
    if (timer == RESHARD_TIMER_RESTORED) {
        migrate_on_restored(cluster);
        return;
    }
    if (reshard->step == RESHARD_WAITING || reshard->step == RESHARD_JOINING) {
        join(cluster);
        return;
    }
    if (reshard->step == RESHARD_RESTORE) {
        migrate_restore(cluster);
        return;
    }
    int node = reshard->addressee;
    if (reshard->stalls_source) {
        reshard->stalls_source = false;
        command_announce(cluster, node,
                         (struct notice){.kind = NOTICE_MIGRATE_RETURNS, .peer = NOBODY});
    }
    if (reshard->refused) {
        command_end_run(cluster, REASON_CLUSTER_DOWN, reshard->target);
        return;
    }
    enum notice_reason trouble =
        reshard->lost ? REASON_UNREACHABLE : command_obstacle(cluster, node);
    bool only_informed = reshard->step == RESHARD_ASSIGN && node != reshard->target;
    if (trouble && !(only_informed && trouble == REASON_NO_LONGER_PRIMARY)) {
        command_end_run(cluster, trouble, node);
        return;
    }
    /* A node that froze while the command was on its way carries it out on waking. */
    int64_t thaw_ns =
        faults_kind_end_ns(cluster->world, cluster_host_of(cluster, node), FAULT_PAUSE);
    if (world_running(cluster->world, cluster_host_of(cluster, node)))
        take_step(cluster);
    else if (thaw_ns < TIME_NEVER)
        command_due_at(cluster, reshard->step, thaw_ns + 1);
}

void reshard_start(struct cluster *cluster, const struct reshard_plan *plan)
{
    const struct reshard_settings *settings = &cluster->settings->reshard;
    g_assert(plan->move_count <= cluster->claim_words * CLAIM_WORD_BITS);
    cluster->reshard_plan = plan;
    cluster->reshard.big_key_left = settings->big_key.elements || settings->big_key.bytes;
    command_due_at(cluster, RESHARD_WAITING, cluster->world->now_ns + settings->at_ns);
}

/* From Valkey 8 on, replicas are told of an open slot, so the mark outlives a failover. */
static bool has_mark(const struct cluster *cluster, int node, int marked_node, int shard)
{
    struct node_status status = cluster_node(cluster, node);
    if (cluster->configs[0].rules->replicates_open_slots && status.shard == shard)
        return true;
    return node == marked_node && status.primary == NOBODY;
}

bool reshard_is_migrating(const struct cluster *cluster, int node)
{
    return cluster->reshard.migrating &&
           has_mark(cluster, node, cluster->reshard.source, move_in_hand(cluster)->source);
}

bool reshard_is_importing(const struct cluster *cluster, int node)
{
    return cluster->reshard.importing &&
           has_mark(cluster, node, cluster->reshard.target, cluster->reshard_plan->target);
}

static int64_t count_stranded_keys(const struct cluster *cluster)
{
    const struct reshard *reshard = &cluster->reshard;
    if (reshard->step != RESHARD_STOPPED || !reshard->importing)
        return 0;
    bool redirects = false, accepts = false;
    for (int host = 0; host < cluster->host_count; host++) {
        int node = cluster->node_on_host[host];
        bool alive = cluster_node(cluster, node).alive;
        redirects |= alive && reshard_is_migrating(cluster, node);
        accepts |= alive && reshard_is_importing(cluster, node);
    }
    return redirects && accepts ? 0 : reshard->deleted - move_in_hand(cluster)->first_key;
}

struct reshard_outcome reshard_outcome(const struct cluster *cluster)
{
    const struct reshard *reshard = &cluster->reshard;
    return (struct reshard_outcome){reshard->step == RESHARD_FINISHED,
                                    reshard->ended_ns - reshard->started_ns,
                                    reshard->longest_block_ns, count_stranded_keys(cluster)};
}
