#include "sim/rare/weights.h"

#include <string.h>

/* A system that has not recovered after this many recovery windows and a repair never will. */
enum { GIVE_UP_WINDOWS = 8 };
enum { CROWDED_OPEN = MOST_DEPTH + 2 };

/* A second fault may come at any time until the system has recovered from the first. It is more
 * often put just after the first's start or end, when the protocol is at work, or within
 * the first, which may be brief beside its recovery. */
enum { WINDOWS = 5 };
struct window {
    double chance;
    int64_t from_ns, length_ns;
};

static struct window overlap_window(const struct occurrence *occurrence,
                                    const struct sampler_setup *setup, int index)
{
    int64_t recovery_ns = MAX(setup->recovery_ns, 1), end_ns = occurrence->end_ns;
    if (setup->run->duration_ns)
        end_ns = MIN(end_ns, setup->run->duration_ns);
    const struct window windows[WINDOWS] = {
        {0.3, occurrence->start_ns, end_ns - occurrence->start_ns + recovery_ns},
        {0.2, occurrence->start_ns,
         end_ns - occurrence->start_ns + recovery_ns + setup->lingering_ns},
        {0.3, occurrence->start_ns, MAX(end_ns - occurrence->start_ns, 1)},
        {0.1, occurrence->start_ns, recovery_ns},
        {0.1, end_ns, recovery_ns},
    };
    return windows[index];
}

int64_t overlap_time_ns(const struct occurrence *occurrence, const struct sampler_setup *setup,
                        double draw)
{
    struct window window = overlap_window(occurrence, setup, 0);
    for (int i = 1; i < WINDOWS && draw >= window.chance; i++) {
        draw -= window.chance;
        window = overlap_window(occurrence, setup, i);
    }
    return window.from_ns + (int64_t)(draw / window.chance * (double)window.length_ns);
}

static double overlap_density_per_s(const struct occurrence *occurrence,
                                    const struct sampler_setup *setup, int64_t at_ns)
{
    double density_per_s = 0;
    for (int i = 0; i < WINDOWS; i++) {
        struct window window = overlap_window(occurrence, setup, i);
        if (at_ns >= window.from_ns && at_ns - window.from_ns < window.length_ns)
            density_per_s += window.chance * NS_PER_S / (double)window.length_ns;
    }
    return density_per_s;
}

double open_weight(const struct open_set *open, const struct sampler_setup *setup,
                   const struct allocation *allocation)
{
    /* The density of the branches that were given an occurrence last, after so many others. */
    double densities[MOST_OPEN][MOST_DEPTH], sum = 1;
    int depths = sampler_depth(setup);
    for (int last = 0; last < open->count; last++) {
        const struct occurrence *later = &open->items[last];
        for (int depth = 0; depth < depths; depth++)
            densities[last][depth] = depth ? 0 : later->density;
        for (int before = 0; before < last; before++) {
            const struct occurrence *earlier = &open->items[before];
            const double *overlaps = allocation->strata[earlier->stratum].overlaps;
            double odds =
                later->overlap_odds_s * overlap_density_per_s(earlier, setup, later->start_ns);
            for (int depth = 1; depth < depths; depth++)
                densities[last][depth] +=
                    odds * overlaps[MIN(depth - 1, FURTHER_FAULT)] * densities[before][depth - 1];
        }
        for (int depth = 0; depth < depths; depth++)
            sum += densities[last][depth];
    }
    return 1 / sum;
}

static int64_t give_up_ns(const struct occurrence *occurrence, const struct sampler_setup *setup)
{
    int64_t from_ns =
        MAX(MAX(occurrence->end_ns, occurrence->company_ends_ns), occurrence->prolonged_ns);
    return MIN(from_ns + GIVE_UP_WINDOWS * setup->recovery_ns + setup->repair_ns, TIME_NEVER);
}

/* Where faults come faster than the system recovers, the commonest that has ended makes room for
 * the rare ones. The trunk has plenty of its like. */
static bool close_commonest(struct open_set *open, int64_t now_ns)
{
    struct occurrence *end = open->items + open->count, *commonest = NULL;
    for (struct occurrence *each = open->items; each < end; each++)
        if (now_ns >= each->end_ns && (!commonest || each->rate_per_s > commonest->rate_per_s))
            commonest = each;
    if (!commonest)
        return false;
    memmove(commonest, commonest + 1, (size_t)(end - commonest - 1) * sizeof *commonest);
    open->count--;
    return true;
}

int open_close(struct open_set *open, const struct sampler_setup *setup, struct system_state state)
{
    int64_t last_end_ns = 1;
    for (int i = 0; i < open->count; i++)
        last_end_ns = MAX(last_end_ns, open->items[i].end_ns);
    int kept = 0, count = open->count;
    for (int i = 0; i < count; i++) {
        struct occurrence *occurrence = &open->items[i];
        bool ended = state.now_ns >= occurrence->end_ns;
        if (ended && !occurrence->company_ends_ns)
            occurrence->company_ends_ns = last_end_ns;
        /* Harm that goes on under another fault may yet be due to this one. */
        bool blameless = state.harm == 0 || state.now_ns >= occurrence->company_ends_ns;
        if (!(ended && state.recovered && blameless) &&
            state.now_ns < give_up_ns(occurrence, setup))
            open->items[kept++] = *occurrence;
    }
    open->count = kept;
    while (open->count > CROWDED_OPEN && close_commonest(open, state.now_ns))
        continue;
    return count - open->count;
}

void open_prolong(struct open_set *open, int64_t now_ns)
{
    for (int i = 0; i < open->count; i++)
        open->items[i].prolonged_ns = now_ns;
}

int64_t open_next_ns(const struct open_set *open, const struct sampler_setup *setup, int64_t now_ns)
{
    int64_t next_ns = TIME_NEVER;
    for (const struct occurrence *each = open->items; each < open->items + open->count; each++)
        next_ns = MIN(next_ns, each->end_ns > now_ns ? each->end_ns : give_up_ns(each, setup));
    return next_ns;
}
