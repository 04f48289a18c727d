/* data.h: a figure's numbers as gnuplot commands, for pictures and sketches alike. */
#pragma once
#include "sim/render/figure/scale.h"

/* The fifth column of a data row. */
enum mark { MARK_ESTIMATE, MARK_PARTIAL, MARK_BOUND, MARK_PARTIAL_BOUND, MARK_COUNT };
enum { ANY_BOUND = 1 << MARK_BOUND | 1 << MARK_PARTIAL_BOUND };

void gnuplot_write_axis(GString *script, char axis, const struct scale *scale);
/* Writes the block $series<index>, rows of x, y, low, high and mark. Returns the marks as bits. */
unsigned gnuplot_write_data(GString *script, const struct figure *figure, guint index,
                            const struct scale *y, double x_shift);
