#include "models/traffic/working_set.h"

#include <glib.h>
#include <gsl/gsl_interp.h>
#include <math.h>

/* Keys whose ranks are within this ratio are taken to be alike. */
#define RANK_RATIO 1.03
#define LEAST_UNUSED_SHARE 1e-12
enum { POINTS = 256 };

/* On these scales the curve is nearly straight, and quite so if the keys are uniform. */
struct working_set {
    double scaled_shares[POINTS], log_operations[POINTS];
};

static double scaled(double share)
{
    return log(-log1p(-fmin(share, 1 - LEAST_UNUSED_SHARE)));
}

static double used_share(const struct popularity *popularity, double operations)
{
    double used = 0;
    for (uint32_t from = 0, to; from < popularity->keys; from = to) {
        to = (uint32_t)fmin(from * RANK_RATIO + 1, popularity->keys);
        double share = popularity_share(popularity, from + (to - from - 1) / 2) +
                       popularity_share(popularity, from + (to - from) / 2);
        used -= (to - from) * expm1(-operations * share / 2);
    }
    return used / popularity->keys;
}

struct working_set *working_set_new(const struct popularity *popularity)
{
    struct working_set *set = g_new(struct working_set, 1);
    double coldest = popularity_share(popularity, popularity->keys - 1);
    double last = log(-log(LEAST_UNUSED_SHARE) / 2) - log(coldest);
    for (int i = 0; i < POINTS; i++) {
        set->log_operations[i] = last * i / (POINTS - 1);
        set->scaled_shares[i] = scaled(used_share(popularity, exp(set->log_operations[i])));
    }
    return set;
}

void working_set_free(struct working_set *set)
{
    g_free(set);
}

double working_set_operations(const struct working_set *set, double share)
{
    if (share >= 1)
        return INFINITY;
    const double *xs = set->scaled_shares, *ys = set->log_operations;
    double x = scaled(share);
    size_t i = gsl_interp_bsearch(xs, x, 0, POINTS - 1);
    return exp(ys[i] + (ys[i + 1] - ys[i]) * (x - xs[i]) / (xs[i + 1] - xs[i]));
}
