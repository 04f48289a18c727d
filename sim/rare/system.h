/* system.h: what a model offers the sampler. A *system* is one copy of the thing that is simulated,
 * with its world and its oracle. The sampler decides when and where faults occur, injects them into
 * the world, and sets the weight of the score. Times are on the scenario's calendar, which starts
 * at 0 and includes the time that is fast-forwarded. */
#pragma once

#include "sim/harm/score.h"
#include "sim/scenario/slo.h"
#include "sim/world/fault_plan.h"
#include "sim/world/world.h"

enum { DANGER_CLASSES = 4, DANGER_OF_MEETING = 2, SPLITTING_LEVELS = 8 };

struct system_state {
    int64_t now_ns;
    /* The cost of all that this object has simulated, in rough seconds of CPU time. It must follow
     * from counts of events, never from a clock. `copy` and `begin` add their own cost to it. */
    double work_s;
    /* The protocol has nothing left to do, although faults may be in force. The sampler then holds
     * back the minor faults, which it samples apart. */
    bool quiescent;
    /* It is quiescent, all harm so far has been scored, and the faults that have ended have left
     * nothing that will do more, such as stale data or a need for repair. */
    bool recovered;
    double harm; /* The share of its service that is failing, from 0 to 1. */
    /* How far chance alone, such as packet loss, has taken the protocol towards harm. It is 0 as a
     * rule, and below SPLITTING_LEVELS. A run is split as it rises. */
    int level;
};

/* What awaits a system at the time that it is asked to reach. */
enum arrival_plan {
    ARRIVE_ANYHOW,    /* The end, or a minor fault: a fast-forward may go all the way. */
    ARRIVE_READY,     /* A fault: timers must be at a random phase, and queues filled again. */
    ARRIVE_SIMULATED, /* The end of a sample of the background: nothing may be fast-forwarded. */
};

struct objective {
    const struct slo_settings *slo;
    double requests_per_s; /* What the y of unavailability counts in a second. */
};

struct system_type {
    /* A system with no state yet. It borrows all three. */
    void *(*create)(const void *setup, struct score *score, struct batch *batch);
    void (*destroy)(void *system);
    /* Starts anew at time 0, healthy and warm, with random streams from the batch's seed and
     * `stream`. In a study of fixed duration, `stream` is the number of the replication. */
    void (*begin)(void *system, uint64_t stream);
    /* Makes `to` a clone of `from` that draws from other streams. `from` has been collected. Time
     * series, and metrics that are not sums such as a peak, come from no clone. */
    void (*copy)(void *to, const void *from, uint64_t stream);
    struct world *(*world)(void *system);

    /* Goes some way towards until_ns, by simulating or, if the study allows, by fast-forwarding. It
     * returns as soon as `recovered` turns true, and within some milliseconds of CPU time. It first
     * handles any fault that has just occurred, even if until_ns is now. */
    struct system_state (*advance)(void *system, int64_t until_ns, enum arrival_plan arrival);
    /* Adds to the score whatever has built up since the last call; the weight is about to change.
     */
    void (*collect)(void *system);
    /* A run of fixed duration has reached its end: scores what is judged then. */
    void (*finish)(void *system);

    /* How close to harm a fault on these hosts would now take the system, from 0 to
     * DANGER_CLASSES - 1. Each class is sampled at a rate of its own, so this only affects noise.
     */
    int (*danger)(const void *system, const uint32_t *hosts, uint32_t count);
    /* The host that a server now follows, which is itself for a leader; -1 if it could never lead.
     * NULL if the model has no leaders. See drift.h. */
    int (*leader)(const void *system, uint32_t host);

    /* The rest state rules of the protocol. `fault` is NULL for the background: the time without
     * faults. */

    /* The length up to which a fault is *minor*: it leaves no mark, and does the same harm in any
     * quiescent state. TIME_NEVER if it always is minor, and -1 if never. */
    int64_t (*minor_limit_ns)(const void *setup, const struct fault *fault);
    /* What one harmful outcome of an occurrence would add to a metric's x, and an upper bound on
     * the chance of that. Intervals allow for such outcomes going unseen. Either is 0 if a rule
     * shows that there can be none. */
    struct unseen_harm {
        double size, chance;
    } (*unseen)(const void *setup, const struct fault *fault, double shortest_ns, double longest_ns,
                int metric);
    /* A larger outcome that needs other faults too, the last of which is of class DANGER_OF_MEETING
     * or above. `weight` is that of a branch with such a meeting, relative to one without, and
     * `size` has been scaled by it. May be NULL. */
    struct unseen_meeting {
        double size, weight;
    } (*unseen_meeting)(const void *setup, const struct fault *fault, double shortest_ns,
                        double longest_ns, int metric);
    /* How many other faults must meet this one for a metric to be harmed. NULL stands for 0. */
    int (*further_faults)(const void *setup, const struct fault *fault, int metric);

    /* These two may be NULL if the model lacks the metrics of slo.h. */

    struct objective (*objective)(const void *setup);
    /* The timeline of the harm that it has just recovered from; NULL if there is none to tell. */
    struct incident *(*tell)(const void *system);
};
