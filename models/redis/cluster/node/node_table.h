/* node_table.h: random draws of known nodes, uneven as a hash table makes them (R10).
 * A row of `members` lists the nodes that one node knows, bucket by bucket, and a row of
 * `bucket_starts` says where each bucket that is not empty begins.
 *
 * In a large cluster, the nodes that know every other share one more row, each shifting the node
 * numbers in it by an amount of its own. That leaves each one's weights as random as before, and
 * keeps the row in the cache.
 *
 * They share its draws as well, as *gossip samples*: the different members that one message's draws
 * gave, in order. No node uses a sample twice, so its own messages are as independent as ever, and
 * its shift makes the sample a different set of nodes from the one that any other gets. */
#pragma once
#include "models/redis/cluster/node/pong_time.h"

struct node_table {
    const uint16_t *members, *bucket_starts;
    uint32_t bucket_count, shift, node_count;
};

void node_table_rebuild(const struct view *view);
/* The lengths of cluster.samples and cluster.sample_sets. */
size_t node_table_sample_room(int node_count);
size_t node_table_set_room(int node_count);

/* Different nodes, as members of a table that have yet to be shifted. */
struct gossip_sample {
    const uint16_t *members;
    int count;
    struct peer_set first; /* Of node_table_draw: the first `wanted`, shifted already. */
};
/* The next sample of a node that shares its table. Every caller gives the same numbers. */
struct gossip_sample node_table_draw(const struct view *view, int wanted, int draws);

static inline bool node_table_is_shared(const struct view *view)
{
    return view->node->process.table.row == view->cluster->node_count;
}

/* For when a node has been added or removed. */
static inline void node_table_invalidate(const struct view *view)
{
    view->node->process.table.bucket_count = 0;
}

static inline struct node_table node_table_of(const struct view *view)
{
    const struct cluster *cluster = view->cluster;
    const struct table_place *place = &view->node->process.table;
    if (!place->bucket_count)
        node_table_rebuild(view);
    size_t start = (size_t)place->row * (cluster->node_count + 1);
    return (struct node_table){cluster->members + start, cluster->bucket_starts + start,
                               place->bucket_count, place->shift, cluster->node_count};
}

static inline uint32_t node_table_shifted(const struct node_table *table, uint32_t member)
{
    uint32_t shifted = member + table->shift;
    return MIN(shifted, shifted - table->node_count);
}

/* The bits choose a bucket, and what is left of them a member. */
static inline uint32_t node_table_pick(const struct node_table *table, uint32_t bits)
{
    uint64_t scaled = (uint64_t)bits * table->bucket_count;
    const uint16_t *bucket = table->bucket_starts + (scaled >> 32);
    uint64_t size = bucket[1] - bucket[0];
    return node_table_shifted(table, table->members[bucket[0] + ((uint32_t)scaled * size >> 32)]);
}
