#include "models/memcached/cache/contents.h"

#include <math.h>
#include <string.h>

#include "sim/base/aligned.h"

#define DEFAULT_GUTTER_TTL_NS (10 * NS_PER_S)
#define LEASE_NS (10 * NS_PER_S)
#define AWAY_SHARE 0.25 /* A guess at the away copies for each home copy, where keys move. */
#define MOST_WORDS (UINT32_MAX / 2)

struct __attribute__((packed, aligned(4))) expiry {
    int64_t at_ns;
};

/* A copy's neighbours in its server's order of use. */
struct order {
    uint32_t older, newer;
};

struct __attribute__((packed, aligned(4))) last_use {
    double turnovers;
};

static uint32_t add_extra(struct copy_layout *layout, bool needed, uint32_t words)
{
    layout->words += needed ? words : 0;
    return needed ? layout->words - words : 0;
}

static struct copy_layout lay_out(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    bool expires = settings->ttl_ns || settings->leases || deployment->gutter_nodes;
    bool moves = deployment->client.on_failure != ON_FAILURE_FAIL || deployment->era_count > 1 ||
                 deployment->scheme_count > 1;
    struct copy_layout layout = {.words = WORDS_OF(struct copy)};
    layout.expiry_at = add_extra(&layout, expires, WORDS_OF(struct expiry));
    layout.order_at = add_extra(&layout, deployment->capacity && !deployment->evicts_by_age,
                                WORDS_OF(struct order));
    layout.use_at = add_extra(&layout, deployment->evicts_by_age, WORDS_OF(struct last_use));
    layout.away_at = add_extra(&layout, moves, 1);
    return layout;
}

double contents_bytes(const struct deployment *deployment, double operations)
{
    double keys = deployment->traffic.key_count;
    double held = (double)deployment->capacity * deployment->server_count;
    double used = -keys * expm1(-operations / keys); /* The most, which is when they are uniform. */
    struct copy_layout layout = lay_out(deployment);
    double copies = deployment->mirrors * (layout.away_at ? 1 + AWAY_SHARE : 1);
    return (keys +
            fmin(keys, used + held) * (WORDS_OF(struct key_record) + copies * layout.words)) *
           sizeof(uint32_t);
}

/* Only the part that is used takes memory. */
static void allocate(struct contents *contents, uint64_t words)
{
    if (words > MOST_WORDS)
        g_error("failed to allocate more copies of keys");
    contents->allocated_words = (uint32_t)words;
    contents->words = g_renew(uint32_t, contents->words, words);
    prefer_huge_pages(contents->words, words * sizeof(uint32_t));
}

void contents_init(struct contents *contents, const struct deployment *deployment,
                   uint32_t key_count)
{
    *contents = (struct contents){
        .deployment = deployment,
        .mirrors = deployment->mirrors,
        .key_count = key_count,
        .layout = lay_out(deployment),
        .used_words = 1,
        .records = g_new0(uint32_t, key_count),
        .may_drop = lay_out(deployment).expiry_at || deployment->capacity,
        .lrus = g_new0(struct lru, deployment->server_count),
    };
    allocate(contents, 1 + (uint64_t)key_count * contents_home(contents, 0, contents->mirrors));
}

void contents_clear(struct contents *contents)
{
    g_free(contents->words);
    g_free(contents->records);
    g_free(contents->lrus);
}

void contents_clone(struct contents *to, const struct contents *from)
{
    if (to->allocated_words < from->used_words)
        allocate(to, from->allocated_words);
    memcpy(to->words, from->words, from->used_words * sizeof *to->words);
    memcpy(to->records, from->records, from->key_count * sizeof *to->records);
    memcpy(to->lrus, from->lrus, from->deployment->server_count * sizeof *to->lrus);
    to->used_words = from->used_words;
    to->reset_words = from->reset_words;
    to->flushed = from->flushed;
    to->lrus_changed = from->lrus_changed;
}

static struct expiry *expiry_of(const struct contents *contents, uint32_t index)
{
    return contents_at(contents, index + contents->layout.expiry_at);
}

static struct order *order_of(const struct contents *contents, uint32_t index)
{
    return contents_at(contents, index + contents->layout.order_at);
}

