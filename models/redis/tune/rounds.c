#include "models/redis/tune/rounds.h"

#include <math.h>

enum { ROUGH_BATCHES = 16, MANY_NODES = 40, COSTLY_BATCH = 5 };
#define ROUGH_PRECISION 0.05
#define GRID_RATIO 1.7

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

int tuner_nodes(const struct redis_config *config)
{
    return (int)layout_hosts(&config->redis);
}

double timeout_rounded_up_ms(double timeout_ms)
{
    double unit_ms = pow(10, floor(log10(timeout_ms / 5)) - 1);
    return ceil(timeout_ms / unit_ms - 1e-9) * unit_ms;
}

/* A precise round is judged by its interval's high end. A rough one foretells where that will be.
 */
static double upper_end(const struct tuner *tuner, const struct estimate *estimate, bool precise)
{
    return precise ? estimate->ci_high : estimate->value * (1 + tuner->point->run.precision);
}

/* Too few recoveries leave the p99 without a high end, and the advice then says so. */
static double slow_recovery_ms(const struct estimate *recovery, bool precise)
{
    const struct percentile *p99 = &recovery->percentiles[P99];
    return precise && isfinite(p99->ci_high) ? p99->ci_high : p99->value;
}

struct probe round_probe(const struct tuner *tuner, const struct result_point *point, bool precise)
{
    const struct tune_goals *goals = &tuner->tuning->goals;
    const struct estimate *downtime = estimate_of(point, tuner->tuning->cost);
    const struct estimate *mistakes = estimate_of(point, REDIS_FALSE_FAILOVERS_PER_YEAR);
    const struct estimate *recovery = estimate_of(point, REDIS_RECOVERY_MS);
    struct probe probe = {tuning_timeout_ms(point), downtime->value, downtime->ci_low,
                          downtime->ci_high, .precise = precise};
    probe.strains[LIMIT_FALSE_FAILOVERS] =
        upper_end(tuner, mistakes, precise) / goals->false_failovers_per_year;
    if (isfinite(goals->lost_writes_per_year))
        probe.strains[LIMIT_LOST_WRITES] =
            upper_end(tuner, estimate_of(point, REDIS_LOST_WRITES_PER_YEAR), precise) /
            goals->lost_writes_per_year;
    if (isfinite(goals->recovery_ms) && recovery->value > 0)
        probe.strains[LIMIT_RECOVERY] = slow_recovery_ms(recovery, precise) / goals->recovery_ms;
    /* recovery_ms lacks the incidents that never recover, and they would be its slowest. */
    if (isfinite(goals->recovery_ms) && estimate_of(point, REDIS_UNRECOVERED_SHARE)->value > 0.01)
        probe.strains[LIMIT_RECOVERY] = G_MAXFLOAT;
    return probe;
}

const struct results *round_run(const struct tuner *tuner, GPtrArray *overrides,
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
        const struct estimate *downtime = estimate_of(point, tuner->tuning->cost);
        if (!downtime || !isfinite(downtime->ci_high)) {
            point_refuse(tuner->point, "run.max-time", tuner->error,
                         "it ran out before every timeout had an estimate; lengthen it");
            return NULL;
        }
        search_add(probes, round_probe(tuner, point, precise));
    }
    return results;
}

char *round_metrics(const struct tuner *tuner, bool mistakes)
{
    const struct tune_goals *goals = &tuner->tuning->goals;
    GString *text = g_string_new("run.metrics=[");
    g_string_append(text, redis_metrics[REDIS_DOWNTIME_S_PER_YEAR].name);
    const struct {
        enum redis_metric metric;
        bool wanted;
    } others[] = {
        {REDIS_CLIENT_OUTAGE_S_PER_YEAR, tuning_has_workload(tuner->tuning)},
        {REDIS_FALSE_FAILOVERS_PER_YEAR, mistakes},
        {REDIS_LOST_WRITES_PER_YEAR, isfinite(goals->lost_writes_per_year)},
        {REDIS_RECOVERY_MS, isfinite(goals->recovery_ms)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (others[i].wanted)
            g_string_append_printf(text, ", %s", redis_metrics[others[i].metric].name);
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

bool tuner_is_costly(const struct tuner *tuner)
{
    return tuner_nodes(tuner->config) > MANY_NODES || tuner->batch_cost > COSTLY_BATCH;
}

GPtrArray *round_rough_overrides(const struct tuner *tuner)
{
    GPtrArray *overrides = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(overrides, round_metrics(tuner, true));
    g_ptr_array_add(overrides, g_strdup_printf("run.precision=%g", ROUGH_PRECISION));
    int64_t batches = tuner_is_costly(tuner) ? ROUGH_BATCHES / 4 : ROUGH_BATCHES;
    if (tuner->point->run.max_batches)
        batches = MIN(batches, tuner->point->run.max_batches);
    g_ptr_array_add(overrides, g_strdup_printf("run.max-batches=%d", (int)batches));
    return overrides;
}

GArray *timeout_grid(double low_ms, double high_ms)
{
    GArray *timeouts_ms = g_array_new(FALSE, FALSE, sizeof(double));
    double steps = fmax(1, round(log(high_ms / low_ms) / log(GRID_RATIO)));
    for (int step = 0; step < steps && low_ms < high_ms; step++) {
        double timeout_ms =
            step ? timeout_rounded_up_ms(low_ms * pow(high_ms / low_ms, step / steps)) : low_ms;
        g_array_append_val(timeouts_ms, timeout_ms);
    }
    return g_array_append_val(timeouts_ms, high_ms);
}

static int compare_timeouts(const void *one, const void *other)
{
    return (tuning_timeout_ms(one) > tuning_timeout_ms(other)) -
           (tuning_timeout_ms(one) < tuning_timeout_ms(other));
}

void round_extend_curve(struct tuning *tuning, const struct results *round)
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

const struct results *round_run_one(const struct tuner *tuner, GPtrArray *overrides,
                                    double timeout_ms, bool precise, GArray *probes)
{
    g_autoptr(GArray) timeouts_ms = timeout_grid(timeout_ms, timeout_ms);
    const struct results *round = round_run(tuner, overrides, timeouts_ms, precise, probes);
    if (round)
        round_extend_curve(tuner->tuning, round);
    return round;
}
