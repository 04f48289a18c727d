#include "models/redis/tune/tuner.h"

#include <math.h>

#include "models/redis/model.h"
#include "models/redis/trial/quiet_risk.h"
#include "models/redis/tune/rounds.h"
#include "sim/measured/tail.h"

enum { MOST_PRECISE_ROUNDS = 5 };
/* A precise probe this close to the interpolated answer, or within half the precision, is it. */
#define CLOSE_ENOUGH 0.04
/* A limit strained less than this is met whatever the noise. */
#define SLACK_STRAIN 0.3
#define HOPELESS_STRAIN 2

static const struct results *run_precisely(const struct tuner *tuner, double timeout_ms,
                                           GArray *probes)
{
    const struct tune_goals *goals = &tuner->tuning->goals;
    const struct result_point *rough = tuning_point(tuner->tuning, timeout_ms);
    double strain = search_at(probes, timeout_ms).strains[LIMIT_FALSE_FAILOVERS];
    if (rough)
        strain = round_probe(tuner, rough, true).strains[LIMIT_FALSE_FAILOVERS];
    bool unseen = strain == 0 && isfinite(goals->false_failovers_per_year);
    GPtrArray *overrides = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(overrides, round_metrics(tuner, unseen || strain > SLACK_STRAIN));
    return round_run_one(tuner, overrides, timeout_ms, true, probes);
}

/* Simulates the interpolated answer precisely, until it is one that has been. */
static bool close_in(const struct tuner *tuner, GArray *probes)
{
    struct tuning *tuning = tuner->tuning;
    for (int round = 0; round < MOST_PRECISE_ROUNDS; round++) {
        struct choice guess = search_choose(probes);
        const struct choice *held = &tuning->choice;
        bool close = fabs(held->setting / guess.setting - 1) <=
                     fmax(CLOSE_ENOUGH, tuner->point->run.precision / 2);
        if (tuning->chosen && close && held->feasible == guess.feasible)
            break;
        /* Each miss aims a little further inside the limits, lest noise keep the search going. */
        double timeout_ms =
            timeout_rounded_up_ms(fmin(guess.setting * (1 + 0.01 * round), guess.as_good_up_to));
        timeout_ms = fmin(timeout_ms, tuning->goals.high_ms);
        const struct results *results = run_precisely(tuner, timeout_ms, probes);
        if (!results)
            return false;
        struct probe probe = search_at(probes, timeout_ms);
        if (probe_strain(&probe) <= 1 || !held->feasible) {
            tuning->choice =
                (struct choice){probe_strain(&probe) <= 1, timeout_ms, timeout_ms, probe.cost_high};
            tuning->chosen = results;
        }
    }
    struct choice last = search_choose(probes);
    if (last.as_good_up_to > tuning->choice.setting) {
        tuning->choice.as_good_up_to = last.as_good_up_to;
        tuning->choice.as_good_cost_high = last.as_good_cost_high;
    }
    round_extend_curve(tuning, tuning->chosen);
    return true;
}

static bool try_worse_stalls(const struct tuner *tuner, int kind)
{
    struct tuning *tuning = tuner->tuning;
    const struct what_if *given = &tuner->config->what_if;
    bool longer = kind == WORSE_LONGER;
    double factor = longer ? given->stall_length : given->stall_rate;
    GPtrArray *overrides = round_rough_overrides(tuner);
    g_ptr_array_add(overrides, g_strdup_printf("what-if.stall-%s=%g", longer ? "length" : "rate",
                                               factor > 0 ? 2 * factor : 2));
    double low_ms = tuning->choice.setting;
    double high_ms =
        fmin(timeout_rounded_up_ms(low_ms * (longer ? 2.8 : 2)), tuning->goals.high_ms);
    g_autoptr(GArray) timeouts_ms = timeout_grid(low_ms, high_ms);
    g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
    if (!round_run(tuner, overrides, timeouts_ms, false, probes))
        return false;
    struct choice choice = search_choose(probes);
    choice.setting = choice.feasible ? timeout_rounded_up_ms(choice.setting) : high_ms;
    tuning->worse[kind] = choice;
    return true;
}

/* Compares the most that any timeout could save with what a client without faults of its own would.
 */
