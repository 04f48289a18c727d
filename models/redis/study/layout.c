#include "models/redis/study/layout.h"

#include "models/keys/slots.h"
#include "models/redis/common/notice.h"
#include "models/redis/import/nodes.h"
#include "sim/yaml/names.h"

/* `rank` counts a shard's hosts, from 0 for its primary. */
static int zone_of(const struct layout *layout, int shard, int rank)
{
    if (rank == 0 || layout->zones == 1)
        return shard % layout->zones;
    return (shard + 1 + (rank - 1) % (layout->zones - 1)) % layout->zones;
}

static void arrange_evenly(struct layout *layout)
{
    for (int host = 0; host < layout->hosts; host++) {
        layout->shard_of_host[host] = host % layout->shards;
        layout->host_names[host] = g_strdup_printf("node-%d", host);
    }
    g_autofree struct slot_range *ranges = g_new(struct slot_range, layout->shards);
    slot_ranges(layout->shards, ranges);
    for (int shard = 0; shard < layout->shards; shard++) {
        layout->slots_of_shard[shard] = ranges[shard].last - ranges[shard].first + 1;
        for (int slot = ranges[shard].first; slot <= ranges[shard].last; slot++)
            layout->slots->shard_of_slot[slot] = shard;
    }
}

static int add_machine(struct layout *layout, char *name)
{
    layout->machine_names = g_renew(char *, layout->machine_names, layout->machines + 2);
    layout->machine_names[layout->machines] = name;
    layout->machine_names[layout->machines + 1] = NULL;
    return layout->machines++;
}

static int add_numbered_machine(struct layout *layout)
{
    return add_machine(layout, g_strdup_printf("machine-%d", layout->machines));
}

/* Machine i is in zone i modulo the zones. A node goes to the machine of its zone that holds the
 * fewest of its shard, and then the fewest in all, as a scheduler with anti-affinity would put it.
 */
static void share_machines(struct layout *layout, int machines)
{
    g_autofree int *loads = g_new0(int, machines);
    while (layout->machines < machines)
        add_numbered_machine(layout);
    for (int host = 0; host < layout->hosts; host++) {
        int best = layout->zone_of_host[host], least = G_MAXINT;
        for (int machine = best; machine < machines; machine += layout->zones) {
            int cost = loads[machine];
            for (int mate = host - layout->shards; mate >= 0; mate -= layout->shards)
                cost += layout->machine_of_host[mate] == machine ? layout->hosts : 0;
            best = cost < least ? machine : best;
            least = MIN(least, cost);
        }
        layout->machine_of_host[host] = best;
        loads[best]++;
    }
}

static void arrange_as_imported(struct layout *layout, const struct imported_nodes *cluster)
{
    for (int host = 0; host < layout->hosts; host++) {
        const struct imported_node *node = &cluster->nodes[host];
        layout->shard_of_host[host] = node->shard;
        int machine = names_find((const char *const *)layout->machine_names, node->address);
        layout->machine_of_host[host] =
            machine >= 0 ? machine : add_machine(layout, g_strdup(node->address));
        layout->no_failover[host] = node->no_failover;
        layout->host_names[host] = g_strdup(node->name);
    }
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        int shard = cluster->shard_of_slot[slot];
        if (shard < 0)
            continue; /* The map leaves it with shard 0. */
        layout->slots->shard_of_slot[slot] = shard;
        layout->slots_of_shard[shard]++;
    }
}

int64_t layout_hosts(const struct redis_section *section, const struct redis_settings *settings)
{
    return section->nodes ? section->nodes->count : settings->shards * (1 + settings->replicas);
}

