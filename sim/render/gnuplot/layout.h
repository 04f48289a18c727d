/* layout.h: places a figure's text and legend, and gives the plot the room that is left.
 * gnuplot's own margins do not allow for wrapped text. */
#pragma once
#include "sim/render/figure/figure.h"

enum { LEGEND_COLUMNS = 150 }; /* A longer entry is cut. */
#define MARK_ROW_HEIGHT 0.034  /* Of the picture. */

struct legend {
    int entries, widest_columns;
};

void gnuplot_lay_out(GString *script, const struct figure *figure, struct legend legend,
                     int mark_rows);
