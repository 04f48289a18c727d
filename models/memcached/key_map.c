#include "models/memcached/key_map.h"

#include "models/keys/slots.h"
#include "sim/base/shared.h"

/* So many keys are all placed. Of the rest, as many are drawn evenly to stand for them. */
enum { HOTTEST_KEYS = 1 << 20 };
enum { BYTES_PER_SERVER = 48, TABLE_BYTES_PER_SERVER = 2000 }; /* Roughly. */

double key_map_bytes(enum placement_scheme scheme, uint32_t server_count)
{
    return (double)server_count *
               (placement_hashes_names(scheme) ? TABLE_BYTES_PER_SERVER : BYTES_PER_SERVER) +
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
    for (uint32_t server = 0; placement_hashes_names(scheme) && server < server_count; server++)
        g_string_append(g_string_append_c(text, '\0'), servers[server]);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
}

size_t key_map_locate(const struct key_map *map, const struct traffic *traffic, uint32_t key)
{
    if (key < map->kept_keys)
        return map->servers[key];
    char name[KEY_NAME_BYTES];
    size_t length = traffic_key_name(traffic, key, name);
    return placement_locate(map->placement, name, length);
}

static struct key_map map_keys(const struct traffic *traffic, enum placement_scheme scheme,
                               const char *const *servers, uint32_t server_count)
{
    /* Rendezvous hashes a key once for each server, so it gets the memory that a ring would take.
     */
    size_t room = scheme == PLACEMENT_RENDEZVOUS
                      ? (size_t)server_count * TABLE_BYTES_PER_SERVER / sizeof(uint16_t)
                      : 0;
    struct key_map map = {placement_new(scheme, servers, server_count),
                          g_new0(double, server_count), g_new0(uint32_t, server_count),
                          g_new(uint16_t, MIN(room, traffic->key_count)), 0};
    if (!map.placement)
        g_error("failed to allocate a placement");
    struct random random = random_stream(0, 0, 0);
    uint32_t stride = traffic->trace ? 1 : MAX(1, traffic->key_count / HOTTEST_KEYS);
    for (uint32_t first = 0, count; first < traffic->key_count; first += count) {
        count = first < HOTTEST_KEYS ? 1 : MIN(stride, traffic->key_count - first);
        uint32_t key = count > 1 ? first + random_below(&random, count) : first;
        size_t server = key_map_locate(&map, traffic, key);
        map.shares[server] += count * traffic_key_share(traffic, key);
        map.key_counts[server] += count;
        if (key < MIN(room, HOTTEST_KEYS))
            map.servers[map.kept_keys++] = (uint16_t)server;
    }
    return map;
}

static void free_map(void *data)
{
    struct key_map *map = data;
    placement_free(map->placement);
    g_free(map->shares);
    g_free(map->key_counts);
    g_free(map->servers);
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
