#include "models/traffic/replay.h"

#include <math.h>

#include "sim/kernel/time.h"

struct replay {
    const struct traffic *traffic;
    uint64_t done;
    int64_t clock_ns;
    /* An interval for which only the number of requests is known: a second, or a whole list. */
    struct interval {
        int64_t start_ns, width_ns;
        double share_left;
        uint64_t requests_left;
    } interval;
    size_t seconds_begun;
    struct spool_reader reader;
};

struct replay *replay_new(const struct traffic *traffic)
{
    struct replay *replay = g_new0(struct replay, 1);
    replay->traffic = traffic;
    if (traffic->trace->format == TRACE_KEYS)
        replay->interval = (struct interval){0, traffic->span_ns, 1, traffic->trace->requests};
    return replay;
}

struct replay *replay_clone(const struct replay *replay)
{
    return g_memdup2(replay, sizeof *replay);
}

/* The earliest of the remaining uniform times: Poisson arrivals, given how many there are. */
static int64_t draw_time_ns(struct interval *interval, struct random *random)
{
    double step = random_exponential(random) / (double)interval->requests_left--;
    /* The series is good to twelve digits there, and spares a busy trace the call. */
    interval->share_left *= step < 1e-4 ? 1 - step * (1 - step / 2) : exp(-step);
    int64_t elapsed_ns = (int64_t)((1 - interval->share_left) * (double)interval->width_ns);
    return interval->start_ns + MIN(elapsed_ns, interval->width_ns - 1);
}

struct arrival replay_next(struct replay *replay, struct random *random)
{
    const struct traffic *traffic = replay->traffic;
    const struct trace *trace = traffic->trace;
    if (replay->done == trace->requests)
        return (struct arrival){.at_ns = TIME_NEVER};
    replay->done++;
    union spool_item item = spool_next(&trace->spool, &replay->reader);
    if (item.clock.kind == SPOOL_CLOCK) {
        replay->clock_ns = item.clock.at_ns;
        item = spool_next(&trace->spool, &replay->reader);
    }
    uint32_t clients = (uint32_t)traffic->workload->clients;
    struct arrival arrival = {.at_ns = replay->clock_ns,
                              .key = item.request.key,
                              .client = item.request.client,
                              .kind = item.request.kind};
    if (trace->clients > clients)
        arrival.client %= clients;
    if (trace->format == TRACE_TWITTER && !replay->interval.requests_left) {
        uint64_t count = g_array_index(trace->second_requests, uint64_t, replay->seconds_begun++);
        replay->interval = (struct interval){replay->clock_ns, NS_PER_S, 1, count};
    }
    if (trace->format != TRACE_MONITOR)
        arrival.at_ns = draw_time_ns(&replay->interval, random);
    if (trace->format == TRACE_KEYS) {
        arrival.kind = mix_draw(&traffic->mix, random);
        arrival.client = random_below(random, clients);
    }
    return arrival;
}
