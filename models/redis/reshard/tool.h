/* tool.h: an operator who adds a node and moves slots, one command at a time, from the host after
 * the cluster's last. Like redis-cli, the tool finds the primaries once, and stops at the first
 * error with the slot in hand left open. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "models/redis/reshard/costs.h"

struct cluster;
struct reshard_plan;

/* A step is named after the command that is on its way. */
enum reshard_step {
    RESHARD_UNUSED,
    RESHARD_WAITING,
    RESHARD_JOINING,
    RESHARD_MARK_IMPORTING,
    RESHARD_MARK_MIGRATING,
    RESHARD_LIST_KEYS,
    RESHARD_RESTORE,
    RESHARD_MIGRATE,
    RESHARD_ASSIGN,
    RESHARD_STREAM, /* Atomic migration of all that one source gives. */
    RESHARD_FINISHED,
    RESHARD_STOPPED,
};

/* It holds no pointers, and starts zeroed. */
struct reshard {
    enum reshard_step step;
    int move;           /* The slot in hand. */
    int source, target; /* Nodes. */
    int addressee;      /* The node that the command on its way is for. */
    int informed;       /* How far the news of the slot's new owner has got. */
    bool lost;          /* The command will get no answer. */
    int64_t answered_ns, migrated_ns;

    bool importing, migrating;
    /* Positions in the plan's keys: those before are at the target, and gone from the source. */
    uint32_t restored, deleted, batch_end;
    struct move_cost batch_cost;
    bool big_key_left, timed_out, refused;
    bool stalls_source; /* From NOTICE_MIGRATE_BLOCKS to NOTICE_MIGRATE_RETURNS. */

    int64_t started_ns, ended_ns, longest_block_ns;
};

/* Borrows the plan. The cluster must have been built with the same settings and have its slot map,
 * and any hosts that are to join must be its last. `at` counts from now. */
void reshard_start(struct cluster *cluster, const struct reshard_plan *plan);
/* The subjects of TIMER_RESHARD. The target's work may outlast the tool's wait for it. */
enum reshard_timer { RESHARD_TIMER_STEP, RESHARD_TIMER_RESTORED };
void reshard_on_timer(struct cluster *cluster, enum reshard_timer timer);

static inline bool reshard_is_under_way(const struct reshard *reshard)
{
    bool begun = reshard->step != RESHARD_UNUSED && reshard->step != RESHARD_WAITING;
    return begun && reshard->step != RESHARD_FINISHED && reshard->step != RESHARD_STOPPED;
}

struct reshard_outcome {
    bool finished;
    int64_t duration_ns, longest_block_ns;
    /* Keys of a slot left open that were deleted from its source, whose present primary does not
     * redirect to them. */
    int64_t stranded_keys;
};
struct reshard_outcome reshard_outcome(const struct cluster *cluster);

/* Whether a node has the slot in hand marked MIGRATING, or IMPORTING. */
bool reshard_is_migrating(const struct cluster *cluster, int node);
bool reshard_is_importing(const struct cluster *cluster, int node);
