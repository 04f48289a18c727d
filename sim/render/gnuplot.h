/* gnuplot.h: draws figures with the `gnuplot` on PATH, in 16:9 for a slide. */
#pragma once
#include "sim/base/error.h"
#include "sim/render/figure.h"

/* Writes STEM.png and STEM.svg, each whole or not at all; the folder must exist. A missing or
 * failing gnuplot, or a file that cannot be written, is an ERROR_ENVIRONMENT. */
bool gnuplot_draw(const struct figure *figure, const char *stem, GError **error);
