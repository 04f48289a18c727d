#include "models/redis/cluster/node/replica_migration.h"

#include "models/redis/cluster/node/roles.h"

enum { ORPHAN_WAIT_MS = 5000, LEAST_DONOR_REPLICAS = 2 };

/* One primary's replicas. */
struct cover {
    int not_failed, not_suspected;
};

static struct cover *count_replicas(const struct view *view)
{
    struct cover *covers = g_new0(struct cover, view->cluster->node_count);
    for (int peer = 0; peer < view->cluster->node_count; peer++) {
        if (!view_is_replica(view, peer) || view->peers[peer].primary == NOBODY)
            continue;
        struct cover *cover = &covers[view->peers[peer].primary];
        cover->not_failed += !(view->flags[peer] & PEER_FAIL);
        cover->not_suspected += !(view->flags[peer] & PEER_SUSPECTED);
    }
    return covers;
}

static bool can_be_spared(const struct view *view, const struct cover *covers)
{
    struct cover own = covers[view_primary(view)];
    if (own.not_failed < LEAST_DONOR_REPLICAS ||
        own.not_suspected <= view->config->settings->migration_barrier)
        return false;
    for (int peer = 0; peer < view->cluster->node_count; peer++)
        if (covers[peer].not_failed > own.not_failed)
            return false;
    return true;
}

static bool is_first_in_line(const struct view *view, const struct cover *covers)
{
    int most = covers[view_primary(view)].not_failed;
    for (int peer = 0; peer < view->cluster->node_count; peer++) {
        int primary = view->peers[peer].primary;
        if (primary != NOBODY && covers[primary].not_failed == most &&
            view->cluster->nodes[peer].id < view->node->id)
            return false;
    }
    return true;
}

/* Notes since when each orphan has been one. Returns the first one's shard, or NOBODY. */
static int watch_orphans(struct view *view, const struct cover *covers)
{
    bool spare = can_be_spared(view, covers);
    int first = NOBODY;
    for (int shard = view->cluster->shard_count - 1; shard >= 0; shard--) {
        struct shard_view *record = &view->shards[shard];
        if (record->owner == NOBODY || covers[record->owner].not_failed ||
            (view->flags[record->owner] & (PEER_FAIL | PEER_WANTS_REPLICA)) != PEER_WANTS_REPLICA) {
            record->orphaned_ms = 0;
        } else if (spare) {
            record->orphaned_ms =
                record->orphaned_ms ? record->orphaned_ms : view_calendar_ms(view);
            first = shard;
        }
    }
    return first;
}

bool replica_migration_step(struct view *view)
{
    if (!view->config->settings->allow_replica_migration || view_primary(view) == NOBODY)
        return false;
    if (!view->node->process.ok)
        return true;
    g_autofree struct cover *covers = count_replicas(view);
    int shard = watch_orphans(view, covers);
    if (shard == NOBODY || !is_first_in_line(view, covers))
        return false;
    if (view_calendar_ms(view) - view->shards[shard].orphaned_ms > ORPHAN_WAIT_MS)
        roles_follow(view, view->shards[shard].owner, NOTICE_MIGRATED);
    return true;
}
