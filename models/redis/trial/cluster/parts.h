/* parts.h: the members of cluster_protocol that have files of their own. */
#pragma once
#include "models/redis/cluster/cluster.h"
#include "models/redis/trial/admin.h"

extern const struct vocabulary cluster_vocabulary;
struct backend cluster_backend(void *cluster, const struct setup *setup);

/* operator.c */
bool cluster_host_is_ready(const struct fleet *fleet, int host, enum readiness readiness);
bool cluster_ask_for_failover(struct fleet *fleet, int host, enum failover_mode mode,
                              int *recipient);
bool cluster_hand_over(struct admin *admin, int host);
void cluster_plan_chores(struct admin *admin, const struct notice *notice);
