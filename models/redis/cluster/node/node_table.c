#include "models/redis/cluster/node/node_table.h"

#include <string.h>

enum { LEAST_BUCKETS = 4, LEAST_NODES_TO_SHARE = 32 };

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
        process->table = (struct table_place){view->self, fill_row(view, view->self), 0, 0};
        return;
    }
    struct shared_table *shared = &cluster->shared_table;
    if (!shared->bucket_count)
        shared->bucket_count = fill_row(view, node_count);
    process->table = (struct table_place){node_count, shared->bucket_count,
                                          process->hash_seed % node_count, shared->samples_drawn};
}

/* As many samples are kept as there are nodes, since one tick may ping them all. */
size_t node_table_sample_room(int node_count)
{
    return node_count < LEAST_NODES_TO_SHARE ? 0 : (size_t)node_count * (node_count + 2);
}

/* A row holds the sets of eight samples, a bit each. It has every member twice, so that any shift
 * of it is in one piece. */
static size_t set_row_length(int node_count)
{
    return node_count + row_length(node_count);
}

size_t node_table_set_room(int node_count)
{
    return node_count < LEAST_NODES_TO_SHARE ? 0
                                             : (node_count / 8 + 1) * set_row_length(node_count);
}

/* A sample's count comes first, and then its members. */
static uint16_t *sample_at(const struct cluster *cluster, uint32_t slot)
{
    return cluster->samples + (size_t)slot * (cluster->node_count + 2);
}

static uint8_t *set_row_at(const struct cluster *cluster, uint32_t slot)
{
    return cluster->sample_sets + slot / 8 * set_row_length(cluster->node_count);
}

static void fill_set(const struct cluster *cluster, uint32_t slot, int wanted)
{
    const uint16_t *sample = sample_at(cluster, slot);
    uint8_t *row = set_row_at(cluster, slot), bit = 1 << slot % 8;
    int node_count = cluster->node_count;
    for (int member = 0; member < node_count; member++)
        row[member] &= ~bit;
    for (int i = 0; i < MIN(wanted, sample[0]); i++)
        row[sample[1 + i]] |= bit;
    memcpy(row + node_count, row, node_count);
}

static void draw_sample(const struct view *view, uint16_t *sample, int draws)
{
    struct cluster *cluster = view->cluster;
    struct node_table table = node_table_of(view);
    table.shift = 0;
    uint64_t number = ++cluster->draw_number;
    struct random random = cluster->random;
    int count = 0;
    for (int i = 0; i < draws; i++) {
        uint32_t member = node_table_pick(&table, random_bits(&random));
        sample[1 + count] = member;
        count += cluster->drawn_for[member] != number;
        cluster->drawn_for[member] = number;
    }
    sample[0] = count;
    cluster->random = random;
}

struct gossip_sample node_table_draw(const struct view *view, int wanted, int draws)
{
    struct shared_table *shared = &view->cluster->shared_table;
    struct table_place *place = &view->node->process.table;
    int64_t number = MAX(place->next_sample, shared->oldest_sample);
    place->next_sample = number + 1;
    int node_count = view->cluster->node_count;
    uint32_t slot = (uint64_t)number % node_count;
    uint16_t *sample = sample_at(view->cluster, slot);
    if (number == shared->samples_drawn) {
        draw_sample(view, sample, draws);
        fill_set(view->cluster, slot, wanted);
        shared->samples_drawn++;
        shared->oldest_sample = MAX(shared->oldest_sample, shared->samples_drawn - node_count);
    }
    return (struct gossip_sample){
        sample + 1,
        sample[0],
        {set_row_at(view->cluster, slot) + node_count - place->shift, 1 << slot % 8}};
}
