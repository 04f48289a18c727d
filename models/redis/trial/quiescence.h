/* quiescence.h: whether the protocol has anything left to do. A fleet is quiescent once it has
 * converged, or would have but for a full sync; or, while a shard is down, a quorum is lost or a
 * host is cut off, once no node has had anything to log for longer than any of its timers runs.
 * Sentinels can be judged by their state alone, without that wait. Times are on the world's now_ns.
 */
#pragma once
#include "models/redis/trial/fleet.h"

/* The faults that are in force, or waiting their turn. Inert ones do not count. */
struct fault_presence {
    bool minor;
    bool major, temporary; /* The second: a major one that will end. */
    bool suffered;         /* A major one that leaves a live node to suffer it. */
    bool by_chance;        /* Loss or delay, under which silence proves nothing. */
};

struct quiescence {
    struct fault_presence faults;
    bool converged, holds;
    int64_t changed_ns; /* The latest notice, or beginning or end of a major fault. */
    int64_t cold_ns; /* How long the pings will take to forget an upset, once it has converged. */
    int64_t warm_ns; /* When the pings and TCP will have forgotten the latest upset. */
    /* From 0 to 1: how much is simulated before the next fault begins or ends, so that it finds the
     * periodic timers at a random phase. */
    double phase;
    bool is_mixed; /* It has had such a lead since it last converged. */
};

void quiescence_disturb(struct quiescence *quiescence, int64_t now_ns);
void quiescence_notice(struct quiescence *quiescence, const struct fleet *fleet,
                       const struct notice *notice, bool has_quorum);
void quiescence_fault(struct quiescence *quiescence, const struct setup *setup,
                      const struct world *world, const struct world_event *event);
/* Call this after each stride. */
void quiescence_review(struct quiescence *quiescence, const struct fleet *fleet);
/* How long a silence must last to prove it. */
int64_t quiescence_wait_ns(const struct redis_settings *settings);
/* How long to simulate before a fault ends or, with `onset`, begins. */
int64_t quiescence_lead_ns(const struct quiescence *quiescence, const struct setup *setup,
                           int64_t now_ns, bool onset);
/* The longest part of a span that can be fast-forwarded with back-offs keeping their phases. */
int64_t quiescence_in_phase_ns(const struct quiescence *quiescence, const struct fleet *fleet,
                               int64_t span_ns);
