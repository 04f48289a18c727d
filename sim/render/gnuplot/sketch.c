#include "sim/render/gnuplot/sketch.h"

#include "sim/render/gnuplot/data.h"
#include "sim/render/gnuplot/text.h"
#include "sim/render/text_table.h"

enum { ROWS = 22, FRAME_ROWS = 4 };
static const char SYMBOLS[] = "ox#@%&ABCDEFGHIJKLMNPQRSTU";

static char symbol_of(guint index)
{
    return SYMBOLS[index % (sizeof SYMBOLS - 1)];
}

static void write_axis(GString *script, char axis, const struct scale *scale)
{
    gnuplot_write_axis(script, axis, scale);
    g_string_append_printf(script, "set format %c '%%g'\n", axis);
}

/* Each series has a row of its own in each category. Returns the height. */
static int write_categories(GString *script, const struct figure *figure, int columns)
{
    int widest = 0;
    for (guint i = 0; i < figure->categories->len; i++) {
        g_string_append(script, "set label ");
        gnuplot_append_text(script, figure->categories->pdata[i], columns / 3, 1);
        g_string_append_printf(script, " at character 0, first %u\n", i);
        widest = MAX(widest, text_columns(figure->categories->pdata[i]));
    }
    const int rows = (int)(figure->categories->len * figure->series->len);
    const double row = 1.0 / figure->series->len;
    g_string_append_printf(script, "unset ytics\nset lmargin %d\nset yrange [%g:%g]\n",
                           MIN(widest, columns / 3) + 2, figure->categories->len + 0.1 * row,
                           -0.9 * row);
    return rows + FRAME_ROWS;
}

static void plot_series(GString *plots, const struct figure *figure, guint index, unsigned marks)
{
    const struct series *series = figure->series->pdata[index];
    const bool sideways = figure->categories->len > 0;
    const char *at = sideways ? "2:1" : "1:2";
    if (sideways)
        g_string_append_printf(plots, " $series%u using 3:1:($4-$3):(0) with vectors nohead lt 1,",
                               index);
    else if (series->style == SERIES_LINE || series->style == SERIES_REFERENCE)
        g_string_append_printf(plots, " $series%u using 1:2 with lines lt 0,", index);
    g_string_append_printf(plots, " $series%u using %s:(\"\\%03o\") with labels,", index, at,
                           symbol_of(index));
    if (marks & ANY_BOUND)
        g_string_append_printf(plots, " $series%u using %s:($5<%d ? '' : 'v') with labels,", index,
                               at, MARK_BOUND);
}

static void write_words(const struct figure *figure, unsigned marks, GString *above, GString *below)
{
    const bool sideways = figure->categories->len > 0;
    const char *up = sideways ? figure->x.label : figure->y.label;
    const char *across = sideways ? figure->y.label : figure->x.label;
    text_paragraph(above, "", "%s", figure->title);
    if (figure->sampled)
        text_paragraph(above, "", FIGURE_SAMPLED_NOTE);
    if (up)
        text_paragraph(above, "^ ", "%s", up);
    if (across)
        text_paragraph(below, "> ", "%s", across);
    for (guint i = 0; i < figure->series->len; i++) {
        const struct series *series = figure->series->pdata[i];
        if (*series->label)
            text_paragraph(below, (char[]){symbol_of(i), ' ', '\0'}, "%s", series->label);
    }
    if (marks & ANY_BOUND)
        text_paragraph(below, "v ", "Never seen: upper bound");
    if (marks & (1U << MARK_PARTIAL | 1U << MARK_PARTIAL_BOUND))
        text_paragraph(below, "  ", "The run was cut short");
    for (guint i = 0; i < figure->marks->len; i++) {
        const struct figure_mark *mark = &g_array_index(figure->marks, struct figure_mark, i);
        if (figure->x.ticks) /* The axis shows no such number. */
            text_paragraph(below, "  ", "%s", mark->label);
        else
            text_paragraph(below, "  ", "At %.4g: %s", mark->x, mark->label);
    }
}

char *sketch_script(const struct figure *figure, int columns, GString *above, GString *below)
{
    GString *script = g_string_new("unset key\nset border 3\nset tics nomirror scale 1,0\n"
                                   "set tmargin 0\nset bmargin 2\n");
    struct scale x = figure_x_scale(figure), y = figure_y_scale(figure);
    const bool sideways = figure->categories->len > 0;
    write_axis(script, 'x', sideways ? &y : &x);
    if (!sideways)
        write_axis(script, 'y', &y);
    const int rows = sideways ? write_categories(script, figure, columns) : ROWS;
    g_autoptr(GString) plots = g_string_new(NULL);
    unsigned all_marks = 0;
    for (guint i = figure->series->len; i-- > 0;) { /* The first is drawn last, on top. */
        const unsigned marks = gnuplot_write_data(script, figure, i, &y,
                                                  sideways ? (double)i / figure->series->len : 0);
        if (marks)
            plot_series(plots, figure, i, marks);
        all_marks |= marks;
    }
    g_string_append_printf(script, "set terminal dumb nofeed noenhanced size %d,%d\nplot%s NaN\n",
                           columns, rows, plots->str);
    write_words(figure, all_marks, above, below);
    g_array_unref(x.ticks);
    g_array_unref(y.ticks);
    return g_string_free(script, false);
}
