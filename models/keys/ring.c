#include "models/keys/ring.h"

#include <md5.h>
#include <sha1.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "models/keys/key_hash.h"
#include "models/keys/servers.h"

enum { DIGESTS_PER_SERVER = 40, POINTS_PER_DIGEST = 4 };
enum { POINTS_PER_SERVER = DIGESTS_PER_SERVER * POINTS_PER_DIGEST, UNWEIGHTED_POINTS = 100 };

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
    return share * POINTS_PER_SERVER / POINTS_PER_DIGEST * (float)count >= DIGESTS_PER_SERVER;
}

static size_t points_per_server(enum ring_dialect dialect)
{
    return dialect == RING_UNWEIGHTED ? UNWEIGHTED_POINTS : POINTS_PER_SERVER;
}

/* Returns how many points a label gives. */
static size_t hash_label(enum ring_dialect dialect, const char *label, size_t length,
                         uint32_t hashes[POINTS_PER_DIGEST])
{
    uint8_t digest[SHA1_DIGEST_LENGTH];
    if (dialect == RING_UNWEIGHTED) {
        hashes[0] = key_hash_one_at_a_time(label, length);
        return 1;
    }
    if (dialect == RING_DALLI) {
        SHA1_CTX context;
        SHA1Init(&context);
        SHA1Update(&context, (const uint8_t *)label, length);
        SHA1Final(digest, &context);
        hashes[0] = ~__builtin_bswap32(little_endian_word(digest));
        return 1;
    }
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)label, length);
    MD5Final(digest, &context);
    for (size_t word = 0; word < POINTS_PER_DIGEST; word++)
        hashes[word] = little_endian_word(digest + 4 * word);
    return POINTS_PER_DIGEST;
}

/* A server's labels are its name and a number. False if memory runs out. */
static bool add_points(struct ring *ring, enum ring_dialect dialect, const char *text,
                       uint16_t server)
{
    const struct server_name name = server_name_split(text);
    const bool names_port = dialect == RING_SPYMEMCACHED || dialect == RING_DALLI ||
                            strcmp(name.port_suffix, DEFAULT_PORT_SUFFIX) != 0;
    const size_t room = strlen(text) + sizeof DEFAULT_PORT_SUFFIX "-159";
    const size_t end = ring->point_count + points_per_server(dialect);
    char *label = malloc(room);
    if (!label)
        return false;
    for (int number = 0; ring->point_count < end; number++) {
        uint32_t hashes[POINTS_PER_DIGEST];
        const int length =
            snprintf(label, room, "%.*s%s%c%d", (int)name.host_length, name.host,
                     names_port ? name.port_suffix : "", dialect == RING_DALLI ? ':' : '-', number);
        const size_t count = hash_label(dialect, label, (size_t)length, hashes);
        const bool optional = dialect == RING_LIBMEMCACHED && number == DIGESTS_PER_SERVER - 1;
        for (size_t i = 0; i < count; i++)
            ring->points[ring->point_count++] = (struct point){hashes[i], server, optional};
    }
    free(label);
    return true;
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
    const size_t points = count * points_per_server(dialect);
    struct ring *ring =
        calloc(1, sizeof *ring + points * (sizeof(struct point) + sizeof(uint32_t)));
    if (!ring)
        return NULL;
    ring->server_count = count;
    ring->first_point_of_arc = (uint32_t *)(ring->points + points);
    for (size_t server = 0; server < count; server++)
        if (!add_points(ring, dialect, servers[server], (uint16_t)server)) {
            free(ring);
            return NULL;
        }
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
