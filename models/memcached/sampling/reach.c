#include "models/memcached/sampling/reach.h"

#include <string.h>

struct reach reach_new(const struct deployment *deployment, const struct key_sample *sample,
                       bool is_bounded)
{
    return (struct reach){deployment, sample, g_new(bool, deployment->server_count),
                          .is_bounded = is_bounded};
}

void reach_clear(struct reach *reach)
{
    g_free(reach->unsettled);
}

/* Whether an ejection can change what happens to keys that do not live on that server. */
static bool ejections_spread(const struct deployment *deployment)
{
    bool spreads = !deployment->client.health.takes_back || deployment->capacity;
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++)
        spreads |= !placement_moves_only_ejected(deployment->lists[mirror].schemes[0]);
    return spreads && deployment_rehashes(deployment);
}

void reach_begin(struct reach *reach)
{
    const struct deployment *deployment = reach->deployment;
    const struct key_sample *sample = reach->sample;
    memset(reach->unsettled, false, deployment->server_count);
    /* Without stand-ins, only the sample's own requests keep the clients' views up to date. */
    reach->is_confined = sample->homes && !ejections_spread(deployment) &&
                         (sample->stand_ins || !deployment_has_views(deployment));
    reach->is_total = true;
    reach->is_empty = false;
    reach->has_changed = true;
}

void reach_clone(struct reach *to, const struct reach *from)
{
    struct reach own = *to;
    size_t servers = from->deployment->server_count;
    *to = *from;
    to->sample = own.sample;
    to->unsettled = memcpy(own.unsettled, from->unsettled, servers);
}

void reach_add(struct reach *reach, uint32_t host)
{
    bool is_server = host < reach->deployment->server_count;
    if (is_server)
        reach->unsettled[host] = true;
    reach->is_total |= !is_server || !reach->is_confined;
    reach->is_empty = false;
    reach->has_changed = true;
}

void reach_settle(struct reach *reach, const struct world *world)
{
    memset(reach->unsettled, false, reach->deployment->server_count);
    reach->is_empty = reach->is_bounded;
    reach->is_total = !reach->is_bounded;
    reach->has_changed = true;
    for (uint32_t host = 0; host < world->host_count; host++)
        if (world->hosts[host].effects)
            reach_add(reach, host);
}

/* The other mirrors in which a server that shares keys with this one is unsettled. */
static int unsettled_peers(const struct reach *reach, uint32_t mirror, uint32_t node)
{
    const struct deployment *deployment = reach->deployment;
    const struct server_list *own = &deployment->lists[mirror];
    int peers = 0;
    for (const struct server_list *list = deployment->lists;
         node < own->nodes && list < deployment->lists + deployment->mirrors; list++) {
        const bool *unsettled = reach->unsettled + list->first_server;
        if (list != own)
            peers += list->maps[0] == own->maps[0] ? unsettled[node]
                                                   : memchr(unsettled, true, list->nodes) != NULL;
    }
    return peers;
}

static int danger_of_server(const struct reach *reach, uint32_t server)
{
    const struct deployment *deployment = reach->deployment;
    uint32_t gutters = deployment->gutter_nodes, mirror = 0;
    if (server >= deployment->first_gutter) { /* It matters only in the place of a node. */
        const struct server_list *list =
            &deployment->lists[(server - deployment->first_gutter) / gutters];
        return memchr(reach->unsettled + list->first_server, true, list->nodes) ? 3 : 0;
    }
    while (mirror + 1 < deployment->mirrors && deployment->lists[mirror + 1].first_server <= server)
        mirror++;
    int peers = unsettled_peers(reach, mirror, server - deployment->lists[mirror].first_server);
    if (memchr(reach->unsettled + deployment->first_gutter + mirror * gutters, true, gutters))
        return 3;
    return 1 + (peers > 0) + (peers > 0 && peers + 1 == (int)deployment->mirrors);
}

int reach_danger(const struct reach *reach, const uint32_t *hosts, uint32_t count)
{
    int danger = 0;
    for (const uint32_t *host = hosts; host < hosts + count; host++)
        danger = MAX(danger,
                     *host < reach->deployment->server_count ? danger_of_server(reach, *host) : 1);
    return danger;
}
