#include "sim/report/answer.h"

#include <math.h>

#include "sim/render/grid.h"
#include "sim/render/words.h"

enum { MOST_TRENDS = 4, MOST_PLACES = 3 };

struct reading {
    const struct result_point *point;
    const struct estimate *estimate;
    double x;
};

struct range {
    const struct reading *lowest, *highest; /* Those that are most surely so. */
    double least, most;                     /* Of the estimates. */
    double bound;                           /* The highest end of any interval. */
};

static const struct reading *reading_at(const GArray *readings, guint index)
{
    return &g_array_index(readings, struct reading, index);
}

static int compare_x(const void *one, const void *other)
{
    const double left = ((const struct reading *)one)->x,
                 right = ((const struct reading *)other)->x;
    return (left > right) - (left < right);
}

/* The points at which there was something to measure: on one line of the grid and in the order of
 * its path, or else, without a grid, all. */
static GArray *readings_of(const struct results *results, const char *metric,
                           const struct grid *grid, guint line)
{
    GArray *readings = g_array_new(false, false, sizeof(struct reading));
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        struct reading reading = {point, result_estimate(point, metric),
                                  grid ? result_coordinate(point, grid->path) : 0};
        if (reading.estimate && isfinite(reading.estimate->value) &&
            (!grid || grid->lines.of_point[i] == line))
            g_array_append_val(readings, reading);
    }
    g_array_sort(readings, compare_x);
    return readings;
}

static struct range range_of(const GArray *readings)
{
    struct range range = {reading_at(readings, 0), reading_at(readings, 0), INFINITY, -INFINITY, 0};
    for (guint i = 0; i < readings->len; i++) {
        const struct reading *reading = reading_at(readings, i);
        const struct estimate *estimate = reading->estimate;
        if (estimate->ci_high < range.lowest->estimate->ci_high ||
            isnan(range.lowest->estimate->ci_high))
            range.lowest = reading;
        if (estimate->ci_low > range.highest->estimate->ci_low ||
            isnan(range.highest->estimate->ci_low))
            range.highest = reading;
        range.least = fmin(range.least, estimate->value);
        range.most = fmax(range.most, estimate->value);
        range.bound = fmax(range.bound, estimate->ci_high);
    }
    /* Of those that are still clearly apart, the estimates decide. */
    for (guint i = 0; i < readings->len; i++) {
        const struct reading *reading = reading_at(readings, i);
        if (reading->estimate->value < range.lowest->estimate->value &&
            clearly_below(reading->estimate, range.highest->estimate))
            range.lowest = reading;
    }
    for (guint i = 0; i < readings->len; i++) {
        const struct reading *reading = reading_at(readings, i);
        if (reading->estimate->value > range.highest->estimate->value &&
            clearly_below(range.lowest->estimate, reading->estimate))
            range.highest = reading;
    }
    return range;
}

char *answer_amount(const struct metric *metric, const struct estimate *estimate)
{
    const bool unseen = estimate_is_unseen(estimate);
    g_autofree char *amount = words_amount(metric, unseen ? estimate->ci_high : estimate->value);
    return g_strconcat(unseen ? "under " : "", amount, NULL);
}

/* `format` has one %s, for the amount. */
static G_GNUC_PRINTF(2, 0) void add_amount(GString *text, const char *format,
                                           const struct metric *metric, double number)
{
    g_autofree char *amount = words_amount(metric, number);
    g_string_append_printf(text, format, amount);
}

/* Nothing, if its ends read the same. */
static void add_interval(GString *text, const struct metric *metric, double low, double high)
{
    g_autofree char *from = words_amount(metric, low);
    g_autofree char *to = words_amount(metric, high);
    if (isnan(high))
        g_string_append(text, ", from too few samples for an interval");
    else if (!g_str_equal(from, to))
        g_string_append_printf(text, " (95%% interval: %s to %s)", from, to);
}

static void add_single(GString *text, const struct metric *metric, const struct result_point *point)
{
    const struct result_row *row = result_row(point, metric->name);
    const struct estimate *estimate = &row->estimate;
    g_autofree char *observed = words_observed(point, row);
    add_amount(text, "is %s", metric, estimate->value);
    if (observed)
        g_string_append_printf(text, " (%s)", observed);
    else
        add_interval(text, metric, estimate->ci_low, estimate->ci_high);
    const struct percentile *tail = &estimate->percentiles[P99];
    if (!estimate->has_percentiles || isnan(tail->value))
        return;
    add_amount(text, "; 99 in 100 are within %s", metric, tail->value);
    add_interval(text, metric, tail->ci_low, tail->ci_high);
}

