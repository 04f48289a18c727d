/* scale.h: the range and ticks with which an axis shows all of a figure's data. */
#pragma once
#include "sim/render/figure/figure.h"

struct scale {
    double min, max;
    bool logarithmic;
    bool powers_of_ten; /* Ticks are whole decades, and `ticks` is empty. */
    GArray *ticks;      /* double, the caller's to free. If empty, any round numbers will do. */
    const struct named_tick *names; /* If not NULL, these are the ticks instead. */
};

struct scale figure_x_scale(const struct figure *figure);
/* A linear scale includes 0, so that differences are seen in proportion. */
struct scale figure_y_scale(const struct figure *figure);

/* The fewest later series, which are drawn on top, that lie on any one point of this one. */
guint figure_lines_above(const struct figure *figure, guint index, const struct scale *y);

/* Makes an axis logarithmic if its values differ too widely for a linear one. */
void figure_choose_scales(struct figure *figure);
