/* popularity.h: which key a request names. Key n, from 0, has weight (n + 1)^-zipf. */
#pragma once
#include "sim/kernel/random.h"

struct popularity {
    uint32_t keys;
    double zipf; /* 0 is uniform. */
    double total_weight;
    double first_rank, first_area, area_low, area_high, sure_distance; /* See draw_place. */
};

/* Takes constant time and memory, however many keys there are. */
struct popularity popularity_of(uint32_t keys, double zipf);
/* Among `count` keys, `stride` apart, from first_key on. It draws their places in that list. */
struct popularity popularity_sample(const struct popularity *all, uint32_t first_key,
                                    uint32_t stride, uint32_t count);
double popularity_share(const struct popularity *popularity, uint32_t key);
uint32_t popularity_draw(const struct popularity *popularity, struct random *random);
