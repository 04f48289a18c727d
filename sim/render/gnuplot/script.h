/* script.h: a figure as gnuplot commands, data included, for any 16:9 terminal. */
#pragma once
#include "sim/render/figure/figure.h"

char *gnuplot_script(const struct figure *figure); /* Free with g_free. */
