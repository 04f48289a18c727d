#include "models/redis/study/resharding.h"

#include "models/redis/cluster/reshard_costs.h"
#include "models/redis/cluster/reshard_plan.h"

static void survey_plan(const struct setup *setup, struct survey *survey)
{
    const struct redis_settings *settings = setup->settings;
    const struct reshard_plan *plan = setup->reshard;
    survey_fact(survey, "slots_to_move", plan->move_count);
    survey_fact(survey, "keys_to_move", plan->moves[plan->move_count].first_key);
    struct move_cost cost = cost_of_migrate(settings, 0, true);
    int64_t block_ns = cost.dump_ns + cost.restore_ns + cost.delete_ns;
    if (settings->reshard.method == RESHARD_BY_KEY && block_ns > settings->node_timeout_ns)
        survey_finding(survey,
                       "moving the big key blocks its node for %.3g s, which is longer than "
                       "cluster-node-timeout: the node may be failed over",
                       (double)block_ns / NS_PER_S);
}

bool resharding_prepare(struct setup *setup, const struct point *point, struct survey *survey,
                        GError **error)
{
    const struct redis_settings *settings = setup->settings;
    if (!reshard_check(settings, setup->layout.slots, point, error))
        return false;
    if (!settings->reshard.at_ns)
        return true;
    if (settings->reshard.add_node)
        layout_add_shard(&setup->layout, 1 + settings->replicas);
    const struct demand *demand = setup->demand;
    double keys = demand ? demand->traffic.key_count : (double)settings->reshard.keys;
    double bytes = sizeof(struct reshard_plan) +
                   reshard_slot_count(settings) *
                       (sizeof(struct slot_move) + keys / SLOT_COUNT * sizeof(uint32_t));
    return survey_reserve(survey, bytes, point, "redis.reshard", error);
}

void resharding_complete(struct setup *setup, struct survey *survey)
{
    const struct redis_settings *settings = setup->settings;
    const struct demand *demand = setup->demand;
    if (!settings->reshard.at_ns)
        return;
    setup->reshard =
        reshard_plan_new(settings, setup->layout.slots, demand ? demand->slot_of_key : NULL,
                         demand ? demand->traffic.key_count : 0);
    survey_plan(setup, survey);
}
