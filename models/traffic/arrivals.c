#include "models/traffic/arrivals.h"

#include <math.h>

#include "models/traffic/replay.h"
#include "sim/kernel/time.h"

void arrivals_open(struct arrivals *arrivals, const struct traffic *traffic, struct random random)
{
    *arrivals =
        (struct arrivals){.traffic = traffic,
                          .random = random,
                          .mean_gap_ns = (double)NS_PER_S / traffic->rate_per_s,
                          .is_plain = !traffic->trace && !traffic->workload->rate_changes.count,
                          .replay = traffic->trace ? replay_new(traffic) : NULL};
}

void arrivals_restrict(struct arrivals *arrivals, struct key_list only)
{
    arrivals->mean_gap_ns = NS_PER_S / (arrivals->traffic->rate_per_s * only.share);
    arrivals->only = only;
    arrivals->is_plain = false;
}

struct arrivals arrivals_clone(const struct arrivals *arrivals, struct random random)
{
    struct arrivals clone = *arrivals;
    clone.random = random;
    clone.replay = arrivals->replay ? replay_clone(arrivals->replay) : NULL;
    return clone;
}

void arrivals_close(struct arrivals *arrivals)
{
    g_clear_pointer(&arrivals->replay, g_free);
}

static void pass_gap(struct arrivals *arrivals, double gap_ns)
{
    arrivals->now_ns += (int64_t)gap_ns;
    arrivals->fraction_ns = gap_ns - (double)(int64_t)gap_ns;
}

/* A few cold keys may wait longer than the clock can count. */
static void pass_long_gap(struct arrivals *arrivals)
{
    double gap_ns =
        arrivals->fraction_ns + arrivals->mean_gap_ns * random_exponential(&arrivals->random);
    if (gap_ns < (double)(TIME_NEVER - arrivals->now_ns))
        pass_gap(arrivals, gap_ns);
    else
        arrivals->now_ns = TIME_NEVER;
}

/* Thinning (Lewis and Shedler, 1979): arrivals come at the segment's highest rate, and each is kept
 * with the share of that which holds at its time. */
static G_GNUC_NO_INLINE void pass_changing_gap(struct arrivals *arrivals)
{
    struct rate_segment *segment = &arrivals->segment;
    while (arrivals->now_ns < TIME_NEVER) {
        if (arrivals->now_ns < segment->start_ns || arrivals->now_ns >= segment->end_ns)
            *segment = rate_segment_at(arrivals->traffic->workload, arrivals->now_ns);
        double highest_per_s = fmax(segment->first_per_s, segment->last_per_s);
        double gap_ns = arrivals->fraction_ns +
                        NS_PER_S / highest_per_s * random_exponential(&arrivals->random);
        if (gap_ns >= (double)(segment->end_ns - arrivals->now_ns)) {
            arrivals->now_ns = segment->end_ns;
            arrivals->fraction_ns = 0;
            continue;
        }
        pass_gap(arrivals, gap_ns);
        if (random_unit(&arrivals->random) * highest_per_s <=
            rate_segment_per_s(segment, arrivals->now_ns))
            return;
    }
}

/* By rejection, which is quick since the keys are alike. */
uint32_t key_list_draw(const struct key_list *list, struct random *random)
{
    for (;;) {
        uint32_t key = list->keys[random_below(random, list->count)];
        if (list->shares[key] == list->greatest_share ||
            random_unit(random) * list->greatest_share < list->shares[key])
            return key;
    }
}

struct arrival arrivals_next(struct arrivals *arrivals)
{
    const struct traffic *traffic = arrivals->traffic;
    struct random *random = &arrivals->random;
    if (G_LIKELY(arrivals->is_plain))
        pass_gap(arrivals,
                 arrivals->fraction_ns + arrivals->mean_gap_ns * random_exponential(random));
    else if (arrivals->replay)
        return replay_next(arrivals->replay, random);
    else if (arrivals->only.count)
        pass_long_gap(arrivals);
    else if (arrivals->only.keys)
        return (struct arrival){.at_ns = TIME_NEVER};
    else
        pass_changing_gap(arrivals);
    struct arrival arrival = {.at_ns = arrivals->now_ns};
    arrival.key = arrivals->only.count ? key_list_draw(&arrivals->only, random)
                  : traffic->table     ? popularity_table_draw(traffic->table, random)
                                       : random_below(random, traffic->key_count);
    arrival.kind = mix_draw(&traffic->mix, random);
    if (traffic->workload->clients > 1)
        arrival.client = random_below(random, (uint32_t)traffic->workload->clients);
    return arrival;
}
