#include "models/memcached/cache/contents.h"

#include <string.h>

#define DEFAULT_GUTTER_TTL_NS (10 * NS_PER_S)
#define LEASE_NS (10 * NS_PER_S)

struct note {
    uint32_t next_away;
    uint32_t older, newer; /* In its server's order of use. */
    bool listed;
    int64_t expires_ns;
};

/* One server. Emptying it takes a new generation, not a pass over its copies. */
struct shelf {
    uint32_t oldest, newest;
    uint64_t items;
    uint8_t generation;
};

void contents_init(struct contents *contents, const struct deployment *deployment,
                   uint32_t key_count)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    bool moves_keys = deployment->client.on_failure != ON_FAILURE_FAIL ||
                      deployment->era_count > 1 || deployment->scheme_count > 1;
    *contents = (struct contents){
        .deployment = deployment,
        .mirrors = deployment->mirrors,
        .home_count = key_count * deployment->mirrors,
        .copies = POOL_OF(struct copy),
        .notes = POOL_OF(struct note),
        .annotated = moves_keys || settings->ttl_ns || settings->memory_bytes || settings->leases,
        .capacity =
            settings->memory_bytes ? (uint64_t)(settings->memory_bytes / settings->item_bytes) : 0,
        .shelves = g_new0(struct shelf, deployment->server_count),
    };
    pool_reserve(&contents->copies, contents->home_count + 1);
    if (contents->annotated)
        pool_reserve(&contents->notes, contents->home_count + 1);
}

void contents_clear(struct contents *contents)
{
    pool_free(&contents->copies);
    pool_free(&contents->notes);
    g_free(contents->shelves);
}

void contents_reset(struct contents *contents)
{
    contents->copies.used = contents->notes.used = contents->home_count + 1;
    memset(contents->copies.items, 0, contents->copies.used * sizeof(struct copy));
    if (contents->annotated)
        memset(contents->notes.items, 0, contents->notes.used * sizeof(struct note));
    if (contents->shelves_used || contents->capacity)
        memset(contents->shelves, 0, contents->deployment->server_count * sizeof(struct shelf));
    contents->shelves_used = false;
}

static struct note *note_at(const struct contents *contents, uint32_t index)
{
    return POOL_AT(&contents->notes, struct note, index);
}

static struct shelf *shelf_of(const struct contents *contents, const struct copy *copy)
{
    return &contents->shelves[copy->server_plus_one - 1];
}

static void unlist(struct contents *contents, uint32_t index)
{
    struct note *note = note_at(contents, index);
    struct shelf *shelf = shelf_of(contents, contents_copy(contents, index));
    if (!note->listed)
        return;
    *(note->older ? &note_at(contents, note->older)->newer : &shelf->oldest) = note->newer;
    *(note->newer ? &note_at(contents, note->newer)->older : &shelf->newest) = note->older;
    note->listed = false;
    shelf->items--;
}

static void evict(struct contents *contents, uint32_t index)
{
    unlist(contents, index);
    contents_copy(contents, index)->state = COPY_ABSENT;
}

/* Makes a copy its server's most recently used, or drops it from the order if it is absent. */
static void relist(struct contents *contents, uint32_t index)
{
    const struct copy *copy = contents_copy(contents, index);
    struct shelf *shelf = shelf_of(contents, copy);
    unlist(contents, index);
    if (copy->state == COPY_ABSENT)
        return;
    struct note *note = note_at(contents, index);
    note->older = shelf->newest;
    note->newer = 0;
    note->listed = true;
    *(shelf->newest ? &note_at(contents, shelf->newest)->newer : &shelf->oldest) = index;
    shelf->newest = index;
    if (++shelf->items > contents->capacity)
        evict(contents, shelf->oldest);
}

static int64_t lifetime_ns(const struct contents *contents, const struct copy *copy)
{
    const struct memcached_settings *settings = &contents->deployment->config->memcached;
    int64_t ttl_ns = settings->ttl_ns ? settings->ttl_ns : TIME_NEVER;
    if (copy->server_plus_one > contents->deployment->first_gutter)
        ttl_ns =
            MIN(ttl_ns, settings->gutter_ttl_ns ? settings->gutter_ttl_ns : DEFAULT_GUTTER_TTL_NS);
    return copy->state == COPY_LEASE ? LEASE_NS : ttl_ns;
}

