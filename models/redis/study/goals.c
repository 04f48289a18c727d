#include "models/redis/study/goals.h"

#include <math.h>

#include "sim/kernel/time.h"
#include "sim/scenario/scenario.h"
#include "sim/settings/quantity.h"

#define FIELD(member) .offset = offsetof(struct tune_settings, member)
#define DEFAULT_FALSE_FAILOVERS_PER_YEAR 1
#define SHORTEST_MS 500
#define LONGEST_MS 3600e3

const struct param tune_params[] = {
    {"range", PARAM_NAMES, FIELD(range),
     .help = "The shortest and the longest timeout to consider; [1s, 60s] if absent"},
    {"max-false-failovers", PARAM_RATE, FIELD(max_false_failovers_per_s),
     .help = "The most that is acceptable; 1/y if no limit at all is given"},
    {"max-lost-writes", PARAM_RATE, FIELD(max_lost_writes_per_s),
     .help = "The most acknowledged writes that may be lost; needs a workload"},
    {"max-recovery", PARAM_DURATION, FIELD(max_recovery_ns), .min = NS_PER_MS,
     .help = "The longest acceptable recovery_ms, at p99"},
    {0},
};

static bool read_timeout(const char *text, double *timeout_ms)
{
    double timeout_ns = 0;
    if (!text || !quantity_parse(PARAM_DURATION, text, "ms", &timeout_ns))
        return false;
    *timeout_ms = round(timeout_ns / NS_PER_MS);
    return *timeout_ms >= SHORTEST_MS && *timeout_ms <= LONGEST_MS;
}

static bool read_rate(double per_s, const char *path, const struct point *point, double *per_year,
                      GError **error)
{
    if (per_s > 0)
        *per_year = per_s * NS_PER_YEAR / NS_PER_S;
    return per_s > 0 || !point_gives(point, path) ||
           point_refuse(
               point, path, error,
               "no simulation can show that there will be none; give a small rate, such as 0.01/y");
}

bool tune_goals_read(const struct tune_settings *settings, const struct point *point,
                     struct tune_goals *goals, GError **error)
{
    *goals = (struct tune_goals){1000, 60000, INFINITY, INFINITY, INFINITY, false};
    const char *const *range = settings->range;
    if (range &&
        !(read_timeout(range[0], &goals->low_ms) && read_timeout(range[1], &goals->high_ms) &&
          !range[2] && goals->low_ms < goals->high_ms))
        return point_refuse(
            point, "tune.range", error,
            "expected two timeouts between 500ms and 1h, the shorter first, as in [1s, 60s]");
    if (!read_rate(settings->max_false_failovers_per_s, "tune.max-false-failovers", point,
                   &goals->false_failovers_per_year, error) ||
        !read_rate(settings->max_lost_writes_per_s, "tune.max-lost-writes", point,
                   &goals->lost_writes_per_year, error))
        return false;
    if (isfinite(goals->lost_writes_per_year) && !point_gives(point, "workload"))
        return point_refuse(point, "tune.max-lost-writes", error,
                            "nothing is written; add a `workload`");
    if (settings->max_recovery_ns)
        goals->recovery_ms = (double)settings->max_recovery_ns / NS_PER_MS;
    goals->by_default = isinf(goals->false_failovers_per_year) &&
                        isinf(goals->lost_writes_per_year) && isinf(goals->recovery_ms);
    if (goals->by_default)
        goals->false_failovers_per_year = DEFAULT_FALSE_FAILOVERS_PER_YEAR;
    return true;
}
