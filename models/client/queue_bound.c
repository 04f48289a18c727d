#include "models/client/queue_bound.h"

#include <math.h>

enum {
    NEVER = 40,    /* Not even a year of a million requests a second meets a chance of e^-40. */
    HALVINGS = 48, /* Service times rarer than 2^-48 are left out. */
};

/* At least (E[exp(decay * service)] - 1) / decay: the mean, and the rest rounded up in bands. */
static double effective_service_ns(const struct distribution *service, double decay_per_ns)
{
    double sum_ns = distribution_mean_ns(service);
    for (int band = 1; band <= HALVINGS; band++) {
        double share = ldexp(1, -band);
        double exponent = decay_per_ns * distribution_quantile_ns(service, 1 - share);
        sum_ns += share * (expm1(exponent) - exponent) / decay_per_ns;
    }
    return sum_ns;
}

double queue_decay_per_ns(double limit_ns)
{
    return NEVER / limit_ns;
}

bool queue_stays_under(const struct distribution *service, double rate_per_ns, double limit_ns)
{
    return rate_per_ns * effective_service_ns(service, queue_decay_per_ns(limit_ns)) < 1;
}
