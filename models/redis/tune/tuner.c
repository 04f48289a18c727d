#include "models/redis/tune/tuner.h"

#include <math.h>

#include "models/redis/model.h"
#include "models/redis/study/metrics.h"
#include "models/redis/study/pace.h"
#include "sim/measured/tail.h"

enum { LIMIT_FALSE_FAILOVERS, LIMIT_RECOVERY };
enum { MOST_PRECISE_ROUNDS = 5, ROUGH_BATCHES = 16, MANY_NODES = 40 };
#define ROUGH_PRECISION 0.05
#define GRID_RATIO 1.7
/* A precise probe this close above the interpolated answer is the answer. */
#define CLOSE_ENOUGH 1.04
/* A limit strained less than this is met whatever the noise. */
#define SLACK_STRAIN 0.3
#define HOPELESS_STRAIN 2

struct tuner {
    const struct point *point;
    const struct redis_config *config;
    struct round_runner runner;
    struct tuning *tuning;
    GError **error;
};

double tuning_timeout_ms(const struct result_point *point)
{
    return json_number_value(json_object_get(point->coordinates, TUNE_PATH));
}

const struct result_point *tuning_point(const struct tuning *tuning, double timeout_ms)
{
    for (guint i = 0; i < tuning->curve.points->len; i++)
        if (tuning_timeout_ms(results_point(&tuning->curve, i)) == timeout_ms)
            return results_point(&tuning->curve, i);
    return NULL;
}

static int count_nodes(const struct redis_config *config)
{
    return (int)(config->redis.shards * (1 + config->redis.replicas));
}

/* Up to a number that a person would type: within 2%. */
static double rounded_up_ms(double timeout_ms)
{
    double unit_ms = pow(10, floor(log10(timeout_ms / 5)) - 1);
    return ceil(timeout_ms / unit_ms - 1e-9) * unit_ms;
}

static const struct estimate *estimate_of(const struct result_point *point,
                                          enum redis_metric metric)
{
    return result_estimate(point, redis_metrics[metric].name);
}

/* A precise round is judged by its interval's high end. A rough one foretells where that will be.
 */
static struct probe probe_of(const struct tuner *tuner, const struct result_point *point,
                             bool precise)
{
    const struct tune_goals *goals = &tuner->tuning->goals;
    const struct estimate *downtime = estimate_of(point, REDIS_DOWNTIME_S_PER_YEAR);
    const struct estimate *mistakes = estimate_of(point, REDIS_FALSE_FAILOVERS_PER_YEAR);
    const struct estimate *recovery = estimate_of(point, REDIS_RECOVERY_MS);
    struct probe probe = {tuning_timeout_ms(point), downtime->value, downtime->ci_low,
                          downtime->ci_high, .precise = precise};
    double rate = precise ? mistakes->ci_high : mistakes->value * (1 + tuner->point->run.precision);
    probe.strains[LIMIT_FALSE_FAILOVERS] = rate / goals->false_failovers_per_year;
    if (isfinite(goals->recovery_ms) && recovery->has_percentiles)
        probe.strains[LIMIT_RECOVERY] = recovery->p99 / goals->recovery_ms;
    /* recovery_ms lacks the incidents that never recover, and they would be its slowest. */
    if (isfinite(goals->recovery_ms) && estimate_of(point, REDIS_UNRECOVERED_SHARE)->value > 0.01)
        probe.strains[LIMIT_RECOVERY] = G_MAXFLOAT;
    return probe;
}

/* Takes over `overrides`, and adds a probe for each timeout. */
static const struct results *run_round(const struct tuner *tuner, GPtrArray *overrides,
                                       const GArray *timeouts_ms, bool precise, GArray *probes)
{
    GString *sweep = g_string_new("sweep." TUNE_PATH "=[");
    for (guint i = 0; i < timeouts_ms->len; i++)
        g_string_append_printf(sweep, "%s%.0f", i ? ", " : "",
                               g_array_index(timeouts_ms, double, i));
    g_ptr_array_add(overrides, g_string_free(g_string_append_c(sweep, ']'), FALSE));
    g_ptr_array_add(overrides, NULL);
    struct results *results = tuner->runner.run(
        tuner->runner.context, (const char *const *)overrides->pdata, tuner->error);
    g_ptr_array_unref(overrides);
    if (!results)
        return NULL;
    g_ptr_array_add(tuner->tuning->rounds, results);
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        const struct estimate *downtime = estimate_of(point, REDIS_DOWNTIME_S_PER_YEAR);
        if (!downtime || !isfinite(downtime->ci_high)) {
            point_refuse(tuner->point, "run.max-time", tuner->error,
                         "it ran out before every timeout had an estimate; lengthen it");
            return NULL;
        }
        search_add(probes, probe_of(tuner, point, precise));
    }
    return results;
}