static bool weigh_client(const struct tuner *tuner, const GArray *probes)
{
    double timeout_ms = tuner->tuning->choice.setting;
    GPtrArray *overrides = round_rough_overrides(tuner);
    g_ptr_array_add(overrides, g_strdup("redis.client=ideal"));
    g_autoptr(GArray) timeouts_ms = timeout_grid(timeout_ms, timeout_ms);
    g_autoptr(GArray) ideal = g_array_new(FALSE, FALSE, sizeof(struct probe));
    if (!round_run(tuner, overrides, timeouts_ms, false, ideal))
        return false;
    struct probe given = search_at(probes, timeout_ms), best = search_at(ideal, timeout_ms);
    double least = given.cost;
    for (guint i = 0; i < probes->len; i++)
        least = fmin(least, g_array_index(probes, struct probe, i).cost);
    if (best.cost_high < given.cost_low && best.cost < least)
        g_ptr_array_add(
            tuner->tuning->caveats,
            g_strdup_printf("The client's settings matter more than the timeout: an ideal client "
                            "would see %.0f s of outage a year instead of %.0f s, and with this "
                            "client no timeout gets under %.0f s.",
                            best.cost, given.cost, least));
    return true;
}

/* Whether years can be simulated at a timeout, which takes skipping their quiet time. */
static bool is_practical(const struct tuner *tuner, double timeout_ms)
{
    struct redis_settings settings = tuner->config->redis.cluster;
    settings.node_timeout_ns = (int64_t)timeout_ms * NS_PER_MS;
    struct quiet_risk risk =
        quiet_risk(&settings, &tuner->config->network, tuner_nodes(tuner->config));
    return tuner->runner.exact || risk.failovers_per_year <= NEGLIGIBLE_PER_YEAR;
}

static bool narrow_range(const struct tuner *tuner)
{
    struct tune_goals *goals = &tuner->tuning->goals;
    double asked_ms = goals->low_ms;
    while (goals->low_ms <= goals->high_ms && !is_practical(tuner, goals->low_ms))
        goals->low_ms = timeout_rounded_up_ms(goals->low_ms * 1.05);
    if (goals->low_ms > goals->high_ms)
        return point_refuse(tuner->point, "network", tuner->error,
                            "loss or slow round trips alone could cause failovers at every timeout "
                            "in tune.range; widen it, or count them  with `run`");
    if (goals->low_ms > asked_ms)
        g_ptr_array_add(tuner->tuning->caveats,
                        g_strdup_printf("Timeouts under %.0f ms were not tried: there, failovers "
                                        "from loss or slow round trips alone cannot be ruled out.",
                                        goals->low_ms));
    return true;
}

/* Judges the measured stalls as a basis for a timeout, and adds to `caveats` unless it is NULL. */
static void review_faults(const struct tuner *tuner, double timeout_ms, GPtrArray *caveats)
{
    struct tuning *tuning = tuner->tuning;
    const struct fault_config *faults = tuner->config->faults.items;
    for (size_t i = 0; i < tuner->config->faults.count; i++) {
        if (!fault_config_is_stall(&faults[i]))
            continue;
        tuning->has_stalls = true;
        double length = tuner->config->what_if.stall_length;
        double timeout_ns = timeout_ms * NS_PER_MS / (length > 0 ? length : 1);
        struct tail_verdict verdict = tail_judge(&faults[i].duration, timeout_ns);
        tuning->lacks_data |= verdict.too_little;
        const char *basis = verdict.text
                                ? verdict.text
                                : "the advice turns on these stalls, whose lengths are assumed, "
                                  "not read from measurements; `init --stalls` reads a latency log";
        if (caveats)
            g_ptr_array_add(caveats, g_strdup_printf("faults.%s: %s", faults[i].name, basis));
        g_free(verdict.text);
    }
}

static void review_recovery(struct tuning *tuning)
{
    const struct estimate *recovery =
        estimate_of(results_point(tuning->chosen, 0), REDIS_RECOVERY_MS);
    if (isfinite(tuning->goals.recovery_ms) && recovery->value > 0 &&
        !isfinite(recovery->percentiles[P99].ci_high))
        g_ptr_array_add(
            tuning->caveats,
            g_strdup(
                "Too few failovers were simulated to bound the p99 of recovery from above, so its "
                "estimate alone was held to the limit. A finer run.precision simulates more."));
}

/* A costly search goes down the range, and stops where false failovers are well over their limit:
 * the shortest timeouts are the slowest to simulate. */
