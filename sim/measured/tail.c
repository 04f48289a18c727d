#include "sim/measured/tail.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_roots.h>
#include <math.h>

#include "sim/settings/quantity.h"

enum {
    FEWEST_IN_TAIL = 10,
    FEWEST_SEEN = 5, /* Samples past a length that show its chance without any fit. */
    SHAPE_STEPS = 200,
    SCALE_STEPS = 10, /* To each side of the best. */
    LARGEST_GROWTH = 4096,
};
#define HEAVIEST_SHAPE 2.0
#define WORST_MISFIT 1.5 /* A true law seldom passes it. */
#define VAGUE_RATIO 1000
#define LEAST_CREDIBLE 1e-3

/* The longest samples, and a shape on trial. Lengths are in units of the threshold below them. */
struct excesses {
    const double *samples_ns;
    size_t count;
    double threshold_ns, shape;
};

struct fit {
    double shape, scale, log_likelihood;
};

static struct excesses excesses_of(const struct distribution *samples, size_t count)
{
    const double *first = samples->samples_ns + samples->sample_count - count;
    return (struct excesses){first, count, .threshold_ns = first[-1]};
}

static double excess(const struct excesses *excesses, size_t index)
{
    return excesses->samples_ns[index] / excesses->threshold_ns - 1;
}

/* Minus the logarithm of the chance of an excess greater than `over`. */
static double hazard(double shape, double scale, double over)
{
    return shape > 0 ? log1p(shape * over / scale) / shape : over / scale;
}

/* Has the sign of the likelihood's slope in the scale, and falls as the scale grows. */
static double scale_score(double scale, void *context)
{
    const struct excesses *excesses = context;
    double sum = 0;
    for (size_t i = 0; i < excesses->count; i++)
        sum += excess(excesses, i) / (scale + excesses->shape * excess(excesses, i));
    return (1 + excesses->shape) * sum - (double)excesses->count;
}

static double best_scale(struct excesses *excesses)
{
    gsl_function score = {scale_score, excesses};
    gsl_root_fsolver *solver = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
    gsl_root_fsolver_set(solver, &score, excess(excesses, 0) / 2,
                         excess(excesses, excesses->count - 1) * 2);
    while (gsl_root_test_interval(gsl_root_fsolver_x_lower(solver),
                                  gsl_root_fsolver_x_upper(solver), 0, 1e-9) == GSL_CONTINUE)
        gsl_root_fsolver_iterate(solver);
    double scale = gsl_root_fsolver_root(solver);
    gsl_root_fsolver_free(solver);
    return scale;
}

static struct fit fit_of(const struct excesses *excesses, double shape, double scale)
{
    struct fit fit = {shape, scale, 0};
    for (size_t i = 0; i < excesses->count; i++)
        fit.log_likelihood -= log(scale) + (1 + shape) * hazard(shape, scale, excess(excesses, i));
    return fit;
}

/* Fills in the best fit of each shape, and returns the best of all. */
static struct fit profile(struct excesses excesses, struct fit fits[SHAPE_STEPS + 1])
{
    struct fit best = {.log_likelihood = -INFINITY};
    for (int step = 0; step <= SHAPE_STEPS; step++) {
        excesses.shape = HEAVIEST_SHAPE * step / SHAPE_STEPS;
        struct fit fit = fit_of(&excesses, excesses.shape, best_scale(&excesses));
        fits[step] = fit;
        best = fit.log_likelihood > best.log_likelihood ? fit : best;
    }
    return best;
}

/* Anderson and Darling's distance between the samples and a fit, which stresses both ends. */
static double misfit(struct excesses excesses, struct fit fit)
{
    double count = (double)excesses.count, sum = 0;
    for (size_t i = 0; i < excesses.count; i++) {
        double rank = 2 * (double)i + 1, past = hazard(fit.shape, fit.scale, excess(&excesses, i));
        sum += rank * log(-expm1(-past)) - (2 * count - rank) * past;
    }
    return -count - sum / count;
}

