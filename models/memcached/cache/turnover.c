/* How fast each server's memory turns over, where it evicts by age. */
#include "models/memcached/cache/state.h"

/* What does not reach a server pushes nothing out of it, and what others shed is added to it. */
static void review_mirror(struct cache *cache, uint32_t mirror, int64_t now_ns)
{
    const struct deployment *deployment = cache->deployment;
    const struct server_list *list = deployment_list(deployment, 0, mirror);
    struct lru *lrus = cache->contents.lrus;
    double shed_keys = 0, shed_nodes = 0, clients = deployment->clients;
    for (uint32_t node = 0; node < list->nodes; node++) {
        double ejected = lrus[list->first_server + node].ejections / clients;
        shed_keys += ejected * list->maps[0]->key_counts[node];
        shed_nodes += ejected;
    }
    bool rehashes = deployment_rehashes(deployment) && !deployment->rehashes_in_vain;
    for (uint32_t place = 0; place < list->nodes + deployment->gutter_nodes; place++) {
        bool is_node = place < list->nodes;
        uint32_t server = is_node ? list->first_server + place
                                  : deployment->first_gutter + mirror * deployment->gutter_nodes +
                                        place - list->nodes;
        double keys = is_node ? list->maps[0]->key_counts[place] +
                                    rehashes * shed_keys / MAX(1, list->nodes - shed_nodes)
                              : shed_keys / deployment->gutter_nodes;
        double senders =
            (1 - lrus[server].ejections / clients) * (1 - lrus[server].cut_off / clients);
        contents_set_turnover(&cache->contents, server,
                              senders / deployment_eviction_age_ns(deployment, keys), now_ns);
    }
}

static uint32_t mirror_of(const struct deployment *deployment, uint32_t server)
{
    if (server >= deployment->first_gutter)
        return (server - deployment->first_gutter) / deployment->gutter_nodes;
    uint32_t mirror = deployment->mirrors - 1;
    while (deployment->lists[mirror].first_server > server)
        mirror--;
    return mirror;
}

void turnover_note_ejection(struct cache *cache, uint32_t server, int change, int64_t now_ns)
{
    if (!cache->deployment->evicts_by_age)
        return;
    cache->contents.lrus[server].ejections += (uint32_t)change;
    review_mirror(cache, mirror_of(cache->deployment, server), now_ns);
}

void turnover_note_fault(struct cache *cache, uint32_t host)
{
    const struct deployment *deployment = cache->deployment;
    if (!deployment->evicts_by_age)
        return;
    bool is_client = host >= deployment->server_count;
    for (uint32_t server = 0; server < deployment->server_count; server++)
        if (is_client || server == host)
            cache->contents.lrus[server].cut_off =
                deployment->clients - cache_senders(cache, server, deployment->clients);
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++)
        if (is_client || mirror == mirror_of(deployment, host))
            review_mirror(cache, mirror, cache->world->now_ns);
}
