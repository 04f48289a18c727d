#include "models/redis/sampling/excursion.h"

#include <math.h>

#include "models/redis/cluster/notice.h"
#include "sim/world/faults.h"

static void schedule(struct excursion *excursion, bool noticeable, int64_t now_ns)
{
    double wait_ns = random_exponential(&excursion->random) /
                     excursion->bands->rate_per_s[noticeable] * NS_PER_S;
    excursion->next_ns[noticeable] =
        wait_ns < (double)(TIME_NEVER - now_ns) ? now_ns + (int64_t)wait_ns : TIME_NEVER;
}

struct excursion excursion_new(const struct bands *bands, struct opening opening,
                               int64_t aftermath_ns, struct random random)
{
    struct excursion excursion = {
        .bands = bands,
        .opening = opening,
        .random = random,
        .window_ns = aftermath_ns + (opening.duration_ns < TIME_NEVER ? opening.duration_ns : 0),
    };
    schedule(&excursion, false, 0);
    schedule(&excursion, true, 0);
    double extra_ns = random_unit(&excursion.random) * (double)excursion.window_ns;
    excursion.extra_ns = opening.crowded ? (int64_t)extra_ns : TIME_NEVER;
    return excursion;
}

/* A primary's fault costs far more than a replica's, so the samples are spread over the roles. */
static uint32_t node_at(const struct world *world, double position)
{
    const struct fault_targets *targets = &world->plan->targets;
    g_autofree uint32_t *hosts = g_new(uint32_t, targets->servers);
    uint32_t primaries = 0, others = targets->servers;
    for (uint32_t host = 0; host < targets->servers; host++)
        hosts[targets->has_role(world->model, host, TARGET_PRIMARY) ? primaries++ : --others] =
            host;
    return hosts[(uint32_t)(position * targets->servers)];
}

void excursion_start(const struct excursion *excursion, struct world *world)
{
    const struct opening *opening = &excursion->opening;
    const struct fault *fault = &world->plan->faults[opening->band.fault];
    if (fault->target == TARGET_NODE && fault->count == 1)
        faults_strike_host(world, opening->band.fault, node_at(world, opening->target_position),
                           opening->duration_ns);
    else
        faults_strike(world, opening->band.fault, opening->duration_ns);
}

int64_t excursion_next_ns(const struct excursion *excursion, bool noticeable)
{
    return noticeable ? MIN(excursion->next_ns[true], excursion->extra_ns)
                      : excursion->next_ns[false];
}

/* Moves to the front the healthy hosts that share a shard with a host under a fault, and returns
 * how many they are. */
static uint32_t sort_out_last_hopes(const struct world *world, const struct layout *layout,
                                    uint32_t *hosts, uint32_t count)
{
    g_autofree bool *is_hit = g_new0(bool, layout->shards);
    for (int host = 0; host < layout->hosts; host++)
        if (world->hosts[host].effects && layout->shard_of_host[host] != NOBODY)
            is_hit[layout->shard_of_host[host]] = true;
    uint32_t hopes = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t host = hosts[i];
        int shard = layout->shard_of_host[host];
        if (shard != NOBODY && is_hit[shard] && !world->hosts[host].effects) {
            hosts[i] = hosts[hopes];
            hosts[hopes++] = host;
        }
    }
    return hopes;
}

/* In a large cluster two strikes seldom meet in one shard, yet that is where the long outages are.
 * So half the extra strikes aim there. Returns how many times as likely that makes the host hit. */
static double strike_band(struct excursion *excursion, struct world *world,
                          const struct layout *layout, const struct band *band, bool extra)
{
    struct random *random = &excursion->random;
    int64_t duration_ns = band_duration_ns(excursion->bands, band, random_unit(random));
    const struct fault *fault = &excursion->bands->plan->faults[band->fault];
    bool aimable = band->noticeable && fault->count == 1 && fault->target <= TARGET_NODE;
    g_autofree uint32_t *hosts = g_new(uint32_t, layout->hosts);
    uint32_t count = aimable ? faults_candidates(world, fault, hosts) : 0;
    uint32_t hopes = count ? sort_out_last_hopes(world, layout, hosts, count) : 0;
    if (!hopes) {
        faults_strike(world, band->fault, duration_ns);
        return 1;
    }
    uint32_t pick = random_below(random, extra && random_chance(random, 0.5) ? hopes : count);
    faults_strike_host(world, band->fault, hosts[pick], duration_ns);
    return 0.5 + (pick < hopes ? 0.5 * count / hopes : 0);
}

static void strike(struct excursion *excursion, struct world *world, const struct layout *layout,
                   const struct band *band, int64_t now_ns)
{
    double aim = strike_band(excursion, world, layout, band, excursion->extra_ns <= now_ns);
    double expected = band->rate_per_s * (double)excursion->window_ns / NS_PER_S;
    if (now_ns <= excursion->window_ns)
        excursion->crowding += aim * band->extra_chance / expected;
}

void excursion_strike(struct excursion *excursion, struct world *world, const struct layout *layout,
                      int64_t now_ns)
{
    struct random *random = &excursion->random;
    if (excursion->extra_ns <= now_ns) {
        strike(excursion, world, layout, bands_draw_extra(excursion->bands, random), now_ns);
        excursion->extra_ns = TIME_NEVER;
    }
    for (int noticeable = 0; noticeable < 2; noticeable++) {
        if (excursion->next_ns[noticeable] <= now_ns) {
            strike(excursion, world, layout, bands_draw(excursion->bands, noticeable, random),
                   now_ns);
            schedule(excursion, noticeable, now_ns);
        }
    }
}

/* Any noticeable strike in the window may be the extra one, so the crowding is a sum over them.
 * Both kinds of excursion together give a history as often as 1 + share * crowding ordinary
 * ones would. One that ended before its extra strike adds nothing to the ordinary ones, and is left
 * out. */
double excursion_weight_per_s(const struct excursion *excursion)
{
    const struct band *band = &excursion->opening.band;
    double weight_per_s = band->rate_per_s / (double)band->samples;
    if (excursion->extra_ns != TIME_NEVER)
        return 0;
    return weight_per_s / (1 + band->crowded_share * excursion->crowding);
}