/* The tail may not part equal samples. It gives them up if it can, and else takes them in. */
static size_t count_at_a_gap(const struct distribution *samples, size_t wanted)
{
    const double *end = samples->samples_ns + samples->sample_count;
    for (size_t count = wanted; count >= FEWEST_IN_TAIL; count--)
        if (*(end - count) != *(end - count - 1))
            return count;
    while (wanted < samples->sample_count && *(end - wanted) == *(end - wanted - 1))
        wanted++;
    return wanted;
}

/* Everyday delays and real stalls follow different laws, so a tail that fits badly is halved until
 * it holds only the latter. The last is kept unless it makes the longest sample incredible. */
bool tail_fit(struct distribution *samples)
{
    size_t total = samples->sample_count;
    if (total < TAIL_FEWEST_SAMPLES)
        return false;
    const double *end = samples->samples_ns + total;
    /* A falling share, so that more data moves the threshold out to where the tail's law holds. */
    for (size_t wanted = MIN(total / 5, (size_t)(3 * sqrt((double)total)));; wanted /= 2) {
        size_t count = count_at_a_gap(samples, MAX(FEWEST_IN_TAIL, wanted));
        if (count == total || *(end - count - 1) == 0 || *(end - count) == end[-1])
            return false;
        struct excesses excesses = excesses_of(samples, count);
        struct fit fits[SHAPE_STEPS + 1];
        struct fit best = profile(excesses, fits);
        bool credible =
            (double)count * exp(-hazard(best.shape, best.scale, excess(&excesses, count - 1))) >
            LEAST_CREDIBLE;
        if (wanted > FEWEST_IN_TAIL && (!credible || misfit(excesses, best) > WORST_MISFIT))
            continue;
        if (credible) {
            samples->tail_count = count;
            samples->tail_scale = best.scale;
            samples->shape = best.shape;
        }
        return credible;
    }
}

static double chance_past(const struct distribution *samples, struct fit fit, double length_ns)
{
    double over = length_ns / excesses_of(samples, samples->tail_count).threshold_ns - 1;
    return (double)samples->tail_count / (double)samples->sample_count *
           exp(-hazard(fit.shape, fit.scale, over));
}

static size_t count_above(const struct distribution *samples, double length_ns)
{
    size_t total = samples->sample_count, seen = 0;
    while (seen < total && samples->samples_ns[total - 1 - seen] > length_ns)
        seen++;
    return seen;
}

/* The factor for a rate, estimated from so many events, that lowers the log-likelihood by `loss`.
 * `sign` is that of its logarithm. */
static double rate_factor(size_t events, double loss, double sign)
{
    return exp(sign * sqrt(2 * loss / (double)events));
}

/* The longest samples that a tail could stand for at all, however badly; 0 if all are alike. */
static size_t count_for_any_tail(const struct distribution *samples)
{
    size_t total = samples->sample_count;
    size_t count =
        count_above(samples, samples->samples_ns[total - 1 - MIN(FEWEST_IN_TAIL, total - 1)]);
    while (count > 0 && samples->samples_ns[total - 1 - count] == 0)
        count = count_above(samples, samples->samples_ns[total - count]);
    return count;
}

/* The log-likelihood may fall by `leeway`. What the shape and the scale leave goes to the rate. */
static double refit_within(struct distribution *samples, double length_ns, double sign,
                           double leeway)
{
    size_t seen = count_above(samples, length_ns);
    if (sign > 0 && samples->tail_count == 0 && seen < FEWEST_SEEN)
        samples->tail_count = count_for_any_tail(samples);
    if (samples->tail_count == 0 || seen > samples->tail_count)
        return rate_factor(seen ? seen : samples->sample_count, leeway, sign);
    struct excesses excesses = excesses_of(samples, samples->tail_count);
    struct fit fits[SHAPE_STEPS + 1];
    double least_likelihood = profile(excesses, fits).log_likelihood - leeway;
    double over = fmax(0, length_ns / excesses.threshold_ns - 1), furthest = -INFINITY, factor = 1;
    for (const struct fit *ridge = fits; ridge <= fits + SHAPE_STEPS; ridge++) {
        /* In the scale's logarithm, a little more than the leeway allows. */
        double reach = 1.3 * sqrt(2 * leeway * (1 + 2 * ridge->shape) / (double)excesses.count);
        for (int step = 0; step <= SCALE_STEPS && ridge->log_likelihood >= least_likelihood;
             step++) {
            struct fit fit = fit_of(&excesses, ridge->shape,
                                    ridge->scale * exp(sign * reach * step / SCALE_STEPS));
            if (fit.log_likelihood < least_likelihood)
                break;
            double its_factor =
                rate_factor(excesses.count, fit.log_likelihood - least_likelihood, sign);
            double distance = sign * (log(its_factor) - hazard(fit.shape, fit.scale, over));
            if (distance > furthest) {
                furthest = distance;
                factor = its_factor;
                samples->shape = fit.shape;
                samples->tail_scale = fit.scale;
            }
        }
    }
    return factor;
}

