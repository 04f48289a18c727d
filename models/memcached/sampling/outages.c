#include "models/memcached/sampling/outages.h"

#include <math.h>

#include "sim/world/faults.h"

/* Most of the time lost to a heavy tail is in strikes that are very rare, and began long ago. */
static const double rarities[RARITY_CLASSES + 1] = {1, 1e-4, 1e-7, 1e-10, 0};
#define MOST_TILT 0.85
/* This share of the draws gets no extra strike, which bounds the weight of an undisturbed one. */
#define NATURAL_SHARE 0.2

static double duration_ns_at(const struct fault *fault, double rarity)
{
    return fmax(1,
                fmin(distribution_quantile_ns(&fault->config->duration, 1 - rarity), NS_PER_YEAR));
}

struct outage_tail *outage_tails_new(const struct episode_plan *episodes)
{
    const struct fault_plan *plan = episodes->deployment->plan;
    struct outage_tail *tails = g_new(struct outage_tail, plan->count);
    for (uint32_t i = 0; i < plan->count; i++) {
        const struct fault *fault = &plan->faults[i];
        /* A strike harms in proportion to its length, so it is drawn about so too. */
        double growth = duration_ns_at(fault, rarities[1]) / duration_ns_at(fault, 0.5);
        tails[i].tilt = fmin(log(growth) / log(0.5 / rarities[1]), MOST_TILT);
        for (int rank = 0; rank < RARITY_CLASSES; rank++)
            tails[i].lookback_ns[rank] =
                fmax(episodes->fault_memory_ns, duration_ns_at(fault, rarities[rank + 1]));
    }
    return tails;
}

static double rate_per_ns(const struct outage_draw *draw, const struct fault *fault)
{
    return fault_is_local(fault) ? draw->deployment->mirrors / (double)fault->config->every_ns
                                 : fault_rate_per_s(fault) / NS_PER_S;
}

static struct strike draw_strike(const struct outage_draw *draw, uint32_t number, double rarity,
                                 struct random *random)
{
    const struct fault *fault = &draw->deployment->plan->faults[number];
    return (struct strike){
        .duration_ns = (int64_t)duration_ns_at(fault, rarity),
        .rarity = rarity,
        .fault = number,
        .mirror = random_below(random, draw->deployment->mirrors),
    };
}

/* The starts from which a strike hits a span. */
static struct interval reach_of(struct interval span, const struct strike *strike)
{
    return (struct interval){.from_ns = span.from_ns - strike->duration_ns,
                             .to_ns = span.to_ns - (span.holds_end ? strike->duration_ns : 0)};
}

static double length_ns(struct interval interval)
{
    return fmax(1, (double)(interval.to_ns - interval.from_ns));
}

/* About one for each mirror, since that is what it takes to defeat them all. */
static double extra_strikes(const struct outage_draw *draw)
{
    return draw->span_count ? draw->deployment->mirrors : 0;
}

/* The extra strikes' intensity over the natural one's, at a strike. */
static double boost_at(const struct outage_draw *draw, const struct strike *strike)
{
    const struct fault_plan *plan = draw->deployment->plan;
    double density = 0;
    for (size_t i = 0; i < draw->span_count; i++) {
        struct interval reach = reach_of(draw->spans[i], strike);
        if (strike->at_ns >= reach.from_ns && strike->at_ns <= reach.to_ns)
            density += 1 / (length_ns(reach) * (double)draw->span_count);
    }
    double tilt = draw->tails[strike->fault].tilt;
    if (density > 0 && tilt > 0)
        density *= (1 - tilt) * pow(strike->rarity, -tilt);
    return extra_strikes(draw) * density /
           (plan->count * rate_per_ns(draw, &plan->faults[strike->fault]));
}

static int by_time(const void *one, const void *other)
{
    int64_t one_ns = ((const struct strike *)one)->at_ns;
    int64_t other_ns = ((const struct strike *)other)->at_ns;
    return (one_ns > other_ns) - (one_ns < other_ns);
}

