#include "sim/scenario/schema.h"

#include <jansson.h>
#include <string.h>

#include "sim/scenario/scenario.h"
#include "sim/scenario/sweep.h"
#include "sim/settings/bind_distribution.h"
#include "sim/settings/quantity.h"

#define NUMBER "^\\s*[-+]?[0-9.][0-9._eE+-]*\\s*"

/* For a quantity that YAML reads as text. */
static const char *const patterns[] = {
    [PARAM_COUNT] = NUMBER "$",
    [PARAM_NUMBER] = NUMBER "$",
    [PARAM_PROBABILITY] = NUMBER "(%|/.+)?$",
    [PARAM_DURATION] = NUMBER "[^0-9\\s./]+$",
    [PARAM_RATE] = NUMBER "/.+$",
    [PARAM_BANDWIDTH] = NUMBER "[A-Za-z]+(/s)?$",
    [PARAM_SIZE] = NUMBER "[A-Za-z]*$",
};

static json_t *describe(const struct param *param);

static json_t *one_of_words(const char *const *words)
{
    json_t *list = json_array();
    for (const char *const *word = words; *word; word++)
        json_array_append_new(list, json_string(*word));
    return json_pack("{so}", "enum", list);
}

static json_t *either(json_t *one, json_t *other)
{
    return json_pack("{s[oo]}", "anyOf", one, other);
}

/* A heading with nothing under it is null. `others` describes the names not in `properties`. */
static json_t *map_of(json_t *properties, json_t *others)
{
    return json_pack("{s[ss] so* so}", "type", "object", "null", "properties", properties,
                     "additionalProperties", others);
}

static json_t *describe_rows(const struct param *table)
{
    json_t *properties = json_object();
    for (const struct param *param = table; param && param->name; param++) {
        json_object_set_new(properties, param->name, describe(param));
        if (param->alias)
            json_object_set_new(properties, param->alias, describe(param));
    }
    return properties;
}

/* No member is required, since a sweep or --set may supply it. */
static json_t *section_of(const struct param *members)
{
    return map_of(describe_rows(members), json_false());
}

static json_t *quantity_of(const struct param *param, enum param_type type)
{
    const bool needs_unit = type == PARAM_DURATION || type == PARAM_RATE || type == PARAM_BANDWIDTH;
    if (param->bare_unit)
        return json_pack("{s[ss] ss}", "type", "string", "number", "pattern", NUMBER);
    json_t *schema = json_pack("{s[ss*] ss}", "type", "string", needs_unit ? NULL : "number",
                               "pattern", patterns[type]);
    if (!needs_unit) {
        json_object_set_new(schema, "minimum", json_real(param->min));
        json_object_set_new(schema, "maximum", json_real(param_max(param)));
    }
    return schema;
}

static json_t *form_of(const struct param *param)
{
    switch (param->type) {
    case PARAM_TEXT:
    case PARAM_FILE:
        return json_pack("{s[ss]}", "type", "string", "number");
    case PARAM_NAMES:
        return json_pack("{s[sss]}", "type", "array", "string", "number");
    case PARAM_FLAG:
        return json_pack("{s[bbssss]}", "enum", true, false, "yes", "no", "on", "off");
    case PARAM_CHOICE:
        return one_of_words(param->choices);
    case PARAM_DISTRIBUTION:
        return either(quantity_of(param, PARAM_DURATION),
                      json_pack("{ss}", "$ref", "#/definitions/distribution"));
    case PARAM_SECTION:
        if (!param->members)
            return map_of(NULL, json_true());
        return param->choices ? either(one_of_words(param->choices), section_of(param->members))
                              : section_of(param->members);
    case PARAM_ENTRIES:
        return map_of(NULL, section_of(param->members));
    default:
        return quantity_of(param, param->type);
    }
}

/* What an editor shows on hovering. */
static json_t *help_of(const struct param *param)
{
    g_autoptr(GString) help = g_string_new(param->help);
    if (param_is_quantity(param->type))
        g_string_append_printf(help, ".\nTakes %s", quantity_description(param->type));
    if (param->fallback)
        g_string_append_printf(help, ".\nDefault: %s", param->fallback);
    return json_string(help->str);
}

static json_t *describe(const struct param *param)
{
    json_t *schema = form_of(param);
    json_object_set_new(schema, "description", help_of(param));
    return schema;
}

static void add_axis(const struct param *param, const char *path, void *axes)
{
    if (!strstr(path, ".NAME."))
        json_object_set_new(axes, path,
                            json_pack("{ss so so}", "type", "array", "description", help_of(param),
                                      "items",
                                      either(form_of(param), json_pack("{ss}", "type", "null"))));
}

/* Paths through the user's own names, or into a distribution, are not known here. */
static json_t *sweep_of(const struct model *model)
{
    json_t *axes = json_pack("{s{ss}}", SWEEP_CASES, "type", "object");
    param_walk(model->params, add_axis, axes);
    return map_of(axes, json_pack("{ss}", "type", "array"));
}

static json_t *expectations_of(const struct model *model)
{
    json_t *metrics = json_object();
    for (const struct metric *metric = model->metrics; metric->name; metric++) {
        json_t *limits = map_of(json_pack("{s{} s{}}", "min", "max"), json_false());
        json_object_set_new(limits, "description", json_string(metric->help));
        json_object_set_new(metrics, metric->name, limits);
    }
    return map_of(metrics, json_false());
}

static json_t *rule_for(const struct model *model)
{
    json_t *sections = describe_rows(scenario_params);
    json_object_update_new(sections, describe_rows(model->params));
    json_object_update_new(json_object_get(sections, "sweep"), sweep_of(model));
    json_object_update_new(json_object_get(sections, "expect"), expectations_of(model));
    return json_pack("{s{s{s{ss}} s[s]} so}", "if", "properties", "model", "const", model->name,
                     "required", "model", "then", map_of(sections, json_false()));
}

char *schema_json(const struct model *const *models)
{
    json_t *names = json_array(), *rules = json_array();
    for (const struct model *const *model = models; *model; model++) {
        json_array_append_new(names, json_string((*model)->name));
        json_array_append_new(rules, rule_for(*model));
    }
    json_auto_t *schema =
        json_pack("{ss ss ss s[s]}", "$schema", "http://json-schema.org/draft-07/schema#", "title",
                  "cachequake scenario", "type", "object", "required", "model");
    json_object_set_new(schema, "properties", json_pack("{s{so}}", "model", "enum", names));
    json_object_set_new(schema, "allOf", rules);
    json_object_set_new(schema, "definitions",
                        json_pack("{so}", "distribution", section_of(distribution_params)));
    g_autofree char *text = json_dumps(schema, JSON_INDENT(1));
    return g_strconcat(text, "\n", NULL);
}
