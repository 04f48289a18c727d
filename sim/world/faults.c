#include "sim/world/faults.h"

#include "sim/world/internal.h"

void effect_set_timer(struct world *world, uint32_t index, int64_t delay_ns)
{
    struct effect *effect = effect_at(world, index);
    bool comes = delay_ns < TIME_NEVER - world->now_ns;
    effect->due_ns = comes ? world->now_ns + delay_ns : TIME_NEVER;
    effect->timer = comes ? world_after(world, delay_ns, EVENT_EFFECT, index) : 0;
}

void effect_discard(struct world *world, uint32_t index)
{
    struct effect *effect = effect_at(world, index);
    world->live_effects--;
    effect->phase = EFFECT_UNUSED;
    pool_give_back(&world->effects, index);
}

static int64_t saturated_ns(double duration_ns)
{
    return duration_ns < (double)TIME_NEVER ? (int64_t)duration_ns : TIME_NEVER;
}

uint32_t faults_candidates(const struct world *world, const struct fault *fault, uint32_t *targets)
{
    const struct fault_targets *offered = &world->plan->targets;
    bool by_role = fault->target == TARGET_PRIMARY || fault->target == TARGET_REPLICA;
    uint32_t first = fault->target == TARGET_CLIENT    ? offered->servers
                     : fault->target == TARGET_MONITOR ? offered->servers - offered->monitors
                                                       : 0;
    uint32_t candidates = 0;
    for (uint32_t i = 0; i < (by_role ? offered->servers : fault->possible); i++) {
        if (fault->target == TARGET_NAMED_HOSTS)
            targets[candidates++] = world_host_at(world, fault->named[i]);
        else if (!by_role || offered->has_role(world->model, i, fault->target))
            targets[candidates++] = fault->named ? fault->named[i] : first + i;
    }
    return candidates;
}

uint32_t faults_choose(const struct world *world, const struct fault *fault, struct random *random,
                       uint32_t *targets)
{
    if (fault->target == TARGET_NODE && fault->count == 1) { /* The common case needs no list. */
        targets[0] = random_below(random, fault->possible);
        return 1;
    }
    uint32_t candidates = faults_candidates(world, fault, targets);
    uint32_t count = MIN(fault->count, candidates);
    for (uint32_t i = 0; i < count && !fault->named; i++) {
        uint32_t pick = i + random_below(random, candidates - i);
        uint32_t target = targets[pick];
        targets[pick] = targets[i];
        targets[i] = target;
    }
    return count;
}

static uint32_t group_of(const struct world *world, const struct fault *fault, uint32_t host)
{
    const struct host *member = &world->hosts[host];
    return fault_targets_zones(fault)
               ? member->zone
               : (uint32_t)world->plan->targets.machine_of_place[member->place];
}

uint32_t faults_hosts(const struct world *world, const struct fault *fault, const uint32_t *targets,
                      uint32_t count, uint32_t *hosts)
{
    if (!fault_targets_groups(fault)) {
        memcpy(hosts, targets, count * sizeof *hosts);
        return count;
    }
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t host = 0; host < world->plan->targets.servers; host++)
            if (group_of(world, fault, host) == targets[i])
                hosts[found++] = host;
    return found;
}

/* The hosts that are hit at one instant share a duration, and a side of a partition. */
static struct effect new_occurrence(struct world *world, uint32_t fault, int64_t duration_ns)
{
    if (duration_ns == FAULT_DRAW_DURATION)
        duration_ns = distribution_draw_ns(&world->plan->faults[fault].config->duration,
                                           &world->fault_random);
    return (struct effect){.fault = fault,
                           .occurrence = ++world->occurrences,
                           .phase = EFFECT_QUEUED,
                           .duration_ns = duration_ns,
                           .due_ns = TIME_NEVER};
}

