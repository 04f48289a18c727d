#include "sim/scenario/reference.h"

#include "sim/scenario/scenario.h"
#include "sim/settings/bind_distribution.h"
#include "sim/settings/quantity.h"

static const char *const type_names[] = {
    [PARAM_TEXT] = "text",
    [PARAM_NAMES] = "name or list",
    [PARAM_FLAG] = "`yes`, `no`",
    [PARAM_CHOICE] = "",
    [PARAM_COUNT] = "integer",
    [PARAM_NUMBER] = "number",
    [PARAM_PROBABILITY] = "probability",
    [PARAM_DURATION] = "duration",
    [PARAM_RATE] = "rate",
    [PARAM_BANDWIDTH] = "bandwidth",
    [PARAM_SIZE] = "size",
    [PARAM_DISTRIBUTION] = "[distribution](#distributions)",
    [PARAM_FILE] = "file",
    [PARAM_SECTION] = "section",
    [PARAM_ENTRIES] = "named sections",
};

static void write_values(GString *page, const struct param *param)
{
    g_string_append(page, type_names[param->type]);
    for (const char *const *choice = param->choices; choice && *choice; choice++) {
        bool is_first = choice == param->choices && param->type == PARAM_CHOICE;
        g_string_append_printf(page, "%s`%s`", is_first ? "" : ", ", *choice);
    }
    if (param_is_quantity(param->type) && (param->min != 0 || param->max != 0)) {
        /* The most that an integer or a size can hold is of no interest. */
        const bool open = !param->max && (param->type == PARAM_COUNT || param->type == PARAM_SIZE);
        g_autofree char *range =
            open ? quantity_format(param->type, param->min) : param_range(param);
        g_string_append_printf(page, ", %s%s", range, open ? " or more" : "");
    }
    if (param->bare_unit)
        g_string_append_printf(page, "; a bare number is in %s", param->bare_unit);
}

static void write_help(GString *page, const char *help)
{
    for (const char *letter = help; letter && *letter; letter++) {
        if (*letter == '|' || *letter == '<')
            g_string_append_c(page, '\\');
        g_string_append_c(page, *letter);
    }
}

static void write_row(const struct param *param, const char *path, void *page)
{
    g_string_append_printf(page, "| `%s` | ", path);
    write_values(page, param);
    g_string_append(page, param->required ? " | required" : " | ");
    if (param->fallback)
        g_string_append_printf(page, "`%s`", param->fallback);
    if (param->ideal)
        g_string_append_printf(page, "%s*%s*", param->fallback ? " " : "", param->ideal);
    g_string_append(page, " | ");
    write_help(page, param->help);
    if (param->alias)
        g_string_append_printf(page, ". Also `%s`", param->alias);
    g_string_append(page, " |\n");
}

static void write_table(GString *page, const struct param *table)
{
    g_string_append(page, "\n| Setting | Values | Default | Meaning |\n|---|---|---|---|\n");
    param_walk(table, write_row, page);
}

static bool model_has(const struct model *model, const struct param *section)
{
    const struct param *own = param_find(model->params, section->name);
    return own && own->members == section->members;
}

static void write_section(GString *page, const struct param *section,
                          const struct model *const *models)
{
    g_string_append_printf(page, "\n## `%s%s`\n\n%s. Models:", section->name,
                           section->type == PARAM_ENTRIES ? ".NAME" : "", section->help);
    const char *separator = "";
    for (const struct model *const *model = models; *model; model++)
        if (model_has(*model, section)) {
            g_string_append_printf(page, "%s `%s`", separator, (*model)->name);
            separator = ",";
        }
    g_string_append(page, ".\n");
    write_table(page, section->members);
}

static void write_metrics(GString *page, const struct model *model)
{
    g_string_append_printf(
        page, "\n## Metrics of `%s`\n\n| Metric | Headline | Meaning |\n|---|---|---|\n",
        model->name);
    for (const struct metric *metric = model->metrics; metric->name; metric++) {
        g_string_append_printf(page, "| `%s` | %s | ", metric->name, metric->headline ? "yes" : "");
        write_help(page, metric->help);
        g_string_append(page, " |\n");
    }
}

char *reference_markdown(const struct model *const *models)
{
    GString *page = g_string_new(
        "# Settings and metrics\n\n"
        "This page is the output of `cachequake reference`. "
        "[Scenario files](scenarios.md) explains the\n"
        "format. A default in italics is an idealisation, which a run names when it relies on "
        "it.\nHeadline metrics are those that a run shows if `run.metrics` names none.\n"
        "\n## Every scenario\n");
    write_table(page, scenario_params);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL); /* Models share sections. */
    for (const struct model *const *model = models; *model; model++)
        for (const struct param *section = (*model)->params; section->name; section++)
            if (g_hash_table_add(written, (void *)section->members))
                write_section(page, section, models);
    g_string_append(page, "\n## Distributions\n\nA duration, or these between braces.\n");
    write_table(page, distribution_params);
    for (const struct model *const *model = models; *model; model++)
        write_metrics(page, *model);
    return g_string_free(page, FALSE);
}
