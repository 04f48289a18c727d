#include "sim/render/gnuplot/layout.h"

#include "sim/render/gnuplot/text.h"

/* Lengths are shares of the picture's height or width. */
static const double LINE_HEIGHT = 0.037; /* Of type at TEXT_POINTS. */
static const double GAP = 0.018, LEFT = 0.025, RIGHT = 0.965, Y_TICKS_WIDTH = 0.085,
                    NAMED_TICKS_WIDTH = 0.2;
static const double ASPECT = 9.0 / 16, COLUMN_WIDTH = 0.0098; /* Of type at TEXT_POINTS. */

enum { TEXT_POINTS = 16, TITLE_POINTS = 21, SMALLEST_POINTS = 6 };
enum { TITLE_COLUMNS = 64, LINE_COLUMNS = 108, Y_LABEL_COLUMNS = 36, PLOT_COLUMNS = 80 };
enum {
    LEGEND_LINE_COLUMNS = 90,
    LEGEND_ROWS = 5,
    LEGEND_SAMPLE_COLUMNS = 8,
    CATEGORY_COLUMNS = 38
};

static double height_of(int lines, int points)
{
    return lines * LINE_HEIGHT * points / TEXT_POINTS;
}

/* Starts a command, which the caller ends with a position. Returns the number of lines. */
static int start_label(GString *script, const char *text, int columns, int lines)
{
    g_string_append(script, "set label ");
    lines = gnuplot_append_text(script, text, columns, lines);
    g_string_append(script, " noenhanced ");
    return lines;
}

/* Each of these takes an edge of the free room, and returns where that edge is afterwards. */

static double place_heading(GString *script, double top, const char *text, int columns, int points,
                            const char *face)
{
    const int lines = start_label(script, text, columns, 2);
    g_string_append_printf(script, "at screen %g,%g font '%s,%d'\n", LEFT,
                           top - height_of(1, points) / 2, face, points);
    return lines ? top - height_of(lines, points) - GAP / 2 : top;
}

static double place_y_label(GString *script, double left, const char *text)
{
    const double width = LINE_HEIGHT * ASPECT;
    const int lines = start_label(script, text, Y_LABEL_COLUMNS, 2);
    g_string_append_printf(script, "at screen %g, graph 0.5 center rotate by 90\n",
                           left + width / 2);
    return left + lines * width;
}

static double place_x_label(GString *script, double bottom, const char *text)
{
    const int lines = start_label(script, text, PLOT_COLUMNS, 2);
    const double height = height_of(lines, TEXT_POINTS);
    g_string_append_printf(script, "at graph 0.5, screen %g center\n",
                           bottom + height - LINE_HEIGHT / 2);
    return bottom + height;
}

/* The type shrinks until the legend leaves the plot room. */
static double place_legend(GString *script, double bottom, struct legend legend)
{
    const int columns = MIN(legend.widest_columns, LEGEND_COLUMNS) + LEGEND_SAMPLE_COLUMNS;
    int points = TEXT_POINTS, rows, across;
    do {
        points--;
        across = LEGEND_LINE_COLUMNS * TEXT_POINTS / points / columns;
        rows = (legend.entries + MAX(across, 1) - 1) / MAX(across, 1);
    } while (points > SMALLEST_POINTS &&
             (across == 0 || rows * points > LEGEND_ROWS * TEXT_POINTS));
    const double height = 1.07 * height_of(rows, points);
    if (rows == 0 || height > 0.5) {
        g_string_append(script, "unset key\n");
        return bottom;
    }
    g_string_append_printf(script,
                           "set key at screen 0.5,%g center top vertical maxrows %d Left reverse"
                           " noautotitle noenhanced samplen 3 spacing 1.15 font ',%d'\n",
                           bottom + height, rows, points);
    return bottom + height + GAP;
}

/* Labels, not ticks: gnuplot reads a tick's text as a format, and cuts it at 50 bytes. They wrap
 * where their rows are tall enough, and shrink where one line is too tall. */
static double place_categories(GString *script, double left, double height,
                               const GPtrArray *categories)
{
    const double lines_in_row = height / categories->len / LINE_HEIGHT;
    const int points = CLAMP((int)(TEXT_POINTS * lines_in_row), SMALLEST_POINTS, TEXT_POINTS - 1);
    const int columns = CATEGORY_COLUMNS * TEXT_POINTS / points;
    int widest = 0;
    for (guint i = 0; i < categories->len; i++) {
        const int lines =
            start_label(script, categories->pdata[i], columns, CLAMP((int)lines_in_row, 1, 3));
        g_string_append_printf(script,
                               "at graph 0, first %u right offset -1, screen %g font ',%d'\n", i,
                               height_of(lines - 1, points) / 2, points);
        widest = MAX(widest, text_columns(categories->pdata[i]));
    }
    return left + (MIN(widest, columns) + 3) * COLUMN_WIDTH * points / TEXT_POINTS;
}

void gnuplot_lay_out(GString *script, const struct figure *figure, struct legend legend,
                     int mark_rows)
{
    double top = 1 - GAP;
    top = place_heading(script, top, figure->title, TITLE_COLUMNS, TITLE_POINTS, "sans-serif Bold");
    top = place_heading(script, top, figure->subtitle, LINE_COLUMNS, TEXT_POINTS - 1, "sans-serif");
    if (figure->sampled)
        top = place_heading(script, top, FIGURE_SAMPLED_NOTE, LINE_COLUMNS, TEXT_POINTS - 1,
                            "sans-serif Italic");
    top -= mark_rows * MARK_ROW_HEIGHT;
    double bottom = place_legend(script, GAP, legend);
    const bool sideways = figure->categories->len > 0;
    bottom = place_x_label(script, bottom, sideways ? figure->y.label : figure->x.label);
    bottom += LINE_HEIGHT + 2 * GAP;
    double left = place_y_label(script, LEFT, sideways ? figure->x.label : figure->y.label);
    left = sideways ? place_categories(script, left, top - GAP - bottom, figure->categories)
                    : left + (figure->y.ticks ? NAMED_TICKS_WIDTH : Y_TICKS_WIDTH);
    g_string_append_printf(script,
                           "set lmargin at screen %g\nset rmargin at screen %g\n"
                           "set bmargin at screen %g\nset tmargin at screen %g\n",
                           left, RIGHT, bottom, top - GAP);
}
