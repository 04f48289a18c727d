/* history.h: what befell the nodes of a real deployment while it was watched. */
#pragma once
#include "sim/base/error.h"

enum { HISTORY_MOST_NODES = 100000, HISTORY_MOST_EVENTS = 20000000 };

enum event_kind { EVENT_STALL, EVENT_UNREACHABLE, EVENT_RESTART };

struct watched_node {
    char *name;
    double watched_s;
    double first_seen_s, uptime_then_s; /* A Unix time, and 0 or how long its process had run. */
    /* As a scenario knows them; each may be NULL. They are borrowed. */
    const char *target, *machine, *zone;
};

struct node_event {
    enum event_kind kind;
    struct watched_node *node;
    double at_s, length_s; /* The length is NAN if it is not known. */
};

struct history {
    GPtrArray *nodes; /* struct watched_node */
    GHashTable *by_name;
    unsigned renamings;
    GArray *events;   /* struct node_event, in any order */
    bool sees_stalls; /* Whether having none means that there were none. */
    double stall_blur_s,
        outage_blur_s; /* How far off the start of a stall, or of the rest, may be. */
    int failovers;
    GPtrArray *remarks; /* char *: what was left out, and what could not be seen */
};

void history_init(struct history *history);
void history_clear(struct history *history);
/* Adds the node if it is new. */
struct watched_node *history_node(struct history *history, const char *name);
/* A node that has the new name already keeps its events, but is no longer found by it. */
void history_rename(struct history *history, struct watched_node *node, const char *name);
void history_record(struct history *history, struct node_event event);
/* Call it once all is added. It removes the events whose node is NULL. When every
 * node became unreachable at once, the observer was cut off: that time was not watched. */
void history_tidy(struct history *history);
/* Its events of one kind, in the order of their starts. */
GArray *history_events(const struct history *history, enum event_kind kind);
/* How many nodes it had at a time, on average. Those that came and went make its list longer. */
double history_size(const struct history *history);
/* The time for which its nodes were watched, all added up; and that of the longest. */
double history_node_seconds(const struct history *history);
double history_period_s(const struct history *history);
#define history_remark(history, ...)                                                               \
    g_ptr_array_add((history)->remarks, g_strdup_printf(__VA_ARGS__))