static char *metrics_override(bool mistakes, bool recovery)
{
    return g_strdup_printf(
        "run.metrics=[%s%s%s%s%s]", redis_metrics[REDIS_DOWNTIME_S_PER_YEAR].name,
        mistakes ? ", " : "", mistakes ? redis_metrics[REDIS_FALSE_FAILOVERS_PER_YEAR].name : "",
        recovery ? ", " : "", recovery ? redis_metrics[REDIS_RECOVERY_MS].name : "");
}

static bool is_costly(const struct tuner *tuner)
{
    return count_nodes(tuner->config) > MANY_NODES;
}

static GPtrArray *rough_overrides(const struct tuner *tuner)
{
    GPtrArray *overrides = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(overrides, metrics_override(true, false));
    g_ptr_array_add(overrides, g_strdup_printf("run.precision=%g", ROUGH_PRECISION));
    g_ptr_array_add(overrides,
                    g_strdup_printf("run.max-batches=%d",
                                    is_costly(tuner) ? ROUGH_BATCHES / 4 : ROUGH_BATCHES));
    return overrides;
}

/* Both ends, and steps of about GRID_RATIO between them. */
static GArray *grid(double low_ms, double high_ms)
{
    GArray *timeouts_ms = g_array_new(FALSE, FALSE, sizeof(double));
    double steps = fmax(1, round(log(high_ms / low_ms) / log(GRID_RATIO)));
    for (int step = 0; step < steps && low_ms < high_ms; step++) {
        double timeout_ms =
            step ? rounded_up_ms(low_ms * pow(high_ms / low_ms, step / steps)) : low_ms;
        g_array_append_val(timeouts_ms, timeout_ms);
    }
    return g_array_append_val(timeouts_ms, high_ms);
}

static int compare_timeouts(const void *one, const void *other)
{
    return (tuning_timeout_ms(one) > tuning_timeout_ms(other)) -
           (tuning_timeout_ms(one) < tuning_timeout_ms(other));
}

static void extend_curve(struct tuning *tuning, const struct results *round)
{
    GArray *points = tuning->curve.points;
    for (guint i = 0; i < round->points->len; i++) {
        const struct result_point *point = results_point(round, i);
        const struct result_point *rougher = tuning_point(tuning, tuning_timeout_ms(point));
        if (rougher)
            g_array_remove_index(points, rougher - results_point(&tuning->curve, 0));
        g_array_append_vals(points, point, 1);
    }
    g_array_sort(points, compare_timeouts);
    tuning->curve = *round;
    tuning->curve.points = points;
}

static const struct results *run_one(const struct tuner *tuner, GPtrArray *overrides,
                                     double timeout_ms, bool precise, GArray *probes)
{
    g_autoptr(GArray) timeouts_ms = grid(timeout_ms, timeout_ms);
    const struct results *round = run_round(tuner, overrides, timeouts_ms, precise, probes);
    if (round)
        extend_curve(tuner->tuning, round);
    return round;
}

static const struct results *run_precisely(const struct tuner *tuner, double timeout_ms,
                                           GArray *probes)
{
    const struct tune_goals *goals = &tuner->tuning->goals;
    const struct result_point *rough = tuning_point(tuner->tuning, timeout_ms);
    double strain = search_at(probes, timeout_ms).strains[LIMIT_FALSE_FAILOVERS];
    if (rough)
        strain = probe_of(tuner, rough, true).strains[LIMIT_FALSE_FAILOVERS];
    bool unseen = strain == 0 && isfinite(goals->false_failovers_per_year);
    GPtrArray *overrides = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(
        overrides, metrics_override(unseen || strain > SLACK_STRAIN, isfinite(goals->recovery_ms)));
    return run_one(tuner, overrides, timeout_ms, true, probes);
}

