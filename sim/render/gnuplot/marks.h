/* marks.h: a figure's upright lines, labelled in rows above the plot, clear of the data. */
#pragma once
#include "sim/render/figure/scale.h"

/* Returns the number of rows that the labels take. */
int gnuplot_write_marks(GString *script, const struct figure *figure, const struct scale *x);
