#include "tests/support/invariants.h"

#include <glib.h>

struct invariants {
    const struct cluster *cluster;
    int shards;
    GArray *votes, *wins; /* Of struct notice. */
    int64_t latest_ns;
    char complaint[160];
};

struct invariants *invariants_new(const struct cluster *cluster, int shards)
{
    struct invariants *invariants = g_new0(struct invariants, 1);
    invariants->cluster = cluster;
    invariants->shards = shards;
    invariants->votes = g_array_new(FALSE, FALSE, sizeof(struct notice));
    invariants->wins = g_array_new(FALSE, FALSE, sizeof(struct notice));
    return invariants;
}

void invariants_free(struct invariants *invariants)
{
    g_array_unref(invariants->votes);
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

static const char *judge_vote(struct invariants *invariants, const struct notice *vote)
{
    for (guint i = 0; i < invariants->votes->len; i++) {
        const struct notice *earlier = &g_array_index(invariants->votes, struct notice, i);
        if (earlier->node == vote->node && earlier->epoch >= vote->epoch)
            return complain(invariants, "node %d voted in epoch %u after voting in epoch %u",
                            vote->node, vote->epoch, earlier->epoch);
    }
    g_array_append_val(invariants->votes, *vote);
    return NULL;
}

/* Late votes from its earlier attempts count too, as they do on a real server (R47). */
static int votes_for(const struct invariants *invariants, const struct notice *win)
{
    int votes = 0;
    for (guint i = 0; i < invariants->votes->len; i++) {
        const struct notice *vote = &g_array_index(invariants->votes, struct notice, i);
        votes += vote->peer == win->node && vote->epoch <= win->epoch;
    }
    return votes;
}

static int voters_known_to(const struct invariants *invariants, int node)
{
    int voters = 0;
    for (int peer = 0; peer < cluster_node_count(invariants->cluster); peer++)
        voters += cluster_peer(invariants->cluster, node, peer).shard != NOBODY;
    return voters;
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
    int votes = votes_for(invariants, win), voters = voters_known_to(invariants, win->node);
    if (2 * votes <= voters)
        return complain(invariants, "node %d won epoch %u with %d of %d votes", win->node,
                        win->epoch, votes, voters);
    return NULL;
}

const char *invariants_judge(struct invariants *invariants, const struct notice *notice)
{
    if (notice->at_ns < invariants->latest_ns)
        return "time ran backwards";
    invariants->latest_ns = notice->at_ns;
    if (notice->kind == NOTICE_VOTE_GRANTED)
        return judge_vote(invariants, notice);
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
