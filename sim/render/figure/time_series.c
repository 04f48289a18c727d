/* Figures of time series; sweep.h declares them. */
#include <string.h>

#include "sim/render/figure/sweep.h"
#include "sim/render/words.h"

enum { MOST_BANDS = 5 };

/* The line that a bin belongs on, or NULL if it is not of the series or family `name`. */
static struct series *line_of(struct figure *figure, const struct result_point *point,
                              const char *bin_name, const char *name, const char *label)
{
    if (!g_str_has_prefix(bin_name, name))
        return NULL;
    const char *member = bin_name + strlen(name);
    if (*member && !g_str_has_prefix(member, ": "))
        return NULL;
    g_autofree char *start = g_strconcat(label, *member && !*label ? member + 2 : member, NULL);
    g_autofree char *place = words_place(point, NULL);
    g_autofree char *full = words_joined(start, place);
    return figure_series(figure, full, SERIES_BAND);
}

static bool stays_at_zero(const struct series *series)
{
    for (guint i = 0; i < series->points->len; i++)
        if (g_array_index(series->points, struct figure_point, i).y > 0)
            return false;
    return true;
}

/* Intervals are left out where they would hide the lines: those of bins in which nothing was seen,
 * and all if the lines are many. So are lines at 0, unless they are one point's beside another's.
 */
static void thin_out(struct figure *figure, bool compares_points)
{
    bool any_seen = false;
    for (guint i = 0; i < figure->series->len; i++)
        any_seen |= !stays_at_zero(figure->series->pdata[i]);
    for (guint i = figure->series->len; !(any_seen && compares_points) && i-- > 0;)
        if (stays_at_zero(figure->series->pdata[i]))
            g_ptr_array_remove_index(figure->series, i);
    if (!any_seen)
        g_array_set_size(figure->marks, 0);
    for (guint i = 0; i < figure->series->len; i++) {
        GArray *points = ((struct series *)figure->series->pdata[i])->points;
        for (guint j = 0; j < points->len; j++) {
            struct figure_point *point = &g_array_index(points, struct figure_point, j);
            if (point->y == 0 || figure->series->len > MOST_BANDS)
                point->low = point->high = point->y;
        }
    }
}

void figure_add_time_series(struct figure *figure, const struct sweep_view *view, const char *name,
                            const char *label)
{
    if (view->results->points->len > MOST_TIMED_POINTS)
        return;
    if (!figure->x.label)
        figure_set_axis(&figure->x, "Time (s)", false);
    for (guint i = 0; i < view->results->points->len; i++) {
        const struct result_point *point = results_point(view->results, i);
        const struct series *drawn = NULL;
        if (view->results->points->len > 1) /* So that a point has one colour in every figure. */
            line_of(figure, point, name, name, label);
        for (guint j = 0; j < point->series->len; j++) {
            const struct result_moment *bin =
                &g_array_index(point->series, struct result_moment, j);
            struct series *line = line_of(figure, point, bin->name, name, label);
            if (!line)
                continue;
            series_add(line, view_scaled(view, (struct figure_point){bin->at_ms / 1000, bin->value,
                                                                     bin->ci_low, bin->ci_high,
                                                                     point->partial}));
            drawn = line;
        }
        for (guint j = 0; drawn && j < point->marks->len; j++) {
            const struct result_moment *mark =
                &g_array_index(point->marks, struct result_moment, j);
            figure_add_mark(figure, mark->at_ms / 1000, mark->name,
                            view->results->points->len > 1 ? drawn : NULL);
        }
    }
    thin_out(figure, view->results->points->len > 1);
}
