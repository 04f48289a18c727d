#include "models/redis/sampling/bands.h"

#include <math.h>

/* Bands end at these many timeouts, and then at these shares of the usual time to FAIL. */
static const double early_edges[] = {1.0 / 128, 1.0 / 32, 1.0 / 8, 0.5, 1};
static const double late_edges[] = {0.88, 1, 1.15, 1.7};

/* Past those, an outage's bands grow by this factor while few other strikes fit in one. */
enum { TAIL_EDGE_RATIO = 8, MOST_STRIKES_IN_AN_OUTAGE = 100 };
#define LONGEST_EDGE_NS (NS_PER_YEAR / 12.0)
/* SIDE_JUST_SHORT begins this far from the timeout to FAIL. A cut that has just healed may yet end
 * in FAIL, while TCP backs off. */
#define JUST_SHORT_FROM 0.7
/* Strikes past the latest FAIL have a band of their own if they are this share of those past the
 * usual one. They are the slowest to simulate. */
#define FAR_TAIL_SHARE 0.05

/* In a large cluster gossip spares more pings (R25) and the quorum is larger. */
static double usual_fail_ns(const struct bands *bands)
{
    return (bands_are_large(bands) ? 1.7 : 1.3) * (double)bands->timeout_ns;
}

int64_t bands_latest_fail_ns(const struct bands *bands)
{
    return (int64_t)(2 * usual_fail_ns(bands));
}

static double edge_ns(const struct bands *bands, size_t index)
{
    return index < G_N_ELEMENTS(early_edges)
               ? early_edges[index] * (double)bands->timeout_ns
               : late_edges[index - G_N_ELEMENTS(early_edges)] * usual_fail_ns(bands);
}

static double share_up_to(const struct fault *fault, double duration_ns)
{
    return isinf(duration_ns) ? 1 : distribution_share_up_to(&fault->config->duration, duration_ns);
}

/* The strikes that last longer than `from_ns`, and at most `to_ns`. */
static struct band band_between(const struct bands *bands, uint32_t number, double from_ns,
                                double to_ns)
{
    const struct fault *fault = &bands->plan->faults[number];
    struct band band = {
        .fault = number,
        .share_low = from_ns > 0 ? share_up_to(fault, from_ns) : 0,
        .share_high = share_up_to(fault, to_ns),
        .longest_ns = to_ns,
        .noticeable = to_ns > (double)longest_unnoticed_ns(bands->timeout_ns),
    };
    band.rate_per_s = fault_rate_per_s(fault) * (band.share_high - band.share_low);
    return band;
}

static void add_band(struct bands *bands, struct band band)
{
    if (band.rate_per_s <= 0 && !band.side)
        return;

    bands->rate_per_s[band.noticeable] += band.rate_per_s;
    g_array_append_val(bands->all, band);
}

struct band band_placed(const struct bands *bands, const struct band *band, int64_t fail_ns)
{
    double timeout_ns = (double)bands->timeout_ns;
    double wait_ns = (double)CLAMP(fail_ns, bands->timeout_ns, bands_latest_fail_ns(bands));
    const double edges_ns[] = {timeout_ns, timeout_ns + JUST_SHORT_FROM * (wait_ns - timeout_ns),
                               wait_ns, band->longest_ns};
    struct band placed =
        band_between(bands, band->fault, edges_ns[band->side - 1], edges_ns[band->side]);
    placed.side = band->side;
    placed.samples = band->samples;
    placed.crowded_share = band->crowded_share;
    placed.rehearsals = band->rehearsals;
    return placed;
}

/* It is if the strikes thin out between the timeout and FAIL, but do not end there. */
static bool is_worth_scouting(const struct bands *bands, const struct fault *fault)
{
    double past_timeout = 1 - share_up_to(fault, (double)bands->timeout_ns);
    double past_fail = 1 - share_up_to(fault, usual_fail_ns(bands));
    return fault_silences(fault) && past_fail > 0 && past_fail < 0.8 * past_timeout;
}

