#include "models/memcached/sampling/key_sample.h"

#include <math.h>

/* The hottest key of a stratum is about this many times as popular as its coldest. */
#define STRATUM_RATIO 3.0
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

struct key_stratum {
    uint32_t from, to;
    struct popularity popularity;
    double share, chance;
};

static uint32_t stratum_end(const struct popularity *all, uint32_t from)
{
    return (uint32_t)fmin(fmax(floor((from + 1) * pow(STRATUM_RATIO, 1 / all->zipf)), from + 1),
                          all->keys);
}

static struct key_stratum stratum_at(const struct popularity *all, double position)
{
    /* Strata so cold that they hardly matter are drawn by their share alone. */
    int strata = 0;
    for (uint32_t from = 0;
         from < all->keys && popularity_sample(all, from, 1, all->keys - from).total_weight >
                                 SLIGHT_SHARE * all->total_weight;
         from = stratum_end(all, from))
        strata++;
    double even_chance = 1.0 / strata;
    struct key_stratum stratum = {0};
    for (; stratum.to < all->keys && position >= 0; strata--) {
        stratum.from = stratum.to;
        stratum.to = stratum_end(all, stratum.from);
        stratum.popularity = popularity_sample(all, stratum.from, 1, stratum.to - stratum.from);
        stratum.share = stratum.popularity.total_weight / all->total_weight;
        stratum.chance = (stratum.share + (strata > 0) * even_chance) / 2;
        position -= stratum.chance;
    }
    return stratum;
}

struct key_sample key_sample_draw(const struct traffic *traffic, uint32_t most, uint32_t stand_ins,
                                  uint32_t *numbers, double position, struct random *random)
{
    const struct popularity *all = &traffic->popularity;
    struct key_stratum stratum = stratum_at(all, position);
    uint32_t stride = (stratum.to - stratum.from - 1) / most + 1, to = stratum.to, key;
    uint32_t first = stratum.from + popularity_draw(&stratum.popularity, random) % stride;
    uint32_t count = (to - first - 1) / stride + 1;
    struct key_sample sample = {count, stand_ins, numbers,
                                .popularity = popularity_sample(all, first, stride, count)};
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = first + i * stride;
    sample.share = fmin(1, sample.popularity.total_weight / all->total_weight);
    sample.chance = stratum.chance * sample.share / stratum.share;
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
