/* admin.h: the person or controller that gives commands. It sends the manual failovers that a
 * scenario lists among its faults, stops processes for shutdowns and rollouts, and does the chores
 * that a protocol plans for it. */
#pragma once
#include "models/redis/trial/timeline.h"

struct admin {
    const struct setup *setup;
    struct fleet *fleet;
    struct timeline *timeline;
    /* The rest is private. */
    GArray *chores;           /* In the order that they arose. */
    int64_t failover_ends_ns; /* Its latest handover may be under way until then. */
    bool has_commanded;       /* In the present admin_act. */
};

/* Borrows both, and tells the timeline of each command. */
struct admin *admin_new(struct fleet *fleet, struct timeline *timeline);
void admin_free(struct admin *admin);
void admin_copy(struct admin *to, const struct admin *from); /* `to` keeps its fleet. */

/* Pass on the fleet's callbacks. They stop its run when they make work. */
void admin_notice(struct admin *admin, const struct notice *notice);
void admin_fault(struct admin *admin, const struct world_event *event);
void admin_stop_due(struct admin *admin, const struct world_event *event);

/* When admin_act next has something to do, on the calendar, or TIME_NEVER. */
int64_t admin_next_ns(const struct admin *admin);
/* Likewise, leaving out commands that have failed already: while nothing changes, they will again.
 */
int64_t admin_next_new_ns(const struct admin *admin);
/* Whether it has anything planned but routine. */
bool admin_is_busy(const struct admin *admin);
/* Whether it will do something new that may mend the fleet. */
bool admin_has_remedy(const struct admin *admin);
/* Whether a host's node belongs to no shard, and no command is planned that could mend that. */
bool admin_is_stranger(const struct admin *admin, int host);
void admin_forget_chores(struct admin *admin); /* The fleet has been replaced. */
/* Gives the commands that are due. Call it between runs of the fleet. Returns whether it has
 * begun a failover or is seeing to a shutdown, which may go on without a notice. */
bool admin_act(struct admin *admin);

/* The rest is for protocols. A chore's subject is a number of their choice, such as a shard. */

struct chore_type {
    bool (*attempt)(struct admin *admin, int subject); /* Each second, until it returns true. */
    /* Whether it may succeed now, although it has failed; NULL if it never does. */
    bool (*may_succeed)(const struct admin *admin, int subject);
    bool is_routine; /* It is no part of an incident. */
};

void admin_plan(struct admin *admin, const struct chore_type *type, int subject, int64_t delay_ns);
void admin_cancel(struct admin *admin, const struct chore_type *type, int subject);
/* Asks for a failover, unless its last may still be under way. */
void admin_hand_over(struct admin *admin, int host);
bool admin_is_stopping(const struct admin *admin, int host);
