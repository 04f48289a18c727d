#include "models/redis/tune/advice.h"

#include <math.h>

#include "sim/render/figure/study.h"
#include "sim/render/text_table.h"
#include "sim/render/words.h"

/* "0.43", or "under 0.01" for what was never seen. Free it. */
static char *amount(const struct estimate *estimate)
{
    bool seen = estimate->value > 0;
    double number = seen ? estimate->value : estimate->ci_high;
    return g_strdup_printf(number < 100 ? "%s%.2g" : "%s%.0f", seen ? "" : "under ", number);
}

static const char *choice_name(const struct tuning *tuning)
{
    if (tuning_recommends(tuning))
        return "Advised";
    if (tuning->choice.feasible)
        return "A guess";
    return tuning->lacks_data ? "Tried" : "Nearest";
}

static void append_limits(GString *out, const struct tune_goals *goals)
{
    g_autoptr(GString) limits = g_string_new(NULL);
    if (isfinite(goals->false_failovers_per_year))
        g_string_append_printf(text_list_item(limits), "false failovers at most %.3g a year",
                               goals->false_failovers_per_year);
    if (isfinite(goals->lost_writes_per_year))
        g_string_append_printf(text_list_item(limits), "lost writes at most %.3g a year",
                               goals->lost_writes_per_year);
    if (isfinite(goals->recovery_ms))
        g_string_append_printf(text_list_item(limits), "recovery within %.3g s at p99",
                               goals->recovery_ms / 1000);
    text_paragraph(out, "Limits:    ", "%s%s; timeouts from %.0f to %.0f ms", limits->str,
                   goals->by_default ? " (the default; see the `tune` section)" : "", goals->low_ms,
                   goals->high_ms);
}

static void append_outlook(GString *out, const char *lead, const struct result_point *point)
{
    if (!point)
        return;
    g_autofree char *mistakes = amount(estimate_of(point, REDIS_FALSE_FAILOVERS_PER_YEAR));
    g_autofree char *downtime = amount(estimate_of(point, REDIS_DOWNTIME_S_PER_YEAR));
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%.0f ms gives %s false failovers and %s s of downtime a year",
                    tuning_timeout_ms(point), mistakes, downtime);
    if (estimate_of(point, REDIS_CLIENT_OUTAGE_S_PER_YEAR)) {
        g_autofree char *outage = amount(estimate_of(point, REDIS_CLIENT_OUTAGE_S_PER_YEAR));
        g_autofree char *lost = amount(estimate_of(point, REDIS_LOST_WRITES_PER_YEAR));
        g_string_append_printf(text, ", with %s s of client outage and %s lost writes", outage,
                               lost);
    }
    const struct estimate *recovery = estimate_of(point, REDIS_RECOVERY_MS);
    if (recovery->value > 0)
        g_string_append_printf(text, "; recovery takes %.1f s, or %.1f s at p99",
                               recovery->value / 1000, recovery->percentiles[P99].value / 1000);
    text_paragraph(out, lead, "%s", text->str);
}

static const char *cost_name(const struct tuning *tuning)
{
    return tuning_has_workload(tuning) ? "client outage" : "downtime";
}

static void append_worse(GString *out, const struct tuning *tuning)
{
    static const char *const names[WORSE_KINDS] = {"twice as long", "twice as frequent"};
    g_autoptr(GString) list = g_string_new(NULL);
    for (int kind = 0; kind < WORSE_KINDS; kind++)
        g_string_append_printf(list,
                               tuning->worse[kind].feasible
                                   ? "%s%s, about %.0f ms"
                                   : "%s%s, nothing up to %.0f ms meets the limits",
                               kind ? "; " : "", names[kind], tuning->worse[kind].setting);
    text_paragraph(out, "What if:   ", "with stalls %s", list->str);
}

