#include "models/redis/common/versions.h"

const char *const redis_version_names[REDIS_VERSION_COUNT + 1] = {
    [REDIS_7_0] = "redis-7.0", [REDIS_7_2] = "redis-7.2",   [REDIS_7_4] = "redis-7.4",
    [REDIS_8] = "redis-8",     [VALKEY_8_0] = "valkey-8.0", [VALKEY_8_1] = "valkey-8.1",
    [VALKEY_8] = "valkey-8",   [VALKEY_9_0] = "valkey-9.0", [VALKEY_9_1] = "valkey-9.1",
    [VALKEY_9] = "valkey-9",
};

#define SINCE_REDIS_7_2                                                                            \
    .shard_id_bytes = 48, .has_ping_interval = true, .forget_spreads = true,                       \
    .syncs_directory = true, .sole_voter_fails_at_once = true

#define SINCE_REDIS_7_4                                                                            \
    SINCE_REDIS_7_2, .gossip_skips_recipient = true, .demotion_keeps_slots = true

#define SINCE_VALKEY_8_0                                                                           \
    SINCE_REDIS_7_4, .only_voters_report = true, .replicates_open_slots = true,                    \
                     .rank_ties_by_id = true, .start_moves_both_ways = true,                       \
                     .new_primary_clears_start = true, .repeats_meet = true,                       \
                     .larger_backlog = true, .flushes_lazily = true, .fails_over_slotless = true,  \
                     .has_dual_channel = true

#define SINCE_VALKEY_8_1                                                                           \
    SINCE_VALKEY_8_0, .tests_quorum_on_pfail = true, .changed_id_fails = true,                     \
                      .ranks_shards = true, .no_vote_hold = true, .abandons_overtaken = true,      \
                      .broadcasts_changes = true, .prompt_manual_failover = true,                  \
                      .has_manual_timeout = true

#define SINCE_VALKEY_9_0                                                                           \
    SINCE_VALKEY_8_1, .scales_election_delay = true, .throttles_reconnects = true,                 \
                      .coarse_reports = true, .guards_shutdown = true, .moves_atomically = true

#define SINCE_VALKEY_9_1                                                                           \
    SINCE_VALKEY_9_0, .no_votes_while_starting = true, .best_replica_skips_delay = true,           \
                      .gossips_in_one_batch = true, .sends_older_format = true,                    \
                      .snapshot_format = 80

const struct version_rules redis_version_rules[REDIS_VERSION_COUNT] = {
    [REDIS_7_0] = {.release = "Redis 7.0", .snapshot_format = 10},
    [REDIS_7_2] = {.release = "Redis 7.2", .snapshot_format = 11, SINCE_REDIS_7_2},
    [REDIS_7_4] = {.release = "Redis 7.4", .snapshot_format = 12, SINCE_REDIS_7_4},
    /* V4: no timing has changed since 7.4. */
    [REDIS_8] = {.release = "Redis 8.8",
                 .snapshot_format = 14,
                 SINCE_REDIS_7_4,
                 .moves_atomically = true,
                 .has_dual_channel = true,
                 .prefers_dual_channel = true},
    [VALKEY_8_0] = {.release = "Valkey 8.0", .snapshot_format = 11, SINCE_VALKEY_8_0},
    [VALKEY_8_1] = {.release = "Valkey 8.1", .snapshot_format = 11, SINCE_VALKEY_8_1},
    [VALKEY_8] = {.release = "Valkey 8.1", .snapshot_format = 11, SINCE_VALKEY_8_1},
    [VALKEY_9_0] = {.release = "Valkey 9.0", .snapshot_format = 80, SINCE_VALKEY_9_0},
    [VALKEY_9_1] = {.release = "Valkey 9.1", SINCE_VALKEY_9_1},
    [VALKEY_9] = {.release = "Valkey 9.1", SINCE_VALKEY_9_1},
};
