#include "models/redis/study/layout.h"

#include "models/keys/slots.h"
#include "models/redis/notice.h"

static int zone_of(const struct layout *layout, int host)
{
    int shard = host % layout->shards;
    int replica = host / layout->shards - 1;
    if (replica < 0 || layout->zones == 1)
        return shard % layout->zones;
    return (shard + 1 + replica % (layout->zones - 1)) % layout->zones;
}

struct layout layout_new(const struct redis_settings *settings, int zones)
{
    int shards = (int)settings->shards;
    int hosts = shards * (1 + (int)settings->replicas);
    struct layout layout = {
        .hosts = hosts,
        .shards = shards,
        .zones = zones,
        .shard_of_host = g_new(int, hosts),
        .zone_of_host = g_new(int, hosts),
        .slots_of_shard = g_new(int, shards),
        .slots = g_new0(struct slot_map, 1),
        .host_names = g_new0(char *, hosts + 1),
    };
    for (int host = 0; host < hosts; host++) {
        layout.shard_of_host[host] = host % shards;
        layout.zone_of_host[host] = zone_of(&layout, host);
        layout.host_names[host] = g_strdup_printf("node-%d", host);
    }
    g_autofree struct slot_range *ranges = g_new(struct slot_range, shards);
    slot_ranges(shards, ranges);
    for (int shard = 0; shard < shards; shard++) {
        layout.slots_of_shard[shard] = ranges[shard].last - ranges[shard].first + 1;
        for (int slot = ranges[shard].first; slot <= ranges[shard].last; slot++)
            layout.slots->shard_of_slot[slot] = shard;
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
    layout->host_names = g_renew(char *, layout->host_names, layout->hosts + 1);
    for (int host = first; host < layout->hosts; host++) {
        layout->shard_of_host[host] = NOBODY;
        layout->zone_of_host[host] = (shard + host - first) % layout->zones;
        layout->host_names[host] = g_strdup_printf("node-%d", host);
    }
    layout->host_names[layout->hosts] = NULL;
}

void layout_clear(struct layout *layout)
{
    g_free(layout->shard_of_host);
    g_free(layout->zone_of_host);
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
    survey_fact(survey, "slots_assigned", SLOT_COUNT);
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
