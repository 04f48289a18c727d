#include "models/redis/study/excursion.h"

#include <math.h>

#include "sim/world/faults.h"

static void schedule(struct excursion *excursion, bool noticeable, int64_t now_ns)
{
    double wait_ns = random_exponential(&excursion->random) /
                     excursion->bands->rate_per_s[noticeable] * NS_PER_S;
    excursion->next_ns[noticeable] =
        wait_ns < (double)(TIME_NEVER - now_ns) ? now_ns + (int64_t)wait_ns : TIME_NEVER;
}

struct excursion excursion_new(const struct bands *bands, const struct band *first, double position,
                               bool crowded, int64_t aftermath_ns, struct random random)
{
    int64_t duration_ns = band_duration_ns(bands, first, position);
    struct excursion excursion = {
        .bands = bands,
        .first = first,
        .random = random,
        .first_duration_ns = duration_ns,
        .window_ns = aftermath_ns + (duration_ns < TIME_NEVER ? duration_ns : 0),
        .extra_ns = TIME_NEVER,
    };
    schedule(&excursion, false, 0);
    schedule(&excursion, true, 0);
    if (crowded)
        excursion.extra_ns =
            (int64_t)(random_unit(&excursion.random) * (double)excursion.window_ns);
    return excursion;
}

void excursion_start(const struct excursion *excursion, struct world *world)
{
    faults_strike(world, excursion->first->fault, excursion->first_duration_ns);
}

int64_t excursion_next_ns(const struct excursion *excursion, bool noticeable)
{
    return noticeable ? MIN(excursion->next_ns[true], excursion->extra_ns)
                      : excursion->next_ns[false];
}

static void strike(struct excursion *excursion, struct world *world, bool noticeable,
                   int64_t now_ns)
{
    const struct band *band = bands_draw(excursion->bands, noticeable, &excursion->random);
    faults_strike(world, band->fault,
                  band_duration_ns(excursion->bands, band, random_unit(&excursion->random)));
    excursion->overlaps += noticeable && now_ns <= excursion->window_ns;
}

void excursion_strike(struct excursion *excursion, struct world *world, int64_t now_ns)
{
    for (int noticeable = 0; noticeable < 2; noticeable++) {
        if (excursion->next_ns[noticeable] <= now_ns) {
            strike(excursion, world, noticeable, now_ns);
            schedule(excursion, noticeable, now_ns);
        }
    }
    if (excursion->extra_ns <= now_ns) {
        strike(excursion, world, true, now_ns);
        excursion->extra_ns = TIME_NEVER;
    }
}

/* A history with k overlaps is k / (expected overlaps) times as likely if the excursion is crowded,
 * since any of the k may be the extra one. So both kinds together give it as often as
 * 1 + CROWDED_SHARE * k / expected ordinary ones would. One that ended before its extra strike
 * adds nothing to the ordinary ones, and is left out. */
double excursion_weight_per_s(const struct excursion *excursion)
{
    const struct band *band = excursion->first;
    double weight_per_s = band->rate_per_s / (double)band->samples;
    if (excursion->extra_ns != TIME_NEVER)
        return 0;
    if (!band->noticeable)
        return weight_per_s;
    double expected = excursion->bands->rate_per_s[true] * (double)excursion->window_ns / NS_PER_S;
    return weight_per_s / (1 + CROWDED_SHARE * excursion->overlaps / expected);
}
