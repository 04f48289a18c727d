#include "models/redis/common/reshard_settings.h"

#include "models/keys/slots.h"
#include "sim/kernel/time.h"

#define FIELD(member) .offset = offsetof(struct reshard_settings, member)
#define LARGEST_VALUE_BYTES (512.0 * 1024 * 1024)

static const char *const methods[] = {"by-key", "atomic", NULL};
static const char *const big_key_types[] = {"hash", "sorted-set", "string", NULL};

static const struct param big_key_params[] = {
    {"type", PARAM_CHOICE, offsetof(struct big_key, type), .fallback = "hash",
     .choices = big_key_types, .help = "The big key's type"},
    {"elements", PARAM_COUNT, offsetof(struct big_key, elements), .max = UINT32_MAX,
     .help = "The fields of a hash, or the members of a sorted set"},
    {"size", PARAM_SIZE, offsetof(struct big_key, bytes), .max = LARGEST_VALUE_BYTES,
     .help = "The length of a string"},
    {0},
};

const struct param reshard_params[] = {
    {"at", PARAM_DURATION, FIELD(at_ns), .min = NS_PER_MS,
     .help = "When the operator begins; without it no slot moves"},
    {"add-node", PARAM_FLAG, FIELD(add_node), .fallback = "yes",
     .help = "The slots go to a new primary, which joins first with its replicas"},
    {"to-shard", PARAM_COUNT, FIELD(to_shard), .max = SLOT_COUNT,
     .help = "The shard that the slots go to if no node is added, counted from 0"},
    {"slots", PARAM_COUNT, FIELD(slots), .min = 1, .max = SLOT_COUNT,
     .help = "Slots to move, taken from all other shards; an even share if absent"},
    {"method", PARAM_CHOICE, FIELD(method), .fallback = "by-key", .choices = methods,
     .help = "How slots move: key by key, as with redis-cli --cluster reshard, or atomically, on "
             "redis-8 and valkey-9"},
    {"pipeline", PARAM_COUNT, FIELD(pipeline), .fallback = "10", .min = 1, .max = 1e6,
     .help = "Keys in each MIGRATE"},
    {"timeout", PARAM_DURATION, FIELD(timeout_ns), .fallback = "60s", .min = NS_PER_MS,
     .max = NS_PER_DAY, .help = "How long a MIGRATE waits for the target"},
    {"keys", PARAM_COUNT, FIELD(keys), .max = 1e8,
     .help = "The number of keys in the whole cluster when there is no workload; they are spread "
             "evenly"},
    {"value-size", PARAM_SIZE, FIELD(value_bytes), .fallback = "100B", .max = LARGEST_VALUE_BYTES,
     .help = "The size of an ordinary key's value"},
    {"big-key", PARAM_SECTION, FIELD(big_key), .members = big_key_params,
     .help = "One more key, in the first slot that moves"},
    {"cost-scale", PARAM_NUMBER, FIELD(cost_scale), .fallback = "1", .min = 0.01, .max = 100,
     .help = "Multiplies the measured processing times, for slower or faster machines"},
    {0},
};
