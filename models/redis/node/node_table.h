/* node_table.h: random draws of known nodes, uneven as a hash table makes them (R10).
 * A node's row of `members` lists the nodes that it knows, bucket by bucket, and its row of
 * `bucket_starts` says where each bucket that is not empty begins. */
#pragma once
#include "models/redis/state.h"

struct node_table {
    const uint16_t *members, *bucket_starts;
    uint32_t bucket_count;
};

void node_table_rebuild(const struct view *view);

/* For when a node has been added or removed. */
static inline void node_table_invalidate(const struct view *view)
{
    view->node->process.bucket_count = 0;
}

static inline struct node_table node_table_of(const struct view *view)
{
    const struct cluster *cluster = view->cluster;
    if (!view->node->process.bucket_count)
        node_table_rebuild(view);
    size_t row = (size_t)view->self * (cluster->node_count + 1);
    return (struct node_table){cluster->members + row, cluster->bucket_starts + row,
                               view->node->process.bucket_count};
}

/* The bits choose a bucket, and what is left of them a member. */
static inline uint32_t node_table_pick(const struct node_table *table, uint32_t bits)
{
    uint64_t scaled = (uint64_t)bits * table->bucket_count;
    const uint16_t *bucket = table->bucket_starts + (scaled >> 32);
    uint64_t size = bucket[1] - bucket[0];
    return table->members[bucket[0] + ((uint32_t)scaled * size >> 32)];
}
