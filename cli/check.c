#include <stdio.h>

#include "cli/common/command.h"
#include "cli/common/inputs.h"
#include "sim/render/export.h"
#include "sim/render/summary.h"

/* The results as they stand before any simulation. Only the idealisations count as defaults here,
 * since the resolved scenario shows the rest. */
static struct results *description_results(const struct scenario *scenario,
                                           const struct study *study)
{
    struct results *results = results_new();
    for (size_t i = 0; i < scenario->point_count; i++) {
        const struct point_description *description = study_description(study, i);
        struct result_point *point =
            results_add_point(results, json_loads(scenario->points[i].coordinates, 0, NULL));
        point->units = json_loads(scenario->units, 0, NULL);
        g_array_unref(point->facts);
        point->facts = g_array_ref(description->facts);
        for (guint j = 0; j < description->findings->len; j++)
            result_add_finding(point, description->findings->pdata[j],
                               description->severities->data[j]);
    }
    for (size_t i = 0; i < scenario->assumption_count; i++) {
        const struct assumption *assumption = &scenario->assumptions[i];
        if (assumption->ideal && study_bearing(study, assumption->path) != BEARING_NONE)
            results_add_default(results, assumption->path, assumption->value, assumption->ideal);
    }
    return results;
}

/* Leaves out the defaults that nothing uses, such as a workload's rate where there is no workload.
 */
static void append_scenario(GString *text, const struct scenario_input *input)
{
    const struct scenario *scenario = input->scenario;
    g_string_append(text, scenario->given_yaml);
    for (size_t i = 0, written = 0; i < scenario->assumption_count; i++)
        if (study_bearing(input->study, scenario->assumptions[i].path) != BEARING_NONE)
            assumption_write(text, &scenario->assumptions[i], written++ == 0);
    g_string_append_c(text, '\n');
}

static void print_description(const struct scenario_input *input, enum format format)
{
    const struct scenario *scenario = input->scenario;
    struct results *results = description_results(scenario, input->study);
    g_autoptr(GString) text = g_string_new(NULL);
    if (format == FORMAT_JSON) {
        export_description_json(text, results);
    } else if (format == FORMAT_CSV) {
        export_description_csv(text, results);
    } else {
        append_scenario(text, input);
        summary_description(text, results);
        g_string_append_printf(text, "Valid:     %zu point%s to simulate\n", scenario->point_count,
                               scenario->point_count == 1 ? "" : "s");
    }
    fputs(text->str, stdout);
    results_free(results);
}

static int check(char **argv, GError **error)
{
    g_auto(GStrv) overrides = NULL;
    g_autofree char *format_name = NULL;
    gboolean exact = false;
    const GOptionEntry options[] = {
        SET_OPTION(&overrides),
        FLAG_OPTION("exact", &exact, "Check it as `run --exact` would"),
        FORMAT_OPTION(&format_name),
        {0},
    };
    g_autofree char *file = command_parse_one(&check_command, options, argv, error);
    enum format format;
    struct scenario_input input = {0};
    if (file && command_format(format_name, &format, error) &&
        scenario_input_open(&input, file, overrides, exact, error))
        print_description(&input, format);
    scenario_input_close(&input);
    return EXIT_SUCCESS;
}

const struct command check_command = {
    "check", "SCENARIO", "Validate a scenario, and list its defaults and its layout's risks",
    check};
