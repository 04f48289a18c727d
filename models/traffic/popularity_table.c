/* The keys are cut into bands of nearly equal popularity. A band is drawn as if all its keys were
 * as popular as its first, by a guide table (Chen and Asau, 1974), and the excess is rejected. */
#include "models/traffic/popularity_table.h"

#include <glib.h>
#include <math.h>

enum {
    RANKS_PER_KEY = 32, /* A band has one key for each so many of its rank. */
    MOST_BANDS = 1024,  /* Enough for 2^32 keys. */
    GUIDES = 8192,
};

struct popularity_table {
    double zipf;
    uint16_t guides[GUIDES]; /* The first band that ends after so many parts of the whole. */
    struct band {
        double end;        /* The chance of this band or an earlier one. */
        double least_kept; /* The popularity of its last key over that of its first. */
        uint32_t first, count;
    } bands[MOST_BANDS];
};

static double relative_popularity(double zipf, uint32_t first, uint32_t key)
{
    return pow((first + 1.0) / (key + 1.0), zipf);
}

struct popularity_table *popularity_table_new(const struct popularity *all)
{
    struct popularity_table *table = g_new(struct popularity_table, 1);
    table->zipf = all->zipf;
    uint32_t bands = 0;
    double total = 0;
    for (uint32_t first = 0, count; first < all->keys; first += count) {
        count = MIN(1 + first / RANKS_PER_KEY, all->keys - first);
        total += count * relative_popularity(all->zipf, 0, first);
        table->bands[bands++] = (struct band){
            total, relative_popularity(all->zipf, first, first + count - 1), first, count};
    }
    for (uint32_t band = 0, guide = 0; band < bands; band++) {
        table->bands[band].end /= total;
        while (guide < table->bands[band].end * GUIDES)
            table->guides[guide++] = (uint16_t)band;
    }
    return table;
}

uint32_t popularity_table_draw(const struct popularity_table *table, struct random *random)
{
    for (;;) {
        double place = random_unit(random);
        const struct band *band = &table->bands[table->guides[(int)(place * GUIDES)]];
        while (band->end <= place)
            band++;
        uint32_t key = band->first + random_below(random, band->count);
        double luck = random_unit(random);
        if (G_LIKELY(luck < band->least_kept) ||
            luck < relative_popularity(table->zipf, band->first, key))
            return key;
    }
}
