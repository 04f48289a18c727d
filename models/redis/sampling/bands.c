#include "models/redis/sampling/bands.h"

#include <math.h>

/* Bands end at these many timeouts, and then at these shares of the time to FAIL, around which the
 * chance of a failover climbs from 0 to 1: more steeply in a large cluster. */
static const double early_edges[] = {1.0 / 128, 1.0 / 32, 1.0 / 8, 0.5, 1};
static const double small_edges[] = {0.88, 1, 1.15, 1.7};
static const double large_edges[G_N_ELEMENTS(small_edges)] = {0.8, 0.92, 1, 1.1};
#define NOTICEABLE_TIMEOUTS 0.5
/* Past those, a crash's bands grow by this factor while few other strikes fit in one. */
enum { CRASH_EDGE_RATIO = 8, MOST_STRIKES_IN_A_CRASH = 100 };
#define LONGEST_EDGE_NS (NS_PER_YEAR / 12.0)

static double edge_ns(const struct bands *bands, size_t index)
{
    double timeout_ns = (double)bands->timeout_ns;
    if (index < G_N_ELEMENTS(early_edges))
        return early_edges[index] * timeout_ns;
    const double *edges = bands_are_large(bands) ? large_edges : small_edges;
    return fmax(timeout_ns, edges[index - G_N_ELEMENTS(early_edges)] * (double)bands->fail_ns);
}

static void add_band(struct bands *bands, struct band band)
{
    band.rate_per_s =
        fault_rate_per_s(&bands->plan->faults[band.fault]) * (band.share_high - band.share_low);
    if (band.rate_per_s <= 0)
        return;
    bands->rate_per_s[band.noticeable] += band.rate_per_s;
    g_array_append_val(bands->all, band);
}

/* The harm of two overlapping crashes grows with the square of their length, so it lies far out in
 * the tail. Unlike a long stall, a long crash is cheap: time is skipped while it lasts. */
static double tail_edge_ns(const struct bands *bands, const struct fault *fault, double previous_ns)
{
    double strikes_per_ns = 0;
    for (uint32_t i = 0; i < bands->plan->count; i++)
        strikes_per_ns += fault_rate_per_s(&bands->plan->faults[i]) / NS_PER_S;
    double edge_ns = CRASH_EDGE_RATIO * previous_ns;
    bool cheap = fault->kind == FAULT_CRASH && edge_ns * strikes_per_ns < MOST_STRIKES_IN_A_CRASH;
    return cheap && edge_ns < LONGEST_EDGE_NS ? edge_ns : INFINITY;
}

static void split_fault(struct bands *bands, uint32_t number)
{
    const struct fault *fault = &bands->plan->faults[number];
    /* A crash or a step of the clock leaves its mark however brief it is, and a brief first strike
     * says nothing of the staggered ones after it. */
    bool always_noticed = fault->kind == FAULT_CRASH || fault->kind >= FAULT_CLOCK_STEP ||
                          fault->config->stagger_ns > 0;
    double noticed_ns = NOTICEABLE_TIMEOUTS * (double)bands->timeout_ns;
    struct band band = {.fault = number};
    for (size_t i = 0; band.share_high < 1; i++) {
        bool in_tail = i >= G_N_ELEMENTS(early_edges) + G_N_ELEMENTS(small_edges);
        band.longest_ns = in_tail ? tail_edge_ns(bands, fault, band.longest_ns) : edge_ns(bands, i);
        if (always_noticed && band.longest_ns <= noticed_ns)
            continue;
        band.noticeable = band.longest_ns > noticed_ns;
        band.share_low = band.share_high;
        band.share_high = isinf(band.longest_ns)
                              ? 1
                              : distribution_share_up_to(&fault->config->duration, band.longest_ns);
        add_band(bands, band);
    }
}

/* Half go by rate. The rest go evenly to the faults and within each to its bands, or else common
 * stalls would keep two rare crashes from ever meeting. */
static void share_extra_strikes(struct bands *bands)
{
    g_autofree int *bands_of_fault = g_new0(int, bands->plan->count);
    int faults = 0;
    for (guint i = 0; i < bands->all->len; i++)
        if (band_at(bands, i)->noticeable)
            faults += bands_of_fault[band_at(bands, i)->fault]++ == 0;
    for (guint i = 0; i < bands->all->len; i++) {
        struct band *band = band_at(bands, i);
        if (band->noticeable)
            band->extra_chance = 0.5 * band->rate_per_s / bands->rate_per_s[true] +
                                 0.5 / (faults * bands_of_fault[band->fault]);
    }
}

struct bands *bands_new(const struct fault_plan *plan, int64_t timeout_ns, int64_t fail_ns)
{
    struct bands *bands = g_new(struct bands, 1);
    *bands = (struct bands){
        plan, timeout_ns, fail_ns, g_array_new(FALSE, FALSE, sizeof(struct band)), {0}, 0};
    for (uint32_t fault = 0; fault < plan->count; fault++)
        split_fault(bands, fault);
    share_extra_strikes(bands);
    return bands;
}

void bands_free(struct bands *bands)
{
    if (bands)
        g_array_unref(bands->all);
    g_free(bands);
}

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

void bands_allot(struct bands *bands, int64_t rounds, double stretch_s)
{
    bands->rounds = rounds;
    /* Shared by rate. In a large cluster only the unnoticeable strikes are cheap enough. */
    static const int extra[2][REACHES] = {{4, 0, 1, 4}, {12, 0, 0, 0}};
    const int *shared_samples = extra[bands_are_large(bands)];
    double rate_per_s[REACHES] = {0};
    for (guint i = 0; i < bands->all->len; i++)
        rate_per_s[reach_of(bands, band_at(bands, i))] += band_at(bands, i)->rate_per_s;
    for (guint i = 0; i < bands->all->len; i++) {
        struct band *band = band_at(bands, i);
        enum reach reach = reach_of(bands, band);
        double share = 1 + shared_samples[reach] * band->rate_per_s / rate_per_s[reach];
        band->samples = llround((double)rounds * share);
        if (band->noticeable)
            band->samples += (int64_t)ceil(band->rate_per_s * stretch_s);
    }
}

double bands_quiet_s(const struct bands *bands)
{
    double heaviest_per_s[REACHES] = {0};
    for (guint i = 0; i < bands->all->len; i++) {
        const struct band *band = band_at(bands, i);
        double *heaviest = &heaviest_per_s[reach_of(bands, band)];
        *heaviest = fmax(*heaviest, band->rate_per_s / (double)band->samples);
    }
    int reach = REACH_FALSE_FAILOVER;
    while (reach > 0 && heaviest_per_s[reach] == 0)
        reach--;
    return 1 / heaviest_per_s[reach];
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
        if (band_at(bands, i)->noticeable == noticeable) {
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
        if (band_at(bands, i)->noticeable) {
            band = band_at(bands, i);
            left -= band->extra_chance;
        }
    }
    return band;
}
