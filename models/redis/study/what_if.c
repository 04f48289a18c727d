#include "models/redis/study/what_if.h"

#include "sim/scenario/scenario.h"
#include "sim/yaml/names.h"

const struct param what_if_params[] = {
    {"stall-length", PARAM_NUMBER, offsetof(struct what_if, stall_length), .min = 0.01, .max = 100,
     .help = "Makes every pause this many times as long"},
    {"stall-rate", PARAM_NUMBER, offsetof(struct what_if, stall_rate), .min = 0.01, .max = 100,
     .help = "Makes every recurring pause this many times as frequent"},
    {0},
};

bool fault_config_is_stall(const struct fault_config *fault)
{
    return names_match(fault->kind, "pause");
}

static void *copy_of(const void *items, size_t bytes, GPtrArray *memory)
{
    void *copy = g_memdup2(items, bytes);
    g_ptr_array_add(memory, copy);
    return copy;
}

static void lengthen(struct distribution *duration, double factor, GPtrArray *memory)
{
    duration->scale_ns *= factor;
    if (duration->kind == DISTRIBUTION_UNIFORM)
        duration->shape *= factor;
    double *samples_ns =
        copy_of(duration->samples_ns, duration->sample_count * sizeof(double), memory);
    for (size_t i = 0; i < duration->sample_count; i++)
        samples_ns[i] *= factor;
    duration->samples_ns = samples_ns;
}

bool what_if_apply(const struct what_if *what_if, struct param_entries *faults, GPtrArray *memory,
                   const struct point *point, GError **error)
{
    struct fault_config *scaled = copy_of(faults->items, faults->count * sizeof *scaled, memory);
    bool stalls = false;
    bool recurs = false;
    for (size_t i = 0; i < faults->count; i++) {
        if (!fault_config_is_stall(&scaled[i]))
            continue;
        stalls = true;
        recurs |= scaled[i].every_ns > 0;
        if (what_if->stall_length > 0)
            lengthen(&scaled[i].duration, what_if->stall_length, memory);
        if (what_if->stall_rate > 0)
            scaled[i].every_ns =
                (int64_t)MIN((double)scaled[i].every_ns / what_if->stall_rate, (double)TIME_NEVER);
    }
    faults->items = scaled;
    if ((what_if->stall_length > 0 && !stalls) || (what_if->stall_rate > 0 && !recurs))
        return point_refuse(point, "what-if", error,
                            "there is no such pause fault to scale; add one, or remove this");
    return true;
}
