#include "sim/render/gnuplot/script.h"

#include <math.h>

#include "sim/render/gnuplot/data.h"
#include "sim/render/gnuplot/layout.h"
#include "sim/render/gnuplot/text.h"

/* Okabe and Ito's palette, which colour-blind readers can tell apart, without its faint yellow.
 * Shapes differ too, for print. */
static const char *const COLOURS[] = {"#0072B2", "#D55E00", "#009E73", "#CC79A7",
                                      "#E69F00", "#56B4E9", "#000000"};
static const char INK[] = "#333333", SHADE[] = "#F6EFD9";
/* gnuplot's filled shapes; the number before each is its outline. */
static const int SHAPES[] = {7, 5, 13, 9, 15};
enum { SHAPE_BOUND = 11, DASH_TYPES = 4, MARK_LABEL_COLUMNS = 40 };
static const double MARK_LABEL_WIDTH = 0.018; /* Of the x axis. */

struct drawing {
    const struct figure *figure;
    struct scale x, y;
    GString *script;
    GString *plots; /* The clauses of the plot command, each ending in a comma. */
    struct legend legend;
    bool any_bound, any_partial;
};

static unsigned write_data(const struct drawing *drawing, guint index, double x_shift)
{
    return gnuplot_write_data(drawing->script, drawing->figure, index, &drawing->y, x_shift);
}

/* Ends a plot clause. An empty label gets no legend entry. */
static void append_title(struct drawing *drawing, const char *label)
{
    g_string_append(drawing->plots, " title ");
    gnuplot_append_text(drawing->plots, label, LEGEND_COLUMNS, 1);
    g_string_append(drawing->plots, ", \\\n");
    drawing->legend.entries += *label != '\0';
    drawing->legend.widest_columns = MAX(drawing->legend.widest_columns, text_columns(label));
}

static void plot_reference(struct drawing *drawing, guint index, guint ordinal)
{
    const struct series *series = drawing->figure->series->pdata[index];
    if (!write_data(drawing, index, 0))
        return;
    g_string_append_printf(drawing->plots, " $series%u using ", index);
    /* Where there is nothing to join, a value is a level stroke. */
    if (drawing->figure->categories->len > 0)
        g_string_append(drawing->plots, "2:($1-0.45):(0):(0.9) with vectors nohead");
    else if (series->points->len == 1)
        g_string_append_printf(drawing->plots, "(%.10g):2:(%.10g):(0) with vectors nohead",
                               drawing->x.min, drawing->x.max - drawing->x.min);
    else
        g_string_append(drawing->plots, "1:2 with lines");
    g_string_append_printf(drawing->plots, " linecolor '%s' linewidth 1.5 dashtype %u", INK,
                           2 + ordinal % DASH_TYPES);
    append_title(drawing, series->label);
}

/* A label is left out where it would overprint an earlier one. */
static bool has_room_for_label(const struct drawing *drawing, guint index)
{
    const struct figure_mark *marks = &g_array_index(drawing->figure->marks, struct figure_mark, 0);
    for (guint i = 0; i < index; i++)
        if (fabs(marks[i].x - marks[index].x) <
            MARK_LABEL_WIDTH * (drawing->x.max - drawing->x.min))
            return false;
    return true;
}

static void write_marks(struct drawing *drawing, const struct series *series, const char *colour)
{
    for (guint i = 0; i < drawing->figure->marks->len; i++) {
        const struct figure_mark *mark =
            &g_array_index(drawing->figure->marks, struct figure_mark, i);
        if (mark->series != series || !(mark->x >= drawing->x.min && mark->x <= drawing->x.max))
            continue;
        g_string_append_printf(drawing->script,
                               "set arrow from %.10g, graph 0 to %.10g, graph 1 nohead dashtype 3"
                               " linewidth 1.5 linecolor '%s'\n",
                               mark->x, mark->x, colour);
        if (!has_room_for_label(drawing, i))
            continue;
        g_string_append(drawing->script, "set label ");
        gnuplot_append_text(drawing->script, mark->label, MARK_LABEL_COLUMNS, 1);
        g_string_append_printf(drawing->script,
                               " at %.10g, graph 0.99 right rotate by 90 offset -1, 0 front"
                               " noenhanced textcolor '%s'\n",
                               mark->x, colour);
    }
}

static void plot_band(struct drawing *drawing, guint index, guint ordinal)
{
    const struct series *series = drawing->figure->series->pdata[index];
    const char *colour = COLOURS[ordinal % G_N_ELEMENTS(COLOURS)];
    const unsigned marks = write_data(drawing, index, 0);
    if (!marks)
        return;
    write_marks(drawing, series, colour);
    g_string_append_printf(
        drawing->plots,
        " $series%u using 1:3:4 with filledcurves fillcolor '%s' fillstyle"
        " transparent solid 0.18 noborder,"
        " $series%u using 1:2 with lines linewidth 2 dashtype %zu linecolor '%s'",
        index, colour, index, 1 + ordinal / G_N_ELEMENTS(COLOURS), colour);
    g_autofree char *title =
        g_strconcat(series->label, marks & 1U << MARK_PARTIAL ? " (run cut short)" : "", NULL);
    append_title(drawing, title);
}

