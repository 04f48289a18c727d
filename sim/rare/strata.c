#include "sim/rare/strata.h"

#include <math.h>

#include "sim/world/faults.h"

/* Edges are a factor of 4 apart, and finer where outcomes turn on the length. */
enum { EDGE_RATIO = 4, LOWEST_POWER = -8, HIGHEST_POWER = 12, THRESHOLD_STEPS = 6 };
enum { MEAN_POINTS = 32 };
/* The strata at either end are joined for as long as they hold under this share of the time in
 * force. At the long end that goes by the square of the length, as the harm of overlaps does. */
#define THIN_SHARE 0.01
#define THIN_RATE_PER_S (1e-4 * NS_PER_S / NS_PER_YEAR)
/* No study has the samples to bound a chance below this as tightly as a rule that gives it. */
#define UNSEEABLE_CHANCE 1e-5
/* Keeps the sums of times within the calendar. */
#define LONGEST_NS (20.0 * NS_PER_YEAR)

int64_t stratum_length_ns(const struct stratum *stratum, double position)
{
    if (!stratum->fault)
        return (int64_t)stratum->mean_ns;
    const struct distribution *lengths = &stratum->fault->config->duration;
    if (lengths->kind == DISTRIBUTION_ABSENT)
        return TIME_NEVER;
    double share_above = stratum->share_above + (1 - position) * stratum->share;
    return llround(fmin(distribution_upper_quantile_ns(lengths, share_above), LONGEST_NS));
}

/* The occurrences that last longer than from_ns, and at most to_ns. */
static struct stratum stratum_between(const struct fault *fault, double from_ns, double to_ns)
{
    const struct distribution *lengths = &fault->config->duration;
    struct stratum stratum = {.fault = fault,
                              .share_above = distribution_share_above(lengths, to_ns)};
    double share_from = from_ns < 0 ? 1 : distribution_share_above(lengths, from_ns);
    stratum.share = share_from - stratum.share_above;
    stratum.rate_per_s = fault_rate_per_s(fault) * stratum.share;
    if (stratum.share <= 0 || faults_is_instant(fault))
        return stratum;
    stratum.shortest_ns = fmax(from_ns, (double)stratum_length_ns(&stratum, 1e-12));
    stratum.longest_ns = fmin(to_ns, (double)stratum_length_ns(&stratum, 1 - 1e-12));
    for (int i = 0; i < MEAN_POINTS; i++)
        stratum.mean_ns += (double)stratum_length_ns(&stratum, (i + 0.5) / MEAN_POINTS);
    stratum.mean_ns /= MEAN_POINTS;
    return stratum;
}

static int compare_edges(const void *one, const void *other)
{
    double first = *(const double *)one, second = *(const double *)other;
    return (first > second) - (first < second);
}

/* From below 0 to infinity. */
static GArray *all_edges_ns(const struct sampler_setup *setup, double minor_ns)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(double));
    double threshold_ns = (double)setup->threshold_ns;
    double scale_ns = threshold_ns ? threshold_ns : (double)MAX(setup->recovery_ns, NS_PER_S);
    const double fixed_ns[] = {-1, minor_ns, threshold_ns / 2, INFINITY};
    g_array_append_vals(edges, fixed_ns, G_N_ELEMENTS(fixed_ns));
    for (int power = LOWEST_POWER; power <= HIGHEST_POWER; power++)
        g_array_append_vals(edges, &(double){scale_ns * pow(EDGE_RATIO, power)}, 1);
    for (int step = 1; threshold_ns && step < THRESHOLD_STEPS; step++)
        g_array_append_vals(
            edges, &(double){scale_ns * pow(EDGE_RATIO, (double)step / THRESHOLD_STEPS)}, 1);
    g_array_sort(edges, compare_edges);
    return edges;
}

static void split_fault(GArray *strata, const struct sampler_setup *setup,
                        const struct fault *fault)
{
    int64_t limit_ns = setup->fast_forwards && !setup->exact
                           ? setup->type->minor_limit_ns(setup->setup, fault)
                           : -1;
    double minor_ns = limit_ns == TIME_NEVER ? INFINITY : (double)limit_ns;
    g_autoptr(GArray) edges = all_edges_ns(setup, minor_ns);
    const double *edges_ns = (const double *)edges->data;
    /* The mean length and mean squared length, counting what lies below each edge. */
    g_autofree double *means = g_new0(double, edges->len), *squares = g_new0(double, edges->len);
    guint last = edges->len - 1;
    for (guint i = 1; i <= last; i++) {
        struct stratum part = stratum_between(fault, edges_ns[i - 1], edges_ns[i]);
        means[i] = means[i - 1] + part.share * part.mean_ns;
        squares[i] = squares[i - 1] + part.share * part.mean_ns * part.mean_ns;
    }
    double from_ns = -1;
    for (guint i = 1; i <= last; i++) {
        double to_ns = edges_ns[i];
        struct stratum stratum = stratum_between(fault, from_ns, to_ns);
        bool thin_below = means[i] < THIN_SHARE * means[last] &&
                          (!setup->threshold_ns || to_ns < (double)setup->threshold_ns / 2);
        bool thin_above = squares[last] - squares[i - 1] < THIN_SHARE * squares[last] &&
                          stratum_between(fault, from_ns, INFINITY).rate_per_s < THIN_RATE_PER_S;
        if (i < last && to_ns != minor_ns && (thin_below || thin_above))
            continue;
        stratum.kind = to_ns <= minor_ns ? STRATUM_MINOR : STRATUM_MAJOR;
        if (stratum.rate_per_s > 0)
            g_array_append_val(strata, stratum);
        from_ns = to_ns;
    }
}

