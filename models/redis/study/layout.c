#include "models/redis/study/layout.h"

#include "models/keys/slots.h"
#include "models/redis/import/nodes.h"
#include "models/redis/notice.h"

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
        layout->machine_of_host[host] = host;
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

static void arrange_as_imported(struct layout *layout, const struct imported_nodes *cluster)
{
    for (int host = 0; host < layout->hosts; host++) {
        const struct imported_node *node = &cluster->nodes[host];
        int machine = 0;
        while (!g_str_equal(cluster->nodes[machine].address, node->address))
            machine++;
        layout->shard_of_host[host] = node->shard;
        layout->machine_of_host[host] = machine;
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

struct layout layout_new(const struct redis_settings *settings, int zones)
{
    int shards = (int)settings->shards;
    int hosts = settings->nodes ? settings->nodes->count : shards * (1 + (int)settings->replicas);
    struct layout layout = {
        .hosts = hosts,
        .shards = shards,
        .zones = zones,
        .shard_of_host = g_new(int, hosts),
        .zone_of_host = g_new(int, hosts),
        .machine_of_host = g_new(int, hosts),
        .slots_of_shard = g_new0(int, shards),
        .slots = g_new0(struct slot_map, 1),
        .host_names = g_new0(char *, hosts + 1),
    };
    if (settings->nodes)
        arrange_as_imported(&layout, settings->nodes);
    else
        arrange_evenly(&layout);
    g_autofree int *placed = g_new0(int, shards);
    for (int host = 0; host < hosts; host++) {
        int shard = layout.shard_of_host[host];
        layout.zone_of_host[host] = zone_of(&layout, shard, placed[shard]++);
    }
    return layout;
}

void layout_add_shard(struct layout *layout, int hosts)
{
    int first = layout->hosts, shard = layout->shards++;
    layout->hosts += hosts;
    layout->slots_of_shard = g_renew(int, layout->slots_of_shard, layout->shards);
    layout->slots_of_shard[shard] = 0;
    layout->shard_of_host = g_renew(int, layout->shard_of_host, layout->hosts);
    layout->zone_of_host = g_renew(int, layout->zone_of_host, layout->hosts);
    layout->machine_of_host = g_renew(int, layout->machine_of_host, layout->hosts);
    layout->host_names = g_renew(char *, layout->host_names, layout->hosts + 1);
    for (int host = first; host < layout->hosts; host++) {
        layout->shard_of_host[host] = NOBODY;
        layout->zone_of_host[host] = (shard + host - first) % layout->zones;
        layout->machine_of_host[host] = host;
        layout->host_names[host] = g_strdup_printf("node-%d", host);
    }
    layout->host_names[layout->hosts] = NULL;
}

void layout_clear(struct layout *layout)
{
    g_free(layout->shard_of_host);
    g_free(layout->zone_of_host);
    g_free(layout->machine_of_host);
    g_free(layout->slots_of_shard);
    g_free(layout->slots);
    g_strfreev(layout->host_names);
}

static void survey_zones(const struct layout *layout, struct survey *survey)
{
    int quorum = layout->shards / 2 + 1;
    int in_first_zone = (layout->shards + layout->zones - 1) / layout->zones;
    if (layout->shards - in_first_zone < quorum)
        survey_finding(survey,
                       "zone-0 holds %d of the %d primaries, and a failover needs the votes of %d: "
                       "the cluster cannot recover while that zone is down",
                       in_first_zone, layout->shards, quorum);
    else if (layout->hosts > layout->shards)
        survey_finding(survey,
                       "a majority of the primaries survives any zone's loss at the start, but "
                       "failovers move primaries between zones and nothing moves them back");
}

void layout_survey(const struct layout *layout, struct survey *survey)
{
    survey_fact(survey, "nodes", layout->hosts);
    survey_fact(survey, "primaries", layout->shards);
    survey_fact(survey, "replicas", layout->hosts - layout->shards);
    int assigned = 0;
    for (int shard = 0; shard < layout->shards; shard++)
        assigned += layout->slots_of_shard[shard];
    survey_fact(survey, "slots_assigned", assigned);
    survey_fact(survey, "zones", layout->zones);
    if (layout->hosts == layout->shards)
        survey_finding(survey,
                       "there are no replicas: a primary's slots are down for as long as it is");
    else if (layout->shards < 3)
        survey_finding(survey, "with fewer than 3 primaries, those that survive one's failure are "
                               "no majority: there is no automatic failover");
    if (layout->zones > 1)
        survey_zones(layout, survey);
}
