/* bands.h: how to sample years of recurring faults with a few hundred strikes.
 *
 * Each fault's strikes are split into *bands* by how long they last, relative to the timeout. A
 * batch simulates a fixed number from every band, however rare or common it is, and weights each by
 * how many it stands for. The split affects the noise alone, never the expected result. */
#pragma once
#include "sim/world/fault_plan.h"

struct band {
    uint32_t fault;
    double share_low, share_high; /* The band's quantiles of the fault's `for`. */
    double longest_ns;            /* Infinite for a fault's last band. */
    double rate_per_s;
    /* False if a strike is too short to be noticed even back to back with another (R74). */
    bool noticeable;
    int64_t samples;     /* In each batch. */
    double extra_chance; /* That a crowded excursion's extra strike is from this band. */
};

struct bands {
    const struct fault_plan *plan;
    int64_t timeout_ns, fail_ns;
    GArray *all;          /* struct band */
    double rate_per_s[2]; /* In all, by `noticeable`. */
    int64_t rounds;       /* As given to bands_allot. */
};

/* Every fault of the plan must recur. The plan is borrowed. `fail_ns` is a guess at the time from a
 * fault to FAIL. */
struct bands *bands_new(const struct fault_plan *plan, int64_t timeout_ns, int64_t fail_ns);
void bands_free(struct bands *bands); /* Accepts NULL. */

/* In a small cluster FAIL comes after about this many timeouts. In a large one it may take from 1.3
 * to 3, since gossip spares more pings (R25) and the quorum is larger. */
#define USUAL_TIMEOUTS_TO_FAIL 1.3

static inline bool bands_are_large(const struct bands *bands)
{
    return bands->plan->cast.servers > 40;
}

static inline struct band *band_at(const struct bands *bands, guint index)
{
    return &g_array_index(bands->all, struct band, index);
}

/* Gives every band at least `rounds` samples, and those that decide the results several times as
 * many. A noticeable band gets besides as many as would really strike in `stretch_s`. */
void bands_allot(struct bands *bands, int64_t rounds, double stretch_s);
/* The quiet time that a batch stands for, chosen so that one false failover weighs about 1: the
 * bound on an event that is never seen assumes as much. */
double bands_quiet_s(const struct bands *bands);

/* The length of a strike at a position from 0 to 1 within the band. */
int64_t band_duration_ns(const struct bands *bands, const struct band *band, double position);
/* A noticeable band, or an unnoticeable one, in proportion to its rate. There must be one. */
const struct band *bands_draw(const struct bands *bands, bool noticeable, struct random *random);
/* A noticeable band by its extra_chance. There must be one. */
const struct band *bands_draw_extra(const struct bands *bands, struct random *random);
