/* search.h: the best value of one setting, from noisy estimates at a few values of it. Between
 * those, costs and strains are taken to follow power laws. */
#pragma once
#include <glib.h>
#include <stdbool.h>

enum { SEARCH_LIMITS = 3 };
/* Costs within this factor of the choice's are as good as it. */
#define SEARCH_AS_GOOD 1.05

struct probe {
    double setting; /* Positive. */
    double cost, cost_low, cost_high;
    /* Each limited quantity over its limit, so up to 1 is allowed. 0 if there is no limit. */
    double strains[SEARCH_LIMITS];
    bool precise;
};

/* Keeps the array of `struct probe` in order of setting, with only the latest probe of each. A
 * precise probe also displaces rough ones close by, whose noise would swamp the slope. */
void search_add(GArray *probes, struct probe probe);
/* Interpolates. There must be a probe, and beyond the outermost that one is returned. */
struct probe search_at(const GArray *probes, double setting);
double probe_strain(const struct probe *probe); /* The worst. */

struct choice {
    bool feasible;
    /* The lowest setting within the limits whose cost is not clearly 1% above another's there; or,
     * if none is within them, the one that strains them least. */
    double setting;
    /* How far up the limits hold, and the cost is not clearly over SEARCH_AS_GOOD times that. */
    double as_good_up_to;
    double as_good_cost_high; /* The most that the cost may be there. */
};

struct choice search_choose(const GArray *probes);