void effect_launch(struct world *world, uint32_t index, int64_t delay_ns)
{
    struct effect *effect = effect_at(world, index);
    bool is_graceful = fault_of(world, effect)->is_planned && world->plan->targets.stops_gracefully;
    effect->phase = is_graceful ? EFFECT_ANNOUNCED : EFFECT_WAITING;
    effect_set_timer(world, index, delay_ns);
}

static uint32_t add_effect(struct world *world, struct effect occurrence, uint32_t host)
{
    uint32_t index = pool_take(&world->effects);
    occurrence.host = host;
    *effect_at(world, index) = occurrence;
    world->live_effects++;
    return index;
}

static void hit_host(struct world *world, struct effect occurrence, uint32_t host, int64_t delay_ns)
{
    effect_launch(world, add_effect(world, occurrence, host), delay_ns);
}

static void hit_clients_inside(struct world *world, struct effect occurrence, int64_t delay_ns)
{
    const struct fault_plan *plan = world->plan;
    if (plan->faults[occurrence.fault].config->clients == CLIENTS_INSIDE)
        for (uint32_t host = plan->targets.servers; host < world->host_count; host++)
            hit_host(world, occurrence, host, delay_ns);
}

static void hit_clients_of_zone(struct world *world, struct effect occurrence, uint32_t zone,
                                int64_t delay_ns)
{
    const struct fault_targets *targets = &world->plan->targets;
    for (uint32_t host = targets->servers; host < targets->servers + targets->clients; host++)
        if (world->hosts[host].zone == zone)
            hit_host(world, occurrence, host, delay_ns);
}

/* Returns the least time that it takes. */
static int64_t start_rollout(struct world *world, uint32_t number, const uint32_t *targets,
                             uint32_t count, int64_t duration_ns)
{
    const struct fault *fault = &world->plan->faults[number];
    g_autofree uint32_t *hosts = g_new(uint32_t, world->host_count);
    uint32_t rollout = world->occurrences + 1;
    double span_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct effect step =
            new_occurrence(world, number, i == 0 ? duration_ns : FAULT_DRAW_DURATION);
        step.rollout = rollout;
        step.rollout_began_ns = world_calendar_ns(world);
        uint32_t found = faults_hosts(world, fault, &targets[i], 1, hosts);
        for (uint32_t j = 0; j < found; j++)
            add_effect(world, step, hosts[j]);
        span_ns += found ? (double)(step.duration_ns + (i ? fault->config->stagger_ns : 0)) : 0;
    }
    world->rollouts += rollout_take_step(world, rollout, 0);
    return saturated_ns(span_ns);
}

int64_t faults_inject_targets(struct world *world, uint32_t number, const uint32_t *targets,
                              uint32_t count, int64_t duration_ns)
{
    const struct fault *fault = &world->plan->faults[number];
    if (fault->rolls)
        return start_rollout(world, number, targets, count, duration_ns);
    g_autofree uint32_t *hosts = g_new(uint32_t, world->host_count);
    struct effect occurrence = {0};
    int64_t span_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        int64_t delay_ns = saturated_ns((double)fault->config->stagger_ns * i);
        if (i == 0 || delay_ns > 0) {
            occurrence = new_occurrence(world, number, i == 0 ? duration_ns : FAULT_DRAW_DURATION);
            hit_clients_inside(world, occurrence, delay_ns);
            int64_t lasts_ns = faults_is_instant(fault) ? 0 : occurrence.duration_ns;
            span_ns = MAX(span_ns, MIN(delay_ns + lasts_ns, TIME_NEVER));
        }
        uint32_t found = faults_hosts(world, fault, &targets[i], 1, hosts);
        for (uint32_t j = 0; j < found; j++)
            hit_host(world, occurrence, hosts[j], delay_ns);
        if (fault->config->clients == CLIENTS_BY_ZONE)
            hit_clients_of_zone(world, occurrence, targets[i], delay_ns);
    }
    return span_ns;
}

