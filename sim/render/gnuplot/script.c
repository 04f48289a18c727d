#include "sim/render/gnuplot/script.h"

#include <math.h>

#include "sim/render/gnuplot/data.h"
#include "sim/render/gnuplot/layout.h"
#include "sim/render/gnuplot/marks.h"
#include "sim/render/gnuplot/palette.h"
#include "sim/render/gnuplot/text.h"

static const char SHADE[] = "#F6EFD9";
/* gnuplot's filled shapes; the number before each is its outline. */
static const int SHAPES[] = {7, 5, 13, 9, 15};
enum { SHAPE_BOUND = 11, DASH_TYPES = 4, MOST_NUMBERED_ROWS = 10 };

struct drawing {
    const struct figure *figure;
    struct scale x, y;
    GString *script;
    GString *plots; /* The clauses of the plot command, each ending in a comma. */
    struct legend legend;
    guint *depths; /* See figure_depths. */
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
    g_string_append_printf(drawing->plots, " linecolor '%s' linewidth 2.2 dashtype %u", INK,
                           2 + ordinal % DASH_TYPES);
    append_title(drawing, series->label);
}

/* A line that others would hide is made wide enough to show on both sides of them. */
static double extra_width(const struct drawing *drawing, guint index)
{
    return 4.0 * drawing->depths[index];
}

static void plot_band(struct drawing *drawing, guint index, guint ordinal)
{
    const struct series *series = drawing->figure->series->pdata[index];
    const char *colour = palette_colour(ordinal);
    const unsigned marks = write_data(drawing, index, 0);
    if (!marks)
        return;
    g_string_append_printf(
        drawing->plots,
        " $series%u using 1:3:4 with filledcurves fillcolor '%s' fillstyle"
        " transparent solid 0.18 noborder,"
        " $series%u using 1:2 with lines linewidth %g dashtype %zu linecolor '%s'",
        index, colour, index, 2 + extra_width(drawing, index), 1 + ordinal / G_N_ELEMENTS(PALETTE),
        colour);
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
    const char *colour = palette_colour(ordinal);
    const int shape = SHAPES[ordinal % G_N_ELEMENTS(SHAPES)];
    const bool joined = series->style == SERIES_LINE && !categorical;
    const double extra = extra_width(drawing, index);
    if (series->style == SERIES_BARS && !drawing->y.logarithmic)
        g_string_append_printf(plots,
                               " $series%u using 2:1:(0):2:($1-0.3):($1+0.3) with boxxyerror"
                               " fillcolor '%s' fillstyle transparent solid 0.3 noborder, \\\n",
                               index, colour);
    if (joined)
        g_string_append_printf(
            plots,
            " $series%u using 1:($5<%d ? $2 : NaN) with lines linewidth %g linecolor '%s', \\\n",
            index, MARK_BOUND, 2.5 + extra, colour);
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
                index, before, mark, after, shapes[mark], (mark ? 1.5 : 1.1) + 0.15 * extra,
                colour);
    if (categorical && count == 1 && series->points->len <= MOST_NUMBERED_ROWS)
        g_string_append_printf(plots,
                               " $series%u using 2:1:($5>=%d || ($2==0 && $4>0) ? 'none seen' :"
                               " gprintf($2<1e3 ? '%%.3h' : '%%.0f', $2)) with labels left"
                               " offset 0.3,0.75 font ',13' textcolor '" INK "', \\\n",
                               index, MARK_BOUND);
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
        /* Rules go between the rows where each holds several series. */
        g_string_append_printf(drawing.script,
                               "set yrange [%g:%g]\nset ytics %g,1 format '' scale 0\n",
                               drawing.x.max, drawing.x.min, figure->series->len > 1 ? 0.5 : 0);
        gnuplot_write_axis(drawing.script, 'x', &drawing.y);
    } else {
        gnuplot_write_axis(drawing.script, 'x', &drawing.x);
        gnuplot_write_axis(drawing.script, 'y', &drawing.y);
    }
    drawing.depths = figure_depths(figure, &drawing.y);
    plot_series(&drawing);
    gnuplot_lay_out(drawing.script, figure, drawing.legend,
                    gnuplot_write_marks(drawing.script, figure, &drawing.x));
    /* The last clause draws nothing, and keeps the command valid when there is no data. */
    g_string_append_printf(drawing.script, "\nplot%s NaN\n", plots->str);
    g_free(drawing.depths);
    g_array_unref(drawing.x.ticks);
    g_array_unref(drawing.y.ticks);
    return g_string_free(drawing.script, false);
}
