/* cause.h: the faults that are to blame for some harm. */
#pragma once
#include "sim/world/fault_plan.h"

/* Up to four faults, by their numbers in the plan. Equal sets are equal as integers. */
typedef uint64_t cause_set;
#define CAUSE_BACKGROUND ((cause_set)0)

/* Leaves a set that is full as it is. */
cause_set cause_with(cause_set cause, uint32_t fault);
bool cause_has(cause_set cause, uint32_t fault);
/* Interned: "background", or the faults' names in alphabetical order, as in "host+zone". */
const char *cause_name(cause_set cause, const struct fault_plan *plan);
