#include "sim/render/words.h"

#include <math.h>

#include "sim/kernel/time.h"
#include "sim/render/text_table.h"
#include "sim/scenario/quantity.h"

char *words_number(double number)
{
    if (isnan(number))
        return g_strdup("-");
    double size = fabs(number);
    if (size >= 1000 && size < 1e9)
        return g_strdup_printf("%.0f", number);
    GString *text = g_string_new(NULL);
    g_string_printf(text, size > 0 && size < 1e-3 ? "%.3e" : "%.4g", number);
    g_string_replace(text, "e-0", "e-", 1);
    return g_string_free(text, false);
}

static char *with_unit(double number, const char *unit)
{
    if (g_str_equal(unit, "ms"))
        return quantity_format(PARAM_DURATION, round(number * NS_PER_MS));
    return quantity_format(g_str_equal(unit, "bytes") ? PARAM_SIZE : PARAM_RATE, number);
}

char *words_value(const struct result_point *point, const char *path)
{
    const json_t *coordinate = json_object_get(point->coordinates, path);
    const char *unit = json_string_value(json_object_get(point->units, path));
    if (unit && json_is_number(coordinate))
        return with_unit(json_number_value(coordinate), unit);
    if (json_is_string(coordinate))
        return g_strdup(json_string_value(coordinate));
    char *dumped = json_dumps(coordinate, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    GString *text = g_string_new(dumped);
    free(dumped);
    g_string_replace(text, "\"", "", 0);
    return g_string_free(text, false);
}

char *words_point(const struct result_point *point)
{
    GString *text = g_string_new(NULL);
    const char *path;
    json_t *coordinate;
    json_object_foreach (point->coordinates, path, coordinate) {
        g_autofree char *value = words_value(point, path);
        g_string_append_printf(text_list_item(text), "%s=%s", path, value);
    }
    return g_string_free(text, false);
}

char *words_interval(const struct estimate *estimate)
{
    if (isnan(estimate->value))
        return g_strdup("nothing to measure");
    if (isnan(estimate->ci_high))
        return g_strdup("too few samples");
    g_autofree char *low = words_number(estimate->ci_low);
    g_autofree char *high = words_number(estimate->ci_high);
    return g_strdup_printf("%s to %s", low, high);
}
