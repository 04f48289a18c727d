/* palette.h: Okabe and Ito's colours, which colour-blind readers can tell apart, less the yellow.
 */
#pragma once
#include <glib.h>

#define INK "#333333"
static const char *const PALETTE[] = {"#0072B2", "#D55E00", "#009E73", "#CC79A7",
                                      "#E69F00", "#56B4E9", "#000000"};

/* `ordinal` counts the series that are not references. */
static inline const char *palette_colour(guint ordinal)
{
    return PALETTE[ordinal % G_N_ELEMENTS(PALETTE)];
}
