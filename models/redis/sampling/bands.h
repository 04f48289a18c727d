/* bands.h: how to sample years of recurring faults with a few hundred strikes.
 *
 * Each fault's strikes are split into *bands* by how long they last, relative to the timeout. A
 * batch simulates a fixed number from every band, however rare or common it is, and weights each by
 * how many it stands for. The split affects the noise alone, never the expected result.
 *
 * Whether a stall fails over turns on whether it outlasts the time to FAIL, which differs in each
 * incident. Where longer stalls are much rarer, that chance would be most of the noise. So the
 * bands there are *scouted*: each strike is first rehearsed to learn its own time to FAIL, and the
 * band's edges are then put where they belong. */
#pragma once
#include "sim/world/fault_plan.h"

/* A strike of this length raises no suspicion, even back to back with another (R74). */
static inline int64_t longest_unnoticed_ns(int64_t timeout_ns)
{
    return timeout_ns / 2;
}

/* Where a scouted band lies about the time to FAIL. */
enum band_side { SIDE_NONE, SIDE_WELL_SHORT, SIDE_JUST_SHORT, SIDE_PAST };

struct band {
    uint32_t fault;
    enum band_side side; /* A scouted band's shares and rate are those of a usual time to FAIL. */
    double share_low, share_high; /* The band's quantiles of the fault's `for`. */
    double longest_ns;            /* Infinite for a fault's last band. */
    double rate_per_s;
    bool noticeable;

    /* Set by allot_samples. */
    int64_t samples;      /* In each batch. */
    int rehearsals;       /* For each sample. */
    double crowded_share; /* Crowded excursions for each ordinary one; see excursion.h. */
    double extra_chance;  /* That a crowded excursion's extra strike is from this band. */
};

struct bands {
    const struct fault_plan *plan;
    int64_t timeout_ns;
    GArray *all;          /* struct band */
    double rate_per_s[2]; /* In all, by `noticeable`. */
};

/* Every fault of the plan must recur. The plan is borrowed. */
struct bands *bands_new(const struct fault_plan *plan, int64_t timeout_ns);
void bands_free(struct bands *bands); /* Accepts NULL. */

static inline bool bands_are_large(const struct bands *bands)
{
    return bands->plan->targets.servers > 40;
}

static inline struct band *band_at(const struct bands *bands, guint index)
{
    return &g_array_index(bands->all, struct band, index);
}

static inline bool band_may_be_extra(const struct band *band)
{
    return band->noticeable && band->rate_per_s > 0;
}

/* How long a rehearsal waits for FAIL. */
int64_t bands_latest_fail_ns(const struct bands *bands);
/* A scouted band as it lies for one strike's time to FAIL. It may be empty. */
struct band band_placed(const struct bands *bands, const struct band *band, int64_t fail_ns);

/* The length of a strike at a position from 0 to 1 within the band. */
int64_t band_duration_ns(const struct bands *bands, const struct band *band, double position);
/* A noticeable band, or an unnoticeable one, in proportion to its rate. There must be one. */
const struct band *bands_draw(const struct bands *bands, bool noticeable, struct random *random);
/* A noticeable band by its extra_chance. There must be one. */
const struct band *bands_draw_extra(const struct bands *bands, struct random *random);
