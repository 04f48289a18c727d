#include "sim/render/gnuplot/marks.h"

#include <math.h>

#include "sim/render/gnuplot/layout.h"
#include "sim/render/gnuplot/palette.h"
#include "sim/render/gnuplot/text.h"

enum { MOST_ROWS = 3, MOST_COLUMNS = 36, NO_ROW = -1 };
static const double COLUMN_WIDTH = 0.0105; /* Of the x axis. */

struct label {
    const char *text;
    double from, to; /* Shares of the x axis. */
    int row;
};

static const char *colour_of(const struct figure *figure, const struct series *series)
{
    guint ordinal = 0;
    for (guint i = 0; series && figure->series->pdata[i] != series; i++)
        ordinal += ((const struct series *)figure->series->pdata[i])->style != SERIES_REFERENCE;
    return series ? palette_colour(ordinal) : INK;
}

/* The lowest free row. The same words are not said twice in one place. */
static int row_for(const struct label *label, const GArray *placed)
{
    unsigned taken = 0;
    for (guint i = 0; i < placed->len; i++) {
        const struct label *other = &g_array_index(placed, struct label, i);
        if (other->to < label->from || label->to < other->from)
            continue;
        if (g_str_equal(other->text, label->text))
            return NO_ROW;
        taken |= 1U << other->row;
    }
    const int row = g_bit_nth_lsf(~taken, -1);
    return row < MOST_ROWS ? row : NO_ROW;
}

static struct label label_of(const struct figure_mark *mark, const struct scale *x)
{
    const double at = x->logarithmic ? log(mark->x / x->min) / log(x->max / x->min)
                                     : (mark->x - x->min) / (x->max - x->min);
    const double half = (MIN(text_columns(mark->label), MOST_COLUMNS) + 1) * COLUMN_WIDTH / 2;
    const double middle = CLAMP(at, half, 1 - half);
    return (struct label){mark->label, middle - half, .to = middle + half};
}

int gnuplot_write_marks(GString *script, const struct figure *figure, const struct scale *x)
{
    g_autoptr(GArray) placed = g_array_new(false, false, sizeof(struct label));
    int rows = 0;
    for (guint i = 0; i < figure->marks->len; i++) {
        const struct figure_mark *mark = &g_array_index(figure->marks, struct figure_mark, i);
        if (!(mark->x >= x->min && mark->x <= x->max))
            continue;
        const char *colour = colour_of(figure, mark->series);
        g_string_append_printf(script,
                               "set arrow from %.10g, graph 0 to %.10g, graph 1 nohead dashtype 3"
                               " linewidth 1.5 linecolor '%s'\n",
                               mark->x, mark->x, colour);
        struct label label = label_of(mark, x);
        label.row = row_for(&label, placed);
        if (label.row == NO_ROW)
            continue;
        g_array_append_val(placed, label);
        rows = MAX(rows, label.row + 1);
        g_string_append(script, "set label ");
        gnuplot_append_text(script, label.text, MOST_COLUMNS, 1);
        g_string_append_printf(script,
                               " at graph %g, graph 1 center offset 0, screen %g font ',14'"
                               " noenhanced textcolor '%s'\n",
                               (label.from + label.to) / 2, (label.row + 0.6) * MARK_ROW_HEIGHT,
                               colour);
    }
    return rows;
}