/* Simulates the interpolated answer precisely, until it is one that has been. */
static bool close_in(const struct tuner *tuner, GArray *probes)
{
    struct tuning *tuning = tuner->tuning;
    for (int round = 0; round < MOST_PRECISE_ROUNDS; round++) {
        struct choice guess = search_choose(probes);
        const struct choice *held = &tuning->choice;
        bool close = held->setting <= guess.setting * CLOSE_ENOUGH &&
                     guess.setting <= held->setting * CLOSE_ENOUGH;
        if (tuning->chosen && close && held->feasible == guess.feasible)
            break;
        /* Each miss aims a little further inside the limits, lest noise keep the search going. */
        double timeout_ms =
            rounded_up_ms(fmin(guess.setting * (1 + 0.01 * round), guess.as_good_up_to));
        timeout_ms = fmin(timeout_ms, tuning->goals.high_ms);
        const struct results *results = run_precisely(tuner, timeout_ms, probes);
        if (!results)
            return false;
        struct probe probe = search_at(probes, timeout_ms);
        if (probe_strain(&probe) <= 1 || !held->feasible) {
            tuning->choice = (struct choice){probe_strain(&probe) <= 1, timeout_ms, timeout_ms};
            tuning->chosen = results;
        }
    }
    tuning->choice.as_good_up_to =
        fmax(tuning->choice.setting, search_choose(probes).as_good_up_to);
    extend_curve(tuning, tuning->chosen);
    return true;
}

static bool try_worse_stalls(const struct tuner *tuner, int kind)
{
    struct tuning *tuning = tuner->tuning;
    const struct what_if *given = &tuner->config->what_if;
    bool longer = kind == WORSE_LONGER;
    double factor = longer ? given->stall_length : given->stall_rate;
    GPtrArray *overrides = rough_overrides(tuner);
    g_ptr_array_add(overrides, g_strdup_printf("what-if.stall-%s=%g", longer ? "length" : "rate",
                                               factor > 0 ? 2 * factor : 2));
    double low_ms = tuning->choice.setting;
    double high_ms = fmin(rounded_up_ms(low_ms * (longer ? 2.8 : 2)), tuning->goals.high_ms);
    g_autoptr(GArray) timeouts_ms = grid(low_ms, high_ms);
    g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
    if (!run_round(tuner, overrides, timeouts_ms, false, probes))
        return false;
    struct choice choice = search_choose(probes);
    choice.setting = choice.feasible ? rounded_up_ms(choice.setting) : high_ms;
    tuning->worse[kind] = choice;
    return true;
}

/* Whether years can be simulated at a timeout, which takes skipping their quiet time. */
static bool is_practical(const struct tuner *tuner, double timeout_ms)
{
    struct redis_settings settings = tuner->config->redis;
    settings.node_timeout_ns = (int64_t)timeout_ms * NS_PER_MS;
    struct quiet_risk risk =
        quiet_risk(&settings, &tuner->config->network, count_nodes(tuner->config));
    return tuner->runner.exact || risk.failovers_per_year <= NEGLIGIBLE_PER_YEAR;
}

static bool narrow_range(const struct tuner *tuner)
{
    struct tune_goals *goals = &tuner->tuning->goals;
    double asked_ms = goals->low_ms;
    while (goals->low_ms <= goals->high_ms && !is_practical(tuner, goals->low_ms))
        goals->low_ms = rounded_up_ms(goals->low_ms * 1.05);
    if (goals->low_ms > goals->high_ms)
        return point_refuse(tuner->point, "network", tuner->error,
                            "loss or slow round trips alone could cause failovers at every timeout "
                            "in tune.range; widen it, or count them with `run` and a run.duration");
    if (goals->low_ms > asked_ms)
        g_ptr_array_add(tuner->tuning->caveats,
                        g_strdup_printf("Timeouts under %.0f ms were not tried: there, failovers "
                                        "from loss or slow round trips alone cannot be ruled out.",
                                        goals->low_ms));
    return true;
}

