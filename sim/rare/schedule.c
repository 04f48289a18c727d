#include "sim/rare/schedule.h"

/* The branches in all windows, as a share of the usual ones. */
#define WINDOWS_SHARE 0.5

int64_t schedule_next_ns(const struct fault_plan *plan, uint64_t seed, uint32_t fault,
                         int64_t from_ns)
{
    const struct fault_config *config = plan->faults[fault].config;
    int64_t first_ns = config->at_ns, period_ns = config->period_ns;
    if (config->every_ns || from_ns >= TIME_NEVER)
        return TIME_NEVER;
    if (plan->faults[fault].has_random_phase) {
        struct random random = random_stream(seed, fault, 0);
        first_ns = (int64_t)(random_unit(&random) * (double)period_ns);
    }
    if (first_ns >= from_ns)
        return first_ns;
    return period_ns ? first_ns + (from_ns - first_ns + period_ns - 1) / period_ns * period_ns
                     : TIME_NEVER;
}

/* The mean length of the major fault that is in force at a random moment. */
static double typical_length_ns(const struct strata *strata)
{
    double loads = 0, lengths_ns = 0;
    for (const struct stratum *each = strata->items; each < strata->items + strata->count; each++) {
        double load = each->kind == STRATUM_MAJOR ? stratum_load(each, 0) : 0;
        loads += load;
        lengths_ns += load * each->mean_ns;
    }
    return loads > 0 ? lengths_ns / loads : 0;
}

struct schedule_window schedule_window_of(const struct sampler_setup *setup,
                                          const struct strata *strata, uint32_t fault,
                                          int64_t upset_ns)
{
    const struct fault_plan *plan = setup->faults;
    int64_t period_ns = plan->faults[fault].config->period_ns,
            duration_ns = setup->run->duration_ns;
    double cycle_ns =
        (double)MIN(period_ns ? period_ns : TIME_NEVER, duration_ns ? duration_ns : TIME_NEVER);
    double lead_ns = typical_length_ns(strata) + (double)setup->recovery_ns;
    double length_ns = lead_ns + (double)(upset_ns + setup->recovery_ns);
    if (length_ns * (1 + WINDOWS_SHARE) > cycle_ns) /* Such meetings are no rarity. */
        return (struct schedule_window){0};
    return (struct schedule_window){(int64_t)lead_ns, (int64_t)length_ns,
                                    WINDOWS_SHARE / fault_plan_scheduled_count(plan) * cycle_ns /
                                        length_ns};
}

double schedule_boost(const struct schedule_window *windows, const struct fault_plan *plan,
                      uint64_t seed, int64_t now_ns)
{
    double boost = 1;
    for (uint32_t i = 0; windows && i < plan->count; i++) {
        int64_t latest_ns = now_ns + windows[i].lead_ns;
        if (schedule_next_ns(plan, seed, i, latest_ns - windows[i].length_ns + 1) <= latest_ns)
            boost += windows[i].boost;
    }
    return boost;
}