/* Says so if the readings do not differ. */
static bool add_level(GString *text, const struct metric *metric, const GArray *readings)
{
    const struct range range = range_of(readings);
    const struct estimate *low = range.lowest->estimate, *high = range.highest->estimate;
    g_autofree char *least = words_amount(metric, range.least);
    g_autofree char *most = words_amount(metric, range.most);
    if (range.most == 0 && range.bound > 0)
        add_amount(text, "is under %s (no case was seen)", metric, range.bound);
    else if (readings->len == 1)
        add_single(text, metric, range.lowest->point);
    else if (g_str_equal(least, most))
        g_string_append_printf(text, "stays at %s", least);
    else if (!clearly_below(low, high))
        g_string_append_printf(text, "does not clearly change (%s to %s)", least, most);
    else
        return false;
    return true;
}

/* Whether no reading is clearly on the wrong side of an earlier one. */
static bool moves_one_way(const GArray *readings, bool rising)
{
    double highest_low = -INFINITY, lowest_high = INFINITY;
    for (guint i = 0; i < readings->len; i++) {
        const struct estimate *estimate = reading_at(readings, i)->estimate;
        if (rising ? estimate->ci_high < highest_low : lowest_high < estimate->ci_low)
            return false;
        highest_low = fmax(highest_low, estimate->ci_low);
        lowest_high = fmin(lowest_high, estimate->ci_high);
    }
    return true;
}

/* Where a trend ends in points at which nothing was seen, says how far those reach. */
static char *trend_end(const struct metric *metric, const GArray *readings, const char *path,
                       bool last)
{
    const int step = last ? -1 : 1;
    const struct reading *end = reading_at(readings, last ? readings->len - 1 : 0), *edge = end;
    g_autofree char *amount = answer_amount(metric, end->estimate);
    if (!estimate_is_unseen(end->estimate))
        return g_steal_pointer(&amount);
    while (estimate_is_unseen(edge[step].estimate)) /* A trend has a point that was seen. */
        edge += step;
    g_autofree char *value = words_value(edge->point, path);
    return g_strdup_printf("%s (none seen %s %s)", amount,
                           edge == end ? "at"
                           : last      ? "from"
                                       : "up to",
                           value);
}

static void add_trend(GString *text, const struct metric *metric, const GArray *readings,
                      const char *path)
{
    if (add_level(text, metric, readings))
        return;
    const bool rises = moves_one_way(readings, true);
    if (rises || moves_one_way(readings, false)) {
        g_autofree char *first = trend_end(metric, readings, path, false);
        g_autofree char *last = trend_end(metric, readings, path, true);
        g_string_append_printf(text, "%s from %s to %s", rises ? "rises" : "falls", first, last);
        return;
    }
    const struct range range = range_of(readings);
    const struct reading *ends[] = {range.lowest, range.highest};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        g_autofree char *where = words_value(ends[i]->point, path);
        g_autofree char *amount = answer_amount(metric, ends[i]->estimate);
        g_string_append_printf(text, "%s at %s (%s)", i ? " and highest" : "is lowest", where,
                               amount);
    }
}

/* An extreme's amount and place, and the places that cannot be told from it. */
static void add_extreme(GString *text, const struct metric *metric, const GArray *readings,
                        const struct reading *extreme)
{
    g_autofree char *amount = answer_amount(metric, extreme->estimate);
    g_autofree char *place = words_place(extreme->point, NULL);
    g_string_append_printf(text, " with “%s” (%s%s", place,
                           estimate_is_unseen(extreme->estimate) ? "none seen, so " : "", amount);
    g_autoptr(GPtrArray) alike = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < readings->len; i++) {
        const struct reading *other = reading_at(readings, i);
        if (other != extreme &&
            (estimate_is_unseen(extreme->estimate) || !estimate_is_unseen(other->estimate)) &&
            !clearly_below(other->estimate, extreme->estimate) &&
            !clearly_below(extreme->estimate, other->estimate))
            g_ptr_array_add(alike, words_place(other->point, NULL));
    }
    if (alike->len >= MOST_PLACES)
        g_string_append_printf(text, "; %u others are much the same", alike->len);
    for (guint i = 0; alike->len < MOST_PLACES && i < alike->len; i++)
        g_string_append_printf(text, "%s “%s”", i ? " and" : "; much the same with",
                               (char *)alike->pdata[i]);
    g_string_append_c(text, ')');
}

/* For when their wide intervals have kept them from being called lowest. */
static void add_unseen(GString *text, const struct metric *metric, const GArray *readings)
{
    const struct reading *loosest = NULL;
    guint count = 0;
    for (guint i = 0; i < readings->len; i++) {
        const struct reading *reading = reading_at(readings, i);
        if (estimate_is_unseen(reading->estimate) &&
            (!count++ || reading->estimate->ci_high > loosest->estimate->ci_high))
            loosest = reading;
    }
    if (!loosest)
        return;
    g_autofree char *place = words_place(loosest->point, NULL);
    g_string_append_printf(text, ". No case was seen with “%s”", place);
    if (count > 1)
        g_string_append_printf(text, " and %u more", count - 1);
    add_amount(text, ", which shows only that it is under %s there", metric,
               loosest->estimate->ci_high);
}

