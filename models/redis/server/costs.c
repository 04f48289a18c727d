#include "models/redis/server/costs.h"

#include <glib.h>
#include <math.h>

#include "sim/kernel/time.h"
#include "sim/settings/quantity.h"

static int64_t cost_ns(const struct server_settings *settings, int64_t ns_per_gb,
                       int64_t ns_per_key)
{
    double bytes = (double)settings->dataset_bytes;
    double keys = ns_per_key ? bytes / (double)settings->bytes_per_key : 0;
    return (int64_t)(bytes / BYTES_PER_GB * (double)ns_per_gb + keys * (double)ns_per_key);
}

int64_t fork_cost_ns(const struct server_settings *settings)
{
    return cost_ns(settings, settings->fork_ns_per_gb, 0);
}

int64_t save_cost_ns(const struct server_settings *settings)
{
    return cost_ns(settings, settings->save_ns_per_gb, 0);
}

int64_t flush_cost_ns(const struct server_settings *settings)
{
    return settings->lazy_flush
               ? 0
               : cost_ns(settings, settings->flush_ns_per_gb, settings->flush_ns_per_key);
}

int64_t load_cost_ns(const struct server_settings *settings)
{
    return cost_ns(settings, settings->load_ns_per_gb, settings->load_ns_per_key);
}

bool loads_directly(const struct server_settings *settings, bool replica_empty)
{
    return settings->diskless_load == LOAD_DIRECT_IF_EMPTY
               ? replica_empty
               : settings->diskless_load != LOAD_FROM_DISK;
}

/* Steps that feed each other through the socket go at the pace of the slowest. */
struct sync_costs sync_costs(const struct server_settings *settings, bool primary_empty,
                             bool replica_empty)
{
    int64_t flush_ns = replica_empty ? 0 : flush_cost_ns(settings);
    if (primary_empty)
        return (struct sync_costs){.flush_ns = flush_ns};
    int64_t save_ns = save_cost_ns(settings), load_ns = load_cost_ns(settings);
    int64_t flow_ns = cost_ns(settings, settings->transfer_ns_per_gb, 0);
    struct sync_costs costs = {.flush_ns = flush_ns, .load_ns = load_ns};
    if (loads_directly(settings, replica_empty)) {
        flow_ns = MAX(flow_ns, load_ns);
        costs = (struct sync_costs){.transfer_ns = flushes_first(settings) ? flush_ns : 0};
    }
    costs.transfer_ns += settings->diskless_sync ? MAX(save_ns, flow_ns) : save_ns + flow_ns;
    return costs;
}

int64_t full_sync_cost_ns(const struct server_settings *settings)
{
    struct sync_costs costs = sync_costs(settings, false, false);
    return fork_cost_ns(settings) + costs.transfer_ns + costs.flush_ns + costs.load_ns;
}

double catch_up_bytes_per_s(const struct server_settings *settings)
{
    return settings->dataset_bytes && settings->transfer_ns_per_gb
               ? BYTES_PER_GB * NS_PER_S / (double)settings->transfer_ns_per_gb
               : INFINITY;
}
