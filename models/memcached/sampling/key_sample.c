#include "models/memcached/sampling/key_sample.h"

#include <math.h>

/* The hottest key of a band is about this many times as popular as its coldest. */
#define BAND_RATIO 3.0
#define SLIGHT_SHARE 0.01
/* Beside a larger sample the stand-ins hardly matter, and would take long to find. */
#define LARGEST_SHARE 0.99

struct key_sample key_sample_all(const struct traffic *traffic)
{
    double coldest = traffic->trace ? 1.0 / (double)traffic->trace->requests
                                    : traffic_key_share(traffic, traffic->key_count - 1);
    return (struct key_sample){traffic->key_count, .popularity = traffic->popularity, .share = 1,
                               .chance = 1, .coldest_share = coldest};
}

struct band {
    uint32_t from, to;
    struct popularity popularity;
    double share, chance;
};

static uint32_t band_end(const struct popularity *all, uint32_t from)
{
    return (uint32_t)fmin(fmax(floor((from + 1) * pow(BAND_RATIO, 1 / all->zipf)), from + 1),
                          all->keys);
}

static struct band band_at(const struct popularity *all, double position)
{
    /* Bands so cold that they hardly matter are drawn by their share alone. */
    int bands = 0;
    for (uint32_t from = 0;
         from < all->keys && popularity_sample(all, from, 1, all->keys - from).total_weight >
                                 SLIGHT_SHARE * all->total_weight;
         from = band_end(all, from))
        bands++;
    double even_chance = 1.0 / bands;
    struct band band = {0};
    for (; band.to < all->keys && position >= 0; bands--) {
        band.from = band.to;
        band.to = band_end(all, band.from);
        band.popularity = popularity_sample(all, band.from, 1, band.to - band.from);
        band.share = band.popularity.total_weight / all->total_weight;
        band.chance = (band.share + (bands > 0) * even_chance) / 2;
        position -= band.chance;
    }
    return band;
}

struct key_sample key_sample_draw(const struct traffic *traffic, uint32_t most, uint32_t stand_ins,
                                  uint32_t *numbers, double position, struct random *random)
{
    const struct popularity *all = &traffic->popularity;
    struct band band = band_at(all, position);
    uint32_t stride = (band.to - band.from - 1) / most + 1, to = band.to, key;
    uint32_t first = band.from + popularity_draw(&band.popularity, random) % stride;
    uint32_t count = (to - first - 1) / stride + 1;
    struct key_sample sample = {count, stand_ins, numbers,
                                .popularity = popularity_sample(all, first, stride, count)};
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = first + i * stride;
    sample.share = fmin(1, sample.popularity.total_weight / all->total_weight);
    sample.chance = band.chance * sample.share / band.share;
    sample.coldest_share = popularity_share(all, numbers[count - 1]);
    for (uint32_t i = 0; i < stand_ins; i++) {
        do
            key = popularity_draw(all, random);
        while (key >= first && key < to && (key - first) % stride == 0 &&
               sample.share < LARGEST_SHARE);
        numbers[count + i] = key;
    }
    return sample;
}
