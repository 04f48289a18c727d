/* The question that a scenario asks by default: which timeout should detect a failure? */
#include <math.h>

#include "models/redis/advice/advisor.h"
#include "models/redis/trial/metrics.h"
#include "sim/settings/quantity.h"

#define FIELD(member) .offset = offsetof(struct tune_settings, member)
#define SHORTEST_NS (500.0 * NS_PER_MS)
#define LONGEST_NS (3600.0 * NS_PER_S)
/* recovery_ms lacks the incidents that never recover, and they would be its slowest. */
#define MOST_UNRECOVERED_AT_P99 0.01

const struct param redis_tune_params[] = {
    TUNE_PARAMS,
    {"range", PARAM_NAMES, FIELD(range),
     .help = "The shortest and the longest cluster-node-timeout, or down-after-milliseconds, to "
             "consider; [1s, 60s] if there is "
             "no `vary`"},
    {"max-false-failovers", PARAM_RATE, FIELD(max_false_failovers_per_s),
     .help = "The highest acceptable rate of false failovers; 1/y if the timeout is varied and no "
             "limit at all is given"},
    {"max-lost-writes", PARAM_RATE, FIELD(max_lost_writes_per_s),
     .help = "The most acknowledged writes that may be lost; needs a workload"},
    {"max-recovery", PARAM_DURATION, FIELD(max_recovery_ns), .min = NS_PER_MS,
     .help = "The longest acceptable recovery_ms, at p99"},
    {0},
};

static const struct metric *metrics_of(const struct question *question)
{
    return point_variant(question->point)->protocol->metrics;
}

static bool read_timeout(const char *text, double *timeout_ns)
{
    if (!text || !quantity_parse(PARAM_DURATION, text, "ms", timeout_ns))
        return false;
    *timeout_ns = round(*timeout_ns / NS_PER_MS) * NS_PER_MS;
    return *timeout_ns >= SHORTEST_NS && *timeout_ns <= LONGEST_NS;
}

static bool add_range(struct question *question, const char *const *range, GError **error)
{
    double low_ns = NS_PER_S, high_ns = 60.0 * NS_PER_S;
    if (range && !(read_timeout(range[0], &low_ns) && read_timeout(range[1], &high_ns) &&
                   !range[2] && low_ns < high_ns))
        return point_refuse(
            question->point, "tune.range", error,
            "expected two timeouts between 500ms and 1h, the shorter first, as in [1s, 60s]");
    if (range && question->dimension_count)
        return point_refuse(question->point, "tune.range", error,
                            "beside `vary`, write it there, as %s: {min: %s, max: %s}",
                            timeout_path(question), range[0], range[1]);
    if (!question->dimension_count)
        question_add_range(question, timeout_path(question), low_ns, high_ns);
    return true;
}

static bool limit_rate(struct question *question, enum redis_metric metric, double per_s,
                       const char *path, GError **error)
{
    if (per_s > 0)
        question_add_limit(question, (struct limit){&metrics_of(question)[metric],
                                                    .bound = per_s * NS_PER_YEAR / NS_PER_S});
    return per_s > 0 || !point_gives(question->point, path) ||
           point_refuse(
               question->point, path, error,
               "no simulation can show that there will be none; give a small rate, such as 0.01/y");
}

static bool add_limits(struct question *question, const struct tune_settings *tune, GError **error)
{
    if (!limit_rate(question, REDIS_FALSE_FAILOVERS_PER_YEAR, tune->max_false_failovers_per_s,
                    "tune.max-false-failovers", error) ||
        !limit_rate(question, REDIS_LOST_WRITES_PER_YEAR, tune->max_lost_writes_per_s,
                    "tune.max-lost-writes", error))
        return false;
    if (tune->max_recovery_ns) {
        question_add_limit(question, (struct limit){&metrics_of(question)[REDIS_RECOVERY_MS],
                                                    (double)tune->max_recovery_ns / NS_PER_MS,
                                                    .basis = ON_P99});
        question_add_limit(question, (struct limit){&metrics_of(question)[REDIS_UNRECOVERED_SHARE],
                                                    MOST_UNRECOVERED_AT_P99, .basis = ON_ESTIMATE});
    }
    return tune->max_lost_writes_per_s == 0 || point_gives(question->point, "workload") ||
           point_refuse(question->point, "tune.max-lost-writes", error,
                        "nothing is written; add a `workload`");
}

bool redis_pose(struct question *question, GError **error)
{
    const struct redis_config *config = question->point->config;
    if (!add_range(question, config->tune.range, error) ||
        !add_limits(question, &config->tune, error))
        return false;
    struct dimension *timeout = question_dimension(question, timeout_path(question));
    if (timeout && !question->by_cost) {
        timeout->preferred = 0; /* The shortest recovers soonest. */
        question->side_effect = &metrics_of(question)[REDIS_RECOVERY_MS];
        question->has_default_limits = !question->limit_count && !question->point->run.duration_ns;
    }
    if (question->has_default_limits)
        question_add_limit(
            question,
            (struct limit){&metrics_of(question)[REDIS_FALSE_FAILOVERS_PER_YEAR], .bound = 1});
    const struct fault_config *faults = config->faults.items;
    for (size_t i = 0; i < config->faults.count; i++)
        if (fault_config_is_in_doubt(&faults[i]) && !point_gives(question->point, STALL_FIT_PATH))
            question->fit_path = STALL_FIT_PATH;
    return true;
}

/* Years cannot be simulated request by request. */
static bool check_fast_forward(const struct point *point, GError **error)
{
    struct point_description description = description_new();
    struct setup *setup = setup_new(point, false, &description, error);
    description_clear(&description);
    if (!setup)
        return false;
    const char *why_never_quiescent = setup->demand ? setup->demand->why_never_quiescent : NULL;
    setup_free(setup);
    return !why_never_quiescent ||
           point_refuse(point, "workload", error, "`tune` must skip quiet time, and cannot: %s",
                        why_never_quiescent);
}

bool redis_check_question(const struct question *question, bool exact, GError **error)
{
    const struct point *point = question->point;
    bool is_default = !point_gives(point, "tune.vary");
    if (is_default && point->run.duration_ns)
        return point_refuse(point, "run.duration", error,
                            "without tune.vary, `tune` measures the long run; remove this, and "
                            "give each fault `every`");
    if (is_default && !((const struct redis_config *)point->config)->faults.count)
        return point_refuse(point, "faults", error,
                            "with nothing going wrong any timeout will do; add the stalls and "
                            "crashes that you expect, each with `every`");
    return exact || point->run.duration_ns || check_fast_forward(point, error);
}