static void draw_natural(const struct outage_draw *draw, uint32_t fault, int rank,
                         struct random *random, GArray *strikes)
{
    double share = rarities[rank] - rarities[rank + 1];
    double mean_gap_ns = 1 / (share * rate_per_ns(draw, &draw->deployment->plan->faults[fault]));
    double at_ns = (double)draw->script.from_ns - draw->tails[fault].lookback_ns[rank];
    while ((at_ns += mean_gap_ns * random_exponential(random)) <= (double)draw->script.to_ns &&
           !*draw->abandon) {
        struct strike strike =
            draw_strike(draw, fault, rarities[rank + 1] + share * random_unit(random), random);
        strike.at_ns = (int64_t)at_ns;
        g_array_append_val(strikes, strike);
    }
}

double outages_draw(const struct outage_draw *draw, struct random *random, GArray *strikes)
{
    const struct fault_plan *plan = draw->deployment->plan;
    g_array_set_size(strikes, 0);
    for (uint32_t fault = 0; fault < plan->count; fault++)
        for (int rank = 0; rank < RARITY_CLASSES; rank++)
            draw_natural(draw, fault, rank, random, strikes);
    if (*draw->abandon) {
        g_array_set_size(strikes, 0);
        return 0;
    }
    /* Unit gaps that fit in the mean are a Poisson number. */
    double left = extra_strikes(draw);
    if (left > 0 && random_chance(random, NATURAL_SHARE))
        left = 0;
    while (left > 0 && (left -= random_exponential(random)) > 0) {
        uint32_t fault = random_below(random, plan->count);
        double rarity = pow(random_unit(random), 1 / (1 - draw->tails[fault].tilt));
        struct strike strike = draw_strike(draw, fault, rarity, random);
        struct interval span = draw->spans[random_below(random, (uint32_t)draw->span_count)];
        struct interval reach = reach_of(span, &strike);
        strike.at_ns = reach.to_ns - (int64_t)(random_unit(random) * length_ns(reach));
        g_array_append_val(strikes, strike);
    }
    g_array_sort(strikes, by_time);

    double weight = exp(extra_strikes(draw));
    for (guint i = 0; i < strikes->len; i++)
        weight /= 1 + boost_at(draw, &g_array_index(strikes, struct strike, i));
    return weight / (NATURAL_SHARE * weight + 1 - NATURAL_SHARE);
}

/* A bit for each mirror whose home a strike hits. The targets that hold none need not be drawn. */
static uint32_t draw_hit_mirrors(const struct outage_draw *draw, const struct fault *fault,
                                 struct random *random)
{
    uint32_t targets[MOST_MIRRORS];
    uint32_t hit = 0, count = fault->count, possible = fault->possible;
    for (uint32_t mirror = 0; mirror < draw->deployment->mirrors; mirror++) {
        uint32_t home = draw->homes[mirror], same = 0;
        targets[mirror] = fault->target == TARGET_ZONE ? draw->deployment->zones[home] : home;
        while (targets[same] != targets[mirror])
            same++;
        bool hits = same < mirror ? hit >> same & 1 : random_below(random, possible--) < count;
        count -= hits && same == mirror;
        hit |= (uint32_t)hits << mirror;
    }
    return hit;
}

void outage_strike(const struct outage_draw *draw, const struct strike *strike,
                   struct observer *observer)
{
    const struct fault *fault = &draw->deployment->plan->faults[strike->fault];
    struct world *world = cache_world(observer_cache(observer));
    int64_t at_ns = MAX(strike->at_ns, 0);
    int64_t duration_ns = MAX(0, strike->duration_ns - (at_ns - strike->at_ns));
    observer_advance(observer, at_ns);
    bool of_servers = (fault->target == TARGET_NODE || fault->target == TARGET_ZONE) &&
                      fault->config->clients == CLIENTS_OUTSIDE;
    if (!of_servers) {
        faults_strike(world, strike->fault, duration_ns);
        return;
    }
    uint32_t hit = fault_is_local(fault) ? 1U << strike->mirror
                                         : draw_hit_mirrors(draw, fault, &world->fault_random);
    for (uint32_t mirror = 0; mirror < draw->deployment->mirrors; mirror++)
        if (hit >> mirror & 1)
            faults_strike_host(world, strike->fault, draw->homes[mirror], duration_ns);
}
