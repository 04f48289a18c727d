#include "sim/render/words.h"

#include <math.h>

#include "sim/render/text_table.h"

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

char *words_value(const json_t *coordinate)
{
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
        g_autofree char *value = words_value(coordinate);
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
