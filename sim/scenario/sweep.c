#include "sim/scenario/sweep.h"

#include <math.h>
#include <stdlib.h>

#include "sim/kernel/time.h"
#include "sim/settings/files.h"
#include "sim/settings/quantity.h"
#include "sim/yaml/names.h"

static struct axis *axis_at(const struct sweep *sweep, size_t index)
{
    return &g_array_index(sweep->axes, struct axis, index);
}

/* The index of the axis with this very path; the number of axes if there is none. */
static guint find_axis(const struct sweep *sweep, const struct path *path)
{
    guint index = 0;
    while (index < sweep->axes->len && !names_match(axis_at(sweep, index)->path.text, path->text))
        index++;
    return index;
}

static bool has_cases(const struct axis *axis)
{
    return names_match(axis->path.text, SWEEP_CASES);
}

static bool check_sweepable(const struct path *path, const struct tree *at, GError **error)
{
    static const char *const fixed[] = {"model", "name",     "description",  "sweep", "expect",
                                        "run",   "run.seed", "run.max-time", NULL};
    if (names_find(fixed, path->text) >= 0 || names_match(path->steps[0].name, "expect") ||
        names_match(path->steps[0].name, "sweep"))
        return tree_refuse(at, "sweep", error,
                           "'%s' belongs to the whole study, and cannot be swept", path->text);
    return true;
}

static bool refuse_paths(const struct tree *at, GError **error)
{
    return tree_refuse(at, "sweep", error,
                       "more than the limit of %d paths; give whole sections as values",
                       SWEEP_MOST_PATHS);
}

/* Checks each path that a case sets, and that none overlaps `other`, which may be NULL. */
static bool check_cases(const struct sweep *sweep, const struct tree *cases,
                        const struct path *other, GError **error)
{
    static const char example[] = "named cases, such as small: {network.zones: 1}";
    if (cases->kind != TREE_MAP || cases->count == 0)
        return tree_expected(cases, "sweep." SWEEP_CASES, error, example);
    for (size_t i = 0; i < cases->count; i++) {
        const struct tree *settings = cases->children[i];
        if (settings->kind != TREE_MAP && settings->kind != TREE_NULL)
            return tree_expected(settings, "sweep." SWEEP_CASES, error, example);
        if (settings->count > SWEEP_MOST_PATHS)
            return refuse_paths(settings, error);
        for (size_t j = 0; j < settings->count; j++) {
            const struct tree *value = settings->children[j];
            struct path path;
            if (!path_resolve(sweep->binder, sweep->table, value->key, value, &path, error) ||
                !check_sweepable(&path, value, error))
                return false;
            if (other && path_holds(&path, other))
                return tree_refuse(
                    value, "sweep", error,
                    "the case '%s' sets %s, which would undo the value given for %s; keep one",
                    settings->key, path.text, other->text);
        }
    }
    return true;
}

static bool check_axis(const struct sweep *sweep, const struct axis *axis, GError **error)
{
    if (has_cases(axis))
        return check_cases(sweep, axis->values, NULL, error);
    if (!check_sweepable(&axis->path, axis->values, error))
        return false;
    return (axis->values->kind == TREE_LIST && axis->values->count > 0) ||
           tree_expected(axis->values, "sweep", error,
                         "a dotted path with a list of values, such as network.zones: [1, 2]");
}

bool sweep_set_axis(struct sweep *sweep, const char *path, const struct tree *values,
                    GError **error)
{
    struct axis axis = {{SWEEP_CASES, 1, {{.name = SWEEP_CASES}}, NULL}, values};
    if (!names_match(path, SWEEP_CASES) &&
        !path_resolve(sweep->binder, sweep->table, path, values, &axis.path, error))
        return false;
    guint index = find_axis(sweep, &axis.path);
    if (index < sweep->axes->len) {
        g_array_remove_index(sweep->axes, index);
        if (values->kind == TREE_NULL)
            return true;
    }
    g_array_insert_val(sweep->axes, index, axis);
    return sweep->axes->len <= SWEEP_MOST_PATHS ? check_axis(sweep, &axis, error)
                                                : refuse_paths(values, error);
}

bool sweep_read(struct sweep *sweep, const struct tree *section, GError **error)
{
    g_array_set_size(sweep->axes, 0);
    if (!section || section->kind == TREE_NULL)
        return true;
    if (section->kind != TREE_MAP)
        return tree_expected(section, "sweep", error, "lines such as network.zones: [1, 2]");
    for (size_t i = 0; i < section->count; i++) {
        const struct tree *values = section->children[i];
        if (!sweep_set_axis(sweep, values->key, values, error))
            return false;
        if (sweep->axes->len != i + 1)
            return tree_refuse(values, "sweep", error, "'%s' is swept twice, under two names",
                               values->key);
    }
    return true;
}

