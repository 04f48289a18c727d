#include "sim/settings/bind_distribution.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "sim/yaml/names.h"

enum family { EXPONENTIAL, LOGNORMAL, UNIFORM, PARETO, MEASURED, LISTED };

static const char *const family_names[] = {"exponential", "lognormal", "uniform", "pareto", NULL};

static const char *const tail_names[] = {"none", "fitted", NULL};

const char *const distribution_row_names[] = {"events", "gauge", NULL};

static const struct form {
    const char *names[6];
    size_t required; /* The first so many. */
    const char *example;
} forms[] = {
    [EXPONENTIAL] = {{"dist", "mean"}, 2, "{dist: exponential, mean: 1ms}"},
    [LOGNORMAL] = {{"dist", "median", "p99"}, 3, "{dist: lognormal, median: 1ms, p99: 5ms}"},
    [UNIFORM] = {{"dist", "min", "max"}, 3, "{dist: uniform, min: 1ms, max: 5ms}"},
    [PARETO] = {{"dist", "min", "alpha"}, 3, "{dist: pareto, min: 1ms, alpha: 1.5}"},
    [MEASURED] = {{"file", "column", "unit", "rows", "tail"}, 1, "{file: rtt.csv}"},
    [LISTED] = {{"samples", "tail"}, 1, "{samples: [80ms x3, 1.2s]}"},
};

struct written {
    int family, rows, fits_tail;
    int64_t mean_ns, median_ns, p99_ns, min_ns, max_ns;
    double alpha;
    const char *file, *column, *unit;
    const char *const *samples;
};

#define FIELD(name) offsetof(struct written, name)

const struct param distribution_params[] = {
    {"dist", PARAM_CHOICE, FIELD(family), .choices = family_names,
     .help = "The kind of distribution"},
    {"mean", PARAM_DURATION, FIELD(mean_ns), .min = 1, .help = "The mean of an exponential"},
    {"median", PARAM_DURATION, FIELD(median_ns), .min = 1, .help = "The median of a lognormal"},
    {"p99", PARAM_DURATION, FIELD(p99_ns), .min = 1, .help = "A lognormal's 99th percentile"},
    {"min", PARAM_DURATION, FIELD(min_ns), .help = "The least value of a uniform or a Pareto"},
    {"max", PARAM_DURATION, FIELD(max_ns), .help = "The greatest value of a uniform"},
    {"alpha", PARAM_NUMBER, FIELD(alpha), .min = 0.01, .max = 1000,
     .help = "A Pareto's tail index; at 1 or below, its mean is infinite"},
    {"file", PARAM_FILE, FIELD(file), .help = "Measurements to draw from, in place of `dist`"},
    {"samples", PARAM_NAMES, FIELD(samples),
     .help = "The measurements themselves, in place of `file`; `80ms x3` stands for three"},
    {"column", PARAM_TEXT, FIELD(column),
     .help = "The file's column, by its heading or its number from 1"},
    {"unit", PARAM_TEXT, FIELD(unit), .help = "The unit of the file's bare numbers"},
    {"rows", PARAM_CHOICE, FIELD(rows), .choices = distribution_row_names,
     .help = "For a fault's length: whether a row is an event or a gauge's reading; detected if "
             "absent"},
    {"tail", PARAM_CHOICE, FIELD(fits_tail), .choices = tail_names,
     .help = "Whether to draw longer durations than were measured, from a fit; none if absent"},
    {0},
};

static bool check_form(const struct form *form, const struct tree *map, const char *path,
                       GError **error)
{
    for (size_t i = 0; i < map->count; i++)
        if (names_find(form->names, map->children[i]->key) < 0)
            return tree_refuse(map->children[i], path, error, "'%s' has no place in the form %s",
                               map->children[i]->key, form->example);
    for (size_t i = 0; i < form->required; i++)
        if (!tree_child(map, form->names[i]))
            return tree_refuse(map, path, error, "'%s' is missing; expected the form %s",
                               form->names[i], form->example);
    return true;
}

static struct distribution parametric(enum distribution_kind kind, int64_t scale_ns, double shape)
{
    return (struct distribution){.kind = kind, .scale_ns = (double)scale_ns, .shape = shape};
}

static bool bind_family(const struct written *written, const struct tree *map, const char *path,
                        struct distribution *field, GError **error)
{
    switch (written->family) {
    case EXPONENTIAL:
        *field = parametric(DISTRIBUTION_EXPONENTIAL, written->mean_ns, 0);
        return true;
    case LOGNORMAL:
        *field = parametric(DISTRIBUTION_LOGNORMAL, written->median_ns,
                            log((double)written->p99_ns / (double)written->median_ns) /
                                gsl_cdf_ugaussian_Pinv(0.99));
        return field->shape >= 0 ||
               tree_expected(tree_child(map, "p99"), path, error, "a p99 of at least the median");
    case UNIFORM:
        *field = parametric(DISTRIBUTION_UNIFORM, written->min_ns,
                            (double)(written->max_ns - written->min_ns));
        return field->shape >= 0 ||
               tree_expected(tree_child(map, "max"), path, error, "a max of at least the min");
    default:
        *field = parametric(DISTRIBUTION_PARETO, written->min_ns, written->alpha);
        return written->min_ns > 0 ||
               tree_expected(tree_child(map, "min"), path, error, "a min above 0");
    }
}

bool bind_distribution(struct binder *binder, const struct param *param, struct tree *tree,
                       const char *path, struct distribution *field, GError **error)
{
    if (tree->kind != TREE_MAP) {
        struct param constant = *param;
        constant.type = PARAM_DURATION;
        *field = (struct distribution){.kind = DISTRIBUTION_CONSTANT};
        return bind_quantity(&constant, tree, path, &field->scale_ns, error);
    }
    static const struct param braces = {.type = PARAM_SECTION, .members = distribution_params};
    struct written written = {0};
    if (!bind_value(binder, &braces, tree, path, &written, error))
        return false;
    if (written.file || written.samples)
        return check_form(&forms[written.file ? MEASURED : LISTED], tree, path, error) &&
               binder->bind_measured(binder, tree, path, param->of_events, field, error);
    if (!tree_child(tree, "dist"))
        return tree_refuse(
            tree, path, error,
            "needs 'dist' (exponential, lognormal, uniform or pareto), 'file' or 'samples'");
    return check_form(&forms[written.family], tree, path, error) &&
           bind_family(&written, tree, path, field, error);
}
