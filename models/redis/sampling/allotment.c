#include "models/redis/sampling/allotment.h"

#include <math.h>

enum {
    REHEARSALS_PAST_FAIL = 4,
    /* After a strike of this many timeouts, an overlap may cost more than all the failovers do. */
    LONG_STRIKE_TIMEOUTS = 32,
    MOST_CROWDED_SHARE = 4,
};
/* A band whose strikes fill this share of the time has as many crowded excursions as others. */
#define BUSY_SHARE_TO_CROWD 0.04
#define EXTRA_STRIKES_BY_TIME 0.4

/* What a band's strikes can do alone, from least to most telling. */
enum reach { REACH_NOTHING, REACH_LITTLE, REACH_FAILOVER, REACH_FALSE_FAILOVER, REACHES };

static enum reach reach_of(const struct bands *bands, const struct band *band)
{
    if (!band->noticeable)
        return REACH_NOTHING;
    if (band->longest_ns <= (double)bands->timeout_ns)
        return REACH_LITTLE;
    return bands->plan->faults[band->fault].kind == FAULT_CRASH ? REACH_FAILOVER
                                                                : REACH_FALSE_FAILOVER;
}

/* However brief, a noticeable strike leaves the cluster unsettled for about a timeout. */
static double usual_timeouts(const struct bands *bands, const struct band *band)
{
    int64_t duration_ns = band_duration_ns(bands, band, 0.5);
    return duration_ns == TIME_NEVER ? 1 : fmax(1, (double)duration_ns / (double)bands->timeout_ns);
}

/* The share of the time that a band's strikes fill, and so the chance that another meets one. */
static double busy_share(const struct bands *bands, const struct band *band)
{
    return band->rate_per_s * usual_timeouts(bands, band) * (double)bands->timeout_ns / NS_PER_S;
}

static double crowded_share(const struct bands *bands, const struct band *band)
{
    if (!band->noticeable)
        return 0;
    double least = bands_are_large(bands) ? 0.05 : 0.25;
    if (band->side) /* A strike may fall in any scouted band, so they must all have the same. */
        return least;
    double busy = busy_share(bands, band), timeouts = usual_timeouts(bands, band);
    if (timeouts <= LONG_STRIKE_TIMEOUTS)
        return CLAMP(busy / BUSY_SHARE_TO_CROWD, least, 1);
    /* The downtime from a shard's losing a second node, over that from its failovers. */
    double overlaps = busy * timeouts / bands->plan->targets.servers;
    return CLAMP(overlaps, 1, MOST_CROWDED_SHARE);
}

/* Some go by the time that a band fills, since long strikes do the most harm together. The rest go
 * evenly to the faults and within each to its bands, so that rare ones meet too. */
static void share_extra_strikes(struct bands *bands)
{
    g_autofree int *bands_of_fault = g_new0(int, bands->plan->count);
    int faults = 0;
    double busy = 0;
    for (guint i = 0; i < bands->all->len; i++) {
        const struct band *band = band_at(bands, i);
        if (band_may_be_extra(band)) {
            faults += bands_of_fault[band->fault]++ == 0;
            busy += busy_share(bands, band);
        }
    }
    for (guint i = 0; i < bands->all->len; i++) {
        struct band *band = band_at(bands, i);
        if (band_may_be_extra(band))
            band->extra_chance =
                EXTRA_STRIKES_BY_TIME * busy_share(bands, band) / busy +
                (1 - EXTRA_STRIKES_BY_TIME) / (faults * bands_of_fault[band->fault]);
    }
}

/* In each round. `share` is the band's part in the rate of all that have its reach. */
static double samples_per_round(const struct bands *bands, const struct band *band, double share)
{
    /* In a large cluster only the unnoticeable strikes are cheap. */
    static const int shared[2][REACHES] = {{4, 0, 1, 4}, {12, 0, 1, 0}};
    if (band->side)
        return band->side == SIDE_PAST ? 2 : 1;
    return 1 + shared[bands_are_large(bands)][reach_of(bands, band)] * share;
}

