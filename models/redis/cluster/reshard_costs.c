#include "models/redis/cluster/reshard_costs.h"

#include <glib.h>

#include "sim/kernel/time.h"

/* From redis-cli's runs on 7.0.15, with empty slots and with 10 and 100 keys in a MIGRATE. */
enum {
    COMMAND_NS = 30000,
    CONFIG_SAVE_NS = 200000,
    KEY_DUMP_NS = 1500,
    KEY_RESTORE_NS = 800,
    KEY_OVERHEAD_BYTES = 50,
    ELEMENT_BYTES = 26,
};
#define BYTE_DUMP_NS 8.0
#define BYTE_RESTORE_NS 0.87

/* Of the source's own time for a hash or a sorted set, unless it frees that in the background. */
#define DELETE_SHARE 0.45

struct blocking {
    double source_ms, target_ms; /* The source's includes its wait for the target. */
};

/* Medians on 7.0.15, at sizes that rise tenfold from the least. */
enum { SIZES = 4 };
static const struct {
    double least;
    struct blocking at[SIZES];
} measured[BIG_KEY_TYPES] = {
    [BIG_KEY_HASH] = {1e3, {{1.1, 0.21}, {8.5, 1.6}, {159, 50}, {2089, 721}}},
    [BIG_KEY_SORTED_SET] = {1e3, {{1.4, 0.37}, {14, 3.7}, {173, 57}, {2132, 636}}},
    [BIG_KEY_STRING] = {1e5, {{2.1, 0.11}, {8.1, 0.69}, {98, 12}, {1096, 195}}},
};

#define VALKEY_9_1_COSTS {{722, 438}, {616, 309}, {697, 71}}, 6800, 1800

/* What differs in later servers. The others are taken to cost what 7.0.15 does. */
static const struct {
    struct blocking largest[BIG_KEY_TYPES];
    double atomic_key_ns, atomic_element_ns;
} later[REDIS_VERSION_COUNT] = {
    [REDIS_8] = {{{1417, 510}, {1459, 636}, {806, 118}}, 3600, 2200},
    [VALKEY_9_0] = {VALKEY_9_1_COSTS},
    [VALKEY_9_1] = {VALKEY_9_1_COSTS},
    [VALKEY_9] = {VALKEY_9_1_COSTS},
};

/* Linear between the measured sizes, and in proportion beyond them. */
static struct blocking interpolate(int type, double size)
{
    struct blocking low = {0, 0};
    double low_size = 0, high_size = measured[type].least;
    int index = 0;
    for (; index < SIZES - 1 && size > high_size; index++) {
        low = measured[type].at[index];
        low_size = high_size;
        high_size *= 10;
    }
    struct blocking high = measured[type].at[index];
    if (size > high_size) {
        low = (struct blocking){0, 0};
        low_size = 0;
    }
    double share = (size - low_size) / (high_size - low_size);
    return (struct blocking){low.source_ms + share * (high.source_ms - low.source_ms),
                             low.target_ms + share * (high.target_ms - low.target_ms)};
}

static struct blocking big_key_blocking(const struct redis_settings *settings)
{
    const struct big_key *key = &settings->reshard.big_key;
    struct blocking blocking = interpolate(key->type, key->elements + key->bytes);
    struct blocking base = measured[key->type].at[SIZES - 1];
    struct blocking own = later[settings->version].largest[key->type];
    if (own.source_ms > 0) {
        blocking.source_ms *= own.source_ms / base.source_ms;
        blocking.target_ms *= own.target_ms / base.target_ms;
    }
    return blocking;
}

struct move_cost cost_of_migrate(const struct redis_settings *settings, int64_t keys, bool big_key)
{
    const struct reshard_settings *reshard = &settings->reshard;
    double dump_ns = COMMAND_NS + keys * (KEY_DUMP_NS + BYTE_DUMP_NS * reshard->value_bytes);
    double restore_ns = keys * (KEY_RESTORE_NS + BYTE_RESTORE_NS * reshard->value_bytes);
    int64_t bytes = keys * (KEY_OVERHEAD_BYTES + reshard->value_bytes);
    double delete_ns = 0;
    if (big_key) {
        struct blocking blocking = big_key_blocking(settings);
        double own_ns = (blocking.source_ms - blocking.target_ms) * NS_PER_MS;
        if (reshard->big_key.elements && !redis_version_rules[settings->version].flushes_lazily)
            delete_ns = DELETE_SHARE * own_ns;
        dump_ns += own_ns - delete_ns;
        restore_ns += blocking.target_ms * NS_PER_MS;
        bytes += reshard->big_key.elements * ELEMENT_BYTES + reshard->big_key.bytes;
    }
    return (struct move_cost){dump_ns * reshard->cost_scale, restore_ns * reshard->cost_scale,
                              delete_ns * reshard->cost_scale, bytes};
}

int64_t cost_of_atomic_ns(const struct redis_settings *settings, int64_t keys, bool big_key)
{
    const struct reshard_settings *reshard = &settings->reshard;
    double total_ns =
        keys * (later[settings->version].atomic_key_ns + BYTE_DUMP_NS * reshard->value_bytes);
    if (big_key)
        total_ns += reshard->big_key.elements * later[settings->version].atomic_element_ns +
                    reshard->big_key.bytes * BYTE_DUMP_NS;
    return MIN(total_ns * reshard->cost_scale, NS_PER_YEAR);
}

int64_t cost_of_command_ns(const struct redis_settings *settings, bool saves_config)
{
    return (saves_config ? CONFIG_SAVE_NS : COMMAND_NS) * settings->reshard.cost_scale;
}
