#include "models/redis/import/usage.h"

#include <string.h>

struct node_usage {
    struct server_info latest;
    double latest_s;
    /* Over the intervals in which it neither restarted nor changed its role. */
    double primary_s, replica_s;
    double primary_counts[INFO_NUMBERS], replica_reads;
    bool has_left;
};

struct usage {
    GTree *nodes; /* From each name to its struct node_usage. */
};

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return strcmp(a, b);
}

struct usage *usage_new(void)
{
    struct usage *usage = g_new(struct usage, 1);
    usage->nodes = g_tree_new_full(compare_names, NULL, g_free, g_free);
    return usage;
}

void usage_free(struct usage *usage)
{
    g_tree_unref(usage->nodes);
    g_free(usage);
}

static void add_interval(struct node_usage *node, const struct server_info *before,
                         const struct server_info *after, double length_s)
{
    double counts[INFO_NUMBERS];
    for (int i = INFO_REQUESTS; i < INFO_NUMBERS; i++)
        counts[i] = after->numbers[i] - before->numbers[i];
    /* CONFIG RESETSTAT clears the counts without a restart. */
    if (!(counts[INFO_REQUESTS] >= 0) || counts[INFO_WRITES] < 0)
        return;
    if (after->is_replica) {
        node->replica_s += length_s;
        node->replica_reads += counts[INFO_REQUESTS] - counts[INFO_WRITES];
        return;
    }
    node->primary_s += length_s;
    for (int i = INFO_REQUESTS; i < INFO_NUMBERS; i++)
        node->primary_counts[i] += counts[i];
}

static bool is_same_run(const struct server_info *before, const struct server_info *after,
                        double length_s)
{
    return g_str_equal(before->run_id, after->run_id) && before->is_replica == after->is_replica &&
           !(after->numbers[INFO_UPTIME_S] < before->numbers[INFO_UPTIME_S]) && length_s > 0;
}

void usage_add(struct usage *usage, const char *name, double at_s, const struct server_info *info)
{
    struct node_usage *node = g_tree_lookup(usage->nodes, name);
    if (!node)
        g_tree_insert(usage->nodes, g_strdup(name), node = g_new0(struct node_usage, 1));
    else if (is_same_run(&node->latest, info, at_s - node->latest_s))
        add_interval(node, &node->latest, info, at_s - node->latest_s);
    node->latest = *info;
    node->latest_s = at_s;
    node->has_left = false;
}

void usage_forget(struct usage *usage, const char *name)
{
    struct node_usage *node = g_tree_lookup(usage->nodes, name);
    if (node)
        node->has_left = true;
}

const struct server_info *usage_latest(const struct usage *usage, const char *name)
{
    const struct node_usage *node = g_tree_lookup(usage->nodes, name);
    return node ? &node->latest : NULL;
}

struct mean {
    double sum, count;
};

static void mean_add(struct mean *mean, double value, double weight)
{
    if (!isnan(value))
        *mean = (struct mean){mean->sum + value, mean->count + weight};
}

static double mean_of(struct mean mean)
{
    return mean.count > 0 ? mean.sum / mean.count : NAN;
}

static void summarise_sizes(const struct usage *usage, struct usage_summary *summary)
{
    /* A replica holds as much as its primary, and stands in for it if no primary was read. */
    struct mean memory[2] = {0}, keys[2] = {0}, fork = {0};
    for (GTreeNode *place = g_tree_node_first(usage->nodes); place;
         place = g_tree_node_next(place)) {
        const struct node_usage *node = g_tree_node_value(place);
        const struct server_info *info = &node->latest;
        if (node->has_left)
            continue;
        if (!summary->release && *info->release)
            summary->release = info->release;
        else if (*info->release && !g_str_equal(summary->release, info->release))
            summary->other_release = info->release;
        mean_add(&memory[info->is_replica], info->numbers[INFO_MEMORY_BYTES], 1);
        mean_add(&keys[info->is_replica], info->numbers[INFO_KEYS], 1);
        if (info->numbers[INFO_FORK_S] > 0)
            mean_add(&fork, info->numbers[INFO_FORK_S], 1);
    }
    bool of_replicas = memory[false].count == 0;
    summary->memory_bytes = mean_of(memory[of_replicas]);
    summary->keys = mean_of(keys[of_replicas]);
    summary->fork_s = mean_of(fork);
}

static void summarise_rates(const struct usage *usage, struct usage_summary *summary)
{
    struct mean counts[INFO_NUMBERS] = {0};
    double replica_reads = 0;
    for (GTreeNode *place = g_tree_node_first(usage->nodes); place;
         place = g_tree_node_next(place)) {
        const struct node_usage *node = g_tree_node_value(place);
        for (int i = INFO_REQUESTS; i < INFO_NUMBERS; i++)
            mean_add(&counts[i], node->primary_counts[i], node->primary_s);
        replica_reads += fmax(node->replica_reads, 0);
        summary->rates_period_s = fmax(summary->rates_period_s, node->primary_s + node->replica_s);
    }
    counts[INFO_REQUESTS].sum += replica_reads;
    summary->requests_per_s = mean_of(counts[INFO_REQUESTS]);
    summary->writes_per_s = mean_of(counts[INFO_WRITES]);
    summary->write_bytes = summary->writes_per_s > 0
                               ? mean_of(counts[INFO_STREAM_BYTES]) / summary->writes_per_s
                               : NAN;
}

/* A single reading gives the means since the server's start. Its offset may be from before that. */
static void summarise_lifetimes(const struct usage *usage, struct usage_summary *summary)
{
    struct mean requests = {0}, writes = {0};
    for (GTreeNode *place = g_tree_node_first(usage->nodes); place;
         place = g_tree_node_next(place)) {
        const double *numbers = ((struct node_usage *)g_tree_node_value(place))->latest.numbers;
        mean_add(&requests, numbers[INFO_REQUESTS], numbers[INFO_UPTIME_S]);
        mean_add(&writes, numbers[INFO_WRITES], numbers[INFO_UPTIME_S]);
        summary->rates_period_s = fmax(summary->rates_period_s, numbers[INFO_UPTIME_S]);
    }
    summary->requests_per_s = mean_of(requests);
    summary->writes_per_s = mean_of(writes);
}

struct usage_summary usage_summarise(const struct usage *usage)
{
    struct usage_summary summary = {0};
    summarise_sizes(usage, &summary);
    summarise_rates(usage, &summary);
    if (isnan(summary.requests_per_s))
        summarise_lifetimes(usage, &summary);
    return summary;
}
