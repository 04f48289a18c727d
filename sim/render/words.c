#include "sim/render/words.h"

#include <math.h>

#include "sim/kernel/time.h"
#include "sim/render/text_table.h"
#include "sim/settings/quantity.h"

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

char *words_percentile(const struct percentile *percentile)
{
    g_autofree char *value = words_number(percentile->value);
    g_autofree char *low = words_number(percentile->ci_low);
    g_autofree char *high = words_number(percentile->ci_high);
    if (isfinite(percentile->ci_high))
        return g_strdup_printf("%s (%s to %s)", value, low, high);
    if (percentile->ci_low > 0)
        return g_strdup_printf("%s (%s or more)", value, low);
    return g_strconcat(value, isnan(percentile->value) ? "" : " (too few samples)", NULL);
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

char *words_place(const struct result_point *point, const char *except)
{
    GString *text = g_string_new(NULL);
    const char *path;
    json_t *coordinate;
    json_object_foreach (point->coordinates, path, coordinate) {
        if (g_strcmp0(path, except) == 0)
            continue;
        g_autofree char *value = words_value(point, path);
        const char *name = words_path(path);
        g_string_append_printf(text_list_item(text), "%s%s%s", name, *name ? " = " : "", value);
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

const char *metric_unit(const struct metric *metric)
{
    return metric->kind == METRIC_DURATION ? "ms" : metric->unit;
}

struct multiple {
    double from, size;
    const char *suffix;
};

/* Each list is in falling order, and its last row takes all that is left. */
static const struct multiple SECONDS[] = {{7200, 3600, " h"},  {300, 60, " min"},   {1, 1, " s"},
                                          {1e-3, 1e-3, " ms"}, {1e-9, 1e-6, " µs"}, {0, 1, " s"}};
static const struct multiple BYTES[] = {{1e6, 1e6, " MB"}, {1e3, 1e3, " kB"}, {0, 1, " B"}};
static const struct multiple COUNTS[] = {
    {1e12, 1e12, " trillion"}, {1e9, 1e9, " billion"}, {1e6, 1e6, " million"}, {0, 1, ""}};

static char *in_multiples(const char *prefix, double number, const struct multiple *multiple)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    number = g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.3g", number), NULL);
    while (fabs(number) < multiple->from)
        multiple++;
    GString *text = g_string_new(NULL);
    number /= multiple->size;
    g_string_printf(text, number < 1000 ? "%.3g" : "%.0f", number);
    for (gssize at = (gssize)text->len - 3; number >= 1000 && at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    g_string_append(g_string_prepend(text, prefix), multiple->suffix);
    return g_string_free(text, false);
}

char *words_amount(const struct metric *metric, double number)
{
    const char *unit = metric_unit(metric);
    if (!isfinite(number))
        return g_strdup("-");
    if (metric->kind == METRIC_SHARE)
        return number > 0 && number < 1e-3 ? in_multiples("1 in ", 1 / number, COUNTS)
                                           : g_strdup_printf("%.3g%%", 100 * number);
    if (!unit)
        return in_multiples("", number, COUNTS);
    if (g_str_equal(unit, "B"))
        return in_multiples("", number, BYTES);
    return in_multiples("", g_str_equal(unit, "ms") ? number / 1000 : number, SECONDS);
}

char *words_count(double number)
{
    return in_multiples("", number, COUNTS);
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
    if (estimate_is_unseen(&row->estimate))
        return unseen_in(point, row);
    if (tally_is_ruled_out(&row->sums))
        return g_strdup("ruled out by the protocol");
    if (!tally_is_constant(&row->sums, row->kind) ||
        row->sums.episodes != (uint64_t)point->replications)
        return NULL;
    /* The largest share of unlike replications that so many could well have missed. */
    double unlike = -expm1(log(INTERVAL_TAIL) / (double)point->replications);
    return g_strdup_printf("the same in all %" G_GINT64_FORMAT
                           " replications; up to %.2g%% of others may differ",
                           point->replications, 100 * unlike);
}
