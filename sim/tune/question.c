#include "sim/tune/question.h"

#include <math.h>

#include "sim/scenario/expect.h"
#include "sim/scenario/sweep.h"
#include "sim/settings/files.h"
#include "sim/settings/quantity.h"
#include "sim/tune/advisor.h"
#include "sim/yaml/names.h"

enum { MOST_WHOLE_NUMBERS = 2000, MOST_COMBINATIONS = 10000 };
/* A range from 0 goes on at this share of its other end. */
#define FIRST_STEP 1e-3

int dimension_find(const struct dimension *dimension, const json_t *coordinate)
{
    for (guint i = 0; i < dimension->choices->len; i++)
        if (json_equal(dimension_choice(dimension, (int)i)->coordinate, coordinate))
            return (int)i;
    return -1;
}

int dimension_at_least(const struct dimension *dimension, double number)
{
    int index = 0;
    while (index + 1 < (int)dimension->choices->len && dimension_number(dimension, index) < number)
        index++;
    return index;
}

bool question_are_close(const struct question *question, const int *one, const int *other)
{
    for (int d = 0; d < question->dimension_count; d++)
        if (one[d] != other[d] &&
            dimension_number(&question->dimensions[d], MAX(one[d], other[d])) >
                (1 + question->point->run.precision) *
                    dimension_number(&question->dimensions[d], MIN(one[d], other[d])))
            return false;
    return true;
}

static void add_choice(struct question *question, struct dimension *dimension, struct tree *value)
{
    struct choice choice = {arena_keep(question->binder.arena, tree_write(value, true)),
                            sweep_coordinate(&question->binder, dimension->path.param, value)};
    if (value->kind == TREE_NULL)
        choice.text = "null";
    if (value->kind == TREE_NULL && json_is_null(dimension->today))
        dimension->today = json_incref(choice.coordinate); /* Today leaves the setting out too. */
    if (dimension_find(dimension, choice.coordinate) < 0)
        g_array_append_val(dimension->choices, choice);
    else
        json_decref(choice.coordinate);
}

/* A distribution is varied as a constant. */
static struct param quantity_of(const struct dimension *dimension)
{
    struct param param = dimension->path.param ? *dimension->path.param : (struct param){0};
    param.type = param.type == PARAM_DISTRIBUTION ? PARAM_DURATION : param.type;
    return param;
}

static struct tree number_tree(struct question *question, enum param_type type, double number)
{
    /* A size is written whole, since six digits of a larger unit would round it. */
    char *text = quantity_format(type == PARAM_SIZE ? PARAM_COUNT : type, number);
    return (struct tree){TREE_SCALAR, .text = arena_keep(question->binder.arena, text)};
}

/* The next number that a person would type: about 4% further if `fine`, and else 50%. */
static double next_round_number(double number, bool fine)
{
    double decade = pow(10, floor(log10(number) + 1e-9)), digits = number / decade + 1e-6;
    double step = fine         ? (digits < 2   ? 0.05
                                  : digits < 5 ? 0.1
                                               : 0.2)
                  : digits < 2 ? 0.5
                  : digits < 3 ? 1
                  : digits < 5 ? 5
                               : 2.5;
    return (floor(digits / step) + 1) * step * decade;
}

static double next_in_range(const struct param *param, double number, double min, double max,
                            bool fine)
{
    if (param->type == PARAM_COUNT && max - min <= MOST_WHOLE_NUMBERS)
        return number + 1;
    double unit = param->type == PARAM_SIZE ? exp2(10 * floor(log2(fmax(number, 1)) / 10)) : 1;
    double next = number > 0 ? unit * next_round_number(number / unit, fine) : max * FIRST_STEP;
    double grain = param->type == PARAM_COUNT || param->type == PARAM_SIZE;
    if (param->type == PARAM_DURATION)
        grain = param->bare_unit ? quantity_time_unit_ns(param->bare_unit) : 1;
    return grain > 0 ? ceil(next / grain - 1e-6) * grain : next;
}

static void fill_range(struct question *question, struct dimension *dimension, double min,
                       double max, bool fine)
{
    struct param param = quantity_of(dimension);
    for (double number = min;; number = fmin(max, next_in_range(&param, number, min, max, fine))) {
        struct tree value = number_tree(question, param.type, number);
        add_choice(question, dimension, &value);
        if (number >= max)
            break;
    }
    double today = json_number_value(dimension->today);
    if (json_is_number(dimension->today) && today > dimension_number(dimension, 0) &&
        today < dimension_number(dimension, (int)dimension->choices->len - 1)) {
        struct tree value =
            number_tree(question, param.type, param.type == PARAM_DURATION ? today * 1e6 : today);
        add_choice(question, dimension, &value);
    }
}