struct strata strata_new(const struct sampler_setup *setup)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct stratum));
    for (uint32_t i = 0; setup->faults && i < setup->faults->count; i++)
        if (setup->faults->faults[i].config->every_ns)
            split_fault(all, setup, &setup->faults->faults[i]);
    double span_ns = (double)setup->background_ns;
    struct stratum background = {STRATUM_BACKGROUND,         NULL, 0, 1, span_ns, span_ns, span_ns,
                                 NS_PER_S / fmax(span_ns, 1)};
    if (setup->background_ns && setup->fast_forwards && !setup->exact)
        g_array_append_val(all, background);
    struct strata strata = {.count = (int)all->len};
    strata.items = (struct stratum *)g_array_free(all, FALSE);
    for (int i = 0; i < strata.count; i++)
        strata.rate_per_s[strata.items[i].kind] += strata.items[i].rate_per_s;
    return strata;
}

void strata_clear(struct strata *strata)
{
    g_clear_pointer(&strata->items, g_free);
}

int strata_draw(const struct strata *strata, enum stratum_kind kind, struct random *random)
{
    double left = random_unit(random) * strata->rate_per_s[kind];
    int drawn = 0;
    for (int i = 0; i < strata->count && left > 0; i++) {
        if (strata->items[i].kind == kind) {
            drawn = i;
            left -= strata->items[i].rate_per_s;
        }
    }
    return drawn;
}

double strata_busy_share(const struct strata *strata, const struct sampler_setup *setup)
{
    double load = 0;
    for (int i = 0; i < strata->count; i++)
        if (strata->items[i].kind == STRATUM_MAJOR)
            load += stratum_load(&strata->items[i], setup->recovery_ns);
    return -expm1(-load);
}

double stratum_part_of_fault(const struct stratum *stratum, const struct strata *strata,
                             const struct sampler_setup *setup)
{
    double all = 0;
    for (const struct stratum *each = strata->items; each < strata->items + strata->count; each++)
        if (each->fault == stratum->fault && each->kind == stratum->kind)
            all += sqrt(stratum_load(each, MAX(setup->recovery_ns, 1)));
    return sqrt(stratum_load(stratum, MAX(setup->recovery_ns, 1))) / all;
}

double stratum_occurrences_met(const struct stratum *stratum, const struct strata *strata,
                               const struct sampler_setup *setup)
{
    double span_ns = fmin(stratum->mean_ns,
                          setup->run->duration_ns ? (double)setup->run->duration_ns : INFINITY);
    return 1 + (stratum->kind == STRATUM_MAJOR) * strata->rate_per_s[STRATUM_MAJOR] * span_ns /
                   NS_PER_S;
}

struct stratum_unseen stratum_unseen(const struct stratum *stratum,
                                     const struct sampler_setup *setup, int metric, double y_per_s)
{
    if (!metric_kind_is_harm(setup->metrics[metric].kind) ||
        (stratum->kind != STRATUM_MAJOR && !(setup->minor_metrics >> metric & 1)))
        return (struct stratum_unseen){0};
    const struct system_type *type = setup->type;
    struct unseen_harm harm = type->unseen(setup->setup, stratum->fault, stratum->shortest_ns,
                                           stratum->longest_ns, metric);
    struct unseen_meeting meeting = {0};
    if (type->unseen_meeting)
        meeting = type->unseen_meeting(setup->setup, stratum->fault, stratum->shortest_ns,
                                       stratum->longest_ns, metric);
    double most_per_s = stratum->rate_per_s * harm.chance * fmax(harm.size, meeting.size);
    if (most_per_s <= 0.1 * setup->metrics[metric].negligible * y_per_s ||
        (y_per_s > 0 && harm.chance < UNSEEABLE_CHANCE))
        return (struct stratum_unseen){.neglected_per_s = most_per_s};
    return (struct stratum_unseen){harm.size, .meeting = meeting};
}