void faults_inject(struct world *world, uint32_t number, int64_t duration_ns)
{
    const struct fault *fault = &world->plan->faults[number];
    g_autofree uint32_t *targets = g_new(uint32_t, faults_most_targets(world));
    uint32_t count = faults_choose(world, fault, &world->fault_random, targets);
    faults_inject_targets(world, number, targets, count, duration_ns);
}

void faults_stop_within(struct world *world, uint32_t host, int64_t delay_ns)
{
    for (uint32_t i = 1; i < world->effects.used; i++) {
        const struct effect *effect = effect_at(world, i);
        if (effect->phase != EFFECT_STOPPING || effect->host != host ||
            effect->due_ns - world->now_ns <= delay_ns)
            continue;
        event_queue_cancel(world->queue, effect->timer);
        effect_set_timer(world, i, delay_ns);
    }
}

static bool is_about_to_begin(const struct effect *effect)
{
    return effect->phase == EFFECT_ANNOUNCED || effect->phase == EFFECT_STOPPING ||
           effect->phase == EFFECT_WAITING;
}

bool faults_next_effect(const struct world *world, struct fault_effect *effect)
{
    while (++effect->place < world->effects.used) {
        const struct effect *found = effect_at(world, effect->place);
        if (is_about_to_begin(found) || found->phase == EFFECT_IN_FORCE) {
            *effect = (struct fault_effect){found->fault, found->host, found->duration_ns,
                                            is_about_to_begin(found), effect->place};
            return true;
        }
    }
    return false;
}

void faults_carry_over(struct world *to, const struct world *from)
{
    to->occurrences = from->occurrences;
    for (uint32_t i = 1; i < from->effects.used; i++) {
        struct effect effect = *effect_at(from, i);
        bool waits = is_about_to_begin(&effect);
        if (effect.rollout || (!waits && effect.phase != EFFECT_IN_FORCE))
            continue;
        int64_t left_ns = effect.due_ns == TIME_NEVER ? TIME_NEVER : effect.due_ns - from->now_ns;
        struct effect rest = {.fault = effect.fault,
                              .occurrence = effect.occurrence,
                              .phase = EFFECT_WAITING,
                              .duration_ns = waits ? effect.duration_ns : left_ns};
        uint32_t host = world_host_at(to, from->hosts[effect.host].place);
        effect_set_timer(to, add_effect(to, rest, host),
                         waits && effect.phase != EFFECT_STOPPING ? left_ns : 0);
    }
}

static void review_sockets_soon(struct world *world)
{
    if (!world->socket_review_due)
        world_after(world, 0, EVENT_SOCKET_REVIEW, 0);
    world->socket_review_due = true;
}

static enum process_state process_under_effects(const struct world *world, const struct host *host)
{
    enum process_state process = PROCESS_RUNNING;
    for (uint32_t i = host->effects; i; i = effect_at(world, i)->next) {
        const struct effect *effect = effect_at(world, i);
        int kind = world->plan->faults[effect->fault].kind;
        if (kind == FAULT_CRASH)
            return PROCESS_CRASHED;
        if (kind == FAULT_PAUSE && !effect->outlived)
            process = PROCESS_PAUSED;
    }
    return process;
}

static enum process_change restart(struct world *world, struct host *host)
{
    for (uint32_t i = host->effects; i; i = effect_at(world, i)->next)
        effect_at(world, i)->outlived = true;
    host->process = PROCESS_RUNNING;
    host->comeback = COMEBACK_WITH_DATA;
    return CHANGE_RESTARTED;
}

static enum process_change update_process(struct world *world, struct host *host)
{
    enum process_state process = process_under_effects(world, host);
    if (process == host->process)
        return CHANGE_NONE;
    if (host->process == PROCESS_CRASHED)
        return restart(world, host);
    host->process = process;
    if (process == PROCESS_PAUSED)
        return CHANGE_PAUSED;
    if (process == PROCESS_CRASHED)
        host->busy_until_ns = 0;
    review_sockets_soon(world);
    return process == PROCESS_CRASHED ? CHANGE_CRASHED : CHANGE_RESUMED;
}

