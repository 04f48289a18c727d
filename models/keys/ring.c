#include "models/keys/ring.h"

#include <md5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "models/keys/ejection.h"
#include "models/keys/key_hash.h"
#include "models/keys/server_name.h"

enum { DIGESTS_PER_SERVER = 40, POINTS_PER_DIGEST = 4 };

struct point {
    uint32_t hash;
    uint16_t server;
    bool optional; /* From the last digest, which rounding leaves out of some rings. */
};

struct ring {
    size_t server_count, point_count;
    /* The hashes are cut into as many equal arcs as there are points, so a search starts about
     * one step from its end. Lies after the points. */
    uint32_t *first_point_of_arc;
    struct point points[];
};

/* Single precision on purpose: for some counts the clients' 40 comes out as 39.999996. */
static bool uses_last_digest(size_t count)
{
    const float share = 1.0F / (float)count;
    return share * (DIGESTS_PER_SERVER * POINTS_PER_DIGEST) / POINTS_PER_DIGEST * (float)count >=
           DIGESTS_PER_SERVER;
}

static void add_points(struct ring *ring, enum ring_dialect dialect, const char *text,
                       size_t server)
{
    const struct server_name name = server_name_split(text);
    MD5_CTX named;
    MD5Init(&named);
    MD5Update(&named, (const uint8_t *)name.host, name.host_length);
    if (dialect == RING_SPYMEMCACHED || strcmp(name.port_suffix, DEFAULT_PORT_SUFFIX) != 0)
        MD5Update(&named, (const uint8_t *)name.port_suffix, strlen(name.port_suffix));

    for (int number = 0; number < DIGESTS_PER_SERVER; number++) {
        char suffix[16];
        uint8_t digest[MD5_DIGEST_LENGTH];
        MD5_CTX context = named;
        const int length = snprintf(suffix, sizeof suffix, "-%d", number);
        MD5Update(&context, (const uint8_t *)suffix, (size_t)length);
        MD5Final(digest, &context);
        const bool optional = dialect == RING_LIBMEMCACHED && number == DIGESTS_PER_SERVER - 1;
        for (size_t word = 0; word < POINTS_PER_DIGEST; word++)
            ring->points[ring->point_count++] =
                (struct point){little_endian_word(digest + 4 * word), (uint16_t)server, optional};
    }
}

static int compare_points(const struct point *a, const struct point *b, int on_tie)
{
    return a->hash == b->hash ? on_tie * (a->server - b->server) : a->hash < b->hash ? -1 : 1;
}

static int earlier_server_first(const void *a, const void *b)
{
    return compare_points(a, b, 1);
}

static int later_server_first(const void *a, const void *b)
{
    return compare_points(a, b, -1);
}

static size_t arc_of(const struct ring *ring, uint32_t hash)
{
    return (size_t)((uint64_t)hash * ring->point_count >> 32);
}

struct ring *ring_new(enum ring_dialect dialect, const char *const *servers, size_t count)
{
    const size_t points = count * DIGESTS_PER_SERVER * POINTS_PER_DIGEST;
    struct ring *ring =
        calloc(1, sizeof *ring + points * (sizeof(struct point) + sizeof(uint32_t)));
    if (!ring)
        return NULL;
    ring->server_count = count;
    ring->first_point_of_arc = (uint32_t *)(ring->points + points);
    for (size_t server = 0; server < count; server++)
        add_points(ring, dialect, servers[server], server);
    qsort(ring->points, points, sizeof(struct point),
          dialect == RING_SPYMEMCACHED ? later_server_first : earlier_server_first);
    for (size_t arc = 0, point = 0; arc < points; arc++) {
        while (point < points && arc_of(ring, ring->points[point].hash) < arc)
            point++;
        ring->first_point_of_arc[arc] = (uint32_t)point;
    }
    return ring;
}

static bool is_on_ring(const struct ring *ring, const struct point *point, const bool *ejected)
{
    return !is_ejected(ejected, point->server) &&
           (!point->optional || uses_last_digest(count_live(ejected, ring->server_count)));
}

size_t ring_owner(const struct ring *ring, uint32_t hash, const bool *ejected)
{
    size_t index = ring->first_point_of_arc[arc_of(ring, hash)];
    while (index < ring->point_count && ring->points[index].hash < hash)
        index++;
    for (;; index++) {
        if (index == ring->point_count)
            index = 0;
        if (is_on_ring(ring, &ring->points[index], ejected))
            return ring->points[index].server;
    }
}
