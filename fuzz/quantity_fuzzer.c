/* Whatever reads as a quantity must be finite, and must read again once written. */
#include <float.h>
#include <math.h>

#include "fuzz/harness.h"
#include "sim/settings/quantity.h"

void fuzz(const char *text)
{
    static const enum param_type types[] = {PARAM_COUNT,    PARAM_NUMBER, PARAM_PROBABILITY,
                                            PARAM_DURATION, PARAM_RATE,   PARAM_SIZE,
                                            PARAM_BANDWIDTH};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        double value;
        if (!quantity_parse(types[i], text, NULL, &value))
            continue;
        g_assert(isfinite(value));
        if (fabs(value) > DBL_MAX / 2) /* Rounding it may overflow. */
            continue;
        g_autofree char *written = quantity_format(types[i], value);
        g_assert(quantity_parse(types[i], written, NULL, &value));
    }
}