/* Where the bound settings hold a path's value; NULL if it lies within an entry. */
static const void *field_at(const struct question *question, const struct path *path)
{
    const char *field = question->point->config;
    const struct param *table = question->scenario->model->params;
    for (size_t i = 0; i < path->length; i++) {
        const struct param *param = table ? param_find(table, path->steps[i].name) : NULL;
        if (!param || param->type == PARAM_ENTRIES)
            return NULL;
        field += param->offset;
        table = param->members;
    }
    return field;
}

/* A setting with a default is read from its field, since a file may have supplied it. */
static json_t *todays_value(struct question *question, const struct path *path)
{
    const struct param *param = path->param;
    struct tree *given = path_get(question->point->source, path, 0);
    const void *field = param && param->fallback ? field_at(question, path) : NULL;
    if (given || !field)
        return given ? sweep_coordinate(&question->binder, param, given) : json_null();
    struct tree value = {TREE_SCALAR, .text = param->fallback};
    if (param->type == PARAM_FLAG)
        value.text = *(const bool *)field ? "yes" : "no";
    else if (param->type == PARAM_CHOICE)
        value.text = param->choices[*(const int *)field];
    else if (param->type == PARAM_TEXT)
        value.text = *(const char *const *)field;
    else if (param->type == PARAM_COUNT || param->type == PARAM_DURATION ||
             param->type == PARAM_SIZE)
        value = number_tree(question, param->type, (double)*(const int64_t *)field);
    else if (param_is_quantity(param->type))
        value = number_tree(question, param->type, *(const double *)field);
    return sweep_coordinate(&question->binder, param, &value);
}

static void clear_choice(void *choice)
{
    json_decref(((struct choice *)choice)->coordinate);
}

struct dimension *question_dimension(struct question *question, const char *path)
{
    for (int i = 0; i < question->dimension_count; i++)
        if (g_str_equal(question->dimensions[i].path.text, path))
            return &question->dimensions[i];
    return NULL;
}

/* A path that is given again, as by --set, starts anew. */
static struct dimension *start_dimension(struct question *question, const char *text,
                                         const struct tree *at, GError **error)
{
    struct path path;
    if (!path_resolve(&question->binder, question->scenario->model->params, text, at, &path, error))
        return NULL;
    struct dimension *dimension = question_dimension(question, path.text);
    if (!dimension && question->dimension_count == MOST_DIMENSIONS) {
        tree_refuse(at, "tune.vary", error, "more than the limit of %d settings", MOST_DIMENSIONS);
        return NULL;
    }
    if (!dimension) {
        dimension = &question->dimensions[question->dimension_count++];
        *dimension = (struct dimension){path, g_array_new(FALSE, FALSE, sizeof(struct choice)),
                                        .today = todays_value(question, &path)};
        g_array_set_clear_func(dimension->choices, clear_choice);
    }
    g_array_set_size(dimension->choices, 0);
    return dimension;
}

static int compare_choices(const void *one, const void *other)
{
    double first = json_number_value(((const struct choice *)one)->coordinate);
    double second = json_number_value(((const struct choice *)other)->coordinate);
    return (first > second) - (first < second);
}

static void finish_dimension(struct dimension *dimension)
{
    dimension->ordered = true;
    for (guint i = 0; i < dimension->choices->len; i++)
        dimension->ordered &= json_is_number(dimension_choice(dimension, (int)i)->coordinate);
    if (dimension->ordered)
        g_array_sort(dimension->choices, compare_choices);
    dimension->preferred = dimension->ordered
                               ? dimension_at_least(dimension, json_number_value(dimension->today))
                               : MAX(0, dimension_find(dimension, dimension->today));
}

struct dimension *question_add_range(struct question *question, const char *path, double min,
                                     double max)
{
    struct dimension *dimension = start_dimension(question, path, question->point->source, NULL);
    fill_range(question, dimension, min, max, true);
    finish_dimension(dimension);
    return dimension;
}

