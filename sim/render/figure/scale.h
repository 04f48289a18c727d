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

/* For each series: 0 if it can be seen as it is. If later ones, which are drawn on top, cover
 * nearly all of it, 1 more than the most of theirs. Free the array. */
guint *figure_depths(const struct figure *figure, const struct scale *y);

/* Makes an axis logarithmic if its values differ too widely for a linear one. */
void figure_choose_scales(struct figure *figure);