const char *const tail_fit_sides[] = {"best", "lightest", "heaviest", NULL};

static double usual_leeway(void)
{
    return gsl_cdf_chisq_Pinv(0.95, 1) / 2;
}

double tail_refit(struct distribution *samples, double length_ns, enum tail_fit_side side)
{
    return side == FIT_BEST
               ? 1
               : refit_within(samples, length_ns, side == FIT_HEAVIEST ? 1 : -1, usual_leeway());
}

/* For each event at the measured rate. */
static double bounding_chance(struct distribution samples, double length_ns, double sign,
                              double leeway)
{
    double factor = refit_within(&samples, length_ns, sign, leeway);
    return factor * distribution_share_above(&samples, length_ns);
}

/* More samples of the same pattern multiply the log-likelihood, and so divide the leeway. */
double tail_growth_needed(const struct distribution *samples, double length_ns, double factor)
{
    double wanted = bounding_chance(*samples, length_ns, 1, usual_leeway()) / factor;
    for (int growth = 2; growth <= LARGEST_GROWTH; growth += growth / 2)
        if (bounding_chance(*samples, length_ns, 1, usual_leeway() / growth) <= wanted)
            return growth;
    return INFINITY;
}

/* For a length within the fitted tail. */
static char *describe_fit(const struct distribution *samples, double length_ns)
{
    struct fit best = {samples->shape, samples->tail_scale, 0};
    double chance = chance_past(samples, best, length_ns);
    double low = bounding_chance(*samples, length_ns, -1, usual_leeway());
    double high = bounding_chance(*samples, length_ns, 1, usual_leeway());
    double longest_ns = samples->samples_ns[samples->sample_count - 1];
    double unseen = length_ns < longest_ns ? chance_past(samples, best, longest_ns) / chance : 1;
    return g_strdup_printf(
        "a tail fitted to the longest %zu gives that a chance of %.2g (%.2g to "
        "%.2g over the plausible fits), and %.0f%% of it rests on "
        "extrapolation past the longest%s",
        samples->tail_count, chance, low, high, 100 * unseen,
        high > VAGUE_RATIO * low ? "; that is little more than a guess, so watch for longer" : "");
}

static char *describe_basis(const struct distribution *samples, double length_ns, size_t seen)
{
    if (samples->tail_count > 0 && seen <= samples->tail_count)
        return describe_fit(
            samples, fmax(length_ns, excesses_of(samples, samples->tail_count).threshold_ns));
    if (seen >= FEWEST_SEEN)
        return g_strdup("how often that happens is measured, not extrapolated");
    struct distribution trial = *samples;
    if (tail_fit(&trial))
        return g_strdup("too little to go on, as nothing longer than was measured is ever drawn; "
                        "add 'tail: fitted' beside 'file' or 'samples'");
    return g_strdup_printf("too little data, since fitting a tail takes at least %d that vary; "
                           "watch for longer",
                           TAIL_FEWEST_SAMPLES);
}

char *tail_judge(const struct distribution *distribution, double length_ns)
{
    if (distribution->kind != DISTRIBUTION_SAMPLES)
        return NULL;
    size_t total = distribution->sample_count, seen = count_above(distribution, length_ns);
    g_autofree char *length = quantity_format(PARAM_DURATION, length_ns);
    g_autofree char *longest = quantity_format(PARAM_DURATION, distribution->samples_ns[total - 1]);
    g_autofree char *basis = describe_basis(distribution, length_ns, seen);
    return g_strdup_printf(
        "%zu of the %zu measured durations passed %s, and the longest was %s: %s", seen, total,
        length, longest, basis);
}
