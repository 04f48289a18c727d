#include "sim/render/figure/figure.h"

static void series_free(void *data)
{
    struct series *series = data;
    g_free(series->label);
    g_array_unref(series->points);
    g_free(series);
}

static void clear_mark(void *element)
{
    g_free(((struct figure_mark *)element)->label);
}

struct figure *figure_new(const char *name, const char *title)
{
    struct figure *figure = g_new0(struct figure, 1);
    figure->name = g_strdup(name);
    figure->title = g_strdup(title);
    figure->categories = g_ptr_array_new_with_free_func(g_free);
    figure->series = g_ptr_array_new_with_free_func(series_free);
    figure->marks = g_array_new(false, false, sizeof(struct figure_mark));
    g_array_set_clear_func(figure->marks, clear_mark);
    return figure;
}

void figure_free(struct figure *figure)
{
    g_free(figure->name);
    g_free(figure->title);
    g_free(figure->span.label);
    g_free(figure->subtitle);
    g_free(figure->x.label);
    g_free(figure->y.label);
    g_ptr_array_unref(figure->categories);
    g_ptr_array_unref(figure->series);
    g_array_unref(figure->marks);
    g_free(figure);
}

GPtrArray *figure_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)figure_free);
}

void figure_set_axis(struct figure_axis *axis, const char *label, bool logarithmic)
{
    g_free(axis->label);
    *axis = (struct figure_axis){g_strdup(label), .logarithmic = logarithmic};
}

double figure_category(struct figure *figure, const char *name)
{
    guint index;
    if (g_ptr_array_find_with_equal_func(figure->categories, name, g_str_equal, &index))
        return index;
    g_ptr_array_add(figure->categories, g_strdup(name));
    return figure->categories->len - 1;
}

struct series *figure_series(struct figure *figure, const char *label, enum series_style style)
{
    for (guint i = 0; i < figure->series->len; i++) {
        struct series *series = figure->series->pdata[i];
        if (g_str_equal(series->label, label))
            return series;
    }
    struct series *series = g_new(struct series, 1);
    *series = (struct series){g_strdup(label), style,
                              g_array_new(false, false, sizeof(struct figure_point))};
    g_ptr_array_add(figure->series, series);
    return series;
}

void series_add(struct series *series, struct figure_point point)
{
    g_array_append_val(series->points, point);
}

void series_add_exact(struct series *series, double x, double y)
{
    series_add(series, (struct figure_point){.x = x, .y = y, .low = y, .high = y});
}

void figure_add_mark(struct figure *figure, double x, const char *label,
                     const struct series *series)
{
    for (guint i = 0; i < figure->marks->len; i++) {
        struct figure_mark *mark = &g_array_index(figure->marks, struct figure_mark, i);
        if (mark->x == x && g_str_equal(mark->label, label)) {
            mark->series = NULL;
            return;
        }
    }
    struct figure_mark mark = {x, g_strdup(label), series};
    g_array_append_val(figure->marks, mark);
}

bool figure_point_is_bound(const struct figure_point *point)
{
    return point->y == 0 && point->low == 0 && point->high > 0;
}
