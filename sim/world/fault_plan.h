/* fault_plan.h: the `faults` section, checked against a model's hosts. It needs no world. */
#pragma once
#include "sim/world/network.h"

struct point_description; /* sim/scenario/model.h */

/* A model's action i has the kind FAULT_ACTION + i. The world only announces it. */
enum fault_kind {
    FAULT_CRASH,
    FAULT_PAUSE,
    FAULT_BLACKHOLE,
    FAULT_PARTITION,
    FAULT_LOSS,
    FAULT_DELAY,
    FAULT_CLOCK_STEP,
    FAULT_ACTION,
};
enum fault_target {
    TARGET_PRIMARY,
    TARGET_REPLICA,
    TARGET_NODE,
    TARGET_CLIENT,
    TARGET_ZONE,
    TARGET_MACHINE,
    TARGET_MONITOR,
    TARGET_NAMED_HOSTS,
    TARGET_NAMED_ZONES,
    TARGET_NAMED_MACHINES,
};
enum fault_direction { DIRECTION_BOTH, DIRECTION_INBOUND, DIRECTION_OUTBOUND };
enum fault_clients { CLIENTS_OUTSIDE, CLIENTS_INSIDE, CLIENTS_BY_ZONE };
/* What a rollout waits for before its next step. */
enum readiness { READY_RUNNING, READY_SYNCED, READY_WARM };
/* Each loses more than the one before. */
enum comeback {
    COMEBACK_WITH_DATA,
    COMEBACK_SAVED,       /* With what the process had written to its disk, if anything. */
    COMEBACK_NEW_ADDRESS, /* The same, but nothing answers at its old address any more. */
    COMEBACK_FSYNCED,     /* The machine went down too, and lost what was not yet fsynced. */
    COMEBACK_EMPTY,
    COMEBACK_NEW_IDENTITY,
};

static inline enum comeback comeback_worse_of(enum comeback one, enum comeback other)
{
    return MAX(one, other);
}

/* One entry, as the user wrote it. */
struct fault_config {
    const char *name, *kind;
    const char *const *target;
    int64_t count;
    double share;
    int64_t at_ns, every_ns, period_ns; /* The last two are 0 for a fault that happens once. */
    int64_t seen; /* The occurrences that `every` was measured from; 0 if that is not said. */
    int64_t stagger_ns;
    struct distribution duration; /* `for`; absent means for good. */
    int direction, clients, comeback;
    double loss;
    struct distribution delay;
    int64_t step_ns;
    int64_t grace_ns;
    bool hands_over;
    int readiness; /* enum readiness */
};

static inline bool fault_config_recurs(const struct fault_config *config)
{
    return config->every_ns || config->period_ns;
}

/* The members of a PARAM_ENTRIES named "faults", with entry_bytes = sizeof(struct fault_config). */
extern const struct param fault_params[];

/* What a model offers as targets. Servers are hosts 0 to servers - 1, and clients follow them. */
struct fault_targets {
    uint32_t servers, clients;
    uint32_t
        monitors; /* The last so many servers hold no data, and are no `node` but a `sentinel`. */
    uint32_t primaries, replicas;  /* At the start; 0 if the model has no such role. */
    const char *const *host_names; /* In host order, NULL-terminated; may be NULL. */
    const char *const *zone_names; /* Likewise; if NULL, the zones go by their numbers alone. */
    const char *const *actions;    /* Further kinds, NULL-terminated; may be NULL. */
    /* Whether a server is now a TARGET_PRIMARY or a TARGET_REPLICA. */
    bool (*has_role)(const void *model, uint32_t host, enum fault_target role);
    uint32_t machines;                /* 0 if the model has none. Each holds a server or more. */
    const int *machine_of_place;      /* For each server; see world_swap_places. */
    const char *const *machine_names; /* NULL-terminated. */
    /* Whether the model answers a WORLD_STOP_DUE. If not, a process stops as soon as it is told to.
     */
    bool stops_gracefully;
    /* Whether a running server is ready for a rollout to go on. If NULL, it always is. */
    bool (*is_ready)(const void *model, uint32_t host, enum readiness readiness);
};

struct fault {
    const struct fault_config *config;
    int kind; /* enum fault_kind, or beyond it for an action */
    enum fault_target target;
    uint32_t count;    /* Hosts or zones hit each time. */
    uint32_t possible; /* Hosts or zones that could be, at the start. */
    uint32_t *named;   /* For the named targets: `count` hosts, zones or machines. */
    /* A shutdown is a planned FAULT_CRASH, and a rollout is a series of those. */
    bool is_planned, rolls;
    bool has_random_phase; /* It has a `period` but no `at`. */
};

struct fault_plan {
    struct fault_targets targets; /* Its lists of names are not used after fault_plan_new. */
    uint32_t zones;
    uint32_t count;
    struct fault faults[];
};

/* NULL on bad input. The plan borrows `entries`' items. */
struct fault_plan *fault_plan_new(const struct param_entries *entries,
                                  const struct fault_targets *targets,
                                  const struct network_config *network, const struct point *point,
                                  GError **error);
/* Appends a recurring pause of each server that the model has derived from its settings. Returns
 * the plan, which has moved, and borrows `config`. */
struct fault_plan *fault_plan_add_pause(struct fault_plan *plan, const struct fault_config *config);
/* Keeps the defaults that a kind of fault has no use for out of the output. Accepts NULL. */
void fault_plan_describe(const struct fault_plan *plan, struct point_description *description);
void fault_plan_free(struct fault_plan *plan); /* Accepts NULL. */

bool fault_may_hit_monitors(const struct fault_plan *plan, const struct fault *fault);
bool fault_plan_has_rollout(const struct fault_plan *plan);          /* Accepts NULL. */
int fault_plan_scheduled_count(const struct fault_plan *plan);       /* Those with no `every`. */
int64_t fault_plan_longest_period_ns(const struct fault_plan *plan); /* 0 if none, or for NULL. */

/* Occurrences a second, such that each possible target is hit once in `every`; 0 without that. */
double fault_rate_per_s(const struct fault *fault);

/* The mean time between hits on each possible target; 0 if it happens once. */
static inline double fault_interval_ns(const struct fault *fault)
{
    return (double)fault->config->every_ns +
           (double)fault->config->period_ns * fault->possible / fault->count;
}

/* Whether it is one of the model's own kinds, and which. */
static inline bool fault_is_action(const struct fault *fault)
{
    return fault->kind >= FAULT_ACTION;
}

static inline int fault_action(const struct fault *fault)
{
    return fault->kind - FAULT_ACTION;
}

/* Whether its targets neither answer nor refuse. */
static inline bool fault_silences(const struct fault *fault)
{
    return fault->kind == FAULT_PAUSE || fault->kind == FAULT_BLACKHOLE ||
           fault->kind == FAULT_PARTITION;
}

/* Whether it stops a process or its traffic altogether. */
static inline bool fault_cuts_off(const struct fault *fault)
{
    return fault->kind == FAULT_CRASH || fault_silences(fault);
}

/* Whether it lets traffic through, but late or not all of it. */
static inline bool fault_degrades(const struct fault *fault)
{
    return fault->kind == FAULT_LOSS || fault->kind == FAULT_DELAY;
}

/* Whether its targets are harder to reach while it lasts. A clock step or an action is an event
 * instead. */
static inline bool fault_impairs(const struct fault *fault)
{
    return fault_cuts_off(fault) || fault_degrades(fault);
}
