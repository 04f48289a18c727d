/* notice.h: what a simulated Redis node would write in its log, as data. */
#pragma once
#include "models/redis/server/server.h"

/* Stands for no node, and for no shard. */
#define NOBODY (-1)

/* `node` acts. Each comment gives the meaning of the other fields, where they have one.
 * Under Sentinel, PFAIL is SDOWN, FAIL is ODOWN, a candidate is a sentinel, and to learn an owner
 * is +switch-master. */
enum notice_kind {
    NOTICE_PFAIL,              /* peer: the suspect */
    NOTICE_PFAIL_CLEARED,      /* peer */
    NOTICE_FAIL_DECLARED,      /* peer; value: the accusers that `node` counted */
    NOTICE_FAIL_LEARNT,        /* peer; value: the node that said so */
    NOTICE_FAIL_CLEARED,       /* peer */
    NOTICE_STATE_OK,           /* The node serves requests again. */
    NOTICE_STATE_FAIL,         /* reason */
    NOTICE_DID_NOT_STAND,      /* peer: its primary; reason. Once, until the reason changes. */
    NOTICE_ELECTION_SCHEDULED, /* peer: its primary; value: the delay in ms; rank */
    NOTICE_ELECTION_STARTED,   /* peer: its primary; epoch */
    NOTICE_ELECTION_EXPIRED,   /* peer: its primary; epoch; value: the votes that it had */
    NOTICE_VOTE_GRANTED,       /* peer: the candidate; epoch */
    NOTICE_VOTE_REFUSED,       /* peer: the candidate; epoch; reason */
    NOTICE_PROMOTED,     /* peer: the old primary; shard; epoch; value: votes; reason if manual */
    NOTICE_DEMOTED,      /* A primary became a replica. peer: its new primary; shard */
    NOTICE_FOLLOWED,     /* A replica changed primary with its shard. peer: the new one; shard */
    NOTICE_MIGRATED,     /* A replica moved to an orphan. peer: the orphan; shard */
    NOTICE_OWNER_LEARNT, /* shard; peer: its owner in this view from now on, or NOBODY; epoch */
    NOTICE_EPOCH_BUMPED, /* peer: a primary that had the same config epoch; epoch: the new one */
    NOTICE_MET,          /* peer: a node that this one did not know */
    NOTICE_FORGOT,       /* peer */
    NOTICE_ADDRESS_LOST, /* peer: its address answers with another ID */
    NOTICE_ADDRESS_UPDATED, /* peer: it has moved */
    NOTICE_SHUTDOWN_WAITS,  /* For its replicas, with writes paused. */
    NOTICE_SHUTDOWN_REFUSED,
    NOTICE_FINAL_SAVE,        /* value: the ms that it blocks for */
    NOTICE_SHUTDOWN_FAILOVER, /* peer: the replica that is told to take over */
    NOTICE_RESTARTED,         /* value: enum comeback; peer: the node that ran on the host before */
    NOTICE_MANUAL_FAILOVER_ABANDONED,
    NOTICE_RESHARD_STARTED,  /* shard: the target; value: the slots to move */
    NOTICE_MIGRATE_BLOCKS,   /* For a tenth of a second or more. peer: the target; value: ms */
    NOTICE_MIGRATE_RETURNS,  /* Such a block is over. */
    NOTICE_SLOT_MOVED,       /* To this node. peer and shard: where from; value: the slot */
    NOTICE_RESHARD_FINISHED, /* value: the slots moved */
    NOTICE_RESHARD_STOPPED,  /* At this node. value: the slots moved; reason */
    NOTICE_LEADER_ELECTED,   /* peer: the primary; epoch; value: the votes; reason if manual */
    NOTICE_REPLICA_SELECTED, /* peer */
    NOTICE_PROMOTION_SEEN,   /* peer: the replica, which is a primary by its INFO; epoch */
    NOTICE_REPOINTED,        /* peer: a server that is sent REPLICAOF; reason outside a failover */
    NOTICE_FAILOVER_ABORTED, /* reason */
    NOTICE_TILT_BEGAN,
    NOTICE_TILT_ENDED,
    NOTICE_WRITES_REFUSED, /* By min-replicas-to-write. */
    NOTICE_WRITES_ALLOWED,
    NOTICE_REPLICATION_LOST,    /* peer: the primary */
    NOTICE_PARTIAL_SYNC,        /* peer: the primary */
    NOTICE_BUFFER_OVERFLOWED,   /* peer: the primary, which has dropped this replica */
    NOTICE_SNAPSHOT_UNREADABLE, /* peer: the primary, which runs a later version */
    NOTICE_FULL_SYNC_STARTED,   /* peer: the primary */
    NOTICE_FULL_SYNC_DONE,      /* peer: the primary */
};

enum notice_reason {
    REASON_NONE,
    /* Why the state is `fail`. */
    REASON_MINORITY,
    REASON_SLOTS_UNCOVERED,
    /* Why a replica did not stand. */
    REASON_NO_FAILOVER_SETTING,
    REASON_NEVER_SYNCED,
    REASON_DATA_TOO_OLD,
    REASON_AWAITING_RETRY,
    /* Why a vote was refused. */
    REASON_OLD_EPOCH,
    REASON_ALREADY_VOTED,
    REASON_NOT_A_REPLICA,
    REASON_PRIMARY_NOT_FAILED,
    REASON_VOTE_HOLD,
    REASON_STALE_CLAIM,
    REASON_VOTER_STARTING,
    /* Why a replica was promoted while its primary was not FAIL. */
    REASON_MANUAL,
    REASON_TAKEOVER,
    /* Why a resharding stopped, besides REASON_SLOTS_UNCOVERED. */
    REASON_UNREACHABLE,
    REASON_NO_LONGER_PRIMARY,
    REASON_MIGRATE_TIMED_OUT,
    REASON_CLUSTER_DOWN,
    /* Why a sentinel holds a primary that answers as down, aborts a failover, or sends REPLICAOF.
     */
    REASON_UNFIT_PRIMARY,
    REASON_NO_GOOD_REPLICA,
    REASON_PROMOTION_TIMED_OUT,
    REASON_MISCONFIGURED,
};

struct notice {
    enum notice_kind kind;
    enum notice_reason reason;
    int64_t at_ns;
    int node, peer, shard, rank;
    uint32_t epoch;
    int64_t value;
};

/* `primary` is the node that the host's server replicates. The time and the node are left unset. */
struct notice notice_of_news(const struct servers *servers, int host, enum server_news news,
                             int primary);
