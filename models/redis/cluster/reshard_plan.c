#include "models/redis/cluster/reshard_plan.h"

#include <stdlib.h>

#include "models/redis/common/notice.h"

static int target_of(const struct redis_settings *settings)
{
    return settings->reshard.add_node ? settings->shards : settings->reshard.to_shard;
}

/* What each shard can give, which leaves it one slot. Returns the sum. */
static int count_spare_slots(const struct redis_settings *settings, const struct slot_map *slots,
                             int *spare)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (slots->shard_of_slot[slot] != NOBODY)
            spare[slots->shard_of_slot[slot]]++;
    int total = 0;
    for (int shard = 0; shard < settings->shards; shard++) {
        spare[shard] = shard == target_of(settings) ? 0 : spare[shard] - 1;
        total += spare[shard];
    }
    return total;
}

int reshard_slot_count(const struct redis_settings *settings)
{
    return settings->reshard.slots ? settings->reshard.slots : SLOT_COUNT / (settings->shards + 1);
}

static bool check_unused(const struct reshard_settings *reshard, const struct point *point,
                         GError **error)
{
    bool atomic = reshard->method == RESHARD_ATOMIC,
         string = reshard->big_key.type == BIG_KEY_STRING;
    const struct {
        const char *path;
        bool unused;
        const char *why;
    } settings[] = {
        {"redis.reshard", !reshard->at_ns, "say when it begins, as in `at: 5s`"},
        {"redis.reshard.to-shard", reshard->add_node,
         "the slots go to the new node; remove this, or set `add-node: no`"},
        {"redis.reshard.pipeline", atomic, "atomic migration sends no MIGRATE; remove this"},
        {"redis.reshard.timeout", atomic, "atomic migration sends no MIGRATE; remove this"},
        {"redis.reshard.keys", point_gives(point, "workload"),
         "the keys that move are the workload's; set workload.keys instead"},
        {"redis.reshard.big-key.elements", string, "a string has no elements; give its `size`"},
        {"redis.reshard.big-key.size", !string, "give `elements`, or set `type: string`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (settings[i].unused && point_gives(point, settings[i].path))
            return point_refuse(point, settings[i].path, error, "%s", settings[i].why);
    return true;
}

bool reshard_check(const struct redis_settings *settings, const struct slot_map *slots,
                   const struct point *point, GError **error)
{
    const struct reshard_settings *reshard = &settings->reshard;
    if (!check_unused(reshard, point, error))
        return false;
    if (!reshard->at_ns)
        return true;
    if (reshard->at_ns >= point->run.duration_ns)
        return point_refuse(
            point, "redis.reshard.at", error,
            "the resharding must begin before the run ends; set a longer run.duration");
    if (reshard->method == RESHARD_ATOMIC &&
        !redis_version_rules[settings->version].moves_atomically)
        return point_refuse(point, "redis.reshard.method", error,
                            "%s has no atomic migration; choose redis-8 or valkey-9",
                            redis_version_names[settings->version]);
    if (reshard->to_shard >= settings->shards)
        return point_refuse(point, "redis.reshard.to-shard", error,
                            "the shards are numbered from 0 to %d", (int)settings->shards - 1);
    if (!reshard->add_node && !reshard->slots)
        return point_refuse(point, "redis.reshard.slots", error,
                            "without a new node, say how many `slots` move");
    g_autofree int *spare = g_new0(int, settings->shards);
    int most = count_spare_slots(settings, slots, spare);
    if (reshard_slot_count(settings) > most)
        return point_refuse(point, "redis.reshard.slots", error,
                            "at most %d slots can move, since each shard keeps at least one", most);
    return true;
}

/* As redis-cli does: from every other shard in proportion to its size, lowest slots first. */
static void choose_slots(struct reshard_plan *plan, const struct redis_settings *settings,
                         const struct slot_map *slots)
{
    g_autofree int *spare = g_new0(int, settings->shards);
    int total = count_spare_slots(settings, slots, spare), passed = 0, move = 0;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        plan->move_of_slot[slot] = NOBODY;
    for (int shard = 0; shard < settings->shards; shard++) {
        passed += spare[shard];
        int end = passed * plan->move_count / MAX(total, 1);
        for (int slot = 0; move < end; slot++) {
            if (slots->shard_of_slot[slot] != shard)
                continue;
            plan->move_of_slot[slot] = move;
            plan->moves[move++] = (struct slot_move){slot, shard, 0};
        }
    }
}

static int move_of_key(const struct reshard_plan *plan, const uint16_t *slot_of_key, uint32_t key)
{
    return plan->move_of_slot[slot_of_key ? slot_of_key[key] : key % SLOT_COUNT];
}

/* A server lists a slot's keys in an order that has nothing to do with their names, so keys that
 * are used together seldom move together. No two keys have the same place. */
static uint32_t place_in_slot(uint32_t key)
{
    for (int round = 0; round < 3; round++)
        key = (key ^ key >> 16) * UINT32_C(0x9e3779b1);
    return key;
}

static int compare_places(const void *one, const void *other)
{
    uint32_t first = place_in_slot(*(const uint32_t *)one);
    uint32_t second = place_in_slot(*(const uint32_t *)other);
    return (first > second) - (first < second);
}

/* A counting sort: each first_key starts at its slot's end, and is walked back. */
static void sort_keys(struct reshard_plan *plan, const uint16_t *slot_of_key, uint32_t key_count)
{
    for (uint32_t key = 0; key < key_count; key++) {
        int move = move_of_key(plan, slot_of_key, key);
        if (move != NOBODY)
            plan->moves[move].first_key++;
    }
    for (int move = 1; move <= plan->move_count; move++)
        plan->moves[move].first_key += plan->moves[move - 1].first_key;
    plan->keys = g_new(uint32_t, plan->moves[plan->move_count].first_key);
    for (uint32_t key = key_count; key--;) {
        int move = move_of_key(plan, slot_of_key, key);
        if (move != NOBODY)
            plan->keys[--plan->moves[move].first_key] = key;
    }
    for (const struct slot_move *move = plan->moves; move < plan->moves + plan->move_count; move++)
        if (move[1].first_key > move->first_key)
            qsort(plan->keys + move->first_key, move[1].first_key - move->first_key,
                  sizeof *plan->keys, compare_places);
}

struct reshard_plan *reshard_plan_new(const struct redis_settings *settings,
                                      const struct slot_map *slots, const uint16_t *slot_of_key,
                                      uint32_t key_count)
{
    struct reshard_plan *plan = g_new(struct reshard_plan, 1);
    plan->target = target_of(settings);
    plan->move_count = reshard_slot_count(settings);
    plan->moves = g_new0(struct slot_move, plan->move_count + 1);
    choose_slots(plan, settings, slots);
    sort_keys(plan, slot_of_key, slot_of_key ? key_count : settings->reshard.keys);
    return plan;
}

void reshard_plan_free(struct reshard_plan *plan)
{
    if (!plan)
        return;
    g_free(plan->moves);
    g_free(plan->keys);
    g_free(plan);
}

uint32_t reshard_plan_position(const struct reshard_plan *plan, int move, uint32_t key)
{
    uint32_t low = plan->moves[move].first_key, high = plan->moves[move + 1].first_key;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (place_in_slot(plan->keys[middle]) < place_in_slot(key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