void answer_extremes(GPtrArray *sentences, const struct results *results,
                     const struct metric *metric)
{
    g_autoptr(GArray) readings = readings_of(results, metric->name, NULL, 0);
    GString *text = g_string_new(NULL);
    const char *so_far = results_partial(results) ? " when the run was cut short" : "";
    g_string_printf(text, "The %s ", metric->label);
    if (readings->len == 0) {
        g_string_append_printf(text, "is unknown: there was nothing to measure%s", so_far);
    } else if (!add_level(text, metric, readings)) {
        const struct range range = range_of(readings);
        add_extreme(g_string_append(text, "is lowest"), metric, readings, range.lowest);
        add_extreme(g_string_append(text, " and highest"), metric, readings, range.highest);
        if (!estimate_is_unseen(range.lowest->estimate))
            add_unseen(text, metric, readings);
    }
    if (readings->len > 0 && readings->len < results->points->len)
        g_string_append_printf(text, ". At %u of the %u points there was nothing to measure%s",
                               results->points->len - readings->len, results->points->len, so_far);
    g_ptr_array_add(sentences, g_string_free(g_string_append_c(text, '.'), false));
}

/* A clause for each line of the figure. NULL if the lines are many, short or have gaps. The range
 * is left out if it has just been told. */
static char *trends(const struct results *results, const struct metric *metric,
                    const struct grid *grid, bool range_told)
{
    const GPtrArray *places = grid->lines.names;
    const char *path = grid->path;
    g_autoptr(GString) text = g_string_new("Over that range");
    for (guint i = 0; i < places->len; i++) {
        const char *place = places->pdata[i];
        g_autoptr(GArray) readings = readings_of(results, metric->name, grid, i);
        if (places->len > MOST_TRENDS || readings->len < MAX(2, MIN(places->len, 3)) ||
            readings->len * places->len != results->points->len)
            return NULL;
        if (i == 0 && !range_told) {
            g_autofree char *from = words_value(reading_at(readings, 0)->point, path);
            g_autofree char *to = words_value(reading_at(readings, readings->len - 1)->point, path);
            g_string_printf(text, "As %s goes from %s to %s", path, from, to);
        }
        if (i == 0)
            g_string_append_printf(text, ", the %s ", metric->label);
        else
            g_string_append_printf(text, ". With “%s” it ", place);
        add_trend(text, metric, readings, path);
        if (i == 0 && *place)
            g_string_append_printf(text, " with “%s”", place);
    }
    return g_strconcat(text->str, ".", NULL);
}

/* The chosen metrics (struct metric), with the model's headline ones first. */
static GArray *leading_metrics(const struct results *results, const struct model *model)
{
    g_autoptr(GPtrArray) chosen = results_metrics(results, row_is_chosen);
    GArray *metrics = g_array_new(false, false, sizeof(struct metric));
    guint headlines = 0;
    for (guint i = 0; i < chosen->len; i++) {
        const struct metric metric = metric_named(model, chosen->pdata[i]);
        g_array_insert_val(metrics, metric.headline ? headlines++ : i, metric);
    }
    return metrics;
}

static bool varies(const struct results *results, const struct metric *metric)
{
    g_autoptr(GArray) readings = readings_of(results, metric->name, NULL, 0);
    g_autoptr(GString) unused = g_string_new(NULL);
    return readings->len > 0 && !add_level(unused, metric, readings);
}

void answer_study(GPtrArray *sentences, const struct results *results, const struct model *model)
{
    g_autoptr(grid_t) grid = grid_new(results, results_x_path(results, NULL));
    g_autoptr(GArray) metrics = leading_metrics(results, model);
    bool range_told = false;
    for (int wanted = true; wanted >= false; wanted--) /* What the sweep changes comes first. */
        for (guint i = 0; i < metrics->len; i++) {
            const struct metric *metric = &g_array_index(metrics, struct metric, i);
            if (varies(results, metric) != wanted)
                continue;
            char *sentence = grid->numeric ? trends(results, metric, grid, range_told) : NULL;
            range_told = sentence;
            if (sentence)
                g_ptr_array_add(sentences, sentence);
            else
                answer_extremes(sentences, results, metric);
        }
    if (model && model->conclude)
        model->conclude(results, sentences);
    if (sentences->len == 0)
        g_ptr_array_add(sentences, g_strdup("The study has no estimates."));
}