/* All of a fault's bands past the timeout. */
static void add_scouted_bands(struct bands *bands, uint32_t number)
{
    double usual_ns = usual_fail_ns(bands), latest_ns = (double)bands_latest_fail_ns(bands);
    struct band far = band_between(bands, number, latest_ns, INFINITY);
    bool far_counts = far.rate_per_s >
                      FAR_TAIL_SHARE * band_between(bands, number, usual_ns, INFINITY).rate_per_s;
    struct band band = {.fault = number, .longest_ns = far_counts ? latest_ns : INFINITY};
    for (band.side = SIDE_WELL_SHORT; band.side <= SIDE_PAST; band.side++)
        add_band(bands, band_placed(bands, &band, (int64_t)usual_ns));
    if (far_counts)
        add_band(bands, far);
}

/* The harm of two overlapping outages grows with the square of their length, so it lies far out in
 * the tail. A long crash or cut is cheap, since time is skipped while it lasts. */
static double tail_edge_ns(const struct bands *bands, const struct fault *fault, double previous_ns)
{
    double strikes_per_ns = 0;
    for (uint32_t i = 0; i < bands->plan->count; i++)
        strikes_per_ns += fault_rate_per_s(&bands->plan->faults[i]) / NS_PER_S;
    double edge_ns = TAIL_EDGE_RATIO * previous_ns;
    bool cheap = fault->kind != FAULT_PAUSE && fault->kind <= FAULT_PARTITION &&
                 edge_ns * strikes_per_ns < MOST_STRIKES_IN_AN_OUTAGE;
    return cheap && edge_ns < LONGEST_EDGE_NS ? edge_ns : INFINITY;
}

static void split_fault(struct bands *bands, uint32_t number)
{
    const struct fault *fault = &bands->plan->faults[number];
    bool scouted = is_worth_scouting(bands, fault);
    double from_ns = 0, to_ns = 0;
    for (size_t i = 0; !isinf(to_ns); i++) {
        if (scouted && i == G_N_ELEMENTS(early_edges)) {
            add_scouted_bands(bands, number);
            return;
        }
        bool in_tail = i >= G_N_ELEMENTS(early_edges) + G_N_ELEMENTS(late_edges);
        to_ns = in_tail ? tail_edge_ns(bands, fault, to_ns) : edge_ns(bands, i);
        struct band band = band_between(bands, number, from_ns, to_ns);
        if (band.noticeable || !fault_always_leaves_a_mark(fault)) {
            add_band(bands, band);
            from_ns = to_ns;
        }
    }
}

struct bands *bands_new(const struct fault_plan *plan, int64_t timeout_ns)
{
    struct bands *bands = g_new(struct bands, 1);
    *bands = (struct bands){plan, timeout_ns, g_array_new(FALSE, FALSE, sizeof(struct band)), {0}};
    for (uint32_t fault = 0; fault < plan->count; fault++)
        split_fault(bands, fault);

    return bands;
}

void bands_free(struct bands *bands)
{
    if (bands)
        g_array_unref(bands->all);
    g_free(bands);
}

int64_t band_duration_ns(const struct bands *bands, const struct band *band, double position)
{
    double share = band->share_low + position * (band->share_high - band->share_low);
    double duration_ns = distribution_quantile_ns(
        &bands->plan->faults[band->fault].config->duration, fmin(share, nextafter(1, 0)));
    return duration_ns < (double)TIME_NEVER ? (int64_t)duration_ns : TIME_NEVER;
}

const struct band *bands_draw(const struct bands *bands, bool noticeable, struct random *random)
{
    double left = random_unit(random) * bands->rate_per_s[noticeable];
    const struct band *band = NULL;
    for (guint i = 0; i < bands->all->len && left > 0; i++) {
        if (band_at(bands, i)->noticeable == noticeable && band_at(bands, i)->rate_per_s > 0) {
            band = band_at(bands, i);
            left -= band->rate_per_s;
        }
    }
    return band;
}

const struct band *bands_draw_extra(const struct bands *bands, struct random *random)
{
    double left = random_unit(random);
    const struct band *band = NULL;
    for (guint i = 0; i < bands->all->len && left > 0; i++) {
        if (band_may_be_extra(band_at(bands, i))) {
            band = band_at(bands, i);
            left -= band->extra_chance;
        }
    }
    return band;
}
