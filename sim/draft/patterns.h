/* patterns.h: sorts the events of one kind into the recurring faults that would produce them.
 * Events that begin together on several nodes are one occurrence, and a node, machine or zone that
 * has far more than its share gets a fault of its own. */
#pragma once
#include "sim/measured/history.h"

enum pattern_reach { REACH_NODE, REACH_NODES, REACH_MACHINE, REACH_ZONE };

struct pattern {
    enum pattern_reach reach;
    int count;          /* Of the nodes that REACH_NODES hits at once. */
    const char *name;   /* If it hits one node, machine or zone alone: its name, */
    const char *target; /* and what a scenario calls it. */
    int occurrences;    /* At least one. */
    double exposure_s;  /* The time in which they were seen; `every` is this over that. */
    GArray *lengths_ns; /* double, ascending: those that are known */
};

/* Returns struct pattern. `servers` is how many the scenario has. */
GArray *patterns_find(const struct history *history, enum event_kind kind, int servers);

/* A history of the restarts that may have been crashes. It also looks back over each node's uptime.
 * *planned counts those that are left out, since they went through most of the nodes in a row. */
void history_of_crashes(const struct history *history, struct history *crashes, int *planned);