static enum process_change begin(struct world *world, uint32_t index)
{
    struct effect *effect = effect_at(world, index);
    const struct fault *fault = &world->plan->faults[effect->fault];
    struct host *host = &world->hosts[effect->host];
    host->clock_offset_ns += fault->config->step_ns;
    /* A step that is never undone is over at once, as an action is. */
    if (fault_is_action(fault) ||
        (fault->kind == FAULT_CLOCK_STEP && effect->duration_ns == TIME_NEVER)) {
        effect_discard(world, index);
        return CHANGE_NONE;
    }
    if (fault->kind == FAULT_CRASH)
        host->comeback = comeback_worse_of(host->comeback, fault->config->comeback);
    host->rolled |= fault->rolls;
    host->address += fault->config->comeback == COMEBACK_NEW_ADDRESS;
    effect->phase = EFFECT_IN_FORCE;
    effect->next = host->effects;
    host->effects = index;
    /* In this order, so that even a crash of no length closes the sockets before the restart. */
    enum process_change change = update_process(world, host);
    effect_set_timer(world, index, effect->duration_ns);
    return change;
}

static enum process_change end(struct world *world, uint32_t index)
{
    const struct effect *effect = effect_at(world, index);
    struct host *host = &world->hosts[effect->host];
    host->clock_offset_ns -= world->plan->faults[effect->fault].config->step_ns;
    uint32_t *link = &host->effects;
    while (*link != index)
        link = &effect_at(world, *link)->next;
    *link = effect->next;
    if (effect->rollout)
        rollout_await(world, index);
    else
        effect_discard(world, index);
    return update_process(world, host);
}

bool faults_on_timer(struct world *world, uint32_t index, struct world_event *event)
{
    struct effect effect = *effect_at(world, index);
    if (effect.phase == EFFECT_RETURNING)
        return rollout_on_probe(world, index, event);
    if (effect.phase == EFFECT_ANNOUNCED) {
        effect_at(world, index)->phase = EFFECT_STOPPING;
        effect_set_timer(world, index, TIME_NEVER);
        *event = (struct world_event){.kind = WORLD_STOP_DUE,
                                      .subject = effect.fault,
                                      .host = effect.host,
                                      .length_ns = effect.duration_ns};
        return true;
    }
    bool begins = is_about_to_begin(&effect);
    uint8_t comeback = world->hosts[effect.host].comeback; /* A restart clears it. */
    *event = (struct world_event){.kind = begins ? WORLD_FAULT_BEGAN : WORLD_FAULT_ENDED,
                                  .subject = effect.fault,
                                  .host = effect.host,
                                  .length_ns = effect.duration_ns,
                                  .comeback = comeback,
                                  .change = begins ? begin(world, index) : end(world, index)};
    return true;
}

static int64_t next_due_ns(const struct world *world, bool counts_failing_probes)
{
    int64_t next_ns = TIME_NEVER;
    for (uint32_t i = 1; i < world->effects.used; i++) {
        const struct effect *effect = effect_at(world, i);
        if (effect->phase != EFFECT_UNUSED &&
            (effect->phase != EFFECT_RETURNING || counts_failing_probes ||
             rollout_host_is_ready(world, effect)))
            next_ns = MIN(next_ns, effect->due_ns);
    }
    return next_ns;
}

int64_t faults_next_timer_ns(const struct world *world)
{
    return next_due_ns(world, true);
}

int64_t faults_next_change_ns(const struct world *world)
{
    return next_due_ns(world, false);
}

void faults_fast_forward(struct world *world, int64_t fast_forwarded_ns)
{
    world->fast_forwarded_ns += fast_forwarded_ns;
    for (uint32_t i = 1; i < world->effects.used; i++) {
        const struct effect *effect = effect_at(world, i);
        if (effect->phase != EFFECT_UNUSED && event_queue_cancel(world->queue, effect->timer))
            effect_set_timer(world, i, MAX(effect->due_ns - fast_forwarded_ns - world->now_ns, 0));
    }
}
