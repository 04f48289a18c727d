#include "sim/harm/cause.h"

#include "sim/scenario/model.h"

/* Each place holds a fault's number plus 1, in rising order from the lowest place. */
enum { PLACE_BITS = 16, PLACE_MASK = (1 << PLACE_BITS) - 1, PLACES = 64 / PLACE_BITS };

bool cause_has(cause_set cause, uint32_t fault)
{
    while (cause && (cause & PLACE_MASK) != fault + 1)
        cause >>= PLACE_BITS;
    return cause;
}

cause_set cause_with(cause_set cause, uint32_t fault)
{
    g_assert(fault < PLACE_MASK);
    if (cause >> (PLACES - 1) * PLACE_BITS || cause_has(cause, fault))
        return cause;
    uint32_t lowest = cause & PLACE_MASK;
    if (!lowest || lowest > fault + 1)
        return cause << PLACE_BITS | (fault + 1);
    return cause_with(cause >> PLACE_BITS, fault) << PLACE_BITS | lowest;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

const char *cause_name(cause_set cause, const struct fault_plan *plan)
{
    const char *names[PLACES + 1] = {NULL};
    size_t count = 0;
    for (; cause; cause >>= PLACE_BITS)
        names[count++] = plan->faults[(cause & PLACE_MASK) - 1].config->name;
    qsort(names, count, sizeof *names, compare_names);
    g_autofree char *joined = g_strjoinv("+", (char **)names);
    return g_intern_string(count ? joined : BACKGROUND_CAUSE);
}
