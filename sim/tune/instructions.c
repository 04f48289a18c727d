/* The advised values in the user's own words: a server's, a client library's or the scenario's. */
#include "sim/tune/advice.h"
#include "sim/tune/advisor.h"
#include "sim/yaml/names.h"

void advice_instruct(struct advice *advice, const char *heading, const char *format, ...)
{
    if (!json_object_get(advice->instructions, heading))
        json_object_set_new(advice->instructions, heading, json_array());
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(json_object_get(advice->instructions, heading),
                          json_vsprintf(format, arguments));
    va_end(arguments);
}

static bool instruct_library(struct advice *advice, const struct advisor *advisor, const char *path,
                             const json_t *value)
{
    g_autofree char *preset = advice->design->preset ? name_fold(advice->design->preset) : NULL;
    for (const struct library_option *option = advisor->options; preset && option && option->preset;
         option++) {
        g_autofree char *its_path = g_strjoin(".", advisor->client_path, option->setting, NULL);
        g_autofree char *its_preset = name_fold(option->preset);
        double number =
            json_number_value(value) * (option->scale ? option->scale : 1) + option->offset;
        /* Libraries differ on what 0 means. */
        if (!g_str_has_prefix(preset, its_preset) || !g_str_equal(path, its_path) || number <= 0)
            continue;
        g_autofree char *heading = g_strconcat("In ", advice->design->preset, NULL);
        advice_instruct(advice, heading, "%s%.10g%s", option->before, number, option->after);
        return true;
    }
    return false;
}

char *advice_action(struct advice *advice)
{
    const struct question *question = advice->rounds->question;
    const struct advisor *advisor = question->scenario->model->advisor;
    for (int i = 0; i < question->dimension_count; i++) {
        const struct path *path = &question->dimensions[i].path;
        const struct choice *choice =
            dimension_choice(&question->dimensions[i], advice->design->place.at[i]);
        /* Another preset brings other defaults, so all of its settings are given. */
        if (json_equal(choice->coordinate, question->dimensions[i].today) &&
            g_strcmp0(advice->design->preset, advice->rounds->today->preset) == 0)
            continue;
        if (!advisor ||
            !(instruct_library(advice, advisor, path->text, choice->coordinate) ||
              (advisor->instruct && advisor->instruct(advice, path, choice->coordinate))))
            advice_instruct(advice, "In your deployment, as the scenario names it", "%s: %s",
                            path->text, choice->text);
    }
    GString *text = g_string_new(NULL);
    const char *heading;
    json_t *lines, *line;
    size_t index;
    json_object_foreach (advice->instructions, heading, lines) {
        g_string_append_printf(text, "%s# %s", text->len ? "\n" : "", heading);
        json_array_foreach (lines, index, line)
            g_string_append_printf(text, "\n%s", json_string_value(line));
    }
    return g_string_free(text, FALSE);
}
