#include "models/memcached/sampling/key_sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The hottest key of a stratum is about this many times as popular as its coldest. */
#define STRATUM_RATIO 8.0

/* Beside a larger sample the stand-ins hardly matter, and would take long to find. */
#define LARGEST_SHARE 0.99

struct key_sample key_sample_all(const struct traffic *traffic)
{
    double coldest = traffic->trace ? 1.0 / (double)traffic->trace->requests
                                    : traffic_key_share(traffic, traffic->key_count - 1);
    return (struct key_sample){traffic->key_count, .share = 1, .chance = 1,
                               .coldest_share = coldest, .stratum = traffic->popularity};
}

uint32_t key_sample_strata(const struct popularity *all)
{
    double strata = ceil(all->zipf * log(all->keys) / log(STRATUM_RATIO));
    return all->zipf > 0 ? (uint32_t)fmin(fmax(strata, 2), all->keys) : 1;
}

/* Ranks rise by one ratio from each stratum to the next, but none is empty. */
static uint32_t first_of(const struct popularity *all, uint32_t stratum, uint32_t strata)
{
    uint32_t first = 0;
    for (uint32_t i = 1; i <= stratum; i++)
        first = MAX(first + 1, (uint32_t)pow(all->keys, (double)i / strata));
    return stratum == strata ? all->keys : MIN(first, all->keys - (strata - stratum));
}

double key_sample_greatest_weight(const struct popularity *all, struct sample_size size)
{
    double coldest = all->keys - first_of(all, size.strata - 1, size.strata);
    return size.strata * fmax(1, coldest / size.keys);
}

struct placed_key {
    uint16_t homes[MOST_MIRRORS];
    uint32_t number;
};

static struct placed_key place_key(const struct deployment *deployment, uint32_t number)
{
    struct placed_key key = {.number = number};
    deployment_homes(deployment, number, key.homes);
    return key;
}

static int compare_places(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(struct placed_key));
}

static void put_key(struct key_sample *sample, uint32_t index, struct placed_key key,
                    uint32_t mirrors)
{
    sample->numbers[index] = key.number;
    memcpy(&sample->homes[(size_t)index * mirrors], key.homes, mirrors * sizeof *key.homes);
}

struct key_sample key_sample_draw(const struct deployment *deployment, struct sample_size size,
                                  uint32_t stratum, struct random *random)
{
    const struct popularity *all = &deployment->traffic.popularity;
    uint32_t from = first_of(all, stratum, size.strata),
             to = first_of(all, stratum + 1, size.strata);
    struct popularity within = popularity_sample(all, from, 1, to - from);
    size.keys = sample_size_keys(size, within.total_weight / all->total_weight / within.keys);
    uint32_t stride = (to - from - 1) / (size.keys * size.candidates_per_key) + 1;
    uint32_t first = from + popularity_draw(&within, random) % stride;
    uint32_t count = (to - first - 1) / stride + 1, step = (count - 1) / size.keys + 1;
    g_autofree struct placed_key *candidates = g_new(struct placed_key, count);
    for (uint32_t i = 0; i < count; i++)
        candidates[i] = place_key(deployment, first + i * stride);
    if (step > 1)
        qsort(candidates, count, sizeof *candidates, compare_places);

    double set_weight = popularity_sample(all, first, stride, count).total_weight;
    size_t room = size.keys + size.stand_ins;
    struct key_sample sample = {
        .stand_ins = size.stand_ins,
        .numbers = g_new(uint32_t, room),
        .homes = g_new(uint16_t, room * deployment->mirrors),
        .shares = g_new(float, size.keys),
        .chance = set_weight / within.total_weight / step / size.strata,
        .coldest_share = popularity_share(all, first + (count - 1) * stride),
        .first_of_stratum = from,
        .stratum = within,
    };
    for (uint32_t i = random_below(random, step); i < count; i += step, sample.count++) {
        put_key(&sample, sample.count, candidates[i], deployment->mirrors);
        sample.shares[sample.count] = (float)popularity_share(all, candidates[i].number);
        sample.share = fmin(1, sample.share + sample.shares[sample.count]);
    }
    for (uint32_t i = 0, key; i < size.stand_ins; i++) {
        do /* A part of the set has each node's due share, and so leaves the rest as it was. */
            key = popularity_draw(all, random);
        while (step == 1 && key >= first && key < to && (key - first) % stride == 0 &&
               sample.share < LARGEST_SHARE);
        put_key(&sample, sample.count + i, place_key(deployment, key), deployment->mirrors);
    }
    return sample;
}

void key_sample_clear(struct key_sample *sample)
{
    g_free(sample->numbers);
    g_free(sample->homes);
    g_free(sample->shares);
}