static struct tree *list_of(GPtrArray *arena, struct tree *value)
{
    struct tree empty = {TREE_LIST, .text = "", .origin = value->origin, .line = value->line};
    return tree_with(arena, &empty, value);
}

bool sweep_set_value(struct sweep *sweep, const struct path *path, struct tree *value,
                     GError **error)
{
    for (guint i = sweep->axes->len; i-- > 0;) {
        struct axis *axis = axis_at(sweep, i);
        if (has_cases(axis)) {
            if (!check_cases(sweep, axis->values, path, error))
                return false;
        } else if (path_holds(path, &axis->path)) {
            struct tree *given = path_get(value, &axis->path, path->length);
            if (value->kind == TREE_NULL)
                g_array_remove_index(sweep->axes, i);
            else if (given)
                axis->values = list_of(sweep->binder->arena, given);
        } else if (path_holds(&axis->path, path)) {
            return tree_refuse(value, "", error,
                               "the sweep replaces all of %s; set that, or sweep.%s, instead",
                               axis->path.text, axis->path.text);
        }
    }
    sweep->root = path_set(sweep->binder->arena, sweep->root, path, value);
    return true;
}

static json_t *json_quantity(double value)
{
    return value == floor(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value)
                                                         : json_real(value);
}

json_t *sweep_coordinate(struct binder *binder, const struct param *param, struct tree *value)
{
    if (value->kind == TREE_NULL)
        return json_string("none");
    if (value->kind != TREE_SCALAR)
        return json_string(arena_keep(binder->arena, tree_write(value, true)));
    enum param_type type = param ? param->type : PARAM_TEXT;
    bool flag;
    int choice;
    double number;
    if (type == PARAM_FLAG && bind_value(binder, param, value, "", &flag, NULL))
        return json_boolean(flag);
    if (type == PARAM_CHOICE && bind_value(binder, param, value, "", &choice, NULL))
        return json_string(param->choices[choice]);
    type = type == PARAM_DISTRIBUTION ? PARAM_DURATION : type;
    if (param_is_quantity(type) && quantity_parse(type, value->text, param->bare_unit, &number))
        return json_quantity(type == PARAM_DURATION ? number / NS_PER_MS : number);
    return json_string(value->text);
}

/* Consumes the value. Fifteen digits hide the rounding of units, so that 0.1% is 0.001. */
static char *dump(GPtrArray *arena, json_t *json)
{
    char *text = json_dumps(json, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    char *kept = arena_keep(arena, g_strdup(text));
    free(text);
    json_decref(json);
    return kept;
}

static bool check_distinct(struct binder *binder, const struct axis *axis, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < axis->values->count; i++) {
        struct tree *value = axis->values->children[i];
        char *text = dump(binder->arena, sweep_coordinate(binder, axis->path.param, value));
        if (!g_hash_table_add(seen, text))
            return tree_refuse(value, "sweep", error, "%s takes the value %s twice; keep one",
                               axis->path.text, *value->text ? value->text : text);
    }
    return true;
}

static bool check_apart(const struct sweep *sweep, const struct axis *axis, GError **error)
{
    for (size_t i = 0; i < sweep->axes->len; i++) {
        const struct axis *other = axis_at(sweep, i);
        if (other != axis && has_cases(other) &&
            !check_cases(sweep, other->values, &axis->path, error))
            return false;
        if (other != axis && path_holds(&other->path, &axis->path))
            return tree_refuse(axis->values, "sweep", error, "%s lies within %s; sweep only one",
                               axis->path.text, other->path.text);
    }
    return true;
}

/* Binding takes time and memory in proportion to this. */
static bool check_size(const struct sweep *sweep, size_t points, GError **error)
{
    const struct tree *section = tree_child(sweep->root, "sweep");
    size_t bytes = points * (tree_bytes(sweep->root) - (section ? tree_bytes(section) : 0));
    for (size_t i = 0; i < sweep->axes->len; i++) {
        const struct tree *values = axis_at(sweep, i)->values;
        bytes += points / values->count * tree_bytes(values);
    }
    return bytes <= (size_t)SWEEP_MOST_MEGABYTES << 20 ||
           tree_refuse(sweep->axes->len ? axis_at(sweep, 0)->values : sweep->root, "sweep", error,
                       "written out, these %zu points are larger than the limit of %d MB; sweep "
                       "fewer at a time",
                       points, SWEEP_MOST_MEGABYTES);
}

