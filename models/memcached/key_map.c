#include "models/memcached/key_map.h"

#include "models/keys/slots.h"
#include "sim/base/shared.h"

enum { BYTES_PER_SERVER = 48, RING_BYTES_PER_SERVER = 2000 }; /* Roughly. */

static bool hashes_server_names(enum placement_scheme scheme)
{
    return scheme != PLACEMENT_SLOTS && scheme != PLACEMENT_MODULA;
}

double key_map_bytes(enum placement_scheme scheme, uint32_t server_count)
{
    bool has_ring = hashes_server_names(scheme) && scheme != PLACEMENT_RENDEZVOUS;
    return (double)server_count * (has_ring ? RING_BYTES_PER_SERVER : BYTES_PER_SERVER) +
           (scheme == PLACEMENT_SLOTS ? SLOT_COUNT * sizeof(uint16_t) : 0);
}

/* A digest of all that a map depends on. An open trace is known by its address. */
static char *identify(const struct traffic *traffic, enum placement_scheme scheme,
                      const char *const *servers, uint32_t server_count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%d %u %u %a %p %s", scheme, server_count, traffic->key_count,
                    traffic->popularity.zipf, (const void *)traffic->trace,
                    traffic->workload->key_pattern);
    for (uint32_t server = 0; hashes_server_names(scheme) && server < server_count; server++)
        g_string_append(g_string_append_c(text, '\0'), servers[server]);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
}

static struct key_map map_keys(const struct traffic *traffic, enum placement_scheme scheme,
                               const char *const *servers, uint32_t server_count)
{
    struct key_map map = {placement_new(scheme, servers, server_count),
                          g_new0(double, server_count)};
    if (!map.placement)
        g_error("failed to allocate a placement");
    for (uint32_t key = 0; key < traffic->key_count; key++) {
        char name[KEY_NAME_BYTES];
        size_t length = traffic_key_name(traffic, key, name);
        map.shares[placement_locate(map.placement, name, length)] +=
            traffic_key_share(traffic, key);
    }
    return map;
}

static void free_map(void *thing)
{
    struct key_map *map = thing;
    placement_free(map->placement);
    g_free(map->shares);
    g_free(map);
}

const struct key_map *key_map_open(const struct traffic *traffic, enum placement_scheme scheme,
                                   const char *const *servers, uint32_t server_count)
{
    g_autofree char *identity = identify(traffic, scheme, servers, server_count);
    const struct key_map *known = shared_find(identity);
    if (known)
        return known;
    struct key_map map = map_keys(traffic, scheme, servers, server_count);
    return shared_add(identity, g_memdup2(&map, sizeof map), free_map);
}

void key_map_close(const struct key_map *map)
{
    shared_release(map);
}
