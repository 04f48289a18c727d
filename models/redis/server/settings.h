/* settings.h: how one server is configured, and what its data and its writes are like. Fields named
 * after redis.conf mean what they do there. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define DEFAULT_SAVE "3600 1 300 100 60 10000"
#define DEFAULT_BUFFER_LIMIT "replica 256mb 64mb 60"

enum { MOST_SAVE_POINTS = 16 };

/* A snapshot is due once both have been reached since the last one. */
struct save_point {
    int64_t after_ns, changes;
};

struct save_points {
    int count;
    struct save_point points[MOST_SAVE_POINTS];
};

/* A size of 0 is no limit. */
struct buffer_limit {
    int64_t hard_bytes, soft_bytes, soft_ns;
    bool limits_clients; /* The normal class has a limit too. */
};

enum append_fsync { FSYNC_ALWAYS, FSYNC_EVERY_SECOND, FSYNC_LEFT_TO_KERNEL };
enum diskless_load {
    LOAD_FROM_DISK,
    LOAD_DIRECT_IF_EMPTY,
    LOAD_AND_SWAP,
    LOAD_AFTER_FLUSH,   /* Valkey's name. */
    LOAD_AFTER_FLUSHDB, /* Redis's name for the same. */
};

extern const char *const append_fsync_names[], *const diskless_load_names[];

/* shutdown-on-sigterm */
enum shutdown_flag {
    SHUTDOWN_SAVE = 1 << 1,
    SHUTDOWN_NO_SAVE = 1 << 2,
    SHUTDOWN_NOW = 1 << 3,
    SHUTDOWN_FORCE = 1 << 4,
    SHUTDOWN_SAFE = 1 << 5,
    SHUTDOWN_FAILOVER = 1 << 6,
};

struct server_settings {
    int64_t dataset_bytes, bytes_per_key;
    int64_t fork_ns_per_gb, save_ns_per_gb, transfer_ns_per_gb;
    int64_t flush_ns_per_gb, flush_ns_per_key, load_ns_per_gb, load_ns_per_key;
    double writes_per_s; /* The mean, on a primary. */
    int64_t write_bytes;
    int64_t keys;            /* That a shard holds; 0 unless a workload writes to them. */
    bool keys_are_implied;   /* By the dataset or the workload. */
    bool counts_past_writes; /* Writes from before a run can be lost in it, as in a steady state. */
    bool forks_by_fault;     /* The forks of its saves reach it as a fault, so it makes none. */

    const char *save_text, *buffer_limit_text; /* As typed; the next two are what they say. */
    struct save_points save;
    struct buffer_limit buffer_limit;
    bool append_only;
    int append_fsync; /* enum append_fsync */
    int64_t rewrite_percent, rewrite_least_bytes;
    bool deletes_sync_files;
    int newest_format, oldest_format; /* S9: of the snapshots that it can read, and can send. */
    int64_t shutdown_timeout_ns;
    const char *shutdown_text;
    unsigned shutdown_flags; /* What that says. */

    int64_t ping_period_ns, timeout_ns;
    bool diskless_sync;
    int64_t diskless_sync_delay_ns, diskless_sync_most_replicas;
    int diskless_load; /* enum diskless_load */
    bool dual_channel;
    int64_t sync_buffer_bytes; /* 0: the hard limit. */
    int64_t backlog_bytes, backlog_ttl_ns;
    bool lazy_flush;
    int64_t min_replicas_to_write, min_replicas_max_lag_ns;
};

static inline double stream_bytes_per_s(const struct server_settings *settings)
{
    return settings->writes_per_s * (double)settings->write_bytes;
}

/* These read redis.conf's syntax, and return what is wrong with the text, or NULL. */
const char *save_points_parse(const char *text, struct save_points *save);
const char *shutdown_flags_parse(const char *text, unsigned *flags);
/* Takes the replicas' class, which has its default if the text has only others. */
const char *buffer_limit_parse(const char *text, struct buffer_limit *limit);
