#include "sim/report/comparison.h"

#include <stdlib.h>

#include "sim/render/answer.h"
#include "sim/render/figure/study.h"
#include "sim/render/overview.h"
#include "sim/render/standing.h"
#include "sim/render/text_table.h"
#include "sim/render/words.h"
#include "sim/report/html.h"
#include "sim/report/sections.h"
#include "sim/report/settings.h"

enum { MOST_LABEL_BYTES = 60 };

struct comparison {
    const struct report_study *studies;
    size_t count;
    GPtrArray *settings;     /* Each study's; see settings.h. */
    GPtrArray *differing;    /* The paths of those that differ, borrowed. */
    GPtrArray *labels;       /* Each study's, with what sets it apart. */
    GPtrArray *counterparts; /* For each study and point, the baseline's same point or NULL. */
    struct results *joined;  /* The points of all, with the study as a further coordinate. */
    bool aligned; /* All sweep the same paths. If not, the study is the only coordinate. */
};

static bool sweep_alike(const struct results *one, const struct results *other)
{
    json_t *coordinates = results_point(one, 0)->coordinates, *value;
    const char *path;
    json_object_foreach (coordinates, path, value)
        if (!results_sweeps(other, path))
            return false;
    return json_object_size(coordinates) == json_object_size(results_point(other, 0)->coordinates);
}

static void join_point(struct comparison *comparison, const char *label,
                       const struct result_point *point)
{
    g_autofree char *place = comparison->aligned ? g_strdup("") : words_place(point, NULL);
    g_autofree char *name = words_joined(label, place);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    json_t *coordinates = json_object();
    if (comparison->aligned) /* In the order of the first study's. */
        json_object_update(coordinates,
                           results_point(comparison->studies->estimates, 0)->coordinates);
    json_object_update_existing(coordinates, point->coordinates);
    json_object_set_new(coordinates, STUDY_PATH, json_string(valid));
    struct result_point *copy = results_add_point(comparison->joined, coordinates);
    copy->units = json_incref(point->units);
    copy->partial = point->partial;
    copy->replications = point->replications;
    copy->not_run = point->not_run;
    for (guint i = 0; i < point->rows->len; i++) {
        struct result_row row = g_array_index(point->rows, struct result_row, i);
        row.metric = g_strdup(row.metric);
        g_array_append_val(copy->rows, row);
    }
}

/* The studies take turns, so that the rows to compare are neighbours. */
static void join_points(struct comparison *comparison)
{
    guint most = 0;
    for (size_t i = 0; i < comparison->count; i++)
        most = MAX(most, comparison->studies[i].estimates->points->len);
    for (guint point = 0; point < most; point++)
        for (size_t i = 0; i < comparison->count; i++)
            if (point < comparison->studies[i].estimates->points->len)
                join_point(comparison, comparison->labels->pdata[i],
                           results_point(comparison->studies[i].estimates, point));
}

static char *point_key(const struct result_point *point)
{
    return json_dumps(point->coordinates, JSON_SORT_KEYS);
}

static void find_counterparts(struct comparison *comparison)
{
    const struct results *baseline = comparison->studies->estimates;
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = baseline->points->len; i-- > 0;)
        g_hash_table_insert(by_key, point_key(results_point(baseline, i)),
                            (void *)results_point(baseline, i));
    for (size_t study = 0; study < comparison->count; study++) {
        const struct results *results = comparison->studies[study].estimates;
        void **counterparts = g_new(void *, results->points->len);
        for (guint i = 0; i < results->points->len; i++) {
            g_autofree char *key = point_key(results_point(results, i));
            counterparts[i] = g_hash_table_lookup(by_key, key);
        }
        g_ptr_array_add(comparison->counterparts, counterparts);
    }
}

static const char *value_in(const GArray *settings, const char *path)
{
    const struct setting *setting = settings_find(settings, path);
    return setting ? setting->value : "–";
}

/* A default that only some studies have follows from another setting, so it is no difference. */
static bool differs(const GPtrArray *all_settings, const struct setting *setting)
{
    for (guint i = 0; i < all_settings->len; i++) {
        const struct setting *other = settings_find(all_settings->pdata[i], setting->path);
        if (other ? !g_str_equal(other->value, setting->value) : setting->source != SOURCE_DEFAULT)
            return true;
    }
    return false;
}

