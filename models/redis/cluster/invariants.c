#include "models/redis/cluster/invariants.h"

/* R49, R63 */
static char *check_epochs(struct node_history *history, int node, struct node_status status)
{
    if (status.current_epoch < history->current_epoch)
        return g_strdup_printf("node %d went back from epoch %u to %u", node,
                               history->current_epoch, status.current_epoch);
    history->current_epoch = status.current_epoch;
    if (status.config_epoch > status.current_epoch)
        return g_strdup_printf("node %d has config epoch %u in epoch %u", node, status.config_epoch,
                               status.current_epoch);
    return NULL;
}

/* R46 */
static char *check_vote(struct node_history *histories, const struct notice *vote,
                        struct node_status voter)
{
    struct node_history *history = &histories[vote->node];
    if (voter.shard == NOBODY)
        return g_strdup_printf("node %d voted without owning slots", vote->node);
    if (vote->epoch <= history->vote_epoch)
        return g_strdup_printf("node %d voted in epoch %u after voting in epoch %u", vote->node,
                               vote->epoch, history->vote_epoch);
    history->vote_epoch = vote->epoch;
    histories[vote->peer].votes_granted++;
    return check_epochs(history, vote->node, voter);
}

/* R47. Votes from its earlier attempts may count too, as they do on a real server (R45). */
static char *check_majority(const struct node_history *history, const struct cluster *cluster,
                            const struct notice *win)
{
    int voters = 0;
    for (int peer = 0; peer < cluster_node_count(cluster); peer++)
        voters += cluster_peer(cluster, win->node, peer).shard != NOBODY;
    int votes = (int)MIN(win->value, history->votes_granted);
    if (2 * votes <= voters)
        return g_strdup_printf("node %d won epoch %u with %d of %d votes", win->node, win->epoch,
                               votes, voters);
    return NULL;
}

static char *check_promotion(struct node_history *history, const struct cluster *cluster,
                             const struct notice *win)
{
    struct node_status status = cluster_node(cluster, win->node);
    char *complaint = win->reason == REASON_TAKEOVER ? NULL : check_majority(history, cluster, win);
    if (complaint)
        return complaint;
    if (status.primary != NOBODY || status.shard != win->shard)
        return g_strdup_printf("node %d was promoted, but is not the primary of shard %d",
                               win->node, win->shard);
    return check_epochs(history, win->node, status);
}

/* R53 */
static char *check_following(struct node_history *history, int node, struct node_status status)
{
    if (status.primary == NOBODY || status.primary == node || status.shard != NOBODY)
        return g_strdup_printf("node %d is to be a replica, but follows node %d and owns shard %d",
                               node, status.primary, status.shard);
    return check_epochs(history, node, status);
}

char *invariants_check(struct node_history *histories, const struct cluster *cluster,
                       const struct notice *notice)
{
    int node = notice->node;
    struct node_history *history = &histories[node];
    if (notice->at_ns < history->latest_ns)
        return g_strdup_printf("time ran backwards on node %d", node);
    history->latest_ns = notice->at_ns;
    switch (notice->kind) {
    case NOTICE_PFAIL:
    case NOTICE_FAIL_DECLARED:
    case NOTICE_FAIL_LEARNT:
        return notice->peer == node ? g_strdup_printf("node %d accused itself", node) : NULL;
    case NOTICE_ELECTION_STARTED:
    case NOTICE_DEMOTED:
    case NOTICE_FOLLOWED:
    case NOTICE_MIGRATED:
        return check_following(history, node, cluster_node(cluster, node));
    case NOTICE_VOTE_GRANTED:
        return check_vote(histories, notice, cluster_node(cluster, node));
    case NOTICE_PROMOTED:
        return check_promotion(history, cluster, notice);
    case NOTICE_RESTARTED:
        if (notice->peer != node) /* The number of a retired ID may be used again. */
            *history = (struct node_history){.latest_ns = notice->at_ns};
        return check_epochs(history, node, cluster_node(cluster, node));
    default:
        return NULL;
    }
}
