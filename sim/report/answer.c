#include "sim/report/answer.h"

#include <math.h>

#include "sim/render/figure_sweep.h"
#include "sim/render/words.h"

enum { MOST_TRENDS = 4, MOST_PLACES = 3 };

struct reading {
    const struct result_point *point;
    const struct estimate *estimate;
    double x;
};

struct range {
    const struct reading *lowest, *highest;
    double bound; /* The highest end of any interval. */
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

/* The points at which there was something to measure. With a path, only those at `place` besides,
 * in the order of that path. */
static GArray *readings_of(const struct results *results, const char *metric, const char *path,
                           const char *place)
{
    GArray *readings = g_array_new(false, false, sizeof(struct reading));
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        struct reading reading = {point, result_estimate(point, metric),
                                  json_number_value(json_object_get(point->coordinates, path))};
        g_autofree char *own = path ? words_place(point, path) : NULL;
        if (reading.estimate && isfinite(reading.estimate->value) && g_strcmp0(own, place) == 0)
            g_array_append_val(readings, reading);
    }
    g_array_sort(readings, compare_x);
    return readings;
}

static struct range range_of(const GArray *readings)
{
    struct range range = {reading_at(readings, 0), reading_at(readings, 0), 0};
    for (guint i = 0; i < readings->len; i++) {
        const struct reading *reading = reading_at(readings, i);
        if (reading->estimate->value < range.lowest->estimate->value)
            range.lowest = reading;
        if (reading->estimate->value > range.highest->estimate->value)
            range.highest = reading;
        range.bound = fmax(range.bound, reading->estimate->ci_high);
    }
    return range;
}

char *answer_amount(const struct metric *metric, const struct estimate *estimate)
{
    const bool unseen = estimate->value == 0 && estimate->ci_high > 0;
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

static void add_single(GString *text, const struct metric *metric, const struct estimate *estimate)
{
    add_amount(text, "is %s", metric, estimate->value);
    if (estimate->ci_low < estimate->ci_high) {
        add_amount(text, " (95%% interval: %s", metric, estimate->ci_low);
        add_amount(text, " to %s)", metric, estimate->ci_high);
    }
    if (estimate->has_percentiles && isfinite(estimate->p99))
        add_amount(text, "; 99 in 100 are within %s", metric, estimate->p99);
}

/* Says so if the readings do not differ. */
static bool add_level(GString *text, const struct metric *metric, const GArray *readings)
{
    const struct range range = range_of(readings);
    const struct estimate *low = range.lowest->estimate, *high = range.highest->estimate;
    g_autofree char *least = answer_amount(metric, low);
    g_autofree char *most = answer_amount(metric, high);
    if (high->value == 0 && range.bound > 0)
        add_amount(text, "is under %s (no case was seen)", metric, range.bound);
    else if (readings->len == 1)
        add_single(text, metric, low);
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
    for (guint later = 1; later < readings->len; later++)
        for (guint earlier = 0; earlier < later; earlier++)
            if (clearly_below(reading_at(readings, rising ? later : earlier)->estimate,
                              reading_at(readings, rising ? earlier : later)->estimate))
                return false;
    return true;
}

static void add_trend(GString *text, const struct metric *metric, const GArray *readings,
                      const char *path)
{
    if (add_level(text, metric, readings))
        return;
    const bool rises = moves_one_way(readings, true);
    if (rises || moves_one_way(readings, false)) {
        g_autofree char *first = answer_amount(metric, reading_at(readings, 0)->estimate);
        g_autofree char *last =
            answer_amount(metric, reading_at(readings, readings->len - 1)->estimate);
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
    g_string_append_printf(text, " with “%s” (%s", place, amount);
    g_autoptr(GPtrArray) alike = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < readings->len; i++) {
        const struct reading *other = reading_at(readings, i);
        if (other != extreme && !clearly_below(other->estimate, extreme->estimate) &&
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

void answer_extremes(GPtrArray *sentences, const struct results *results,
                     const struct metric *metric)
{
    g_autoptr(GArray) readings = readings_of(results, metric->name, NULL, NULL);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "The %s ", metric->label);
    if (readings->len == 0) {
        g_string_append(text, "is unknown: there was nothing to measure");
    } else if (!add_level(text, metric, readings)) {
        const struct range range = range_of(readings);
        add_extreme(g_string_append(text, "is lowest"), metric, readings, range.lowest);
        add_extreme(g_string_append(text, " and highest"), metric, readings, range.highest);
    }
    if (readings->len > 0 && readings->len < results->points->len)
        g_string_append_printf(text, ". At %u of the %u points there was nothing to measure",
                               results->points->len - readings->len, results->points->len);
    g_ptr_array_add(sentences, g_string_free(g_string_append_c(text, '.'), false));
}

/* The distinct combinations of what is swept besides the path. */
static GPtrArray *places_besides(const struct results *results, const char *path)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < results->points->len && places->len <= MOST_TRENDS; i++) {
        g_autofree char *place = words_place(results_point(results, i), path);
        if (!g_ptr_array_find_with_equal_func(places, place, g_str_equal, NULL))
            g_ptr_array_add(places, g_steal_pointer(&place));
    }
    return places;
}

/* A clause for each line of the figure. NULL if the lines are many, short or have gaps. */
static char *trends(const struct results *results, const struct metric *metric, const char *path)
{
    g_autoptr(GPtrArray) places = places_besides(results, path);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < places->len; i++) {
        const char *place = places->pdata[i];
        g_autoptr(GArray) readings = readings_of(results, metric->name, path, place);
        if (places->len > MOST_TRENDS || readings->len < 2 ||
            readings->len * places->len != results->points->len)
            return NULL;
        if (i == 0) {
            g_autofree char *from = words_value(reading_at(readings, 0)->point, path);
            g_autofree char *to = words_value(reading_at(readings, readings->len - 1)->point, path);
            g_string_printf(text, "As %s goes from %s to %s, the %s ", path, from, to,
                            metric->label);
        }
        add_trend(g_string_append(text, i ? "; it " : ""), metric, readings, path);
        if (*place)
            g_string_append_printf(text, " with %s", place);
    }
    return g_strconcat(text->str, ".", NULL);
}

void answer_study(GPtrArray *sentences, const struct results *results, const struct model *model)
{
    const char *path = results_x_path(results, NULL);
    g_autoptr(GPtrArray) chosen = results_metrics(results, row_is_chosen);
    for (guint i = 0; i < chosen->len; i++) {
        const struct metric metric = metric_named(model, chosen->pdata[i]);
        char *sentence =
            results_sweeps_numbers(results, path) ? trends(results, &metric, path) : NULL;
        if (sentence)
            g_ptr_array_add(sentences, sentence);
        else
            answer_extremes(sentences, results, &metric);
    }
    if (model && model->conclude)
        model->conclude(results, sentences);
    if (sentences->len == 0)
        g_ptr_array_add(sentences, g_strdup("The study has no estimates."));
}