static GPtrArray *differing_paths(const GPtrArray *all_settings)
{
    GPtrArray *paths = g_ptr_array_new();
    for (guint i = 0; i < all_settings->len; i++) {
        const GArray *settings = all_settings->pdata[i];
        for (guint j = 0; j < settings->len; j++) {
            const struct setting *setting = &g_array_index(settings, struct setting, j);
            if (differs(all_settings, setting) &&
                !g_ptr_array_find_with_equal_func(paths, setting->path, g_str_equal, NULL))
                g_ptr_array_add(paths, setting->path);
        }
    }
    return paths;
}

/* "study 2 (mirrors = 3)" if that is short enough to say; else with its name, if that helps. */
static char *label_of(const struct comparison *comparison, size_t index)
{
    const struct report_study *study = &comparison->studies[index];
    g_autoptr(GString) apart = g_string_new(NULL);
    for (guint i = 0; i < comparison->differing->len; i++) {
        const char *path = comparison->differing->pdata[i];
        const struct setting *own = settings_find(comparison->settings->pdata[index], path);
        if (own)
            g_string_append_printf(text_list_item(apart), "%s = %s", words_heading(path),
                                   own->value);
    }
    if (apart->len > MOST_LABEL_BYTES) {
        const char *name = study->results->name;
        const bool shared = g_str_equal(name, comparison->studies[index == 0].results->name);
        g_string_assign(apart, shared ? "" : name);
    }
    return apart->len ? g_strdup_printf("%s (%s)", study->label, apart->str)
                      : g_strdup(study->label);
}

static struct comparison comparison_of(const struct report_study *studies, size_t count)
{
    struct comparison comparison = {studies,
                                    count,
                                    g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                                    .labels = g_ptr_array_new_with_free_func(g_free),
                                    .counterparts = g_ptr_array_new_with_free_func(g_free),
                                    .joined = results_new(),
                                    .aligned = true};
    for (size_t i = 0; i < count; i++) {
        comparison.aligned &= sweep_alike(studies->estimates, studies[i].estimates);
        g_ptr_array_add(comparison.settings, settings_of(&studies[i]));
    }
    comparison.differing = differing_paths(comparison.settings);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(comparison.labels, label_of(&comparison, i));
    join_points(&comparison);
    find_counterparts(&comparison);
    return comparison;
}

/* The metrics (struct metric) that some study asked about and that two or more measured. */
static GArray *shared_metrics(const struct comparison *comparison)
{
    GArray *metrics = g_array_new(false, false, sizeof(struct metric));
    g_autoptr(GPtrArray) chosen = results_metrics(comparison->joined, row_is_chosen);
    for (guint i = 0; i < chosen->len; i++) {
        const struct model *model = NULL;
        int measuring = 0;
        for (size_t j = 0; j < comparison->count; j++) {
            const struct report_study *study = &comparison->studies[j];
            g_autoptr(GPtrArray) own = results_metrics(study->estimates, NULL);
            if (g_ptr_array_find_with_equal_func(own, chosen->pdata[i], g_str_equal, NULL)) {
                measuring++;
                model = study->model;
            }
        }
        const struct metric metric = metric_named(model, chosen->pdata[i]);
        if (measuring > 1)
            g_array_append_val(metrics, metric);
    }
    return metrics;
}

/* How one study stands to the baseline, at the points that they share. */
static struct standing standing_of(const struct comparison *comparison, size_t study,
                                   const struct metric *metric)
{
    const struct results *results = comparison->studies[study].estimates;
    const struct result_point **counterparts = comparison->counterparts->pdata[study];
    struct standing standing = {.metric = metric};
    for (guint i = 0; i < results->points->len; i++)
        standing_add(&standing, results_point(results, i), counterparts[i]);
    return standing;
}

/* The points at which a study clearly differs, less those at which it does so the other way. */
static int clarity_of(const struct comparison *comparison, const struct metric *metric)
{
    int clarity = 0;
    for (size_t i = 1; i < comparison->count; i++) {
        const struct standing standing = standing_of(comparison, i, metric);
        clarity += abs((int)standing.lower - (int)standing.higher);
    }
    return clarity;
}

static int clearest_first(const void *one, const void *other, void *comparison)
{
    return clarity_of(comparison, other) - clarity_of(comparison, one);
}