void contents_warm(struct contents *contents, uint32_t key, const uint16_t *servers,
                   struct random *random)
{
    int64_t ttl_ns = contents->deployment->config->memcached.ttl_ns;
    int64_t expires_ns = ttl_ns ? (int64_t)(random_unit(random) * (double)ttl_ns) : TIME_NEVER;
    for (uint32_t mirror = 0; mirror < contents->mirrors; mirror++) {
        uint32_t home = contents_home(contents, key, mirror);
        contents_copy(contents, home)->server_plus_one = servers[mirror] + 1;
        if (contents->annotated)
            note_at(contents, home)->expires_ns = expires_ns;
        if (contents->capacity)
            relist(contents, home);
    }
}

uint32_t contents_next(const struct contents *contents, uint32_t index)
{
    return contents->annotated ? note_at(contents, index)->next_away : 0;
}

uint32_t contents_find(struct contents *contents, uint32_t home, uint32_t server)
{
    for (uint32_t index = home; index; index = contents_next(contents, index))
        if (contents_copy(contents, index)->server_plus_one == server + 1)
            return index;
    uint32_t index = pool_take(&contents->copies);
    pool_take(&contents->notes);
    *contents_copy(contents, index) =
        (struct copy){.server_plus_one = (uint16_t)(server + 1), .state = COPY_ABSENT};
    *note_at(contents, index) = (struct note){.next_away = note_at(contents, home)->next_away};
    note_at(contents, home)->next_away = index;
    return index;
}

/* Brings a copy into its server's generation, in which a flush has left it absent and unlisted. */
static struct copy *catch_up(struct contents *contents, uint32_t index)
{
    struct copy *copy = contents_copy(contents, index);
    uint8_t generation = shelf_of(contents, copy)->generation;
    if (copy->generation != generation) {
        *copy = (struct copy){.server_plus_one = copy->server_plus_one,
                              .generation = generation,
                              .state = COPY_ABSENT};
        if (contents->annotated)
            note_at(contents, index)->listed = false;
    }
    return copy;
}

static void expire(const struct contents *contents, struct copy *copy, struct note *note,
                   int64_t now_ns)
{
    if (now_ns >= note->expires_ns && copy->state == COPY_LEASE && copy_marks_delete(copy)) {
        copy->state = COPY_TOMBSTONE;
        copy->version = 0; /* It was the token. */
        note->expires_ns += lifetime_ns(contents, copy) - LEASE_NS;
    }
    if (now_ns >= note->expires_ns)
        copy->state = COPY_ABSENT;
}

struct copy *contents_look(struct contents *contents, uint32_t index, int64_t now_ns)
{
    struct copy *copy = catch_up(contents, index);
    if (contents->annotated)
        expire(contents, copy, note_at(contents, index), now_ns);
    if (contents->capacity)
        relist(contents, index);
    return copy;
}

void contents_store(struct contents *contents, uint32_t index, struct copy item, int64_t now_ns)
{
    struct copy *copy = catch_up(contents, index);
    *copy = (struct copy){item.timestamp, item.version, .server_plus_one = copy->server_plus_one,
                          .generation = copy->generation, .state = item.state};
    if (contents->annotated)
        note_at(contents, index)->expires_ns = now_ns + lifetime_ns(contents, copy);
    if (contents->capacity)
        relist(contents, index);
}

void contents_flush(struct contents *contents, uint32_t server)
{
    struct shelf *shelf = &contents->shelves[server];
    contents->shelves_used = true;
    /* Before the count wraps, send its copies back to generation 0, which never comes again. */
    for (uint32_t i = 1; shelf->generation == UINT8_MAX && i < contents->copies.used; i++)
        if (contents_copy(contents, i)->server_plus_one == server + 1)
            contents_copy(contents, i)->generation = 0;
    *shelf = (struct shelf){.generation = shelf->generation % UINT8_MAX + 1};
}
