#include "sim/render/words.h"

#include <math.h>

#include "sim/kernel/time.h"
#include "sim/render/text_table.h"
#include "sim/settings/quantity.h"

static char *with_unit(double number, const char *unit)
{
    if (g_str_equal(unit, "ms"))
        return quantity_format(PARAM_DURATION, round(number * NS_PER_MS));
    if (g_str_equal(unit, "bit/s"))
        return quantity_format(PARAM_BANDWIDTH, number);
    return quantity_format(g_str_equal(unit, "bytes") ? PARAM_SIZE : PARAM_RATE, number);
}

char *words_value(const struct result_point *point, const char *path)
{
    const json_t *coordinate = json_object_get(point->coordinates, path);
    const char *unit = json_string_value(json_object_get(point->units, path));
    if (unit && json_is_number(coordinate))
        return with_unit(json_number_value(coordinate), unit);
    if (json_is_boolean(coordinate))
        return g_strdup(json_is_true(coordinate) ? "yes" : "no");
    if (json_is_string(coordinate))
        return g_strdup(json_string_value(coordinate));
    g_autofree char *dumped = json_dumps(coordinate, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    GString *text = g_string_new(dumped);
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

const char *words_path(const char *path)
{
    const char *dot = strchr(path, '.');
    return dot ? dot + 1 : "";
}

const char *words_heading(const char *path)
{
    return *words_path(path) ? words_path(path) : path;
}

char *words_setting(const struct result_point *point, const char *path)
{
    g_autofree char *value = words_value(point, path);
    const char *name = words_path(path);
    return g_strconcat(name, *name ? " = " : "", value, NULL);
}

char *words_place(const struct result_point *point, const char *except)
{
    GString *text = g_string_new(NULL);
    const char *path;
    json_t *coordinate;
    json_object_foreach (point->coordinates, path, coordinate) {
        if (g_strcmp0(path, except) == 0)
            continue;
        g_autofree char *setting = words_setting(point, path);
        g_string_append(text_list_item(text), setting);
    }
    return g_string_free(text, false);
}

char *words_joined(const char *first, const char *second)
{
    return g_strconcat(first, *first && *second ? ", " : "", second, NULL);
}

char *words_with_unit(const char *label, const char *unit)
{
    return unit ? g_strdup_printf("%s (%s)", label, unit) : g_strdup(label);
}

char *words_capitalised(const char *text)
{
    char *copy = g_strdup(text);
    *copy = g_ascii_toupper(*copy);
    return copy;
}

struct metric metric_named(const struct model *model, const char *name)
{
    for (const struct metric *metric = model ? model->metrics : NULL; metric && metric->name;
         metric++)
        if (g_str_equal(metric->name, name))
            return *metric;
    return (struct metric){name, METRIC_MEAN, .help = "", .label = name};
}

static char *unseen_in(const struct result_point *point, const struct result_row *row)
{
    GString *text = g_string_new("none seen");
    if (point->replications)
        g_string_append_printf(text, " in %" G_GINT64_FORMAT " replication%s", point->replications,
                               point->replications == 1 ? "" : "s");
    if (row->denominator && row->sums.y > 0) {
        g_autofree char *count = words_count(row->sums.y);
        g_string_append_printf(text, point->replications ? " (%s %s)" : " in %s %s", count,
                               row->denominator);
    }
    return g_string_free(text, false);
}

char *words_observed(const struct result_point *point, const struct result_row *row)
{
    if (point->not_run)
        return g_strdup("not run yet");
    if (isnan(row->estimate.value))
        return g_strdup(point->partial ? "none yet; the run was cut short" : "nothing to measure");
    if (estimate_is_unseen(&row->estimate))
        return unseen_in(point, row);
    if (tally_is_ruled_out(&row->sums))
        return g_strdup(WORDS_RULED_OUT);
    if (!tally_is_constant(&row->sums, row->kind) ||
        row->sums.episodes != (uint64_t)point->replications)
        return NULL;
    /* The largest share of unlike replications that so many could well have missed. */
    double unlike = -expm1(log(INTERVAL_TAIL) / (double)point->replications);
    return g_strdup_printf("the same in all %" G_GINT64_FORMAT
                           " replications; up to %.2g%% of others may differ",
                           point->replications, 100 * unlike);
}
