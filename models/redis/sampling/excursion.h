/* excursion.h: the strikes of one excursion: from a quiet cluster, through a chosen first strike,
 * until it is quiet again and has forgotten. Meanwhile all faults go on at their true rates.
 *
 * Overlaps are rare and costly, so some excursions are *crowded*: they get one more noticeable
 * strike, somewhere in a window after the first, and often in a shard that is already hit. Times
 * are from the first strike. */
#pragma once
#include "models/redis/sampling/bands.h"
#include "models/redis/study/layout.h"
#include "sim/world/world.h"

/* How an excursion begins. */
struct opening {
    struct band band;
    int64_t duration_ns;
    /* From 0 to 1: picks among the nodes, primaries first, if the fault hits any one of them. */
    double target_position;
    bool crowded;
};

struct excursion {
    const struct bands *bands;
    struct opening opening;
    struct random random;
    int64_t window_ns;
    int64_t next_ns[2]; /* The next natural strike, by `noticeable`. */
    int64_t extra_ns;   /* TIME_NEVER once it has struck, or if there is none. */
    double crowding;    /* How many times as likely its strikes so far are if it is crowded. */
};

/* `aftermath_ns` is roughly how long a cluster stays vulnerable once a fault has ended. With the
 * same `random`, the natural strikes are the same whatever the opening. */
struct excursion excursion_new(const struct bands *bands, struct opening opening,
                               int64_t aftermath_ns, struct random random);
void excursion_start(const struct excursion *excursion, struct world *world);
int64_t excursion_next_ns(const struct excursion *excursion, bool noticeable);
/* Makes the strikes that are due. */
void excursion_strike(struct excursion *excursion, struct world *world, const struct layout *layout,
                      int64_t now_ns);
/* Once it has ended: how many excursions this one stands for in each second of quiet. */
double excursion_weight_per_s(const struct excursion *excursion);