static bool survey_range(const struct tuner *tuner, GArray *probes)
{
    struct tuning *tuning = tuner->tuning;
    g_autoptr(GArray) timeouts_ms = timeout_grid(tuning->goals.low_ms, tuning->goals.high_ms);
    if (!tuner_is_costly(tuner)) {
        const struct results *round =
            round_run(tuner, round_rough_overrides(tuner), timeouts_ms, false, probes);
        if (round)
            round_extend_curve(tuning, round);
        return round;
    }
    for (guint i = timeouts_ms->len; i-- > 0;) {
        double timeout_ms = g_array_index(timeouts_ms, double, i);
        if (!round_run_one(tuner, round_rough_overrides(tuner), timeout_ms, false, probes))
            return false;
        if (search_at(probes, timeout_ms).strains[LIMIT_FALSE_FAILOVERS] > HOPELESS_STRAIN)
            break;
    }
    return true;
}

/* With too few stalls for any timeout, a search could only waste time. */
static bool try_only_today(const struct tuner *tuner, GArray *probes)
{
    struct tuning *tuning = tuner->tuning;
    double timeout_ms = CLAMP(tuning->today_ms, tuning->goals.low_ms, tuning->goals.high_ms);
    tuning->choice = (struct choice){.setting = timeout_ms};
    tuning->chosen = round_run_one(tuner, round_rough_overrides(tuner), timeout_ms, false, probes);
    review_faults(tuner, timeout_ms, tuning->caveats);
    return tuning->chosen;
}

static bool search(const struct tuner *tuner)
{
    struct tuning *tuning = tuner->tuning;
    g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
    review_faults(tuner, tuning->goals.low_ms, NULL);
    if (tuning->lacks_data)
        return try_only_today(tuner, probes);
    if (!survey_range(tuner, probes))
        return false;
    if (!close_in(tuner, probes))
        return false;
    /* Today's value may lie outside the range, so its probe comes too late to be chosen. */
    if (!tuning_point(tuning, tuning->today_ms) && is_practical(tuner, tuning->today_ms) &&
        !round_run_one(tuner, round_rough_overrides(tuner), tuning->today_ms, false, probes))
        return false;
    review_faults(tuner, tuning->choice.setting, tuning->caveats);
    review_recovery(tuning);
    if (tuning_has_workload(tuning) && point_gives(tuner->point, "redis.client") &&
        !weigh_client(tuner, probes))
        return false;
    if (!tuning->has_stalls || !tuning_recommends(tuning))
        return true;
    return try_worse_stalls(tuner, WORSE_LONGER) && try_worse_stalls(tuner, WORSE_MORE_FREQUENT);
}

/* Sizes up the shortest timeout. Years cannot be simulated request by request. */
static bool check_pace(struct tuner *tuner)
{
    if (tuner->runner.exact)
        return true;
    struct redis_config config = *tuner->config;
    config.redis.cluster.node_timeout_ns = (int64_t)tuner->tuning->goals.low_ms * NS_PER_MS;
    struct point point = *tuner->point;
    point.config = &config;
    struct survey survey = survey_new();
    struct setup *setup = setup_new(&point, false, &survey, tuner->error);
    tuner->batch_cost = survey.batch_cost;
    survey_clear(&survey);
    if (!setup)
        return false;
    const char *unrest = setup->demand ? setup->demand->unrest : NULL;
    setup_free(setup);
    return !unrest || point_refuse(&point, "workload", tuner->error,
                                   "`tune` must skip quiet time, and cannot: %s", unrest);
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

struct tuning *tuning_new(bool has_workload)
{
    struct tuning *tuning = g_new(struct tuning, 1);
    *tuning = (struct tuning){
        .cost = has_workload ? REDIS_CLIENT_OUTAGE_S_PER_YEAR : REDIS_DOWNTIME_S_PER_YEAR,
        .caveats = g_ptr_array_new_with_free_func(g_free),
        .curve.points = g_array_new(FALSE, FALSE, sizeof(struct result_point)),
        .rounds = g_ptr_array_new_with_free_func((GDestroyNotify)results_free),
    };
    return tuning;
}

struct tuning *tune_timeout(const struct scenario *scenario, struct round_runner runner,
                            GError **error)
{
    if (!check_tunable(scenario, error))
        return NULL;
    const struct redis_config *config = scenario->points->config;
    struct tuning *tuning = tuning_new(point_gives(scenario->points, "workload"));
    tuning->today_ms = round((double)config->redis.cluster.node_timeout_ns / NS_PER_MS);
    struct tuner tuner = {scenario->points, config, runner, tuning, error, .batch_cost = 1};
    if (tune_goals_read(&config->tune, tuner.point, &tuning->goals, error) &&
        narrow_range(&tuner) && check_pace(&tuner) && search(&tuner))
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
