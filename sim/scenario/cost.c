#include "sim/scenario/cost.h"

#include <math.h>

#include "sim/scenario/scenario.h"
#include "sim/settings/quantity.h"

#define HIGHEST_PRICE 1e12

const struct param cost_params[] = {
    {"node", PARAM_NUMBER, offsetof(struct prices, node), .max = HIGHEST_PRICE,
     .help = "The price of one server for a month, in any currency"},
    {"gb", PARAM_NUMBER, offsetof(struct prices, gb), .max = HIGHEST_PRICE,
     .help = "The price of each GB that a server holds, for a month"},
    {0},
};

bool point_cost(const struct point *point, const struct point_description *description,
                double *cost, GError **error)
{
    const struct prices *prices = &point->prices;
    *cost = prices->node > 0 || prices->gb > 0
                ? prices->node * description->servers +
                      prices->gb * description->held_bytes / BYTES_PER_GB
                : NAN;
    return prices->gb == 0 || description->held_bytes > 0 ||
           point_refuse(point, "cost.gb", error,
                        "the scenario does not say how much the servers hold; give the size of "
                        "their data or memory, or remove this");
}
