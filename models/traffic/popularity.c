#include "models/traffic/popularity.h"

#include <glib.h>
#include <math.h>

/* Past this rank the area under the curve, less its bend, is the sum of the weights to nine digits.
 */
enum { SUMMED_RANKS = 100 };

static double weight_at(double rank, double zipf)
{
    return zipf > 0 ? pow(rank, -zipf) : 1;
}

/* The area under the weight curve from rank 1, written to stay exact as zipf nears 1. */
static double area_to(double rank, double zipf)
{
    return zipf == 1 ? log(rank) : expm1((1 - zipf) * log(rank)) / (1 - zipf);
}

static double rank_with_area(double area, double zipf)
{
    if (fabs(1 - zipf) > 1e-3) /* Twice as quick, and as good this far from 1. */
        return pow(1 + (1 - zipf) * area, 1 / (1 - zipf));
    return exp(zipf == 1 ? area : log1p((1 - zipf) * area) / (1 - zipf));
}

struct popularity popularity_of(uint32_t keys, double zipf)
{
    struct popularity popularity = {
        .keys = keys,
        .zipf = zipf,
        .area_low = area_to(1.5, zipf) - 1,
        .area_high = area_to(keys + 0.5, zipf),
        .sure_distance = 2 - rank_with_area(area_to(2.5, zipf) - weight_at(2, zipf), zipf),
    };
    uint32_t summed = keys < SUMMED_RANKS ? keys : SUMMED_RANKS;
    double bend = zipf * (weight_at(summed + 0.5, zipf + 1) - weight_at(keys + 0.5, zipf + 1)) / 24;
    popularity.total_weight = popularity.area_high - area_to(summed + 0.5, zipf) - bend;
    for (uint32_t rank = summed; rank > 0; rank--)
        popularity.total_weight += weight_at(rank, zipf);
    return popularity;
}

double popularity_share(const struct popularity *popularity, uint32_t key)
{
    return weight_at(key + 1.0, popularity->zipf) / popularity->total_weight;
}

/* Rejection-inversion (Hoermann and Derflinger, 1996). The strip around a rank has a little more
 * area than the rank's weight, so a point is drawn under the curve and the excess is rejected. */
uint32_t popularity_draw(const struct popularity *popularity, struct random *random)
{
    double zipf = popularity->zipf;
    if (zipf == 0)
        return random_below(random, popularity->keys);
    for (;;) {
        double area = popularity->area_low +
                      random_unit(random) * (popularity->area_high - popularity->area_low);
        double position = rank_with_area(area, zipf);
        uint32_t rank =
            position < popularity->keys ? MAX(1, (uint32_t)(position + 0.5)) : popularity->keys;
        if (rank - position <= popularity->sure_distance ||
            area >= area_to(rank + 0.5, zipf) - weight_at(rank, zipf))
            return rank - 1;
    }
}
