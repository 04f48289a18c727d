#include "sim/settings/param.h"

#include <float.h>
#include <glib.h>

#include "sim/kernel/distribution.h"
#include "sim/settings/quantity.h"
#include "sim/yaml/names.h"

const struct param *param_find(const struct param *table, const char *name)
{
    for (const struct param *param = table; param->name; param++)
        if (names_match(name, param->name) || names_match(name, param->alias))
            return param;
    return NULL;
}

const char **param_names(const struct param *table)
{
    GPtrArray *names = g_ptr_array_new();
    for (const struct param *param = table; param->name; param++)
        g_ptr_array_add(names, (void *)param->name);
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, FALSE);
}

static void walk_under(const struct param *table, const char *prefix, param_visitor *visit,
                       void *context)
{
    for (const struct param *param = table; param && param->name; param++) {
        g_autofree char *path = g_strconcat(prefix, param->name, NULL);
        g_autofree char *inner =
            g_strconcat(path, param->type == PARAM_ENTRIES ? ".NAME." : ".", NULL);
        visit(param, path, context);
        walk_under(param->members, inner, visit, context);
    }
}

void param_walk(const struct param *table, param_visitor *visit, void *context)
{
    walk_under(table, "", visit, context);
}

double param_max(const struct param *param)
{
    if (param->max != 0)
        return param->max;
    switch (param->type) {
    case PARAM_PROBABILITY:
        return 1;
    case PARAM_DURATION:
    case PARAM_DISTRIBUTION:
        return LONGEST_DURATION_YEARS * (double)NS_PER_YEAR;
    case PARAM_COUNT:
    case PARAM_SIZE:
        return 9e18; /* Just within int64_t. */
    default:
        return DBL_MAX;
    }
}

char *param_range(const struct param *param)
{
    g_autofree char *min = quantity_format(param->type, param->min);
    g_autofree char *max = quantity_format(param->type, param_max(param));
    return param_max(param) == DBL_MAX ? g_strdup_printf("%s or more", min)
                                       : g_strdup_printf("%s to %s", min, max);
}

static const char *unit_at(const struct param *params, char **names)
{
    const struct param *param = params && names[0] ? param_find(params, names[0]) : NULL;
    switch (param ? param->type : PARAM_END) {
    case PARAM_SECTION:
        return unit_at(param->members, names + 1);
    case PARAM_ENTRIES:
        return names[1] ? unit_at(param->members, names + 2) : NULL;
    case PARAM_DISTRIBUTION:
        return g_strcmp0(names[1], "alpha") == 0 ? NULL : "ms";
    case PARAM_DURATION:
        return "ms";
    case PARAM_RATE:
        return "per s";
    case PARAM_BANDWIDTH:
        return "bit/s";
    case PARAM_SIZE:
        return "bytes";
    default:
        return NULL;
    }
}

const char *param_unit(const struct param *table, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, ".", -1);
    return unit_at(table, names);
}

size_t param_bytes(enum param_type type)
{
    g_assert(type != PARAM_SECTION && type != PARAM_ENTRIES);
    if (type == PARAM_DISTRIBUTION)
        return sizeof(struct distribution);
    if (type == PARAM_FLAG)
        return sizeof(bool);
    if (type == PARAM_CHOICE)
        return sizeof(int);
    return param_is_quantity(type) ? sizeof(int64_t) : sizeof(void *);
}
