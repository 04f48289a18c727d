/* sketch.h: a figure in characters. gnuplot draws the axes and the data; the words are ours. */
#pragma once
#include "sim/render/figure/figure.h"

/* Commands for gnuplot, terminal included. Appends the text that goes above its output and below.
 */
char *sketch_script(const struct figure *figure, int columns, GString *above, GString *below);
