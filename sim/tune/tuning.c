#include "sim/tune/tuning.h"

#include <math.h>

#include "sim/tune/advisor.h"

/* An end that is unknown stays so. */
static void widen(double *low, double *high, double other_low, double other_high)
{
    *low = other_low < *low ? other_low : *low;
    *high = other_high > *high ? other_high : *high;
}

void point_widen(struct result_point *point, const struct result_point *other)
{
    for (guint i = 0; i < point->rows->len; i++) {
        struct result_row *row = &g_array_index(point->rows, struct result_row, i);
        const struct estimate *further = result_estimate(other, row->metric);
        if (!further)
            continue;
        row->imprecise = false; /* No more samples would narrow it now. */
        widen(&row->estimate.ci_low, &row->estimate.ci_high, further->ci_low, further->ci_high);
        for (int j = 0; j < PERCENTILE_COUNT; j++)
            widen(&row->estimate.percentiles[j].ci_low, &row->estimate.percentiles[j].ci_high,
                  further->percentiles[j].ci_low, further->percentiles[j].ci_high);
    }
}

static struct results *round_of(struct tuning *tuning, struct store *store, int64_t study,
                                GError **error)
{
    for (guint i = 0; i < tuning->rounds->len; i++)
        if (((struct results *)tuning->rounds->pdata[i])->study == study)
            return tuning->rounds->pdata[i];
    struct results *round = store_read_results(store, study, error);
    if (round)
        g_ptr_array_add(tuning->rounds, round);
    return round;
}

static bool refuse_damage(const struct tuning *tuning, GError **error)
{
    return fail_with(error, ERROR_INPUT,
                     "the advice of study %" G_GINT64_FORMAT " is damaged; run `tune` again",
                     tuning->chosen->study);
}

static struct result_point *point_at(struct tuning *tuning, struct store *store,
                                     const json_t *reference, GError **error)
{
    struct results *round =
        round_of(tuning, store, json_integer_value(json_array_get(reference, 0)), error);
    size_t index = (size_t)json_integer_value(json_array_get(reference, 1));
    if (!round || (index >= round->points->len && !refuse_damage(tuning, error)))
        return NULL;
    return &g_array_index(round->points, struct result_point, index);
}

static bool add_design(struct tuning *tuning, struct store *store, const json_t *design,
                       GError **error)
{
    struct result_point *point =
        point_at(tuning, store, json_object_get(design, "estimate"), error);
    if (!point)
        return false;
    size_t index;
    json_t *bound;
    json_array_foreach (json_object_get(design, "bounds"), index, bound) {
        const struct result_point *other = point_at(tuning, store, bound, error);
        if (!other)
            return false;
        point_widen(point, other);
    }
    json_decref(point->coordinates);
    json_decref(point->units);
    point->coordinates = json_incref(json_object_get(design, "point"));
    point->units = json_incref(json_object_get(tuning->advice, "units"));
    g_array_append_vals(tuning->designs.points, point, 1);
    return true;
}

/* Release 0.2.0 stored the studies of its curve, of which the model can make today's advice. */
static bool upgrade(struct tuning *tuning, struct store *store, const struct model *model,
                    GError **error)
{
    size_t index;
    json_t *study;
    json_array_foreach (json_object_get(tuning->advice, "curve"), index, study)
        if (!round_of(tuning, store, json_integer_value(study), error))
            return false;
    if (!model || !model->advisor || !model->advisor->upgrade)
        return refuse_damage(tuning, error);
    json_auto_t *earlier = tuning->advice;
    tuning->advice = model->advisor->upgrade(earlier, tuning->rounds);
    return true;
}

static bool read_designs(struct tuning *tuning, struct store *store, GError **error)
{
    size_t index;
    json_t *design;
    json_array_foreach (json_object_get(tuning->advice, "designs"), index, design)
        if (!add_design(tuning, store, design, error))
            return false;
    const json_t *verdict = json_array_get(json_object_get(tuning->advice, "answer"), 0);
    return (index && json_is_string(verdict) && tuning_text(tuning, "notes")) ||
           refuse_damage(tuning, error);
}

static void keep_own_expectations(const struct tuning *tuning)
{
    const json_t *own = json_object_get(tuning->advice, "expected");
    GArray *all = tuning->chosen->expectations;
    for (guint i = own ? all->len : 0; i-- > 0;)
        if (!json_object_get(own, g_array_index(all, struct result_expectation, i).metric))
            g_array_remove_index(all, i);
}

/* The caveats have said them already. */
static void drop_repeated_findings(const struct tuning *tuning)
{
    const json_t *details = json_object_get(json_object_get(tuning->advice, "output"), "tuning");
    GPtrArray *findings = results_point(tuning->chosen, 0)->findings;
    size_t index;
    json_t *caveat;
    json_array_foreach (json_object_get(details, "caveats"), index, caveat) {
        guint found;
        if (json_is_string(caveat) && g_ptr_array_find_with_equal_func(
                                          findings, json_string_value(caveat), g_str_equal, &found))
            g_ptr_array_remove_index(findings, found);
    }
}

struct tuning *tuning_open(struct store *store, int64_t chosen, json_t *advice,
                           const struct model *model, GError **error)
{
    struct tuning *tuning = g_new(struct tuning, 1);
    *tuning =
        (struct tuning){json_incref(advice),
                        .rounds = g_ptr_array_new_with_free_func((GDestroyNotify)results_free)};
    tuning->chosen = round_of(tuning, store, chosen, error);
    if (tuning->chosen)
        tuning->designs = *tuning->chosen;
    tuning->designs.is_gathered = true;
    tuning->designs.points = g_array_new(FALSE, FALSE, sizeof(struct result_point));
    if (!tuning->chosen ||
        (!json_object_get(advice, "format") && !upgrade(tuning, store, model, error)) ||
        !read_designs(tuning, store, error)) {
        tuning_free(tuning);
        return NULL;
    }
    keep_own_expectations(tuning);
    drop_repeated_findings(tuning);
    return tuning;
}

void tuning_free(struct tuning *tuning)
{
    if (!tuning)
        return;
    json_decref(tuning->advice);
    g_array_unref(tuning->designs.points);
    g_ptr_array_unref(tuning->rounds);
    g_free(tuning);
}

void tuning_answer(const struct tuning *tuning, GPtrArray *sentences)
{
    size_t index;
    json_t *sentence;
    json_array_foreach (json_object_get(tuning->advice, "answer"), index, sentence)
        if (json_is_string(sentence))
            g_ptr_array_add(sentences, g_strdup(json_string_value(sentence)));
}