char *advice_headline(const struct tuning *tuning)
{
    if (!tuning_recommends(tuning))
        return g_strdup(tuning->lacks_data ? "No recommendation: too few stalls were measured."
                                           : "No recommendation: no timeout meets the limits.");
    const double timeout_ms = tuning->choice.setting;
    if (timeout_ms == tuning->today_ms)
        return g_strdup_printf("Keep cluster-node-timeout at %g s.", timeout_ms / 1000);
    return g_strdup_printf("Set cluster-node-timeout to %g s, from %g s today.", timeout_ms / 1000,
                           tuning->today_ms / 1000);
}

char *advice_command(const struct tuning *tuning)
{
    return tuning_recommends(tuning)
               ? g_strdup_printf("CONFIG SET cluster-node-timeout %.0f", tuning->choice.setting)
               : NULL;
}

void advice_notes(GString *out, const struct tuning *tuning)
{
    const struct choice *choice = &tuning->choice;
    bool recommends = tuning_recommends(tuning);
    g_autofree char *lead = g_strdup_printf("%s:   ", choice_name(tuning));
    if (choice->feasible || !tuning->lacks_data)
        append_outlook(out, lead, tuning_point(tuning, choice->setting));
    append_outlook(out, "Today:     ", tuning_point(tuning, tuning->today_ms));
    if (recommends)
        text_paragraph(
            out, "As good:   ",
            "%.0f to %.0f ms: within the limits, and not clearly over %.0f%% more %s; at the top "
            "it is at most %.0f s",
            choice->setting, fmax(choice->setting, 100 * floor(choice->as_good_up_to / 100)),
            100 * (SEARCH_AS_GOOD - 1), cost_name(tuning), ceil(choice->as_good_cost_high));
    append_limits(out, &tuning->goals);
    if (recommends && tuning->has_stalls)
        append_worse(out, tuning);
    for (guint i = 0; i < tuning->caveats->len; i++)
        text_paragraph(out, "Caveat:    ", "%s", (const char *)tuning->caveats->pdata[i]);
}

void advice_verdict(GString *out, const struct tuning *tuning)
{
    g_autofree char *headline = advice_headline(tuning);
    g_autofree char *command = advice_command(tuning);
    if (command)
        g_string_append_printf(out, "On every node, and in redis.conf:\n\n    %s\n\n", command);
    else
        g_string_append_printf(out, "%s\n\n", headline);
    advice_notes(out, tuning);
}

static void add_estimate_cells(struct text_table *table, const struct estimate *estimate)
{
    g_autofree char *value = amount(estimate);
    g_autofree char *interval = words_interval(estimate);
    text_table_cell(table, "%s", value);
    text_table_cell(table, "(%s)", interval);
}

static void append_curve(GString *out, const struct tuning *tuning)
{
    g_autofree char *cost = g_strconcat(cost_name(tuning), " (s/y)", NULL);
    const char *const headings[] = {"timeout (ms)", "false failovers/y", "(95%)", cost,
                                    "(95%)",        "p99 recovery"};
    struct text_table *table = text_table_new();
    text_table_row(table);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        text_table_cell(table, "%s", headings[i]);
    for (guint i = 0; i < tuning->curve.points->len; i++) {
        const struct result_point *point = results_point(&tuning->curve, i);
        double timeout_ms = tuning_timeout_ms(point);
        bool advised = tuning_recommends(tuning) && timeout_ms == tuning->choice.setting;
        text_table_row(table);
        text_table_cell(table, "%.0f%s", timeout_ms,
                        advised                          ? " advised"
                        : timeout_ms == tuning->today_ms ? " today"
                                                         : "");
        add_estimate_cells(table, estimate_of(point, REDIS_FALSE_FAILOVERS_PER_YEAR));
        add_estimate_cells(table, estimate_of(point, tuning->cost));
        const struct estimate *recovery = estimate_of(point, REDIS_RECOVERY_MS);
        if (recovery->value > 0)
            text_table_cell(table, "%.1f s", recovery->percentiles[P99].value / 1000);
    }
    text_table_finish(table, out);
}

void advice_text(GString *out, const struct tuning *tuning)
{
    append_curve(out, tuning);
    g_string_append_c(out, '\n');
    advice_verdict(out, tuning);
}

