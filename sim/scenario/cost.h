/* cost.h: the `cost` section: what a design's machines and memory cost a month. */
#pragma once
#include "sim/scenario/model.h"

#define COST_FACT "cost_per_month"

struct prices {
    double node, gb; /* A month, in any currency. */
};

extern const struct param cost_params[];

/* Once a model has prepared the point. *cost is NAN if the scenario gives no prices. */
bool point_cost(const struct point *point, const struct point_description *description,
                double *cost, GError **error);
