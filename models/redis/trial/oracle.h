/* oracle.h: the judge of a trial. It sees every node at once, which no node does.
 *
 * An *incident* runs from a fault or suspicion in a quiescent fleet until the caller ends it.
 * Within it, each primary that is hit has an *outage*, timed from its latest fault.  */
#pragma once
#include "models/redis/trial/metrics.h"
#include "models/redis/trial/timeline.h"

struct oracle;

/* Borrows all three. */
struct oracle *oracle_new(const struct setup *setup, const struct fleet *fleet,
                          struct score *score);
void oracle_free(struct oracle *oracle);
void oracle_copy(struct oracle *to, const struct oracle *from); /* `to` keeps its fleet. */
/* Scores the time that has passed, and the downtime and bus traffic in it. */
void oracle_collect(struct oracle *oracle);
/* Scores what is judged at the end of a replication. */
void oracle_finish(struct oracle *oracle);
/* An operator has put the fleet back as it was laid out. Call oracle_collect first. */
void oracle_repair(struct oracle *oracle);

/* Pass on the fleet's callbacks. */
void oracle_notice(struct oracle *oracle, const struct notice *notice);
void oracle_fault(struct oracle *oracle, const struct world_event *event);

/* Whether some slot is unserved, or its new owner is not yet accepted by all. */
bool oracle_is_impaired(const struct oracle *oracle);

/* Whether it is impaired, or some slot is too slow for the ideal client. */
bool oracle_is_harmed(const struct oracle *oracle);
double oracle_unserved_share(const struct oracle *oracle);
void oracle_begin_incident(struct oracle *oracle);
/* How the incident stands so far. */
struct ending oracle_ending(const struct oracle *oracle);
struct ending oracle_end_incident(struct oracle *oracle);
/* The fleet is quiescent, so the handovers that are still open will stay so. */
void oracle_drop_handovers(struct oracle *oracle);
/* The fleet has come to rest by itself, or needs a repair. Other faults may be in force. */
void oracle_judge_recovery(struct oracle *oracle, bool needs_repair);