static json_t *timeout_json(bool exists, double timeout_ms)
{
    return exists ? json_integer(llround(timeout_ms)) : json_null();
}

json_t *advice_json(const struct tuning *tuning)
{
    const struct choice *choice = &tuning->choice;
    const struct choice *longer = &tuning->worse[WORSE_LONGER];
    const struct choice *more_frequent = &tuning->worse[WORSE_MORE_FREQUENT];
    bool recommends = tuning_recommends(tuning);
    json_t *caveats = json_array();
    for (guint i = 0; i < tuning->caveats->len; i++)
        json_array_append_new(caveats, json_string(tuning->caveats->pdata[i]));
    json_t *details = json_object();
    json_object_set_new(details, "today_ms", timeout_json(true, tuning->today_ms));
    json_object_set_new(details, "as_good_up_to_ms",
                        timeout_json(recommends, choice->as_good_up_to));
    json_object_set_new(details, "nearest_ms", timeout_json(!recommends, choice->setting));
    json_object_set_new(details, "stalls_twice_as_long_ms",
                        timeout_json(longer->feasible, longer->setting));
    json_object_set_new(details, "stalls_twice_as_frequent_ms",
                        timeout_json(more_frequent->feasible, more_frequent->setting));
    json_object_set_new(details, "caveats", caveats);
    json_t *recommendation = recommends
                                 ? json_pack("{so}", TUNE_PATH, timeout_json(true, choice->setting))
                                 : json_null();
    return json_pack("{so so}", "recommendation", recommendation, "tuning", details);
}

static struct figure *trade_off_figure(const struct tuning *tuning, const char *name,
                                       const char *title, enum redis_metric metric,
                                       const char *label)
{
    struct figure *figure = figure_new(name, title);
    figure_set_axis(&figure->x, "cluster-node-timeout (s)", true);
    figure_set_axis(&figure->y, label, metric == REDIS_FALSE_FAILOVERS_PER_YEAR);
    struct sweep_view view = {.results = &tuning->curve, .path = TUNE_PATH, .x_scale = 1e-3};
    figure_add_metric(figure, &view, redis_metrics[metric].name, "");
    figure->span = (struct figure_span){g_strdup("Customary: 15 to 30 s"), 15, 30};
    double choice_s = tuning->choice.setting / 1000;
    g_autofree char *choice = g_strdup_printf("%s: %g s", choice_name(tuning), choice_s);
    figure_add_mark(figure, choice_s, choice, NULL);
    return figure;
}

GPtrArray *advice_figures(const struct tuning *tuning)
{
    GPtrArray *figures = figure_list_new();
    struct figure *mistakes = trade_off_figure(
        tuning, "tune-false-failovers", "A short timeout mistakes stalls for failures",
        REDIS_FALSE_FAILOVERS_PER_YEAR, "False failovers a year");
    if (isfinite(tuning->goals.false_failovers_per_year)) {
        struct series *limit = figure_series(mistakes, "Limit", SERIES_REFERENCE);
        series_add_exact(limit, tuning->goals.low_ms / 1000,
                         tuning->goals.false_failovers_per_year);
        series_add_exact(limit, tuning->goals.high_ms / 1000,
                         tuning->goals.false_failovers_per_year);
    }
    figure_keep(figures, mistakes);
    figure_keep(figures,
                trade_off_figure(tuning, "tune-downtime", "What each timeout costs in downtime",
                                 REDIS_DOWNTIME_S_PER_YEAR, "Downtime (s a year)"));
    if (tuning_has_workload(tuning)) {
        figure_keep(figures,
                    trade_off_figure(tuning, "tune-client-outage",
                                     "What each timeout costs the application",
                                     REDIS_CLIENT_OUTAGE_S_PER_YEAR, "Client outage (s a year)"));
        figure_keep(figures, trade_off_figure(tuning, "tune-lost-writes",
                                              "What each timeout costs in writes",
                                              REDIS_LOST_WRITES_PER_YEAR, "Lost writes a year"));
    }
    figures_name_study(figures, &tuning->curve);
    return figures;
}