struct layout layout_new(const struct redis_section *section, const struct redis_settings *settings,
                         int zones)
{
    int shards = (int)settings->shards;
    int hosts = (int)layout_hosts(section, settings);
    struct layout layout = {
        .hosts = hosts,
        .shards = shards,
        .zones = zones,
        .shard_of_host = g_new(int, hosts),
        .zone_of_host = g_new(int, hosts),
        .machine_of_host = g_new(int, hosts),
        .slots_of_shard = g_new0(int, shards),
        .no_failover = g_new0(bool, hosts),
        .slots = g_new0(struct slot_map, 1),
        .host_names = g_new0(char *, hosts + 1),
        .zone_names = g_new0(char *, zones + 1),
        .machine_names = g_new0(char *, 1),
    };
    for (int zone = 0; zone < zones; zone++)
        layout.zone_names[zone] = g_strdup_printf("zone-%d", zone);
    if (section->nodes)
        arrange_as_imported(&layout, section->nodes);
    else
        arrange_evenly(&layout);
    g_autofree int *placed = g_new0(int, shards);
    for (int host = 0; host < hosts; host++) {
        int shard = layout.shard_of_host[host];
        layout.zone_of_host[host] = zone_of(&layout, shard, placed[shard]++);
        if (!section->nodes && !section->machines)
            layout.machine_of_host[host] = add_numbered_machine(&layout);
    }
    if (section->machines)
        share_machines(&layout, (int)section->machines);
    return layout;
}

/* It belongs to no shard. */
static void append_host(struct layout *layout, char *name, int zone, int machine)
{
    int host = layout_members(layout);
    layout->shard_of_host = g_renew(int, layout->shard_of_host, host + 1);
    layout->zone_of_host = g_renew(int, layout->zone_of_host, host + 1);
    layout->machine_of_host = g_renew(int, layout->machine_of_host, host + 1);
    layout->no_failover = g_renew(bool, layout->no_failover, host + 1);
    layout->host_names = g_renew(char *, layout->host_names, host + 2);
    layout->shard_of_host[host] = NOBODY;
    layout->zone_of_host[host] = zone;
    layout->machine_of_host[host] = machine;
    layout->no_failover[host] = false;
    layout->host_names[host] = name;
    layout->host_names[host + 1] = NULL;
}

void layout_add_shard(struct layout *layout, int hosts)
{
    int shard = layout->shards++;
    layout->slots_of_shard = g_renew(int, layout->slots_of_shard, layout->shards);
    layout->slots_of_shard[shard] = 0;
    for (int rank = 0; rank < hosts; rank++, layout->hosts++)
        append_host(layout, g_strdup_printf("node-%d", layout->hosts), zone_of(layout, shard, rank),
                    add_numbered_machine(layout));
}

static int zone_with_fewest_sentinels(const struct layout *layout)
{
    g_autofree int *sentinels = g_new0(int, layout->zones);
    for (int host = layout->hosts; host < layout_members(layout); host++)
        sentinels[layout->zone_of_host[host]]++;
    int best = 0;
    for (int zone = 0; zone < layout->zones; zone++)
        best = sentinels[zone] < sentinels[best] ? zone : best;
    return best;
}

int layout_add_sentinel(struct layout *layout, const char *machine_name, int zone)
{
    int machine = machine_name
                      ? names_find((const char *const *)layout->machine_names, machine_name)
                      : add_numbered_machine(layout);
    if (machine < 0)
        machine = add_machine(layout, g_strdup(machine_name));
    for (int host = 0; host < layout_members(layout); host++)
        zone = layout->machine_of_host[host] == machine ? layout->zone_of_host[host] : zone;
    zone = zone == NOBODY ? zone_with_fewest_sentinels(layout) : zone;
    append_host(layout, g_strdup_printf("sentinel-%d", layout->sentinels), zone, machine);
    layout->sentinels++;
    return zone;
}

void layout_clear(struct layout *layout)
{
    g_free(layout->shard_of_host);
    g_free(layout->zone_of_host);
    g_free(layout->machine_of_host);
    g_free(layout->slots_of_shard);
    g_free(layout->no_failover);
    g_free(layout->slots);
    g_strfreev(layout->host_names);
    g_strfreev(layout->zone_names);
    g_strfreev(layout->machine_names);
}

int layout_assigned_slots(const struct layout *layout)
{
    int assigned = 0;
    for (int shard = 0; shard < layout->shards; shard++)
        assigned += layout->slots_of_shard[shard];
    return assigned;
}

void layout_describe(const struct layout *layout, struct point_description *description)
{
    description_fact(description, "nodes", layout->hosts);
    description_fact(description, "primaries", layout->shards);
    description_fact(description, "replicas", layout->hosts - layout->shards);
    if (layout->sentinels)
        description_fact(description, "sentinels", layout->sentinels);
    else
        description_fact(description, "slots_assigned", layout_assigned_slots(layout));
    description_fact(description, "machines", layout->machines);
    description_fact(description, "zones", layout->zones);
}
