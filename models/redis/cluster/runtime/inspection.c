/* The functions of cluster.h that only look. */
#include "models/redis/cluster/node/election.h"

struct world *cluster_world(const struct cluster *cluster)
{
    return cluster->world;
}

int64_t cluster_now_ns(const struct cluster *cluster)
{
    return cluster->world->now_ns;
}

const struct redis_settings *cluster_settings(const struct cluster *cluster)
{
    return cluster->settings;
}

int cluster_host_count(const struct cluster *cluster)
{
    return cluster->host_count;
}

int cluster_shard_count(const struct cluster *cluster)
{
    return cluster->shard_count;
}

int cluster_host_of(const struct cluster *cluster, int node)
{
    return cluster->nodes[node].host;
}

int cluster_node_count(const struct cluster *cluster)
{
    return cluster->node_count;
}

int cluster_node_on(const struct cluster *cluster, int host)
{
    return cluster->node_on_host[host];
}

int64_t cluster_memory_ends_ns(const struct cluster *cluster)
{
    return cluster->memory_ends_ns - cluster->world->fast_forwarded_ns;
}

struct servers *cluster_servers(struct cluster *cluster)
{
    return &cluster->servers;
}

struct bus_counters cluster_bus_counters(const struct cluster *cluster)
{
    return cluster->counters;
}

static bool was_ever_used(const struct cluster *cluster, int node)
{
    return cluster->nodes[node].known_count;
}

static bool is_alive(const struct cluster *cluster, int node)
{
    int host = cluster->nodes[node].host;
    return cluster->node_on_host[host] == node &&
           cluster->world->hosts[host].process != PROCESS_CRASHED;
}

struct node_status cluster_node(const struct cluster *cluster, int node)
{
    if (!was_ever_used(cluster, node))
        return (struct node_status){.host = NOBODY, .primary = NOBODY, .shard = NOBODY};
    struct view view = view_of(cluster, node);
    bool alive = is_alive(cluster, node);
    return (struct node_status){
        .host = view.node->host,
        .alive = alive,
        .running = alive && world_running(cluster->world, view.node->host),
        .ok = view.node->process.ok,
        .stalled = (cluster->reshard.stalls_source && cluster->reshard.source == node) ||
                   view_server(&view)->stop_stage == STOP_SAVING,
        .stopping = view_server(&view)->stop_stage != STOP_NOT_ASKED,
        .holds_writes = view_holds_writes(&view),
        .primary = view_primary(&view),
        .shard = view.peers[node].shard,
        .current_epoch = view.node->current_epoch,
        .config_epoch = view.peers[node].config_epoch,
    };
}

struct peer_status cluster_peer(const struct cluster *cluster, int node, int peer)
{
    if (!was_ever_used(cluster, node))
        return (struct peer_status){.primary = NOBODY, .shard = NOBODY};
    struct view view = view_of(cluster, node);
    uint16_t flags = view.flags[peer];
    return (struct peer_status){
        .known = !(flags & PEER_UNKNOWN),
        .linked = !(flags & (PEER_UNLINKED | PEER_REFUSED)) && view_has_address(&view, peer),
        .pfail = flags & PEER_PFAIL,
        .fail = flags & PEER_FAIL,
        .no_address = flags & PEER_NO_ADDRESS,
        .silent_ns = flags & PEER_PINGED ? MAX(0, view.now_ms - MAX(view.peers[peer].ping_ms,
                                                                    view.peers[peer].data_ms)) *
                                               NS_PER_MS
                                         : 0,
        .replica = flags & PEER_REPLICA,
        .primary = view.peers[peer].primary,
        .shard = view.peers[peer].shard,
        .config_epoch = view.peers[peer].config_epoch,
    };
}

int cluster_owner(const struct cluster *cluster, int node, int shard)
{
    if (!was_ever_used(cluster, node))
        return NOBODY;
    return cluster->shards[(size_t)node * cluster->shard_count + shard].owner;
}

/* Alive, and not a newcomer that has met nobody. */
static bool is_member(const struct cluster *cluster, int node)
{
    const struct node *state = &cluster->nodes[node];
    return is_alive(cluster, node) && (state->known_count > 1 || state->voter_count);
}

/* Whether a replica's primary is dead, and it will never stand to replace it. */
static bool is_stranded(const struct view *view)
{
    enum notice_reason obstacle = view->node->process.election.obstacle;
    return !is_alive(view->cluster, view_primary(view)) && obstacle != REASON_NONE &&
           obstacle != REASON_AWAITING_RETRY;
}

