/* oracle.h: the judge of one replication. It sees every node at once, which no node does.
 *
 * An *incident* runs from a fault or suspicion in a quiet cluster until the caller ends it. Within
 * it, each primary that is hit has an *outage*, timed from its latest fault.  */
#pragma once
#include "models/redis/study/metrics.h"
#include "models/redis/trial/timeline.h"

struct oracle;

/* Borrows the setup and the cluster. Nothing is measured before oracle_measure. */
struct oracle *oracle_new(const struct setup *setup, const struct cluster *cluster);
void oracle_free(struct oracle *oracle);

/* Whatever happens or ends from now on goes to `episode`. */
void oracle_measure(struct oracle *oracle, struct episode *episode);
/* Adds the counts of a replication that lasted `duration_ns` from oracle_measure. */
void oracle_finish(struct oracle *oracle, int64_t duration_ns);

/* Pass on the cluster's callbacks. */
void oracle_notice(struct oracle *oracle, const struct notice *notice);
void oracle_fault(struct oracle *oracle, const struct world_event *event);
/* Time passes that is not simulated, and in which nothing changes. */
void oracle_skip(struct oracle *oracle, int64_t duration_ns);

/* Whether some slot is unserved, or its new owner is not yet accepted by all. */
bool oracle_is_impaired(const struct oracle *oracle);

void oracle_begin_incident(struct oracle *oracle);
struct ending oracle_end_incident(struct oracle *oracle);