/* Studies of one point each are ranked. Sweeps are set against the baseline, point by point. */
static void compare_metric(GPtrArray *sentences, const struct comparison *comparison,
                           const struct metric *metric)
{
    const bool ranked =
        comparison->count > 2 && comparison->joined->points->len == comparison->count;
    const guint before = sentences->len;
    for (size_t i = 1; !ranked && i < comparison->count; i++) {
        const struct standing standing = standing_of(comparison, i, metric);
        const struct rivals rivals = {"in", comparison->labels->pdata[i],
                                      .baseline = comparison->labels->pdata[0]};
        if (standing.cases)
            g_ptr_array_add(sentences, standing_sentence(&standing, rivals));
    }
    if (sentences->len == before)
        answer_extremes(sentences, comparison->joined, metric);
}

static void add_answer(GString *page, const struct comparison *comparison, const GArray *metrics)
{
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) advice = g_string_new(NULL);
    for (size_t i = 0; i < comparison->count; i++) {
        const struct report_study *study = &comparison->studies[i];
        if (study->entry->advice)
            g_string_append_printf(advice, "In %s: %s ", study->label,
                                   (char *)study->answer->pdata[0]);
    }
    if (advice->len)
        g_ptr_array_add(sentences, g_strdup(advice->str));
    if (overview_applies(comparison->joined))
        compare_metric(sentences, comparison, &overview_metric);
    for (guint i = 0; i < metrics->len; i++) {
        const struct metric *metric = &g_array_index(metrics, struct metric, i);
        if (!g_str_equal(metric->name, UNAVAILABILITY) || !overview_applies(comparison->joined))
            compare_metric(sentences, comparison, metric);
    }
    if (metrics->len == 0)
        g_ptr_array_add(sentences, g_strdup("These studies share none of the metrics that they ask "
                                            "about, so each stands alone below."));
    section_answer(page, sentences, NULL,
                   results_partial(comparison->joined) ? "Partial: a run was cut short\n" : "");
}

static void add_differences(GString *page, const struct comparison *comparison)
{
    g_string_append(page, "<h2>What differs</h2>\n" TABLE_START "<tr><th>Setting");
    for (size_t i = 0; i < comparison->count; i++) {
        const struct report_study *study = &comparison->studies[i];
        html_add(page,
                 "<th class=\"long\"><a href=\"#study-%zu\">%s</a><div class=\"aside\">%s%s</div>",
                 i + 1, study->label, study->results->name, study->results->exact ? ", exact" : "");
    }
    for (guint row = 0; row < comparison->differing->len; row++) {
        const char *path = comparison->differing->pdata[row];
        html_add(page, "\n<tr><td class=\"long\">%s", path);
        for (size_t i = 0; i < comparison->count; i++)
            html_add(page, "<td class=\"long\">%s", value_in(comparison->settings->pdata[i], path));
    }
    g_string_append(page, TABLE_END);
}

static bool add_metrics(GString *page, const struct comparison *comparison, const GArray *metrics,
                        GError **error)
{
    const char *own_path =
        comparison->aligned ? results_x_path(comparison->studies->estimates, NULL) : NULL;
    g_autoptr(GPtrArray) figures = figure_list_new();
    for (guint i = 0; i < metrics->len; i++)
        figure_keep(figures,
                    figure_of_metric(comparison->joined, &g_array_index(metrics, struct metric, i),
                                     own_path ? own_path : STUDY_PATH));
    g_string_append(page, "<h2>Side by side</h2>\n");
    if (!section_figures(page, figures, error))
        return false;
    for (guint i = 0; i < metrics->len; i++)
        section_metric(page, comparison->joined, &g_array_index(metrics, struct metric, i));
    return true;
}

bool comparison_add(GString *page, const struct report_study *studies, size_t count, GError **error)
{
    const struct comparison comparison = comparison_of(studies, count);
    g_autoptr(GArray) metrics = shared_metrics(&comparison);
    g_array_sort_with_data(metrics, clearest_first, (void *)&comparison);
    add_answer(page, &comparison, metrics);
    add_differences(page, &comparison);
    const bool drawn = metrics->len == 0 || add_metrics(page, &comparison, metrics, error);
    results_free(comparison.joined);
    g_ptr_array_unref(comparison.counterparts);
    g_ptr_array_unref(comparison.labels);
    g_ptr_array_unref(comparison.differing);
    g_ptr_array_unref(comparison.settings);
    return drawn;
}
