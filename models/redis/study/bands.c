#include "models/redis/study/bands.h"

#include <math.h>

/* Bands end at these many timeouts, and then at these shares of the time to FAIL, around which the
 * chance of a failover climbs from 0 to 1: more steeply in a large cluster. */
static const double early_edges[] = {1.0 / 128, 1.0 / 32, 1.0 / 8, 0.5, 1};
static const double small_edges[] = {0.88, 1, 1.15, 1.7, INFINITY};
static const double large_edges[] = {0.8, 0.92, 1, 1.1, INFINITY};
#define NOTICEABLE_TIMEOUTS 0.5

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

static void split_fault(struct bands *bands, uint32_t number)
{
    const struct fault *fault = &bands->plan->faults[number];
    /* A crash or a step of the clock leaves its mark however brief it is. */
    bool always_noticed = fault->kind == FAULT_CRASH || fault->kind >= FAULT_CLOCK_STEP;
    double share_low = 0;
    double noticed_ns = NOTICEABLE_TIMEOUTS * (double)bands->timeout_ns;
    for (size_t i = 0; share_low < 1; i++) {
        double longest_ns = edge_ns(bands, i);
        if (always_noticed && longest_ns <= noticed_ns)
            continue;
        double share_high =
            isinf(longest_ns) ? 1 : distribution_share_up_to(&fault->config->duration, longest_ns);
        add_band(bands, (struct band){number, share_low, share_high, longest_ns,
                                      .noticeable = always_noticed || longest_ns > noticed_ns});
        share_low = share_high;
    }
}

struct bands *bands_new(const struct fault_plan *plan, int64_t timeout_ns, int64_t fail_ns)
{
    struct bands *bands = g_new(struct bands, 1);
    *bands = (struct bands){
        plan, timeout_ns, fail_ns, g_array_new(FALSE, FALSE, sizeof(struct band)), {0}, 0};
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
