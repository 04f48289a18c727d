/* calm.h: skips the calm between faults, when all keys run together in a steady state. Once the
 * cache has had time to forget the last fault, a sample of the calm stands for the rest of it. */
#pragma once
#include "models/memcached/sampling/overlap.h"

struct calm {
    const struct replication_plan *plan;
    struct observer *observer;
    int64_t due_ns; /* Call calm_step before any later operation. */
    /* When the past ends, scoring begins, and the stretch ends. A skip may bring them nearer. */
    int64_t past_end_ns, scoring_ns, end_ns;
    int64_t change_ns;  /* When a fault next begins or ends. */
    int64_t settled_ns; /* When the last such change is forgotten. */
    int64_t sample_ns;
    int64_t aged_ns;    /* The part of the skipped time that is taken to come before the sample. */
    int64_t skipped_ns; /* What the sample under way stands for, beside itself; else 0. */
    struct overlap overlap;
};

struct calm calm_begin(const struct replication_plan *plan, struct observer *observer);
void calm_step(struct calm *calm);
/* How long clients remember a fault that has ended. */
double calm_clients_memory_ns(const struct deployment *deployment);
/* The time that a fault and its aftermath are simulated for, beyond the fault's own. */
double calm_cost_ns(const struct replication_plan *plan);
