#include "sim/study/search.h"

#include <math.h>

#define STEP 1.002
#define CLOSE_BY 1.15
#define WORTH_SAVING 1.01
/* Stands in for a strain of 0, so that a cliff between two probes is looked for between them. */
#define UNSEEN_STRAIN 0.01

static const struct probe *probe_at(const GArray *probes, guint index)
{
    return &g_array_index(probes, struct probe, index);
}

static guint count_below(const GArray *probes, double setting)
{
    guint count = 0;
    while (count < probes->len && probe_at(probes, count)->setting < setting)
        count++;
    return count;
}

void search_add(GArray *probes, struct probe probe)
{
    for (guint i = probes->len; i-- > 0;) {
        const struct probe *old = probe_at(probes, i);
        bool close = fabs(log(old->setting / probe.setting)) < log(CLOSE_BY);
        if (old->setting == probe.setting ||
            (close && probe.precise && !old->precise && i > 0 && i + 1 < probes->len))
            g_array_remove_index(probes, i);
    }
    g_array_insert_val(probes, count_below(probes, probe.setting), probe);
}

static double between(double from, double to, double share)
{
    return pow(from, 1 - share) * pow(to, share);
}

struct probe search_at(const GArray *probes, double setting)
{
    guint index = count_below(probes, setting);
    if (index == 0 || index == probes->len)
        return *probe_at(probes, index ? index - 1 : 0);
    const struct probe *from = probe_at(probes, index - 1), *to = probe_at(probes, index);
    double share = log(setting / from->setting) / log(to->setting / from->setting);
    struct probe probe = {setting, between(from->cost, to->cost, share),
                          between(from->cost_low, to->cost_low, share),
                          between(from->cost_high, to->cost_high, share), .precise = false};
    for (int limit = 0; limit < SEARCH_LIMITS; limit++) {
        double near = from->strains[limit], far = to->strains[limit];
        if (near > 0 || far > 0)
            probe.strains[limit] =
                between(fmax(near, UNSEEN_STRAIN), fmax(far, UNSEEN_STRAIN), share);
    }
    return probe;
}

double probe_strain(const struct probe *probe)
{
    double worst = 0;
    for (int limit = 0; limit < SEARCH_LIMITS; limit++)
        worst = fmax(worst, probe->strains[limit]);
    return worst;
}

/* The probes themselves, and small steps between them. */
static GArray *curve_through(const GArray *probes)
{
    GArray *curve = g_array_new(FALSE, FALSE, sizeof(struct probe));
    for (guint i = 0; i < probes->len; i++) {
        g_array_append_vals(curve, probe_at(probes, i), 1);
        double from = probe_at(probes, i)->setting;
        double to = probe_at(probes, MIN(i + 1, probes->len - 1))->setting;
        for (int steps = 1; from * pow(STEP, steps) < to; steps++) {
            struct probe probe = search_at(probes, from * pow(STEP, steps));
            g_array_append_val(curve, probe);
        }
    }
    return curve;
}

static bool is_allowed(const struct probe *probe)
{
    return probe_strain(probe) <= 1;
}

struct choice search_choose(const GArray *probes)
{
    g_autoptr(GArray) curve = curve_through(probes);
    const struct probe *nearest = probe_at(curve, 0);
    double least_cost_high = INFINITY;
    for (guint i = 0; i < curve->len; i++) {
        const struct probe *probe = probe_at(curve, i);
        if (probe_strain(probe) < probe_strain(nearest))
            nearest = probe;
        if (is_allowed(probe))
            least_cost_high = fmin(least_cost_high, probe->cost_high);
    }
    if (!is_allowed(nearest))
        return (struct choice){false, nearest->setting, nearest->setting, nearest->cost_high};
    const struct probe *chosen = probe_at(curve, 0);
    while (!is_allowed(chosen) || chosen->cost_low > WORTH_SAVING * least_cost_high)
        chosen++;
    const struct probe *last = chosen;
    while (last < probe_at(curve, curve->len - 1) && is_allowed(last + 1) &&
           last[1].cost_low <= SEARCH_AS_GOOD * chosen->cost_high)
        last++;
    return (struct choice){true, chosen->setting, last->setting, last->cost_high};
}