static void plot_estimates(struct drawing *drawing, guint index, guint ordinal, guint count)
{
    const struct series *series = drawing->figure->series->pdata[index];
    const bool categorical = drawing->figure->categories->len > 0;
    /* Within a category the series stand side by side. */
    const double shift = categorical ? 0.6 * ((ordinal + 0.5) / count - 0.5) : 0;
    const unsigned marks = write_data(drawing, index, shift);
    if (!marks)
        return;
    drawing->any_bound |= marks & ANY_BOUND;
    drawing->any_partial |= marks & (1U << MARK_PARTIAL | 1U << MARK_PARTIAL_BOUND);

    GString *plots = drawing->plots;
    const char *colour = COLOURS[ordinal % G_N_ELEMENTS(COLOURS)];
    const int shape = SHAPES[ordinal % G_N_ELEMENTS(SHAPES)];
    const bool joined = series->style == SERIES_LINE && !categorical;
    if (joined)
        g_string_append_printf(
            plots,
            " $series%u using 1:($5<%d ? $2 : NaN) with lines linewidth 2.5 linecolor '%s', \\\n",
            index, MARK_BOUND, colour);
    const char *before = categorical ? "" : "1:", *after = categorical ? ":1" : "";
    g_string_append_printf(plots,
                           " $series%u using %s($5<%d && $3<$4 ? $2 : NaN)%s:3:4 with %cerrorbars"
                           " pointsize 0 pointtype 0 linewidth 1.5 linecolor '%s', \\\n",
                           index, before, MARK_BOUND, after, categorical ? 'x' : 'y', colour);
    const int shapes[MARK_COUNT] = {shape, shape - 1, SHAPE_BOUND, SHAPE_BOUND - 1};
    for (int mark = 0; mark < MARK_COUNT; mark++)
        if (marks & 1U << mark)
            g_string_append_printf(
                plots,
                " $series%u using %s($5==%d ? $2 : NaN)%s with points pointtype %d"
                " pointsize %g linewidth 1.5 linecolor '%s', \\\n",
                index, before, mark, after, shapes[mark], mark ? 1.5 : 1.1, colour);
    g_string_append_printf(
        plots, " keyentry with %s pointtype %d pointsize 1.1 linewidth 2.5 linecolor '%s'",
        joined ? "linespoints" : "points", shape, colour);
    append_title(drawing, series->label);
}

static void explain_shape(struct drawing *drawing, int shape, const char *meaning)
{
    g_string_append_printf(drawing->plots,
                           " keyentry with points pointtype %d pointsize 1.5 linecolor '%s'", shape,
                           INK);
    append_title(drawing, meaning);
}

static void shade_span(struct drawing *drawing)
{
    const struct figure_span *span = &drawing->figure->span;
    const double from = fmax(span->from, drawing->x.min), to = fmin(span->to, drawing->x.max);
    if (!span->label || from >= to)
        return;
    g_string_append_printf(
        drawing->script,
        "set object rectangle from first %.10g, graph 0 to first %.10g, graph 1 behind"
        " fillcolor '%s' fillstyle solid noborder\n",
        from, to, SHADE);
    g_string_append_printf(drawing->plots,
                           " keyentry with boxes fillcolor '%s' fillstyle solid noborder", SHADE);
    append_title(drawing, span->label);
}

static void plot_series(struct drawing *drawing)
{
    const GPtrArray *all = drawing->figure->series;
    guint count = 0, estimates = 0, references = 0;
    for (guint i = 0; i < all->len; i++)
        count += ((const struct series *)all->pdata[i])->style != SERIES_REFERENCE;
    for (guint i = 0; i < all->len; i++) {
        const enum series_style style = ((const struct series *)all->pdata[i])->style;
        if (style == SERIES_BAND)
            plot_band(drawing, i, estimates++);
        else if (style != SERIES_REFERENCE)
            plot_estimates(drawing, i, estimates++, count);
    }
    write_marks(drawing, NULL, INK);
    /* References go on top: estimates that agree with one would hide it. */
    for (guint i = 0; i < all->len; i++)
        if (((const struct series *)all->pdata[i])->style == SERIES_REFERENCE)
            plot_reference(drawing, i, references++);
    shade_span(drawing);
    if (drawing->any_bound)
        explain_shape(drawing, SHAPE_BOUND, "Never seen: upper bound");
    if (drawing->any_partial)
        explain_shape(drawing, SHAPES[0] - 1, "Hollow: run cut short");
}

char *gnuplot_script(const struct figure *figure)
{
    g_autoptr(GString) plots = g_string_new("");
    struct drawing drawing = {.figure = figure,
                              .x = figure_x_scale(figure),
                              .y = figure_y_scale(figure),
                              .script = g_string_new(""),
                              .plots = plots};
    g_string_append_printf(drawing.script,
                           "set border 3 linecolor '%s'\n"
                           "set tics nomirror out scale 0.6,0.3\n"
                           "set grid linetype 1 linecolor '#E4E4E4'\n"
                           "set clip two\n",
                           INK);
    if (figure->categories->len > 0) {
        g_string_append_printf(drawing.script,
                               "set yrange [%g:%g]\nset ytics 1 format '' scale 0\n", drawing.x.max,
                               drawing.x.min);
        gnuplot_write_axis(drawing.script, 'x', &drawing.y);
    } else {
        gnuplot_write_axis(drawing.script, 'x', &drawing.x);
        gnuplot_write_axis(drawing.script, 'y', &drawing.y);
    }
    plot_series(&drawing);
    gnuplot_lay_out(drawing.script, figure, drawing.legend);
    /* The last clause draws nothing, and keeps the command valid when there is no data. */
    g_string_append_printf(drawing.script, "\nplot%s NaN\n", plots->str);
    g_array_unref(drawing.x.ticks);
    g_array_unref(drawing.y.ticks);
    return g_string_free(drawing.script, false);
}
