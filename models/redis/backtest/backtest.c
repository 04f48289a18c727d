#include "models/redis/backtest/backtest.h"

#include <gsl/gsl_statistics_double.h>

#include "models/redis/backtest/server_log.h"
#include "models/redis/model.h"
#include "models/redis/study/variant.h"
#include "sim/render/text_table.h"
#include "sim/settings/quantity.h"

#define TAIL_SHARE 0.01
/* Real servers also wait for delayed ACKs and for a core, and the model does neither. */
#define SLACK_S 0.05

static double quantile_s(const GArray *sorted_s, double share)
{
    return gsl_stats_quantile_from_sorted_data((double *)sorted_s->data, 1, sorted_s->len, share);
}

static double share_below(const GArray *sorted_s, double duration_s)
{
    guint count = 0;
    while (count < sorted_s->len && g_array_index(sorted_s, double, count) < duration_s)
        count++;
    return (double)count / sorted_s->len;
}

/* Returns whether the timing is as predicted. */
static bool add_row(struct text_table *table, const struct timing *timing, const GArray *sorted_s)
{
    double logged_s = (double)timing->duration_ns / NS_PER_S;
    text_table_row(table);
    text_table_cell(table, "%zu-%zu", timing->first_line, timing->last_line);
    text_table_cell(table, "%s", phase_name(timing->phase));
    text_table_cell(table, "%.3f", logged_s);
    if (!sorted_s->len) {
        text_table_cell(table, "never");
        return false;
    }
    double low_s = quantile_s(sorted_s, TAIL_SHARE), high_s = quantile_s(sorted_s, 1 - TAIL_SHARE);
    bool fast = logged_s < low_s - SLACK_S;
    bool slow = logged_s > high_s + SLACK_S;
    text_table_cell(table, "%.3f", quantile_s(sorted_s, 0.5));
    text_table_cell(table, "%.3f to %.3f", low_s, high_s);
    text_table_cell(table, "%.0f", 100 * share_below(sorted_s, logged_s));
    text_table_cell(table, "%s", fast ? "FASTER" : slow ? "SLOWER" : "within");
    return !fast && !slow;
}

/* Returns how many timings are as predicted. */
static guint add_table(GString *out, const GArray *timings, const struct prediction *prediction)
{
    static const char *const headings[] = {"lines",     "phase",      "logged (s)", "median (s)",
                                           "p1 to p99", "percentile", "verdict"};
    struct text_table *table = text_table_new();
    text_table_row(table);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        text_table_cell(table, "%s", headings[i]);
    guint within = 0;
    for (guint i = 0; i < timings->len; i++) {
        const struct timing *timing = &g_array_index(timings, struct timing, i);
        within += add_row(table, timing, prediction->durations_s[timing->phase]);
    }
    g_string_append_c(out, '\n');
    text_table_finish(table, out);
    g_string_append_c(out, '\n');
    return within;
}

static void compare(GString *out, const struct redis_config *config, const GArray *timings,
                    const struct prediction *prediction)
{
    const struct redis_settings *settings = &config->redis.cluster;
    bool has_sentinels = redis_config_has_sentinels(config);
    g_autofree char *timeout =
        quantity_format(PARAM_DURATION, (double)(has_sentinels ? config->sentinel.down_after_ns
                                                               : settings->node_timeout_ns));
    text_paragraph(out, "", "The log against %d simulated crashes of a primary (%d %s, %s, %s %s)",
                   prediction->crashes,
                   (int)(has_sentinels ? config->sentinel.sentinels : settings->shards),
                   has_sentinels ? "sentinels" : "shards", redis_version_names[settings->version],
                   has_sentinels ? "down after" : "node timeout", timeout);
    guint within = add_table(out, timings, prediction);
    text_paragraph(out, "Verdict:   ",
                   "%u of %u timings are within the predicted p1 to p99, give or take %.0f ms",
                   within, timings->len, 1000 * SLACK_S);
    if (within < timings->len)
        text_paragraph(out, "Check:     ",
                       "that redis.version, %s and the layout are those of "
                       "the time, and that only one node failed. Chance alone puts up to 1 timing "
                       "in 50 outside",
                       variant_of(has_sentinels)->timeout_path);
}

bool backtest_text(GString *out, const struct scenario *scenario, const char *log,
                   prediction_forecast *forecast, GError **error)
{
    const struct point *point = scenario->points;
    bool of_sentinel = scenario->model == &redis_sentinel_model;
    if (scenario->model != &redis_cluster_model && !of_sentinel)
        return point_refuse(point, "model", error, "a server's log needs a %s or a %s scenario",
                            redis_cluster_model.name, redis_sentinel_model.name);
    if (scenario->point_count > 1)
        return point_refuse(point, "sweep", error,
                            "a log comes from one cluster; choose a value for each swept setting "
                            "with --set PATH=VALUE");
    g_autoptr(GArray) timings = server_log_read(log, of_sentinel, error);
    struct prediction *prediction = timings ? prediction_new(point, forecast, error) : NULL;
    if (!prediction)
        return false;
    compare(out, point->config, timings, prediction);
    prediction_free(prediction);
    return true;
}
