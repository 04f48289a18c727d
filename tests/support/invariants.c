#include "tests/support/invariants.h"

#include <glib.h>

struct invariants {
    const struct cluster *cluster;
    int shards;
    GArray *wins; /* Of struct notice. */
    char complaint[160];
};

struct invariants *invariants_new(const struct cluster *cluster, int shards)
{
    struct invariants *invariants = g_new0(struct invariants, 1);
    invariants->cluster = cluster;
    invariants->shards = shards;
    invariants->wins = g_array_new(FALSE, FALSE, sizeof(struct notice));
    return invariants;
}

void invariants_free(struct invariants *invariants)
{
    g_array_unref(invariants->wins);
    g_free(invariants);
}

G_GNUC_PRINTF(2, 3)
static const char *complain(struct invariants *invariants, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(invariants->complaint, sizeof invariants->complaint, format, arguments);
    va_end(arguments);
    return invariants->complaint;
}

static const char *judge_win(struct invariants *invariants, const struct notice *win)
{
    for (guint i = 0; i < invariants->wins->len; i++) {
        const struct notice *earlier = &g_array_index(invariants->wins, struct notice, i);
        /* One node may win twice on the same votes, as a real one does (R45). */
        if (earlier->shard == win->shard && earlier->epoch == win->epoch &&
            earlier->node != win->node)
            return complain(invariants, "nodes %d and %d both won shard %d in epoch %u",
                            earlier->node, win->node, win->shard, win->epoch);
    }
    g_array_append_val(invariants->wins, *win);
    return NULL;
}

const char *invariants_judge(struct invariants *invariants, const struct notice *notice)
{
    if (notice->kind == NOTICE_PROMOTED && notice->reason != REASON_TAKEOVER)
        return judge_win(invariants, notice);
    return NULL;
}

static const char *judge_owners(struct invariants *invariants, int node)
{
    for (int shard = 0; shard < invariants->shards; shard++) {
        int owner = cluster_owner(invariants->cluster, node, shard);
        if (owner == NOBODY)
            return complain(invariants, "node %d knows no owner of shard %d", node, shard);
        struct node_status truth = cluster_node(invariants->cluster, owner);
        if (!truth.alive || truth.shard != shard)
            return complain(invariants, "node %d wrongly gives shard %d to node %d", node, shard,
                            owner);
    }
    return NULL;
}

static const char *judge_peer(struct invariants *invariants, int node, int peer)
{
    struct node_status truth = cluster_node(invariants->cluster, peer);
    struct peer_status view = cluster_peer(invariants->cluster, node, peer);
    if (!truth.alive)
        return NULL;
    if (!view.known || view.pfail || view.fail)
        return complain(invariants, "node %d does not know or still suspects node %d", node, peer);
    if (view.primary != truth.primary || view.shard != truth.shard)
        return complain(invariants, "node %d has node %d with primary %d and shard %d, not %d, %d",
                        node, peer, view.primary, view.shard, truth.primary, truth.shard);
    return NULL;
}

static const char *judge_view(struct invariants *invariants, int node)
{
    const char *complaint = judge_owners(invariants, node);
    for (int peer = 0; !complaint && peer < cluster_node_count(invariants->cluster); peer++)
        complaint = judge_peer(invariants, node, peer);
    if (!complaint && !cluster_node(invariants->cluster, node).ok)
        return complain(invariants, "node %d is not ok", node);
    return complaint;
}

const char *invariants_judge_views(struct invariants *invariants)
{
    const char *complaint = NULL;
    for (int node = 0; !complaint && node < cluster_node_count(invariants->cluster); node++)
        if (cluster_node(invariants->cluster, node).alive)
            complaint = judge_view(invariants, node);
    return complaint;
}
