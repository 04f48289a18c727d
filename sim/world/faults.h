/* faults.h: a plan's faults at work in a world. Each host that is hit gives a WORLD_FAULT_BEGAN
 * and, if the fault has a `for`, a WORLD_FAULT_ENDED. Faults may overlap: a host is well again once
 * the last has ended. Only `crash` and `pause` stop a process; a crash ends its pauses. */
#pragma once
#include "sim/world/fault_plan.h"
#include "sim/world/world.h"

/* Lets it occur now, drawing the targets. duration_ns may be TIME_NEVER, or FAULT_DRAW_DURATION.
 * Staggered targets after the first draw their own. */
void faults_inject(struct world *world, uint32_t number, int64_t duration_ns);
#define FAULT_DRAW_DURATION INT64_C(-1)
/* Lists the hosts or zones that the fault could hit now, and returns how many there are. */
uint32_t faults_candidates(const struct world *world, const struct fault *fault, uint32_t *targets);
/* Draws from those as many as the fault hits, and returns how many that is. */
uint32_t faults_choose(const struct world *world, const struct fault *fault, struct random *random,
                       uint32_t *targets);
/* The hosts that those targets mean, and their number. */
uint32_t faults_hosts(const struct world *world, const struct fault *fault, const uint32_t *targets,
                      uint32_t count, uint32_t *hosts);
/* As faults_inject, on targets of the caller's choice. Returns the time until the last has ended;
 * a shutdown or a rollout may take longer. */
int64_t faults_inject_targets(struct world *world, uint32_t number, const uint32_t *targets,
                              uint32_t count, int64_t duration_ns);
/* After a WORLD_STOP_DUE, the fault begins only when the model says so. The soonest call counts. */
void faults_stop_within(struct world *world, uint32_t host, int64_t delay_ns);
/* A host that a rollout has brought back, and that is not ready yet; or -1. */
int faults_awaited_host(const struct world *world);

/* One fault on one host, in force or waiting its turn. Of a rollout, only the present step counts.
 */
struct fault_effect {
    uint32_t fault, host;
    int64_t length_ns;
    bool waits;
    uint32_t place; /* Private. */
};
/* Moves an effect, zeroed at first, through all that there are. */
bool faults_next_effect(const struct world *world, struct fault_effect *effect);
/* Gives one world what is left of the faults in another. Rollouts are given up. */
void faults_carry_over(struct world *to, const struct world *from);

/* The room that a list of targets or of hosts needs. */
static inline uint32_t faults_most_targets(const struct world *world)
{
    return MAX(world->host_count, (uint32_t)world->network->zones);
}

static inline bool fault_targets_zones(const struct fault *fault)
{
    return fault->target == TARGET_ZONE || fault->target == TARGET_NAMED_ZONES;
}

static inline bool fault_targets_groups(const struct fault *fault)
{
    return fault_targets_zones(fault) || fault->target == TARGET_MACHINE ||
           fault->target == TARGET_NAMED_MACHINES;
}

/* Whether it matters where a host stands, and not only what role it has. */
static inline bool fault_targets_places(const struct fault *fault)
{
    return fault_targets_groups(fault) || fault->named;
}

/* An action is over at once, and so is a step of the clock that is never undone. */
static inline bool faults_is_instant(const struct fault *fault)
{
    return fault_is_action(fault) ||
           (fault->kind == FAULT_CLOCK_STEP && fault->config->duration.kind == DISTRIBUTION_ABSENT);
}

/* Whether any fault is in force, or has occurred and is waiting its turn. */
static inline bool faults_in_force(const struct world *world)
{
    return world->live_effects > 0;
}

/* When a fault that has occurred next begins or ends, or a rollout next probes; or TIME_NEVER. */
int64_t faults_next_timer_ns(const struct world *world);
/* The same, without the probes that would now fail. */
int64_t faults_next_change_ns(const struct world *world);
/* Fast-forwards: every such change comes fast_forwarded_ns sooner, while clocks and timers stay as
 * they are. It must not reach past the next one. */
void faults_fast_forward(struct world *world, int64_t fast_forwarded_ns);

/* The chance that a packet sent at at_ns gets through, by the faults now in force: 0 across a cut.
 */
double faults_passage_at(const struct world *world, uint32_t from, uint32_t to, int64_t at_ns);

static inline double faults_passage(const struct world *world, uint32_t from, uint32_t to)
{
    return faults_passage_at(world, from, to, world->now_ns);
}

/* False if two hosts are cut off from each other in either direction. */
static inline bool faults_leave_linked(const struct world *world, uint32_t host, uint32_t peer)
{
    return faults_passage(world, host, peer) > 0 && faults_passage(world, peer, host) > 0;
}

/* Whether a fault stops a host or its traffic altogether, in either direction. */
bool faults_cut_off(const struct world *world, uint32_t host);
/* From the first start to the last end of the faults in force that stop a host, or part it from a
 * peer in either direction. 0 if there are none, and TIME_NEVER if one is for good. */
int64_t faults_cut_length_ns(const struct world *world, uint32_t host, uint32_t peer);
/* A draw of what `delay` faults add to a packet's way. */
int64_t faults_delay_ns(struct world *world, uint32_t from, uint32_t to);
/* When the last fault of a kind now in force on a host ends; 0 if there is none. */
int64_t faults_kind_end_ns(const struct world *world, uint32_t host, enum fault_kind kind);