static bool read_choices(struct question *question, struct dimension *dimension,
                         const struct tree *list, GError **error)
{
    const struct param *param = dimension->path.param;
    if (list->count > MOST_CHOICES)
        return tree_refuse(list, "tune.vary", error, "more than the limit of %d choices",
                           MOST_CHOICES);
    for (size_t i = 0; i < list->count; i++) {
        struct tree *value = list->children[i];
        bool plain = param && value->kind == TREE_SCALAR;
        max_align_t unused;
        if (plain && param->type == PARAM_FILE)
            files_anchor(&question->binder, value);
        else if (plain && param->choices && names_find(param->choices, value->text) < 0)
            return tree_unknown(value, dimension->path.text, error, "value", value->text,
                                param->choices);
        else if (plain && (param->type == PARAM_FLAG || param_is_quantity(param->type)) &&
                 !bind_value(&question->binder, param, value, dimension->path.text, &unused, error))
            return false;
        add_choice(question, dimension, value);
    }
    return true;
}

static bool read_range(struct question *question, struct dimension *dimension,
                       const struct tree *map, bool fine, GError **error)
{
    const char *path = dimension->path.text;
    struct param param = quantity_of(dimension);
    if (!param_is_quantity(param.type))
        return tree_refuse(map, "tune.vary", error,
                           "%s is not a number, so it has no range; list its choices, as [a, b]",
                           path);
    const struct tree *low = tree_child(map, "min"), *high = tree_child(map, "max");
    if (!low || !high || map->count != 2)
        return tree_expected(map, path, error, "both ends of a range, as {min: X, max: Y}");
    double min, max;
    if (!bind_quantity(&param, low, path, &min, error) ||
        !bind_quantity(&param, high, path, &max, error))
        return false;
    if (min < 0 || min > max)
        return tree_refuse(map, path, error, "a range runs from 0 or more up to its max");
    fill_range(question, dimension, min, max, fine);
    return true;
}

/* A path may be written with dots, or as maps within maps. */
static bool read_vary(struct question *question, const struct tree *map, const char *prefix,
                      bool fine, GError **error)
{
    if (map->kind != TREE_MAP || map->count == 0)
        return tree_expected(map, "tune.vary", error,
                             "lines such as PATH: [1, 2] or PATH: {min: 1s, max: 5s}");
    for (size_t i = 0; i < map->count; i++) {
        const struct tree *values = map->children[i];
        const char *path = bind_path(&question->binder, prefix, values->key);
        bool is_list = values->kind == TREE_LIST && values->count > 0;
        if (!is_list && !tree_child(values, "min") && !tree_child(values, "max")) {
            if (!read_vary(question, values, path, fine && map->count == 1, error))
                return false;
            continue;
        }
        struct dimension *dimension = start_dimension(question, path, values, error);
        if (!dimension ||
            !(is_list ? read_choices(question, dimension, values, error)
                      : read_range(question, dimension, values, fine && map->count == 1, error)))
            return false;
        finish_dimension(dimension);
    }
    return true;
}

void question_add_limit(struct question *question, struct limit limit)
{
    g_assert(question->limit_count < MOST_LIMITS);
    question->limits[question->limit_count++] = limit;
}

static bool read_limits(struct question *question, const struct tree *map, GError **error)
{
    /* Each may have two sides, and a model adds up to four. */
    enum { MOST_METRICS = (MOST_LIMITS - 4) / 2 };
    if (map->kind != TREE_MAP || map->count > MOST_METRICS)
        return tree_refuse(map, "tune.limits", error,
                           "expected up to %d lines such as availability: {min: 99.99%%}",
                           MOST_METRICS);
    for (size_t i = 0; i < map->count; i++) {
        const struct tree *sides = map->children[i];
        const struct metric *metric =
            metric_find(question->scenario->model, sides->key, sides, "tune.limits", error);
        struct expectation range = {0, -INFINITY, INFINITY};
        if (!metric || !expect_read_limits(
                           metric, sides, bind_path(&question->binder, "tune.limits", metric->name),
                           &range, error))
            return false;
        if (metric->kind == METRIC_COMPLEMENT) {
            metric += SLO_UNAVAILABILITY - SLO_AVAILABILITY;
            range = (struct expectation){0, 1 - range.max, 1 - range.min};
        }
        if (range.max <= 0)
            return tree_refuse(sides, "tune.limits", error,
                               "no simulation can show that %s is perfect; leave some room",
                               sides->key);
        if (isfinite(range.max))
            question_add_limit(question, (struct limit){metric, .bound = range.max});
        if (range.min > 0)
            question_add_limit(question, (struct limit){metric, range.min, .is_floor = true});
    }
    return true;
}

