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

/* Measured in strides, the ranks of the keys lie 1 apart, and their weights keep their proportions.
 */
static struct popularity popularity_among(uint32_t keys, double zipf, uint32_t first_key,
                                          uint32_t stride)
{
    double first = (first_key + 1.0) / stride, end = first + keys - 0.5;
    struct popularity popularity = {
        .keys = keys,
        .zipf = zipf,
        .first_rank = first,
        .first_area = area_to(first + 0.5, zipf),
        .area_high = area_to(end, zipf),
        .sure_distance =
            first + 1 -
            rank_with_area(area_to(first + 1.5, zipf) - weight_at(first + 1, zipf), zipf),
    };
    popularity.area_low = popularity.first_area - weight_at(first, zipf);
    uint32_t summed = MIN(keys, SUMMED_RANKS);
    double rest = first + summed - 0.5;
    double bend = zipf * (weight_at(rest, zipf + 1) - weight_at(end, zipf + 1)) / 24;
    double weight = popularity.area_high - area_to(rest, zipf) - bend;
    while (summed > 0)
        weight += weight_at(first + --summed, zipf);
    popularity.total_weight = weight * weight_at(stride, zipf);
    return popularity;
}

struct popularity popularity_of(uint32_t keys, double zipf)
{
    return popularity_among(keys, zipf, 0, 1);
}

struct popularity popularity_sample(const struct popularity *all, uint32_t first_key,
                                    uint32_t stride, uint32_t count)
{
    return popularity_among(count, all->zipf, first_key, stride);
}

double popularity_share(const struct popularity *popularity, uint32_t key)
{
    return weight_at(key + 1.0, popularity->zipf) / popularity->total_weight;
}

/* Rejection-inversion (Hoermann and Derflinger, 1996). The strip around a rank has a little more
 * area than the rank's weight, so a point is drawn under the curve and the excess is rejected. */
static G_GNUC_NO_INLINE uint32_t draw_place(const struct popularity *popularity,
                                            struct random *random)
{
    double zipf = popularity->zipf;
    for (;;) {
        double area = popularity->area_low +
                      random_unit(random) * (popularity->area_high - popularity->area_low);
        if (area <= popularity->first_area)
            return 0;
        double position = rank_with_area(area, zipf);
        double rounded = position - popularity->first_rank + 0.5;
        uint32_t place = rounded < popularity->keys ? (uint32_t)rounded : popularity->keys - 1;
        double rank = popularity->first_rank + place;
        if (rank - position <= popularity->sure_distance ||
            area >= area_to(rank + 0.5, zipf) - weight_at(rank, zipf))
            return place;
    }
}

uint32_t popularity_draw(const struct popularity *popularity, struct random *random)
{
    return popularity->zipf == 0 ? random_below(random, popularity->keys)
                                 : draw_place(popularity, random);
}
