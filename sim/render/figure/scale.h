/* scale.h: the range and ticks with which an axis shows all of a figure's data. */
#pragma once
#include "sim/render/figure/figure.h"

struct scale {
    double min, max;
    bool logarithmic;
    bool powers_of_ten; /* Ticks are whole decades, and `ticks` is empty. */
    GArray *ticks;      /* double, the caller's to free. If empty, any round numbers will do. */
};

struct scale figure_x_scale(const struct figure *figure);
/* A linear scale includes 0, so that differences are seen in proportion. */
struct scale figure_y_scale(const struct figure *figure);

/* Makes an axis logarithmic if its values differ too widely for a linear one. */
void figure_choose_scales(struct figure *figure);
