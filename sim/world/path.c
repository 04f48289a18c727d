/* path.c: what the network and the faults in force do to a packet between two hosts. */
#include "sim/world/internal.h"

static bool shares_occurrence(const struct world *world, uint32_t host, uint32_t occurrence)
{
    for (uint32_t i = world->hosts[host].effects; i; i = effect_at(world, i)->next)
        if (effect_at(world, i)->occurrence == occurrence)
            return true;
    return false;
}

static bool partitions(const struct world *world, const struct effect *effect, uint32_t other)
{
    return fault_of(world, effect)->kind == FAULT_PARTITION &&
           !shares_occurrence(world, other, effect->occurrence);
}

static bool applies(const struct fault *fault, enum fault_direction direction)
{
    return fault->config->direction == DIRECTION_BOTH || fault->config->direction == (int)direction;
}

static double passage_at(const struct world *world, uint32_t host, uint32_t peer,
                         enum fault_direction direction, int64_t at_ns)
{
    double passage = 1;
    for (uint32_t i = world->hosts[host].effects; i; i = effect_at(world, i)->next) {
        const struct effect *effect = effect_at(world, i);
        const struct fault *fault = fault_of(world, effect);
        if (!applies(fault, direction) || effect->due_ns < at_ns)
            continue;
        if (fault->kind == FAULT_BLACKHOLE || partitions(world, effect, peer))
            return 0;
        if (fault->kind == FAULT_LOSS)
            passage *= 1 - fault->config->loss;
    }
    return passage;
}

double faults_passage_at(const struct world *world, uint32_t from, uint32_t to, int64_t at_ns)
{
    return (1 - world->network->loss) * passage_at(world, from, to, DIRECTION_OUTBOUND, at_ns) *
           passage_at(world, to, from, DIRECTION_INBOUND, at_ns);
}

int64_t faults_kind_end_ns(const struct world *world, uint32_t host, enum fault_kind kind)
{
    int64_t end_ns = 0;
    for (uint32_t i = world->hosts[host].effects; i; i = effect_at(world, i)->next) {
        const struct effect *effect = effect_at(world, i);
        if (fault_of(world, effect)->kind == (int)kind && !effect->outlived)
            end_ns = MAX(end_ns, effect->due_ns);
    }
    return end_ns;
}

bool faults_cut_off(const struct world *world, uint32_t host)
{
    for (uint32_t i = world->hosts[host].effects; i; i = effect_at(world, i)->next)
        if (fault_cuts_off(fault_of(world, effect_at(world, i))))
            return true;
    return false;
}

int64_t faults_cut_length_ns(const struct world *world, uint32_t host, uint32_t peer)
{
    int64_t start_ns = world->now_ns, end_ns = world->now_ns;
    for (uint32_t i = 1; i < world->effects.used; i++) {
        const struct effect *effect = effect_at(world, i);
        if (effect->phase != EFFECT_IN_FORCE)
            continue;
        int kind = fault_of(world, effect)->kind;
        bool stops = kind == FAULT_CRASH || kind == FAULT_BLACKHOLE ||
                     (kind == FAULT_PAUSE && !effect->outlived);
        if (!(effect->host == host && (stops || partitions(world, effect, peer))) &&
            !(effect->host == peer && partitions(world, effect, host)))
            continue;
        if (effect->due_ns == TIME_NEVER)
            return TIME_NEVER;
        start_ns = MIN(start_ns, effect->due_ns - effect->duration_ns);
        end_ns = MAX(end_ns, effect->due_ns);
    }
    return end_ns - start_ns;
}

static int64_t delay_at_ns(struct world *world, uint32_t host, enum fault_direction direction)
{
    int64_t delay_ns = 0;
    for (uint32_t i = world->hosts[host].effects; i; i = effect_at(world, i)->next) {
        const struct fault *fault = fault_of(world, effect_at(world, i));
        if (fault->kind == FAULT_DELAY && applies(fault, direction))
            delay_ns = bounded_delay_ns(
                delay_ns + distribution_draw_ns(&fault->config->delay, &world->network_random));
    }
    return delay_ns;
}

int64_t faults_delay_ns(struct world *world, uint32_t from, uint32_t to)
{
    return delay_at_ns(world, from, DIRECTION_OUTBOUND) + delay_at_ns(world, to, DIRECTION_INBOUND);
}

int64_t path_delay_ns(struct world *world, uint32_t from, uint32_t to)
{
    const struct host *sender = &world->hosts[from], *receiver = &world->hosts[to];
    int64_t delay_ns =
        network_one_way_ns(world->network, sender->zone, receiver->zone, &world->network_random);
    if (sender->effects | receiver->effects)
        delay_ns += faults_delay_ns(world, from, to);
    return bounded_delay_ns(delay_ns);
}
