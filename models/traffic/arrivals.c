#include "models/traffic/arrivals.h"

#include "models/traffic/replay.h"
#include "sim/kernel/time.h"

void arrivals_open(struct arrivals *arrivals, const struct traffic *traffic, struct random random)
{
    *arrivals = (struct arrivals){.traffic = traffic,
                                  .random = random,
                                  .popularity = traffic->popularity,
                                  .mean_gap_ns = (double)NS_PER_S / traffic->rate_per_s,
                                  .replay = traffic->trace ? replay_new(traffic) : NULL};
}

void arrivals_sample_keys(struct arrivals *arrivals, struct popularity sample)
{
    arrivals->mean_gap_ns *= arrivals->popularity.total_weight / sample.total_weight;
    arrivals->popularity = sample;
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

struct arrival arrivals_next(struct arrivals *arrivals)
{
    const struct traffic *traffic = arrivals->traffic;
    struct random *random = &arrivals->random;
    if (arrivals->replay)
        return replay_next(arrivals->replay, random);
    double gap_ns = arrivals->fraction_ns + arrivals->mean_gap_ns * random_exponential(random);
    arrivals->now_ns += (int64_t)gap_ns;
    arrivals->fraction_ns = gap_ns - (double)(int64_t)gap_ns;
    struct arrival arrival = {.at_ns = arrivals->now_ns};
    arrival.key = popularity_draw(&arrivals->popularity, random);
    arrival.kind = mix_draw(&traffic->mix, random);
    if (traffic->workload->clients > 1)
        arrival.client = random_below(random, (uint32_t)traffic->workload->clients);
    return arrival;
}