static bool can_move_a_primary(const struct bands *bands, const struct band *band)
{
    const struct fault *fault = &bands->plan->faults[band->fault];
    return fault_always_leaves_a_mark(fault) ||
           (reach_of(bands, band) > REACH_LITTLE && band->side != SIDE_WELL_SHORT);
}

void allot_samples(struct bands *bands, int64_t rounds, double stretch_s)
{
    double rate_per_s[REACHES] = {0};
    for (guint i = 0; i < bands->all->len; i++)
        rate_per_s[reach_of(bands, band_at(bands, i))] += band_at(bands, i)->rate_per_s;
    for (guint i = 0; i < bands->all->len; i++) {
        struct band *band = band_at(bands, i);
        double share = band->rate_per_s / rate_per_s[reach_of(bands, band)];
        int64_t own = llround((double)rounds * samples_per_round(bands, band, share));
        band->samples = own;
        /* FAIL may come sooner than usual, and leave more strikes past it. */
        double most_per_s = (band->side == SIDE_PAST ? 2 : 1) * band->rate_per_s;
        if (can_move_a_primary(bands, band))
            band->samples += (int64_t)ceil(most_per_s * stretch_s);
        /* A stretch's further samples tell the rate as well as further rehearsals would. */
        band->rehearsals = band->side == SIDE_PAST
                               ? (int)MAX(1, REHEARSALS_PAST_FAIL * own / band->samples)
                               : band->side != SIDE_NONE;
        band->crowded_share = crowded_share(bands, band);
    }
    share_extra_strikes(bands);
}

double allotted_runs(const struct bands *bands)
{
    double runs = 0;
    for (guint i = 0; i < bands->all->len; i++) {
        const struct band *band = band_at(bands, i);
        if (band->noticeable)
            runs += (double)band->samples * (1 + band->crowded_share) * (1 + band->rehearsals);
    }
    return runs;
}

/* How likely a band is to hide false failovers. A frozen node answers as soon as it wakes (R74),
 * but after a cut TCP may go on backing off, and a bad link can stay silent by chance. */
enum doubt { DOUBT_NONE, DOUBT_CRASH, DOUBT_BY_CHANCE, DOUBT_OUTRIGHT, DOUBTS };

static enum doubt doubt_of(const struct bands *bands, const struct band *band)
{
    const struct fault *fault = &bands->plan->faults[band->fault];
    int kind = fault->kind;
    if (kind == FAULT_CRASH)
        return DOUBT_CRASH;
    if (fault->target == TARGET_REPLICA || fault->target == TARGET_CLIENT)
        return DOUBT_NONE;
    bool falls_short =
        band->side == SIDE_WELL_SHORT || (band->side == SIDE_JUST_SHORT && kind == FAULT_PAUSE);
    if (kind <= FAULT_PARTITION && reach_of(bands, band) == REACH_FALSE_FAILOVER && !falls_short)
        return DOUBT_OUTRIGHT;
    return band->noticeable && kind != FAULT_PAUSE ? DOUBT_BY_CHANCE : DOUBT_NONE;
}

double allotted_quiet_s(const struct bands *bands)
{
    double heaviest_per_s[DOUBTS] = {0};
    for (guint i = 0; i < bands->all->len; i++) {
        const struct band *band = band_at(bands, i);
        double *heaviest = &heaviest_per_s[doubt_of(bands, band)];
        double tries = (double)band->samples * MAX(1, band->rehearsals);
        *heaviest = fmax(*heaviest, band->rate_per_s / tries);
    }
    int doubt = DOUBT_OUTRIGHT;
    while (doubt > 0 && heaviest_per_s[doubt] == 0)
        doubt--;
    return 1 / heaviest_per_s[doubt];
}
