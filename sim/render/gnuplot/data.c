#include "sim/render/gnuplot/data.h"

#include <math.h>

#include "sim/render/gnuplot/text.h"

void gnuplot_write_axis(GString *script, char axis, const struct scale *scale)
{
    g_string_append_printf(script, "set %crange [%.10g:%.10g]\n", axis, scale->min, scale->max);
    if (scale->logarithmic)
        g_string_append_printf(script, "set logscale %c\n", axis);
    const bool whole = scale->max >= 1e5 && scale->max < 1e7 && !scale->logarithmic;
    const bool far_from_one = scale->min < 1e-4 || scale->max > 1e6;
    g_string_append_printf(script, "set format %c '%s'\n", axis,
                           scale->powers_of_ten && far_from_one ? "10^{%T}"
                           : whole                              ? "%.0f"
                                                                : "%h");
    if (scale->ticks->len == 0 && !scale->names)
        return;
    g_string_append_printf(script, "set %ctics (", axis);
    for (const struct named_tick *tick = scale->names; tick && tick->name; tick++)
        g_string_append_printf(script, "%s'%s' %g", tick == scale->names ? "" : ", ", tick->name,
                               tick->value);
    for (guint i = 0; !scale->names && i < scale->ticks->len; i++)
        g_string_append_printf(script, "%s%.10g", i ? ", " : "",
                               g_array_index(scale->ticks, double, i));
    g_string_append(script, ")\n");
}

static int compare_x(const void *a, const void *b)
{
    const double left = ((const struct figure_point *)a)->x;
    const double right = ((const struct figure_point *)b)->x;
    return (left > right) - (left < right);
}

unsigned gnuplot_write_data(GString *script, const struct figure *figure, guint index,
                            const struct scale *y, double x_shift)
{
    const struct series *series = figure->series->pdata[index];
    g_autoptr(GArray) points = g_array_copy(series->points);
    g_array_sort(points, compare_x);
    unsigned marks = 0;
    g_string_append(script, "\n# ");
    gnuplot_append_text(script, series->label, 100, 1);
    g_string_append_printf(script, "\n$series%u << END\n# x y low high mark\n", index);
    for (guint i = 0; i < points->len; i++) {
        const struct figure_point *point = &g_array_index(points, struct figure_point, i);
        if (!isfinite(point->y) || (y->logarithmic && point->y <= 0 && !(point->high > 0))) {
            g_string_append(script, "\n"); /* A gap in the line. */
            continue;
        }
        const bool bound =
            y->logarithmic && series->style != SERIES_BAND && figure_point_is_bound(point);
        const int mark = (bound ? MARK_BOUND : MARK_ESTIMATE) + point->partial;
        marks |= 1U << mark;
        g_string_append_printf(
            script, "%.10g %.10g %.10g %.10g %d\n", point->x + x_shift,
            bound ? point->high : point->y, isnan(point->low) ? point->y : fmax(point->low, y->min),
            isnan(point->high) && !(point->low > 0) ? point->y : fmin(point->high, y->max), mark);
    }
    g_string_append(script, "END\n");
    return marks;
}
