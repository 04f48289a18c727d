#include "sim/render/answer.h"

#include <math.h>

#include "sim/render/overview.h"
#include "sim/render/standing.h"
#include "sim/render/words.h"

enum { MOST_TRENDS = 4, MOST_PLACES = 3, MOST_RIVALS = 5 };
#define OFTEN_UNFINISHED 0.05

struct reading {
    const struct result_point *point;
    const char *metric;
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

static bool is_below(const struct reading *one, const struct reading *other)
{
    return clearly_below(one->point, other->point, one->metric);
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
        struct reading reading = {point, metric, result_estimate(point, metric),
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
            is_below(reading, range.highest))
            range.lowest = reading;
    }
    for (guint i = 0; i < readings->len; i++) {
        const struct reading *reading = reading_at(readings, i);
        if (reading->estimate->value > range.highest->estimate->value &&
            is_below(range.lowest, reading))
            range.highest = reading;
    }
    return range;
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
    g_autofree char *least = words_amount(metric, range.least);
    g_autofree char *most = words_amount(metric, range.most);
    if (range.most == 0 && range.bound > 0)
        add_amount(text, "is under %s (no case was seen)", metric, range.bound);
    else if (readings->len == 1)
        add_single(text, metric, range.lowest->point);
    else if (g_str_equal(least, most))
        g_string_append_printf(text, "stays at %s", least);
    else if (!is_below(range.lowest, range.highest))
        g_string_append_printf(text, "does not clearly change (%s to %s)", least, most);
    else
        return false;
    return true;
}

/* Whether no reading is clearly on the wrong side of an earlier one. */
static bool moves_one_way(const GArray *readings, bool rising)
{
    const struct reading *furthest = reading_at(readings, 0);
    for (guint i = 1; i < readings->len; i++) {
        const struct reading *reading = reading_at(readings, i);
        if (rising ? is_below(reading, furthest) : is_below(furthest, reading))
            return false;
        if (rising ? reading->estimate->ci_low > furthest->estimate->ci_low
                   : reading->estimate->ci_high < furthest->estimate->ci_high)
            furthest = reading;
    }
    return true;
}

/* Where a trend ends in points at which nothing was seen, says how far those reach. */
static char *trend_end(const struct metric *metric, const GArray *readings, const char *path,
                       bool last)
{
    const int step = last ? -1 : 1;
    const struct reading *end = reading_at(readings, last ? readings->len - 1 : 0), *edge = end;
    g_autofree char *amount = words_finding(metric, end->estimate);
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
        g_autofree char *amount = words_finding(metric, ends[i]->estimate);
        g_string_append_printf(text, "%s at %s (%s)", i ? " and highest" : "is lowest", where,
                               amount);
    }
}

