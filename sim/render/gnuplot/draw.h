/* draw.h: draws figures with the `gnuplot` on PATH, in 16:9 for a slide. A missing or failing
 * gnuplot, or a file that cannot be written, is an ERROR_ENVIRONMENT. */
#pragma once
#include "sim/base/error.h"
#include "sim/render/figure/figure.h"

enum { SLIDE_PIXELS = 1920 };

/* Writes STEM.png, this many pixels wide, and STEM.svg, each whole or not at all; the folder must
 * exist. */
bool gnuplot_draw(const struct figure *figure, const char *stem, int pixels, GError **error);
/* Writes STEM.gp: the script with its data, which draws NAME.png in the working directory. */
bool gnuplot_keep(const struct figure *figure, const char *stem, int pixels, GError **error);
GBytes *gnuplot_svg(const struct figure *figure, GError **error); /* NULL on failure. */
/* Appends the figure in characters. */
bool gnuplot_sketch(GString *out, const struct figure *figure, int columns, GError **error);
