/* reshard_state.h: how far a resharding has come, and so which slot is open on which nodes. */
#pragma once
#include "models/redis/cluster/reshard_costs.h"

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

static inline bool reshard_is_under_way(const struct reshard *reshard)
{
    bool begun = reshard->step != RESHARD_UNUSED && reshard->step != RESHARD_WAITING;
    return begun && reshard->step != RESHARD_FINISHED && reshard->step != RESHARD_STOPPED;
}