/* An extreme's amount and place, and the places that cannot be told from it. */
static void add_extreme(GString *text, const struct metric *metric, const GArray *readings,
                        const struct reading *extreme)
{
    g_autofree char *amount = words_finding(metric, extreme->estimate);
    g_autofree char *place = words_place(extreme->point, NULL);
    g_string_append_printf(text, " with “%s” (%s%s", place,
                           estimate_is_unseen(extreme->estimate) ? "none seen, so " : "", amount);
    g_autoptr(GPtrArray) alike = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < readings->len; i++) {
        const struct reading *other = reading_at(readings, i);
        if (other != extreme &&
            (estimate_is_unseen(extreme->estimate) || !estimate_is_unseen(other->estimate)) &&
            !is_below(other, extreme) && !is_below(extreme, other))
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
    bool unfinished = false;
    for (guint i = 0; i < results->points->len; i++)
        unfinished |= results_point(results, i)->partial || results_point(results, i)->not_run;
    const char *lack =
        unfinished ? "the run has not got far enough" : "there was nothing to measure";
    g_string_printf(text, "The %s ", metric->label);
    if (readings->len == 0) {
        g_string_append_printf(text, "is unknown: %s", lack);
    } else if (!add_level(text, metric, readings)) {
        const struct range range = range_of(readings);
        add_extreme(g_string_append(text, "is lowest"), metric, readings, range.lowest);
        add_extreme(g_string_append(text, " and highest"), metric, readings, range.highest);
        if (!estimate_is_unseen(range.lowest->estimate))
            add_unseen(text, metric, readings);
    }
    if (readings->len > 0 && readings->len < results->points->len)
        g_string_append_printf(text, ". At %u of the %u points %s",
                               results->points->len - readings->len, results->points->len, lack);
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
        if (places->len > MOST_TRENDS || readings->len * places->len != results->points->len)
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

/* Sets each value of the path against the first, wherever all else is alike; of a numeric path,
 * only the last. False if there are too many to tell, or a ranking would say more. */
static bool add_standings(GPtrArray *sentences, const struct results *results,
                          const struct metric *metric, const struct grid *grid)
{
    const GPtrArray *values = grid->values.names;
    if (values->len < 2 || (grid->lines.names->len == 1 && values->len > 2) ||
        (!grid->numeric && values->len > MOST_RIVALS))
        return false;
    const guint before = sentences->len;
    g_autofree char *first = g_strdup_printf("“%s”", (char *)values->pdata[0]);
    for (guint value = grid->numeric ? values->len - 1 : 1; value < values->len; value++) {
        struct standing standing = {.metric = metric};
        for (guint i = 0; i < results->points->len; i++)
            if (grid->values.of_point[i] == value)
                standing_add(&standing, results_point(results, i),
                             results_point(results, grid_baseline(grid, i)));
        g_autofree char *setting =
            words_setting(results_point(results, grid->values.first_point[value]), grid->path);
        g_autofree char *own = g_strdup_printf("“%s”", setting);
        if (standing.cases)
            g_ptr_array_add(
                sentences,
                standing_sentence(&standing, (struct rivals){"with", own, first, grid->path}));
    }
    return sentences->len > before;
}

/* The chosen metrics (struct metric), with the model's headline ones first, less the overview's. */
static GArray *leading_metrics(const struct results *results, const struct model *model)
{
    g_autoptr(GPtrArray) chosen = results_metrics(results, row_is_chosen);
    GArray *metrics = g_array_new(false, false, sizeof(struct metric));
    guint headlines = 0;
    for (guint i = 0; i < chosen->len; i++) {
        const struct metric metric = metric_named(model, chosen->pdata[i]);
        if (!overview_tells(results, metric.name))
            g_array_insert_val(metrics, metric.headline ? headlines++ : metrics->len, metric);
    }
    return metrics;
}

static bool varies(const struct results *results, const struct metric *metric)
{
    g_autoptr(GArray) readings = readings_of(results, metric->name, NULL, 0);
    g_autoptr(GString) unused = g_string_new(NULL);
    return readings->len > 0 && !add_level(unused, metric, readings);
}

/* Returns whether it has told the path's range. */
static bool add_metric(GPtrArray *sentences, const struct results *results,
                       const struct metric *metric, const struct grid *grid, bool range_told)
{
    const bool curve = grid->numeric && grid->values.names->len > 2;
    char *sentence = curve ? trends(results, metric, grid, range_told) : NULL;
    if (sentence)
        g_ptr_array_add(sentences, sentence);
    else if (!add_standings(sentences, results, metric, grid))
        answer_extremes(sentences, results, metric);
    return sentence;
}

char *answer_unfinished(const struct results *results, const struct model *model)
{
    const struct result_point *worst_point = NULL;
    const struct result_row *worst = NULL;
    guint count = 0;
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        bool often = false;
        for (guint j = 0; j < point->rows->len; j++) {
            const struct result_row *row = &g_array_index(point->rows, struct result_row, j);
            if (!g_str_has_suffix(row->metric, "_unfinished_share") ||
                !(row->estimate.value >= OFTEN_UNFINISHED))
                continue;
            often = true;
            if (!worst || row->estimate.value > worst->estimate.value) {
                worst = row;
                worst_point = point;
            }
        }
        count += often;
    }
    if (!worst)
        return NULL;
    const struct metric metric = metric_named(model, worst->metric);
    g_autofree char *place = words_place(worst_point, NULL);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "The %s ", metric.label);
    add_amount(text, "is %s", &metric, worst->estimate.value);
    if (*place)
        g_string_append_printf(text, " with “%s”", place);
    if (count > 1)
        g_string_append_printf(text, ", and %.0f%% or more at %u other point%s",
                               100 * OFTEN_UNFINISHED, count - 1, count > 2 ? "s" : "");
    g_string_append_printf(text,
                           ". The other figures%s count only the harm of the part that was done.",
                           *place ? " there" : "");
    return g_string_free(text, false);
}

void answer_study(GPtrArray *sentences, const struct results *results, const struct model *model)
{
    g_autoptr(grid_t) grid = grid_new(results, results_asked_path(results));
    g_autoptr(GArray) metrics = leading_metrics(results, model);
    bool range_told = false;
    char *unfinished = answer_unfinished(results, model);
    if (unfinished)
        g_ptr_array_add(sentences, unfinished);
    if (overview_applies(results) && results->points->len == 1)
        g_ptr_array_add(sentences, overview_verdict(results_point(results, 0)));
    else if (overview_applies(results))
        range_told = add_metric(sentences, results, &overview_metric, grid, false);
    for (int wanted = true; wanted >= false; wanted--) /* What the sweep changes comes first. */
        for (guint i = 0; i < metrics->len; i++) {
            const struct metric *metric = &g_array_index(metrics, struct metric, i);
            if (varies(results, metric) == wanted)
                range_told = add_metric(sentences, results, metric, grid, range_told);
        }
    if (model && model->conclude)
        model->conclude(results, sentences);
    if (sentences->len == 0)
        g_ptr_array_add(sentences, g_strdup("The study has no estimates."));
}