static bool is_at_rest(const struct view *view)
{
    const struct process *process = &view->node->process;
    if (!world_running(view->cluster->world, view->node->host) || process->manual.ends_ms ||
        view_server(view)->stop_stage ||
        (process->ok ? process->migration_due : process->trouble != REASON_SLOTS_UNCOVERED))
        return false;
    const struct servers *servers = &view->cluster->servers;
    enum link_state link = view_server(view)->link;
    bool is_syncing = (link == LINK_SYNCING || link == LINK_LOADING) &&
                      !server_sync_is_futile(servers, view->node->host);
    return view_primary(view) == NOBODY || is_stranded(view) ||
           (!election_is_called_for(view) && !election_awaits_fail(view) &&
            (is_syncing || server_is_synced(servers, view->node->host)));
}

/* A node's record of itself, gathered so that every view is compared with one dense array. */
struct truth {
    bool member, declared_failed; /* The second: by any node. */
    int16_t primary, shard;
    uint32_t config_epoch;
};

static bool knows_the_truth(const struct view *view, int peer, const struct truth *truth)
{
    uint16_t flags = view->flags[peer];
    const struct peer *belief = &view->peers[peer];
    /* A node that restarts after a FAIL was announced may never gather the reports for it (R23).
     * Nothing turns on that unless the failed node has slots. Then it has had its chance once it
     * has suspected that node for a report's life. */
    if (!truth->member)
        return flags & (PEER_STRANGER | PEER_FAIL | PEER_NO_ADDRESS) ||
               (truth->declared_failed &&
                (!view_is_voter(view, peer) ||
                 (flags & PEER_PFAIL &&
                  view->now_ms - belief->ping_ms > 3 * view->config->timeout_ms)));

    bool unanswered =
        flags & PEER_PINGED && view->now_ms - belief->ping_ms > view->config->timeout_ms / 4;
    return !(flags & (PEER_UNKNOWN | PEER_SUSPECTED | PEER_UNLINKED)) && !unanswered &&
           (peer == view->self || view_has_address(view, peer)) &&
           belief->primary == truth->primary && belief->shard == truth->shard &&
           (truth->shard == NOBODY || belief->config_epoch == truth->config_epoch);
}

static bool is_declared_failed(const struct cluster *cluster, int node)
{
    for (int other = 0; other < cluster->node_count; other++)
        if (is_member(cluster, other) && view_of(cluster, other).flags[node] & PEER_FAIL)
            return true;
    return false;
}

bool cluster_has_silent_work(const struct cluster *cluster)
{
    for (int host = 0; host < cluster->host_count; host++) {
        struct view view = view_of(cluster, cluster->node_on_host[host]);
        if (is_member(cluster, view.self) && election_awaits_fail(&view) &&
            is_declared_failed(cluster, view_primary(&view)))
            return true;
    }
    return false;
}

static bool all_know_the_truth(const struct cluster *cluster)
{
    g_autofree struct truth *truths = g_new(struct truth, cluster->node_count);
    g_autofree uint16_t *peers = g_new(uint16_t, cluster->node_count); /* The touched come first. */
    int touched = 0, untouched = 0;
    for (int node = 0; node < cluster->node_count; node++) {
        peers[cluster_is_untouched(cluster, node) ? cluster->node_count - ++untouched : touched++] =
            node;
        const struct peer *own = &view_of(cluster, node).peers[node];
        truths[node] = (struct truth){is_member(cluster, node), false, own->primary, own->shard,
                                      own->config_epoch};
        truths[node].declared_failed = !truths[node].member && is_declared_failed(cluster, node);
    }
    for (int node = 0; node < cluster->node_count; node++) {
        struct view view = view_of(cluster, node);
        /* What one untouched node knows of another is true; see prompt_ping.h. */
        int doubted = cluster_is_untouched(cluster, node) ? touched : cluster->node_count;
        for (int i = 0; truths[node].member && i < doubted; i++)
            if (!knows_the_truth(&view, peers[i], &truths[peers[i]]))
                return false;
    }
    return true;
}

static bool all_are_at_rest(const struct cluster *cluster)
{
    for (int host = 0; host < cluster->host_count; host++) {
        struct view view = view_of(cluster, cluster->node_on_host[host]);
        if (is_member(cluster, view.self) && !is_at_rest(&view))
            return false;
    }
    return true;
}

bool cluster_is_quiescent(const struct cluster *cluster)
{
    return !reshard_is_under_way(&cluster->reshard) && all_are_at_rest(cluster) &&
           all_know_the_truth(cluster);
}
