#include "models/redis/study/what_if.h"

#include "sim/measured/rate.h"
#include "sim/measured/tail.h"
#include "sim/scenario/scenario.h"
#include "sim/yaml/names.h"

const struct param what_if_params[] = {
    {"stall-length", PARAM_NUMBER, offsetof(struct what_if, stall_length), .min = 0.01, .max = 100,
     .help = "Makes every pause this many times as long"},
    {"stall-rate", PARAM_NUMBER, offsetof(struct what_if, stall_rate), .min = 0.01, .max = 100,
     .help = "Makes every recurring pause this many times as frequent"},
    {"stall-fit", PARAM_CHOICE, offsetof(struct what_if, stall_fit), .choices = tail_fit_sides,
     .help =
         "Which fit to use for measured pauses, and for rates with `seen`: the best, or the "
         "plausible "
         "one with the fewest (lightest) or the most (heaviest) faults that outlast the timeout"},
    {0},
};

bool fault_config_is_stall(const struct fault_config *fault)
{
    return names_match(fault->kind, "pause");
}

bool fault_config_is_measured_stall(const struct fault_config *fault)
{
    return fault_config_is_stall(fault) && fault->duration.kind == DISTRIBUTION_SAMPLES;
}

bool fault_config_is_in_doubt(const struct fault_config *fault)
{
    return fault->seen || fault_config_is_measured_stall(fault);
}

static double plausible_rate_factor(double seen, enum tail_fit_side side)
{
    return side == FIT_BEST
               ? 1
               : (side == FIT_HEAVIEST ? events_at_most(seen) : events_at_least(seen)) / seen;
}

double what_if_critical_ns(const struct what_if *what_if, int64_t timeout_ns)
{
    return (double)timeout_ns / (what_if->stall_length > 0 ? what_if->stall_length : 1);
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

bool what_if_apply(const struct what_if *what_if, int64_t timeout_ns, struct param_entries *faults,
                   GPtrArray *memory, const struct point *point, GError **error)
{
    struct fault_config *scaled = copy_of(faults->items, faults->count * sizeof *scaled, memory);
    bool stalls = false, recurs = false, measured = false;
    for (struct fault_config *fault = scaled; fault < scaled + faults->count; fault++) {
        measured |= fault_config_is_in_doubt(fault);
        if (fault->seen && !fault_config_is_measured_stall(fault))
            fault->every_ns =
                (int64_t)MIN((double)fault->every_ns /
                                 plausible_rate_factor((double)fault->seen, what_if->stall_fit),
                             (double)TIME_NEVER);
        if (!fault_config_is_stall(fault))
            continue;
        stalls = true;
        recurs |= fault->every_ns > 0;
        double rate_factor = what_if->stall_rate > 0 ? what_if->stall_rate : 1;
        if (fault_config_is_measured_stall(fault))
            rate_factor *= tail_refit(&fault->duration, what_if_critical_ns(what_if, timeout_ns),
                                      what_if->stall_fit);
        if (what_if->stall_length > 0)
            lengthen(&fault->duration, what_if->stall_length, memory);
        fault->every_ns = (int64_t)MIN((double)fault->every_ns / rate_factor, (double)TIME_NEVER);
    }
    faults->items = scaled;
    if (point_gives(point, STALL_FIT_PATH) && !measured)
        return point_refuse(
            point, STALL_FIT_PATH, error,
            "no pause fault has measured lengths, and no fault has 'seen'; remove this");
    if ((what_if->stall_length > 0 && !stalls) || (what_if->stall_rate > 0 && !recurs))
        return point_refuse(point, "what-if", error,
                            "there is no such pause fault to scale; add one, or remove this");
    return true;
}
