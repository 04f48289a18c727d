/* versions.h: the differences between server versions that change outcomes, as data.
 * Redis 7.0 is the base, where every change is off. */
#pragma once
#include <stdbool.h>

/* A name without a minor number stands for one release for good, so that scenarios keep their
 * meaning. */
enum redis_version {
    REDIS_7_0,
    REDIS_7_2,
    REDIS_7_4,
    REDIS_8,
    VALKEY_8_0,
    VALKEY_8_1,
    VALKEY_8,
    VALKEY_9_0,
    VALKEY_9_1,
    VALKEY_9,
    REDIS_VERSION_COUNT,
};

struct version_rules {
    const char *release;           /* The one that these rules follow. */
    int snapshot_format;           /* S9: the RDB version. */
    bool sends_older_format;       /* S9: to a replica that needs it. */
    int shard_id_bytes;            /* V1: added to every PING, PONG and MEET. */
    bool has_ping_interval;        /* V1: cluster-ping-interval exists. */
    bool syncs_directory;          /* V1: a save of nodes.conf takes a second fsync. */
    bool forget_spreads;           /* V1: by gossip. */
    bool sole_voter_fails_at_once; /* V2 */
    bool gossip_skips_recipient;   /* V3 */
    bool demotion_keeps_slots;     /* V3: they go to the shard-mate, and are never unassigned. */
    bool only_voters_report;       /* V5 */
    bool rank_ties_by_id;          /* V5 */
    bool start_moves_both_ways;    /* V5: as the rank changes. */
    bool new_primary_clears_start; /* V5 */
    bool repeats_meet;             /* V6 */
    bool larger_backlog;           /* V6: 10 MiB by default. */
    bool flushes_lazily;           /* V6: replica-lazy-flush and lazyfree-* are on by default. */
    bool fails_over_slotless;      /* V6 */
    bool tests_quorum_on_pfail;    /* V7 */
    bool changed_id_fails;         /* V7: an address that answers with another ID is FAIL. */
    bool ranks_shards;             /* V8 */
    bool no_vote_hold;             /* V9 */
    bool abandons_overtaken;       /* V9: an election whose epoch a peer has reached. */
    bool broadcasts_changes;       /* V10: of role and config epoch. */
    bool prompt_manual_failover;   /* V10: FORCE starts at once; stale elections are cleared. */
    bool has_manual_timeout;       /* V10: cluster-manual-failover-timeout exists. */
    bool scales_election_delay;    /* V11: with the timeout, and schedules it before sleeping. */
    bool throttles_reconnects;     /* V12 */
    bool coarse_reports;           /* V13: whole seconds, and none on a node that is FAIL. */
    bool no_votes_while_starting;  /* V13 */
    bool best_replica_skips_delay; /* V14 */
    bool gossips_in_one_batch;     /* V15: and cluster-message-gossip-perc exists. */
    bool replicates_open_slots;    /* V6: MIGRATING and IMPORTING reach the replicas. */
    bool has_dual_channel;         /* S5 */
    bool prefers_dual_channel;     /* S5: it is on by default, and replica-full-sync-buffer-limit
                                      exists. */
    bool guards_shutdown;          /* V16: shutdown-on-sigterm takes `safe` and `failover`. */
    bool moves_atomically;         /* Atomic slot migration exists. */
};

extern const char *const redis_version_names[REDIS_VERSION_COUNT + 1]; /* Ends with NULL. */
extern const struct version_rules redis_version_rules[REDIS_VERSION_COUNT];
