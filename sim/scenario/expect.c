#include "sim/scenario/expect.h"

#include <math.h>

#include "sim/settings/quantity.h"
#include "sim/yaml/names.h"

/* A metric's name ends in its unit. A limit may be a bare number of those, or carry another. */
static const struct {
    const char *suffix, *unit;
    enum param_type type;
} named_units[] = {
    {"_ms", "ms", PARAM_DURATION},     {"_s_per_year", "s", PARAM_DURATION},
    {"_per_year", "/y", PARAM_RATE},   {"_per_s", "/s", PARAM_RATE},
    {"_per_node_s", "/s", PARAM_RATE},
};

const struct metric *metric_find(const struct model *model, const char *name, const struct tree *at,
                                 const char *path, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct metric *metric = model->metrics; metric->name; metric++) {
        if (names_match(name, metric->name))
            return metric;
        g_ptr_array_add(names, (void *)metric->name);
    }
    g_ptr_array_add(names, NULL);
    tree_unknown(at, path, error, "metric", name, (const char *const *)names->pdata);
    return NULL;
}

static bool read_limit(const struct metric *metric, const struct tree *tree, const char *path,
                       double *limit, GError **error)
{
    bool is_share = metric->kind == METRIC_SHARE || metric->kind == METRIC_COMPLEMENT;
    struct param param = {.type = is_share ? PARAM_PROBABILITY : PARAM_NUMBER};
    if (quantity_parse(PARAM_NUMBER, tree->text, NULL, limit))
        return bind_quantity(&param, tree, path, limit, error);
    for (size_t i = 0; i < G_N_ELEMENTS(named_units) && !param.bare_unit; i++)
        if (g_str_has_suffix(metric->name, named_units[i].suffix))
            param = (struct param){.type = named_units[i].type, .bare_unit = named_units[i].unit};
    double one = 1;
    quantity_parse(param.type, "1", param.bare_unit, &one);
    if (!bind_quantity(&param, tree, path, limit, error))
        return false;
    *limit /= one;
    return true;
}

bool expect_read_limits(const struct metric *metric, const struct tree *map, const char *path,
                        struct expectation *expectation, GError **error)
{
    static const char *const sides[] = {"min", "max", NULL};
    if (map->kind != TREE_MAP || map->count == 0)
        return tree_expected(map, path, error, "{max: X}, {min: X} or both");
    for (size_t i = 0; i < map->count; i++) {
        const struct tree *limit = map->children[i];
        int side = names_find(sides, limit->key);
        if (side < 0)
            return tree_unknown(limit, path, error, "limit", limit->key, sides);
        if (!read_limit(metric, limit, path, side ? &expectation->max : &expectation->min, error))
            return false;
    }
    return expectation->min <= expectation->max ||
           tree_refuse(map, path, error, "min is above max, so nothing could pass");
}

bool expect_read(struct binder *binder, struct tree *section, struct scenario *scenario,
                 GError **error)
{
    if (!section || section->kind == TREE_NULL)
        return true;
    if (section->kind != TREE_MAP)
        return tree_expected(section, "expect", error, "lines such as METRIC: {max: X}");
    scenario->expectation_count = section->count;
    scenario->expectations =
        arena_allocate(binder->arena, section->count, sizeof(struct expectation));
    for (size_t i = 0; i < section->count; i++) {
        struct tree *limits = section->children[i];
        const struct metric *metric =
            metric_find(scenario->model, limits->key, limits, "expect", error);
        if (!metric)
            return false;
        struct expectation *expectation = &scenario->expectations[i];
        *expectation =
            (struct expectation){(size_t)(metric - scenario->model->metrics), -INFINITY, INFINITY};
        if (!expect_read_limits(metric, limits, bind_path(binder, "expect", metric->name),
                                expectation, error))
            return false;
    }
    return true;
}