static uint32_t *next_away(const struct contents *contents, uint32_t index)
{
    return contents_at(contents, index + contents->layout.away_at);
}

static struct lru *lru_of(const struct contents *contents, uint32_t index)
{
    return &contents->lrus[contents_copy(contents, index)->server];
}

static struct last_use *last_use_of(const struct contents *contents, uint32_t index)
{
    return contents_at(contents, index + contents->layout.use_at);
}

static double turnover_per_ns(const struct contents *contents, uint32_t server)
{
    return contents->deployment->loads[server].turnover_per_ns +
           contents->lrus[server].extra_per_ns;
}

/* Of a copy's server, by now. */
static double turnovers(const struct contents *contents, uint32_t index, int64_t now_ns)
{
    return lru_of(contents, index)->extra_turnovers +
           turnover_per_ns(contents, contents_copy(contents, index)->server) * (double)now_ns;
}

static bool has_aged_out(const struct contents *contents, uint32_t index, int64_t now_ns)
{
    return contents->layout.use_at &&
           turnovers(contents, index, now_ns) > last_use_of(contents, index)->turnovers + 1;
}

void contents_set_turnover(struct contents *contents, uint32_t server, double per_ns,
                           int64_t now_ns)
{
    struct lru *lru = &contents->lrus[server];
    double extra_per_ns = per_ns - contents->deployment->loads[server].turnover_per_ns;
    lru->extra_turnovers += (lru->extra_per_ns - extra_per_ns) * (double)now_ns;
    lru->extra_per_ns = extra_per_ns;
    contents->lrus_changed = true;
}

static void unlist(struct contents *contents, uint32_t index)
{
    struct order *order = order_of(contents, index);
    struct lru *lru = lru_of(contents, index);
    if (!order->older && lru->oldest != index)
        return;
    *(order->older ? &order_of(contents, order->older)->newer : &lru->oldest) = order->newer;
    *(order->newer ? &order_of(contents, order->newer)->older : &lru->newest) = order->older;
    order->older = 0;
    lru->items--;
}

static void list_between(struct contents *contents, uint32_t index, struct order order)
{
    struct lru *lru = lru_of(contents, index);
    *order_of(contents, index) = order;
    *(order.older ? &order_of(contents, order.older)->newer : &lru->oldest) = index;
    *(order.newer ? &order_of(contents, order.newer)->older : &lru->newest) = index;
    lru->items++;
}

/* Makes a copy its server's most recently used, or drops it from the order if it is absent. */
static void relist(struct contents *contents, uint32_t index)
{
    const struct lru *lru = lru_of(contents, index);
    unlist(contents, index);
    if (contents_copy(contents, index)->state == COPY_ABSENT)
        return;
    list_between(contents, index, (struct order){.older = lru->newest});
    if (lru->items > contents->deployment->capacity) {
        contents_copy(contents, lru->oldest)->state = COPY_ABSENT;
        unlist(contents, lru->oldest);
    }
}

static void note_use(struct contents *contents, uint32_t index, int64_t now_ns)
{
    if (contents->layout.order_at)
        relist(contents, index);
    else if (contents->layout.use_at)
        last_use_of(contents, index)->turnovers = turnovers(contents, index, now_ns);
}

/* They are zeroed. */
static uint32_t take_words(struct contents *contents, uint32_t count)
{
    uint32_t index = contents->used_words;
    if (index + count > contents->allocated_words)
        allocate(contents, (uint64_t)index + index / 4 + count);
    contents->used_words += count;
    memset(contents_at(contents, index), 0, count * sizeof(uint32_t));
    return index;
}

static uint32_t add_record(struct contents *contents, uint32_t key, const uint16_t *homes,
                           struct random *random)
{
    int64_t ttl_ns = contents->deployment->config->memcached.ttl_ns;
    int64_t expires_ns = ttl_ns ? (int64_t)(random_unit(random) * (double)ttl_ns) : TIME_NEVER;
    uint32_t record = take_words(contents, contents_home(contents, 0, contents->mirrors));
    contents->records[key] = contents->reset_words + record;
    for (uint32_t mirror = 0; mirror < contents->mirrors; mirror++) {
        uint32_t home = contents_home(contents, record, mirror);
        /* Where memory is limited, a reset has already put in all that fit. */
        *contents_copy(contents, home) = (struct copy){
            .server = homes[mirror], .state = contents->layout.order_at ? COPY_ABSENT : COPY_VALUE};
        if (contents->layout.expiry_at)
            expiry_of(contents, home)->at_ns = expires_ns;
    }
    return record;
}

