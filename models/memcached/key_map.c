#include "models/memcached/key_map.h"

#include "models/keys/slots.h"

enum { BYTES_PER_SERVER = 48, RING_BYTES_PER_SERVER = 2000 }; /* Roughly. */

struct shared_map {
    struct key_map map;
    char *identity;
    unsigned users;
};

static GHashTable *open_maps; /* By identity. */
static GMutex open_maps_lock;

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

const struct key_map *key_map_open(const struct traffic *traffic, enum placement_scheme scheme,
                                   const char *const *servers, uint32_t server_count)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_maps_lock);
    if (!open_maps)
        open_maps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *identity = identify(traffic, scheme, servers, server_count);
    struct shared_map *shared = g_hash_table_lookup(open_maps, identity);
    if (!shared) {
        shared = g_new(struct shared_map, 1);
        *shared = (struct shared_map){map_keys(traffic, scheme, servers, server_count),
                                      g_steal_pointer(&identity), 0};
        g_hash_table_insert(open_maps, shared->identity, shared);
    }
    shared->users++;
    return &shared->map;
}

void key_map_close(const struct key_map *map)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_maps_lock);
    struct shared_map *shared = (struct shared_map *)map;
    if (!shared || --shared->users > 0)
        return;
    placement_free(map->placement);
    g_free(map->shares);
    g_hash_table_remove(open_maps, shared->identity);
}