static bool read_objective(struct question *question, const struct tree *name, GError **error)
{
    const struct model *model = question->scenario->model;
    int unavailability = slo_metric(model->metrics, SLO_UNAVAILABILITY);
    question->by_cost = name && names_match(name->text, "cost");
    question->objective = unavailability < 0 ? NULL : &model->metrics[unavailability];
    if (!name || question->by_cost)
        return true;
    question->objective = metric_find(model, name->text, name, "tune.minimize", error);
    return question->objective &&
           (question->objective->kind != METRIC_COMPLEMENT ||
            tree_refuse(
                name, "tune.minimize", error,
                "a higher value of this metric is better; minimize unavailability instead"));
}

static bool is_limited(const struct question *question, const struct metric *metric)
{
    for (int i = 0; i < question->limit_count; i++)
        if (question->limits[i].metric == metric)
            return true;
    return false;
}

static const struct tree *member(const struct question *question, const char *name)
{
    const struct tree *tree = tree_child(tree_child(question->point->source, "tune"), name);
    return tree && tree->kind != TREE_NULL ? tree : NULL;
}

bool question_read(struct question *question, const struct scenario *scenario, GError **error)
{
    question->scenario = scenario;
    question->point = scenario->points;
    binder_init(&question->binder);
    const struct advisor *advisor = scenario->model->advisor;
    const struct tree *vary = member(question, "vary"), *limits = member(question, "limits");
    if ((vary && !read_vary(question, vary, "", true, error)) ||
        (limits && !read_limits(question, limits, error)) ||
        !read_objective(question, member(question, "minimize"), error) ||
        (advisor && advisor->pose && !advisor->pose(question, error)))
        return false;
    if (question->by_cost && question->limit_count && !is_limited(question, question->objective))
        question->objective = question->limits->metric;
    return true;
}

bool question_check(const struct question *question, uint64_t measured, bool exact, GError **error)
{
    const struct point *point = question->point;
    const struct model *model = question->scenario->model;
    if (!g_str_equal(point->coordinates, "{}"))
        return point_refuse(point, "sweep", error,
                            "`tune` makes its own sweep; move these lines under tune.vary");
    if (!question->dimension_count)
        return point_refuse(
            point, "tune.vary", error,
            "say which settings to choose, as PATH: [1, 2] or PATH: {min: 1, max: 9}");
    if (model->advisor && model->advisor->check && !model->advisor->check(question, exact, error))
        return false;
    if (point->run.replications)
        return point_refuse(
            point, "run.replications", error,
            "`tune` decides how many each design needs; give run.precision instead");
    if (question->by_cost && !(point->prices.node > 0 || point->prices.gb > 0))
        return point_refuse(point, "tune.minimize", error,
                            "there are no prices; add `cost: {node: 1}` to count machines");
    if (question->by_cost && !question->limit_count)
        return point_refuse(point, "tune.limits", error,
                            "the cheapest design needs no search; say what it must achieve, as in "
                            "availability: {min: 99.99%%}");
    for (int i = 0; i <= question->limit_count; i++) {
        bool is_limit = i < question->limit_count;
        const struct metric *metric = is_limit ? question->limits[i].metric : question->objective;
        if (!metric || !(measured >> (metric - model->metrics) & 1))
            return point_refuse(point, is_limit ? "tune.limits" : "tune.minimize", error,
                                "nothing in this scenario measures %s; choose another metric",
                                metric ? metric->name : "unavailability");
    }
    double combinations = 1;
    for (int i = 0; i < question->dimension_count; i++) {
        guint count = question->dimensions[i].choices->len;
        combinations *= question->dimensions[i].ordered ? MIN(count, 3) : count;
    }
    return combinations <= MOST_COMBINATIONS ||
           point_refuse(point, "tune.vary", error,
                        "counting three values for each number, these are more than the limit of "
                        "%d combinations; vary fewer at a time",
                        MOST_COMBINATIONS);
}

void question_clear(struct question *question)
{
    for (int i = 0; i < question->dimension_count; i++) {
        g_array_unref(question->dimensions[i].choices);
        json_decref(question->dimensions[i].today);
    }
    if (question->scenario)
        binder_clear(&question->binder);
}