G_GNUC_NO_INLINE uint32_t contents_add(struct contents *contents, uint32_t key, uint32_t number,
                                       struct random *random)
{
    uint16_t homes[MOST_MIRRORS];
    deployment_homes(contents->deployment, number, homes);
    return add_record(contents, key, homes, random);
}

/* Puts a key behind all others on each of its homes that has room. Returns how many that fills. */
static uint32_t hold_if_room(struct contents *contents, uint32_t key, struct random *random)
{
    uint16_t homes[MOST_MIRRORS];
    deployment_homes(contents->deployment, key, homes);
    uint32_t record = 0, filled = 0;
    for (uint32_t mirror = 0; mirror < contents->mirrors; mirror++) {
        const struct lru *lru = &contents->lrus[homes[mirror]];
        if (lru->items == contents->deployment->capacity)
            continue;
        record = record ? record : add_record(contents, key, homes, random);
        uint32_t home = contents_home(contents, record, mirror);
        contents_copy(contents, home)->state = COPY_VALUE;
        list_between(contents, home, (struct order){.newer = lru->oldest});
        filled += lru->items == contents->deployment->capacity;
    }
    return filled;
}

static void fill_servers(struct contents *contents, struct random *random)
{
    uint32_t with_room = 0;
    for (uint32_t mirror = 0; mirror < contents->mirrors; mirror++)
        with_room += deployment_list(contents->deployment, 0, mirror)->nodes;
    for (uint32_t key = 0; with_room && key < contents->key_count; key++)
        with_room -= hold_if_room(contents, key, random);
}

void contents_reset(struct contents *contents, struct random *random)
{
    contents->reset_words += contents->used_words;
    contents->used_words = 1;
    if (contents->reset_words > MOST_WORDS) {
        memset(contents->records, 0, contents->key_count * sizeof *contents->records);
        contents->reset_words = 0;
    }
    if (contents->lrus_changed)
        memset(contents->lrus, 0, contents->deployment->server_count * sizeof(struct lru));
    contents->flushed = false;
    contents->lrus_changed = contents->layout.order_at;
    if (contents->layout.order_at)
        fill_servers(contents, random);
}

uint32_t contents_next(const struct contents *contents, uint32_t index)
{
    return contents->layout.away_at ? *next_away(contents, index) : 0;
}

static uint32_t add_away(struct contents *contents, uint32_t home, uint32_t server)
{
    uint32_t index = take_words(contents, contents->layout.words);
    *contents_copy(contents, index) =
        (struct copy){.server = (uint16_t)server, .state = COPY_ABSENT};
    *next_away(contents, index) = *next_away(contents, home);
    *next_away(contents, home) = index;
    return index;
}

uint32_t contents_find(struct contents *contents, uint32_t home, uint32_t server)
{
    for (uint32_t index = home; index; index = contents_next(contents, index))
        if (contents_copy(contents, index)->server == server)
            return index;
    return add_away(contents, home, server);
}

static int64_t lifetime_ns(const struct contents *contents, const struct copy *copy)
{
    const struct memcached_settings *settings = &contents->deployment->config->memcached;
    int64_t ttl_ns = settings->ttl_ns ? settings->ttl_ns : TIME_NEVER;
    if (copy->server >= contents->deployment->first_gutter)
        ttl_ns =
            MIN(ttl_ns, settings->gutter_ttl_ns ? settings->gutter_ttl_ns : DEFAULT_GUTTER_TTL_NS);
    return copy->state == COPY_LEASE ? LEASE_NS : ttl_ns;
}

