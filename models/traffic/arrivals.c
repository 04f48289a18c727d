#include "models/traffic/arrivals.h"

#include "sim/kernel/time.h"

bool traffic_init(struct traffic *traffic, const struct workload_config *workload,
                  const struct point *point, GError **error)
{
    *traffic = (struct traffic){
        .workload = workload,
        .key_count = (uint32_t)workload->keys,
        .rate_per_s = workload->rate_per_s,
        .mix = workload->mix,
        .popularity = popularity_of((uint32_t)workload->keys, workload->popularity.zipf),
    };
    return workload_check(workload, point, error);
}

void traffic_clear(struct traffic *traffic)
{
    *traffic = (struct traffic){0};
}

size_t traffic_key_name(const struct traffic *traffic, uint32_t key, char name[KEY_NAME_BYTES])
{
    return workload_key_name(traffic->workload, key, name);
}

double traffic_key_share(const struct traffic *traffic, uint32_t key)
{
    return popularity_share(&traffic->popularity, key);
}

void arrivals_open(struct arrivals *arrivals, const struct traffic *traffic, struct random random)
{
    *arrivals = (struct arrivals){.traffic = traffic,
                                  .random = random,
                                  .mean_gap_ns = (double)NS_PER_S / traffic->rate_per_s};
}

void arrivals_close(struct arrivals *arrivals)
{
    arrivals->traffic = NULL;
}

struct arrival arrivals_next(struct arrivals *arrivals)
{
    const struct traffic *traffic = arrivals->traffic;
    struct random *random = &arrivals->random;
    double gap_ns = arrivals->fraction_ns + arrivals->mean_gap_ns * random_exponential(random);
    arrivals->now_ns += (int64_t)gap_ns;
    arrivals->fraction_ns = gap_ns - (double)(int64_t)gap_ns;
    struct arrival arrival = {.at_ns = arrivals->now_ns};
    arrival.key = popularity_draw(&traffic->popularity, random);
    arrival.kind = mix_draw(&traffic->mix, random);
    if (traffic->workload->clients > 1)
        arrival.client = random_below(random, (uint32_t)traffic->workload->clients);
    return arrival;
}
