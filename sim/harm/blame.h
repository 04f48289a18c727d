/* blame.h: which faults a system's harm is put down to, moment by moment.
 *
 * A model judges how severe any set of faults would be. The *culprits* are a set of those in force
 * that is as severe as all of them together, and from which none could be left out. Harm that
 * outlasts its culprits stays theirs, unless something more severe happens. */
#pragma once
#include "sim/harm/cause.h"
#include "sim/world/faults.h"

/* From here up, a set of faults stops some service. Below, it only might. */
#define SEVERITY_OF_HARM 1.0

struct culprits {
    cause_set cause;
    double severity;
};

/* `suspects` has struct fault_effect. It must give 0 for none, and no less for more. */
typedef double severity_judge(void *context, const GArray *suspects);

/* The effects in force, to which a model may add those that it has yet to recover from. */
GArray *blame_suspects(const struct world *world);
/* It may reorder and shorten `suspects`. */
struct culprits blame_find(GArray *suspects, severity_judge *judge, void *context);

/* Zeroed at first, and copied with its system. */
struct blame {
    struct culprits standing;
    cause_set passing; /* A minor fault that came while nothing else did harm. */
};

static inline cause_set blame_cause(const struct blame *blame)
{
    return blame->passing ? blame->passing : blame->standing.cause;
}

/* A major fault has begun or ended, and `found` are the culprits now. `harmed`: requests were
 * faring badly just before. */
void blame_on_fault(struct blame *blame, const struct world *world, const struct world_event *event,
                    struct culprits found, bool harmed);
/* The system has dealt with some of its faults, as by a failover. */
void blame_on_progress(struct blame *blame, struct culprits found);