/* Brings a copy into its server's generation, in which a flush has left it absent and unlisted. */
static struct copy *catch_up(struct contents *contents, uint32_t index)
{
    struct copy *copy = contents_copy(contents, index);
    uint8_t generation = lru_of(contents, index)->generation;
    if (copy->generation != generation) {
        *copy =
            (struct copy){.server = copy->server, .generation = generation, .state = COPY_ABSENT};
        if (contents->layout.order_at)
            order_of(contents, index)->older = 0;
    }
    return copy;
}

static void expire(const struct contents *contents, struct copy *copy, struct expiry *expiry,
                   int64_t now_ns)
{
    if (now_ns >= expiry->at_ns && copy->state == COPY_LEASE && copy_marks_delete(copy)) {
        copy->state = COPY_TOMBSTONE;
        copy->version = 0; /* It was the token. */
        expiry->at_ns += lifetime_ns(contents, copy) - LEASE_NS;
    }
    if (now_ns >= expiry->at_ns)
        copy->state = COPY_ABSENT;
}

G_GNUC_NO_INLINE struct copy *contents_review(struct contents *contents, uint32_t index,
                                              int64_t now_ns)
{
    struct copy *copy = catch_up(contents, index);
    if (contents->layout.expiry_at)
        expire(contents, copy, expiry_of(contents, index), now_ns);
    if (has_aged_out(contents, index, now_ns))
        copy->state = COPY_ABSENT;
    note_use(contents, index, now_ns);
    return copy;
}

bool contents_hold_value(const struct contents *contents, uint32_t index, int64_t now_ns)
{
    const struct copy *copy = contents_copy(contents, index);
    return copy->state == COPY_VALUE && copy->generation == lru_of(contents, index)->generation &&
           (!contents->layout.expiry_at || now_ns < expiry_of(contents, index)->at_ns) &&
           !has_aged_out(contents, index, now_ns);
}

void contents_store(struct contents *contents, uint32_t index, struct copy item, int64_t now_ns)
{
    struct copy *copy = catch_up(contents, index);
    *copy = (struct copy){item.timestamp, .version = item.version, .server = copy->server,
                          .generation = copy->generation, .state = item.state};
    if (contents->layout.expiry_at)
        expiry_of(contents, index)->at_ns = now_ns + lifetime_ns(contents, copy);
    note_use(contents, index, now_ns);
}

void contents_age(struct contents *contents, uint32_t index, int64_t by_ns)
{
    struct copy *copy = contents_copy(contents, index);
    if (copy->timestamp)
        copy->timestamp -= by_ns / contents->deployment->config->memcached.timestamp_resolution_ns;
    if (contents->layout.expiry_at)
        expiry_of(contents, index)->at_ns -= by_ns;
    if (contents->layout.use_at)
        last_use_of(contents, index)->turnovers -=
            turnover_per_ns(contents, copy->server) * (double)by_ns;
}

void contents_cycle(struct contents *contents, uint32_t index, int64_t by_ns, int64_t now_ns)
{
    int64_t ttl_ns = contents->deployment->config->memcached.ttl_ns;
    struct expiry *expiry = expiry_of(contents, index);
    if (contents_copy(contents, index)->state == COPY_VALUE && expiry->at_ns > now_ns)
        expiry->at_ns = now_ns + (expiry->at_ns - now_ns + ttl_ns - by_ns % ttl_ns) % ttl_ns;
}

/* Generation 0 never comes again. */
static void forget_generations(struct contents *contents, uint32_t server)
{
    for (uint32_t key = 0; key < contents->key_count; key++) {
        uint32_t record = contents_record(contents, key);
        for (uint32_t mirror = 0; record && mirror < contents->mirrors; mirror++)
            for (uint32_t index = contents_home(contents, record, mirror); index;
                 index = contents_next(contents, index))
                if (contents_copy(contents, index)->server == server)
                    contents_copy(contents, index)->generation = 0;
    }
}

void contents_flush(struct contents *contents, uint32_t server)
{
    struct lru *lru = &contents->lrus[server];
    contents->flushed = contents->lrus_changed = true;
    if (lru->generation == UINT8_MAX)
        forget_generations(contents, server);
    lru->oldest = lru->newest = lru->items = 0;
    lru->generation = lru->generation % UINT8_MAX + 1;
}
