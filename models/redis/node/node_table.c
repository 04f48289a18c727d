#include "models/redis/node/node_table.h"

enum { LEAST_BUCKETS = 4, LEAST_NODES_TO_SHARE = 256 };

/* Returns the number of buckets that are not empty. */
static int fill_row(const struct view *view, int row)
{
    const struct cluster *cluster = view->cluster;
    uint32_t size = LEAST_BUCKETS;
    while (size < (uint32_t)view->node->known_count)
        size *= 2;

    /* Chains hold node numbers plus one. Strangers draw too, so that a node keeps its hash. */
    g_autofree uint16_t *heads = g_new0(uint16_t, size + cluster->node_count);
    uint16_t *next = heads + size;
    struct random hashes = random_stream(view->node->process.hash_seed, 0, 0);
    for (int peer = 0; peer < cluster->node_count; peer++) {
        uint32_t bucket = random_bits(&hashes) & (size - 1);
        if (view->flags[peer] & PEER_STRANGER)
            continue;
        next[peer] = heads[bucket];
        heads[bucket] = peer + 1;
    }

    size_t start = (size_t)row * (cluster->node_count + 1);
    uint16_t *members = cluster->members + start, *starts = cluster->bucket_starts + start;
    int member_count = 0, bucket_count = 0;
    for (uint32_t bucket = 0; bucket < size; bucket++) {
        if (heads[bucket])
            starts[bucket_count++] = member_count;
        for (int link = heads[bucket]; link; link = next[link - 1])
            members[member_count++] = link - 1;
    }
    starts[bucket_count] = member_count;
    return bucket_count;
}

void node_table_rebuild(const struct view *view)
{
    struct cluster *cluster = view->cluster;
    struct process *process = &view->node->process;
    int node_count = cluster->node_count;
    if (node_count < LEAST_NODES_TO_SHARE || view->node->known_count < node_count) {
        process->table = (struct table_place){view->self, fill_row(view, view->self), 0};
        return;
    }
    if (!cluster->shared_bucket_count)
        cluster->shared_bucket_count = fill_row(view, node_count);
    process->table = (struct table_place){node_count, cluster->shared_bucket_count,
                                          process->hash_seed % node_count};
}