static void review_faults(const struct tuner *tuner)
{
    struct tuning *tuning = tuner->tuning;
    const struct fault_config *faults = tuner->config->faults.items;
    for (size_t i = 0; i < tuner->config->faults.count; i++) {
        if (!fault_config_is_stall(&faults[i]))
            continue;
        tuning->has_stalls = true;
        double length = tuner->config->what_if.stall_length;
        double timeout_ns = tuning->choice.setting * NS_PER_MS / (length > 0 ? length : 1);
        struct tail_verdict verdict = tail_judge(&faults[i].duration, timeout_ns);
        tuning->lacks_data |= verdict.too_little;
        if (verdict.text)
            g_ptr_array_add(tuning->caveats,
                            g_strdup_printf("%s: %s", faults[i].name, verdict.text));
        g_free(verdict.text);
    }
}

/* A large cluster goes down the range, and stops where false failovers are well over their limit:
 * the shortest timeouts are the slowest to simulate. */
static bool survey_range(const struct tuner *tuner, GArray *probes)
{
    struct tuning *tuning = tuner->tuning;
    g_autoptr(GArray) timeouts_ms = grid(tuning->goals.low_ms, tuning->goals.high_ms);
    if (!is_costly(tuner)) {
        const struct results *round =
            run_round(tuner, rough_overrides(tuner), timeouts_ms, false, probes);
        if (round)
            extend_curve(tuning, round);
        return round;
    }
    for (guint i = timeouts_ms->len; i-- > 0;) {
        double timeout_ms = g_array_index(timeouts_ms, double, i);
        if (!run_one(tuner, rough_overrides(tuner), timeout_ms, false, probes))
            return false;
        if (search_at(probes, timeout_ms).strains[LIMIT_FALSE_FAILOVERS] > HOPELESS_STRAIN)
            break;
    }
    return true;
}

static bool search(const struct tuner *tuner)
{
    struct tuning *tuning = tuner->tuning;
    g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
    if (!survey_range(tuner, probes))
        return false;
    if (!close_in(tuner, probes))
        return false;
    /* Today's value may lie outside the range, so its probe comes too late to be chosen. */
    if (!tuning_point(tuning, tuning->today_ms) && is_practical(tuner, tuning->today_ms) &&
        !run_one(tuner, rough_overrides(tuner), tuning->today_ms, false, probes))
        return false;
    review_faults(tuner);
    if (!tuning->has_stalls || !tuning_recommends(tuning))
        return true;
    return try_worse_stalls(tuner, WORSE_LONGER) && try_worse_stalls(tuner, WORSE_MORE_FREQUENT);
}

static bool check_tunable(const struct scenario *scenario, GError **error)
{
    const struct point *point = scenario->points;
    if (scenario->model != &redis_cluster_model)
        return point_refuse(point, "model", error,
                            "`tune` chooses cluster-node-timeout, so it needs redis-cluster");
    if (!g_str_equal(point->coordinates, "{}"))
        return point_refuse(point, "sweep", error, "`tune` makes its own sweep; remove this one");
    if (point->run.duration_ns)
        return point_refuse(
            point, "run.duration", error,
            "`tune` measures the long run; remove this, and give each fault `every`");
    if (!((const struct redis_config *)point->config)->faults.count)
        return point_refuse(point, "faults", error,
                            "with nothing going wrong any timeout will do; add the stalls and "
                            "crashes that you expect, each with `every`");
    return true;
}

struct tuning *tune_timeout(const struct scenario *scenario, struct round_runner runner,
                            GError **error)
{
    if (!check_tunable(scenario, error))
        return NULL;
    const struct redis_config *config = scenario->points->config;
    struct tuning *tuning = g_new(struct tuning, 1);
    *tuning = (struct tuning){
        .today_ms = round((double)config->redis.node_timeout_ns / NS_PER_MS),
        .caveats = g_ptr_array_new_with_free_func(g_free),
        .curve.points = g_array_new(FALSE, FALSE, sizeof(struct result_point)),
        .rounds = g_ptr_array_new_with_free_func((GDestroyNotify)results_free),
    };
    struct tuner tuner = {scenario->points, config, runner, tuning, error};
    if (tune_goals_read(&config->tune, tuner.point, &tuning->goals, error) &&
        narrow_range(&tuner) && search(&tuner))
        return tuning;
    tuning_free(tuning);
    return NULL;
}

void tuning_free(struct tuning *tuning)
{
    if (!tuning)
        return;
    g_ptr_array_unref(tuning->caveats);
    g_array_unref(tuning->curve.points);
    g_ptr_array_unref(tuning->rounds);
    g_free(tuning);
}
