/* timeline.h: an incident's timeline. Steps are noted cheaply, and put into words only for the few
 * incidents that are kept. In a large fleet, a step that many nodes take is told once. Each kind
 * of step is told a bounded number of times; the rest are counted. */
#pragma once
#include "models/redis/trial/fleet.h"

enum command_outcome {
    COMMAND_FAILOVER_ACCEPTED,
    COMMAND_FAILOVER_REFUSED,
    COMMAND_REJOINED,
    COMMAND_TERMINATED,
    COMMAND_KILLED,
    COMMAND_STALLED
};

struct timeline;

/* Borrows both. */
struct timeline *timeline_new(const struct setup *setup, const struct fleet *fleet);
void timeline_free(struct timeline *timeline);
void timeline_copy(struct timeline *to, const struct timeline *from); /* `to` keeps its fleet. */

/* Forgets the last incident, and counts time from now. */
void timeline_restart(struct timeline *timeline);
void timeline_notice(struct timeline *timeline, const struct notice *notice);
void timeline_fault(struct timeline *timeline, const struct world_event *event);
void timeline_command(struct timeline *timeline, int host, enum command_outcome outcome);
void timeline_repair(struct timeline *timeline);

struct ending {
    bool recovered;
    int64_t duration_ns;   /* Until service was last restored, or else until the incident's end. */
    double unserved_share; /* Of the slots, at the end. */
    const char *hindrance; /* See struct protocol. */
};

/* The caller owns the result. */
struct incident *timeline_to_incident(const struct timeline *timeline, int64_t number,
                                      struct ending ending);
