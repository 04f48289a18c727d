/* Whatever reads as a trace must replay whole, in order and within its span. */
#include "fuzz/harness.h"
#include "models/traffic/arrivals.h"
#include "sim/kernel/time.h"

static void replay(const struct trace *trace)
{
    struct workload_config workload = {.clients = 3};
    struct traffic traffic = {
        .workload = &workload, .rate_per_s = 1, .trace = trace, .span_ns = trace->span_ns};
    struct arrivals arrivals;
    arrivals_open(&arrivals, &traffic, random_stream(1, 0, 0));
    int64_t previous_ns = 0;
    for (uint64_t i = 0; i < trace->requests; i++) {
        struct arrival arrival = arrivals_next(&arrivals);
        g_assert(previous_ns <= arrival.at_ns && arrival.at_ns < trace->span_ns);
        g_assert(traffic_key_share(&traffic, arrival.key) > 0);
        previous_ns = arrival.at_ns;
    }
    g_assert(arrivals_next(&arrivals).at_ns == TIME_NEVER);
    arrivals_close(&arrivals);
}

void fuzz(const char *text G_GNUC_UNUSED)
{
    for (enum trace_format format = TRACE_AUTO; format <= TRACE_MONITOR; format++) {
        GError *error = NULL;
        const struct trace *trace = trace_open("input", format, &error);
        require_result_or_refusal(trace, &error);
        if (trace)
            replay(trace);
        trace_close(trace);
    }
}
