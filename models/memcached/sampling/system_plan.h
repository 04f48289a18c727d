/* system_plan.h: how a point's keys run together under the sampler: which of them, and on what
 * scales of time. */
#pragma once
#include "models/memcached/sampling/episodes.h"

/* A fault that every replication meets this often needs no branches. */
#define COMMON_OCCURRENCES 2

struct system_plan {
    const struct deployment *deployment;
    const struct run_settings *run;
    uint64_t chosen; /* The metrics that the study is about. */
    bool exact;
    bool whole;         /* Every key and every moment is simulated. */
    bool branches;      /* The sampler gives clones faults on purpose. */
    bool fast_forwards; /* Once quiescent. */
    enum scoring scoring;
    uint32_t redraw_stride; /* See struct observer_setup. */
    struct sample_size sample;
    bool samples_keys;

    /* One key at a time stands for the keys that are beyond the reach of the faults. */
    bool has_episodes;
    struct episode_plan episodes;
    double healthy_operations; /* Simulated for each span without any. */

    int64_t operation_ns; /* Hardly any lasts longer while no fault is in force. */
    /* Requests that are sent this long before a fault ends may still feel that, so that time is
     * simulated. */
    int64_t run_up_ns;
    /* These are 0 where they do not apply. The time for every client to have sent to each node;
     * to have given up on a failed one; and a few rounds of shunning it and trying again. */
    double contact_ns, detection_ns, retry_period_ns;
    double expiring_ns;    /* By then expiry has left nothing of the past; it may be INFINITY. */
    double renewal_lag_ns; /* From a write until all that it replaces is gone. */
    bool always_uses_away_copies;
    bool warms_substitutes; /* A run starts with its away copies, whose ages are then wrong. */
    /* For a steady state: what the coldest keys need, and the least that is worth measuring after
     * it. */
    double warm_up_ns, shortest_ns;
};

/* Whether every key and every moment is to be simulated. */
bool plan_is_whole(const struct deployment *deployment, int64_t duration_ns, uint64_t chosen,
                   bool exact);
/* Checks the point. The deployment is borrowed, and its keys need not be placed. */
bool plan_choose(struct system_plan *plan, const struct deployment *deployment,
                 const struct point *point, uint64_t chosen, bool exact, GError **error);
/* Once the keys are placed. Describes the size of a batch, and the shortcuts taken. */
void plan_complete(struct system_plan *plan, struct point_description *description);

/* The mean time between two writes of a key, or two reads if there are no writes. Where deletes are
 * replayed it is between two of those, since the log of an outage is not full before. */
double plan_cycle_ns(const struct deployment *deployment, double key_share);
/* The same for a key that is colder than those of nearly all operations. */
double plan_cold_cycle_ns(const struct deployment *deployment);
/* The time in which keys with that cycle forget the warm start. */
double plan_warm_up_ns(const struct system_plan *plan, double cycle_ns);
/* The operations that are simulated in a second, with keys of typical popularity. */
double plan_simulated_per_s(const struct system_plan *plan);
/* What it takes all keys together to recover from the rarest fault, or to reach its next. */
double plan_fault_operations(const struct deployment *deployment);
/* The rate of all random faults together, and of the rarest, which is INFINITY if there is none.
 * The third counts a fault with a `period` too. */
struct fault_rates {
    double all_per_s, rarest_per_s, any_per_s;
} plan_fault_rates(const struct deployment *deployment);