size_t sweep_count(const struct sweep *sweep, GError **error)
{
    size_t points = 1;
    for (size_t i = 0; i < sweep->axes->len; i++) {
        const struct axis *axis = axis_at(sweep, i);
        points *= axis->values->count;
        if (points > SWEEP_MOST_POINTS) {
            tree_refuse(axis->values, "sweep", error, "more than the limit of %d combinations",
                        SWEEP_MOST_POINTS);
            return 0;
        }
        if (!check_apart(sweep, axis, error) ||
            (!has_cases(axis) && !check_distinct(sweep->binder, axis, error)))
            return 0;
    }
    return check_size(sweep, points, error) ? points : 0;
}

static void anchor_if_file(const struct sweep *sweep, const struct path *path, struct tree *value)
{
    if (path->param && path->param->type == PARAM_FILE && value->kind == TREE_SCALAR)
        files_anchor(sweep->binder, value);
}

static void anchor_case(const struct sweep *sweep, const struct tree *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        struct tree *value = settings->children[i];
        struct path path;
        if (path_resolve(sweep->binder, sweep->table, value->key, value, &path, NULL))
            anchor_if_file(sweep, &path, value);
    }
}

void sweep_anchor_files(const struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->axes->len; i++) {
        const struct axis *axis = axis_at(sweep, i);
        for (size_t j = 0; j < axis->values->count; j++) {
            if (has_cases(axis))
                anchor_case(sweep, axis->values->children[j]);
            else
                anchor_if_file(sweep, &axis->path, axis->values->children[j]);
        }
    }
}

static struct tree *value_at(const struct sweep *sweep, size_t axis, size_t point)
{
    for (size_t later = axis + 1; later < sweep->axes->len; later++)
        point /= axis_at(sweep, later)->values->count;
    const struct tree *values = axis_at(sweep, axis)->values;
    return values->children[point % values->count];
}

struct tree *sweep_tree(const struct sweep *sweep, size_t point)
{
    struct tree *tree = sweep->root;
    GPtrArray *arena = sweep->binder->arena;
    /* A case comes last, so that it can set something within a swept value. */
    const struct tree *settings = NULL;
    for (size_t i = 0; i < sweep->axes->len; i++) {
        if (has_cases(axis_at(sweep, i)))
            settings = value_at(sweep, i, point);
        else
            tree = path_set(arena, tree, &axis_at(sweep, i)->path, value_at(sweep, i, point));
    }
    for (size_t i = 0; settings && i < settings->count; i++) {
        const struct tree *value = settings->children[i];
        struct path path;
        if (path_resolve(sweep->binder, sweep->table, value->key, value, &path, NULL))
            tree = path_set(arena, tree, &path, value);
    }
    return tree;
}

const char *sweep_coordinates(const struct sweep *sweep, size_t point)
{
    json_t *object = json_object();
    for (size_t i = 0; i < sweep->axes->len; i++) {
        const struct path *path = &axis_at(sweep, i)->path;
        struct tree *value = value_at(sweep, i, point);
        json_object_set_new(object, path->text,
                            has_cases(axis_at(sweep, i))
                                ? json_string(value->key)
                                : sweep_coordinate(sweep->binder, path->param, value));
    }
    return dump(sweep->binder->arena, object);
}

const char *sweep_place(const struct sweep *sweep, size_t point)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < sweep->axes->len; i++) {
        const struct axis *axis = axis_at(sweep, i);
        const struct tree *value = value_at(sweep, i, point);
        g_autofree char *written = has_cases(axis)              ? g_strdup(value->key)
                                   : value->kind == TREE_SCALAR ? g_strdup(value->text)
                                                                : tree_write(value, true);
        g_string_append_printf(text, "%s%s=%s", i ? ", " : "", axis->path.text, written);
    }
    return arena_keep(sweep->binder->arena, g_string_free(text, FALSE));
}

const char *sweep_units(const struct sweep *sweep)
{
    json_t *object = json_object();
    for (size_t i = 0; i < sweep->axes->len; i++) {
        const char *path = axis_at(sweep, i)->path.text;
        const char *unit = param_unit(sweep->table, path);
        if (unit)
            json_object_set_new(object, path, json_string(unit));
    }
    return dump(sweep->binder->arena, object);
}

struct tree *sweep_whole(const struct sweep *sweep)
{
    GPtrArray *arena = sweep->binder->arena;
    struct path path = {.length = 1, .steps = {{.name = "sweep"}}};
    struct tree *tree = path_set(arena, sweep->root, &path, &(struct tree){.kind = TREE_NULL});
    path.length = 2;
    for (size_t i = 0; i < sweep->axes->len; i++) {
        path.steps[1].name = axis_at(sweep, i)->path.text;
        tree = path_set(arena, tree, &path, axis_at(sweep, i)->values);
    }
    return tree;
}
