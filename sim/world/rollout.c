/* rollout.c: a rollout's steps. All of its effects exist from the start, queued. Those of one step
 * share an occurrence, and the next step follows once each of them has ended and its host is ready.
 */
#include "sim/world/internal.h"

#define PROBE_PERIOD_NS NS_PER_S

static bool is_of(const struct effect *effect, uint32_t rollout)
{
    return effect->phase != EFFECT_UNUSED && effect->rollout == rollout;
}

/* The lowest goes next. Nodes that are drawn go replicas first, by the roles that they have now. */
static uint64_t turn_of(const struct world *world, const struct effect *effect)
{
    const struct fault_targets *targets = &world->plan->targets;
    bool is_put_off = fault_of(world, effect)->target == TARGET_NODE && targets->has_role &&
                      targets->has_role(world->model, effect->host, TARGET_PRIMARY);
    return (uint64_t)is_put_off << 32 | effect->occurrence;
}

bool rollout_take_step(struct world *world, uint32_t rollout, int64_t delay_ns)
{
    uint64_t next = UINT64_MAX;
    for (uint32_t i = 1; i < world->effects.used; i++)
        if (is_of(effect_at(world, i), rollout))
            next = MIN(next, turn_of(world, effect_at(world, i)));
    for (uint32_t i = 1; i < world->effects.used; i++)
        if (is_of(effect_at(world, i), rollout) &&
            effect_at(world, i)->occurrence == (uint32_t)next)
            effect_launch(world, i, delay_ns);
    return next != UINT64_MAX;
}

/* The first probe comes at a random phase. */
void rollout_await(struct world *world, uint32_t effect)
{
    effect_at(world, effect)->phase = EFFECT_RETURNING;
    effect_set_timer(world, effect, 1 + random_below(&world->fault_random, PROBE_PERIOD_NS));
}

bool rollout_host_is_ready(const struct world *world, const struct effect *effect)
{
    const struct fault_targets *targets = &world->plan->targets;
    return world_running(world, effect->host) &&
           (!targets->is_ready || targets->is_ready(world->model, effect->host,
                                                    fault_of(world, effect)->config->readiness));
}

bool rollout_on_probe(struct world *world, uint32_t index, struct world_event *event)
{
    struct effect effect = *effect_at(world, index);
    if (!rollout_host_is_ready(world, &effect)) {
        effect_set_timer(world, index, PROBE_PERIOD_NS);
        return false;
    }
    effect_discard(world, index);
    for (uint32_t i = 1; i < world->effects.used; i++)
        if (is_of(effect_at(world, i), effect.rollout) &&
            effect_at(world, i)->occurrence == effect.occurrence)
            return false;
    if (rollout_take_step(world, effect.rollout, fault_of(world, &effect)->config->stagger_ns))
        return false;
    world->rollouts--;
    *event = (struct world_event){.kind = WORLD_ROLLOUT_ENDED,
                                  .subject = effect.fault,
                                  .host = effect.host,
                                  .length_ns = world_calendar_ns(world) - effect.rollout_began_ns};
    return true;
}

int faults_awaited_host(const struct world *world)
{
    for (uint32_t i = 1; world->rollouts && i < world->effects.used; i++) {
        const struct effect *effect = effect_at(world, i);
        if (effect->phase == EFFECT_RETURNING && !rollout_host_is_ready(world, effect))
            return (int)effect->host;
    }
    return -1;
}
