/* story.h: an incident's story. Steps are noted cheaply, and put into words only for the few
 * incidents that are kept. In a large cluster, a step that many nodes take is told once. Each kind
 * of step is told a bounded number of times; the rest are counted. */
#pragma once
#include "models/redis/cluster/cluster.h"
#include "models/redis/study/setup.h"

enum command_outcome { COMMAND_FAILOVER_ACCEPTED, COMMAND_FAILOVER_REFUSED, COMMAND_REJOINED };

struct story;

/* Borrows both. */
struct story *story_new(const struct setup *setup, const struct cluster *cluster);
void story_free(struct story *story);

/* Forgets the last incident, and counts time from now. */
void story_restart(struct story *story);
/* Time passes that is not simulated. */
void story_skip(struct story *story, int64_t duration_ns);
void story_notice(struct story *story, const struct notice *notice);
void story_fault(struct story *story, const struct world_event *event);
void story_command(struct story *story, int host, enum command_outcome outcome);

enum hindrance { HINDRANCE_NONE, HINDRANCE_EMPTY_SHARD, HINDRANCE_LOST_ID, HINDRANCE_NO_QUORUM };

struct ending {
    bool recovered;
    int64_t duration_ns;   /* Until service was last restored, or else until the incident's end. */
    double unserved_share; /* Of the slots, at the end. */
    enum hindrance hindrance;
};

/* The caller owns the result. */
struct incident *story_to_incident(const struct story *story, int64_t number, struct ending ending);
