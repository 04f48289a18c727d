#include "models/redis/study/settings.h"

#include "models/redis/import/config.h"
#include "models/redis/import/zones.h"
#include "sim/kernel/time.h"

#define FIELD(member) .offset = offsetof(struct redis_section, cluster.member)
#define SECTION_FIELD(member) .offset = offsetof(struct redis_section, member)

static const struct version_rules *rules_of(const struct redis_section *section)
{
    return &redis_version_rules[section->cluster.version];
}

static const char *usual_dual_channel(const void *section)
{
    return rules_of(section)->prefers_dual_channel ? "yes" : "no";
}

static const char *usual_backlog(const void *section)
{
    return rules_of(section)->larger_backlog ? "10mb" : "1mb";
}

static const char *usual_lazy_flush(const void *section)
{
    return rules_of(section)->flushes_lazily ? "yes" : "no";
}

#define UPGRADED(member) .offset = offsetof(struct redis_settings, member)

const struct param upgrade_params[] = {
    {"version", PARAM_CHOICE, UPGRADED(version), .choices = redis_version_names,
     .help = "The new release, whose defaults take the place of the old one's"},
    {"cluster-node-timeout", PARAM_DURATION, UPGRADED(node_timeout_ns), .bare_unit = "ms",
     .min = NS_PER_MS, .max = NS_PER_DAY, .help = "The new value"},
    {"cluster-replica-validity-factor", PARAM_COUNT, UPGRADED(replica_validity_factor),
     .max = 10000, .help = "The new value"},
    {"cluster-require-full-coverage", PARAM_FLAG, UPGRADED(require_full_coverage),
     .help = "The new value"},
    {"repl-backlog-size", PARAM_SIZE, UPGRADED(server.backlog_bytes), .min = 1,
     .help = "The new value"},
    {"shutdown-on-sigterm", PARAM_TEXT, UPGRADED(server.shutdown_text), .help = "The new value"},
    {0},
};

const struct param redis_params[] = {
    {"version", PARAM_CHOICE, FIELD(version), .fallback = "redis-7.0",
     .choices = redis_version_names,
     .help = "The release whose rules the nodes follow; redis-8 is 8.8, valkey-8 is 8.1 and "
             "valkey-9 is 9.1"},
    {"shards", PARAM_COUNT, FIELD(shards), .fallback = "3", .min = 1, .max = 3000,
     .help = "The number of primaries, which share the slots evenly"},
    {"replicas", PARAM_COUNT, FIELD(replicas), .fallback = "1", .max = MOST_REPLICAS,
     .help = "The number of replicas of each primary"},
    {"nodes-file", PARAM_FILE, SECTION_FIELD(nodes), .read_file = nodes_import,
     .help = "CLUSTER NODES or nodes.conf, in place of `shards` and `replicas`"},
    {"zones-file", PARAM_FILE, SECTION_FIELD(zones), .read_file = zones_import,
     .help = "The zone of each host in `nodes-file`"},
    {"machines", PARAM_COUNT, SECTION_FIELD(machines), .min = 1, .max = 3000,
     .help = "The number of machines that the nodes share, spread over the zones; one for each "
             "node if absent"},
    {"machines-file", PARAM_FILE, SECTION_FIELD(machines_listed), .read_file = machines_import,
     .help = "The machine of each node in `nodes-file`, such as the output of kubectl get pods -o "
             "wide"},
    {"config-file", PARAM_FILE, SECTION_FIELD(config), .read_file = server_config_import,
     .help = "redis.conf or CONFIG GET, for the settings that are not given here"},
    {"tick", PARAM_DURATION, FIELD(tick_ns), .fallback = "100.6ms", .min = NOMINAL_TICK_NS,
     .max = 200 * NS_PER_MS,
     .help = "The real period of the server's 100 ms timer, which is re-armed after its work"},
    {"fsync", PARAM_DURATION, FIELD(fsync_ns), .fallback = "1ms", .max = 60 * NS_PER_S,
     .help = "Time to sync a file, which each step of an election waits for, and each write with "
             "appendfsync always; the default is assumed"},
    {"bus-message-time", PARAM_DURATION, FIELD(bus_message_ns), .fallback = "0s",
     .max = 10 * NS_PER_MS,
     .help = "CPU time for which a node is busy with each message that it receives on the bus"},
    {"dataset", PARAM_SIZE, FIELD(server.dataset_bytes), .fallback = "0", .max = 1e13,
     .ideal = "instant full syncs", .help = "Memory that each shard's data takes"},
    {"total-dataset", PARAM_SIZE, SECTION_FIELD(total_dataset_bytes), .min = 1, .max = 1e13,
     .help = "The data of all shards together, which they share evenly, in place of `dataset`"},
    {"memory-per-key", PARAM_SIZE, FIELD(server.bytes_per_key), .fallback = "200B", .min = 32,
     .max = 1e13,
     .help = "The dataset divided by its number of keys; the default is an assumption"},
    {"keys-per-shard", PARAM_COUNT, FIELD(server.keys), .fallback = "1000000", .min = 1,
     .max = 1e12,
     .help =
         "The number of keys in a shard, which is the most writes that one wipe or rollback can "
         "lose; if absent, it follows from `dataset` or `workload.keys` where you give those"},
    {"write-rate", PARAM_RATE, FIELD(server.writes_per_s), .max = 1e7, .ideal = "no writes",
     .help = "The rate of writes to each shard when there is no workload; each is of "
             "`requests.write-size`"},
    {"fork-per-gb", PARAM_DURATION, FIELD(server.fork_ns_per_gb), .fallback = "27ms",
     .max = NS_PER_HOUR, .help = "How long a server stalls to fork, for each GB of the dataset"},
    {"save-per-gb", PARAM_DURATION, FIELD(server.save_ns_per_gb), .fallback = "8.6s",
     .max = NS_PER_HOUR, .help = "Time for the forked child to make a snapshot of each GB"},
    {"transfer-per-gb", PARAM_DURATION, FIELD(server.transfer_ns_per_gb), .fallback = "8.6s",
     .max = NS_PER_HOUR,
     .help = "Time to send a replica each GB, of the dataset or of the writes that it has missed; "
             "the default assumes 1 Gbit/s"},
    {"flush-per-gb", PARAM_DURATION, FIELD(server.flush_ns_per_gb), .fallback = "375ms",
     .max = NS_PER_HOUR,
     .help = "How long a replica stalls to free each GB of its old data; if you give this without "
             "`flush-per-key`, it is the whole cost"},
    {"flush-per-key", PARAM_DURATION, FIELD(server.flush_ns_per_key), .fallback = "900ns",
     .max = NS_PER_MS, .help = "What each key adds to that"},
    {"load-per-gb", PARAM_DURATION, FIELD(server.load_ns_per_gb), .fallback = "2.15s",
     .max = NS_PER_HOUR,
     .help = "Time to load each GB, after a full sync or a restart; if you give this without "
             "`load-per-key`, it is the whole cost"},
    {"load-per-key", PARAM_DURATION, FIELD(server.load_ns_per_key), .fallback = "1us",
     .max = NS_PER_MS, .help = "What each key adds to that"},
    {"rejoin-after", PARAM_DURATION, FIELD(rejoin_after_ns), .min = NS_PER_MS, .max = NS_PER_DAY,
     .help = "When an operator makes a node with a new ID a replica again; never if absent"},
    {"false-failover-within", PARAM_DURATION, FIELD(false_failover_within_ns), .fallback = "2min",
     .max = NS_PER_DAY,
     .help = "A failover counts as false if the primary's fault is no crash and lasts at most this "
             "long"},
    {"repair-after", PARAM_DURATION, FIELD(repair_after_ns), .fallback = "1h", .min = NS_PER_S,
     .max = 365 * NS_PER_DAY,
     .help =
         "How long after the last fault an operator mends a cluster that cannot recover by itself"},
    {"restore-primaries-after", PARAM_DURATION, FIELD(restore_after_ns), .min = NS_PER_S,
     .max = 30 * NS_PER_DAY,
     .help = "How long after a failover an operator moves the primary back to its first node; "
             "never if absent"},
    {"upgrade", PARAM_SECTION, SECTION_FIELD(upgrade), .members = upgrade_params,
     .help = "What changes on each node that a rollout restarts"},
    {"reshard", PARAM_SECTION, FIELD(reshard), .members = reshard_params,
     .help = "An operator adds a node, or moves slots to a shard"},
    {"client", PARAM_SECTION, SECTION_FIELD(client), .members = client_params,
     .choices = client_presets,
     .help = "The client library: a preset's name, or a preset and changes to it; ideal if absent"},
    {"requests", PARAM_SECTION, SECTION_FIELD(requests), .members = request_params,
     .help = "What the workload's requests are like"},
    /* From here on, the settings are the server's own, and advice words them as such. */
    {"cluster-node-timeout", PARAM_DURATION, FIELD(node_timeout_ns), .fallback = "15s",
     .bare_unit = "ms", .min = NS_PER_MS, .max = NS_PER_DAY,
     .help = "How long a peer may leave a ping unanswered before a node suspects it"},
    {"cluster-ping-interval", PARAM_DURATION, FIELD(ping_interval_ns), .fallback = "0",
     .bare_unit = "ms", .max = NS_PER_DAY,
     .help = "How long after a peer's last pong it is pinged again; 0 for half the timeout. "
             "redis-7.0 lacks this setting"},
    {"cluster-message-gossip-perc", PARAM_COUNT, FIELD(gossip_percent), .fallback = "10", .min = 1,
     .max = 100, .help = "Percentage of the nodes that a message gossips about (Valkey 9.1)"},
    {"cluster-replica-validity-factor", PARAM_COUNT, FIELD(replica_validity_factor),
     .fallback = "10", .alias = "cluster-slave-validity-factor", .max = 10000,
     .help = "A replica does not stand for election if its data is about this many node timeouts "
             "old; 0 for no limit"},
    {"cluster-replica-no-failover", PARAM_FLAG, FIELD(replica_no_failover), .fallback = "no",
     .alias = "cluster-slave-no-failover", .help = "Replicas never start a failover by themselves"},
    {"cluster-require-full-coverage", PARAM_FLAG, FIELD(require_full_coverage), .fallback = "yes",
     .help = "Every shard refuses requests while any slot has no working owner"},
    {"cluster-allow-reads-when-down", PARAM_FLAG, FIELD(allow_reads_when_down), .fallback = "no",
     .help = "A node whose cluster state is fail still serves reads"},
    {"cluster-allow-replica-migration", PARAM_FLAG, FIELD(allow_replica_migration),
     .fallback = "yes", .help = "Spare replicas move to primaries that have none left"},
    {"cluster-migration-barrier", PARAM_COUNT, FIELD(migration_barrier), .fallback = "1",
     .max = 1e9,
     .help = "The number of working replicas that a primary must keep for another to migrate away"},
    {"cluster-manual-failover-timeout", PARAM_DURATION, FIELD(manual_failover_timeout_ns),
     .fallback = "5s", .bare_unit = "ms", .min = NS_PER_MS, .max = NS_PER_DAY,
     .help = "Time after which CLUSTER FAILOVER is abandoned (settable from Valkey 8.1)"},
    {"save", PARAM_TEXT, FIELD(server.save_text), .fallback = DEFAULT_SAVE,
     .help =
         "Up to 16 pairs of seconds and changes after which a snapshot is saved; \"\" for none"},
    {"appendonly", PARAM_FLAG, FIELD(server.append_only), .fallback = "no",
     .help = "Every write goes to a file, which a restart loads in place of the snapshot"},
    {"appendfsync", PARAM_CHOICE, FIELD(server.append_fsync), .fallback = "everysec",
     .choices = append_fsync_names,
     .help = "How often the append-only file is synced to disk, which makes it safe from a loss of "
             "power"},
    {"auto-aof-rewrite-percentage", PARAM_COUNT, FIELD(server.rewrite_percent), .fallback = "100",
     .max = G_MAXINT32,
     .help = "The percentage by which the append-only file grows before the server forks to "
             "rewrite it; 0 for never"},
    {"auto-aof-rewrite-min-size", PARAM_SIZE, FIELD(server.rewrite_least_bytes), .fallback = "64mb",
     .help = "The least size at which the append-only file is rewritten"},
    {"rdb-del-sync-files", PARAM_FLAG, FIELD(server.deletes_sync_files), .fallback = "no",
     .help =
         "A server without persistence deletes the snapshot that a full sync leaves on its disk"},
    {"shutdown-timeout", PARAM_DURATION, FIELD(server.shutdown_timeout_ns), .fallback = "10s",
     .bare_unit = "s", .max = (double)G_MAXINT32 * NS_PER_S,
     .help = "How long a primary that is sent SIGTERM waits for its replicas to catch up"},
    {"shutdown-on-sigterm", PARAM_TEXT, FIELD(server.shutdown_text), .fallback = "default",
     .help = "How the server stops on SIGTERM: any of save, nosave, now and force, and from Valkey "
             "9.0 also safe and failover"},
    {"client-output-buffer-limit", PARAM_TEXT, FIELD(server.buffer_limit_text),
     .fallback = DEFAULT_BUFFER_LIMIT,
     .help = "The unsent writes at which a primary drops a replica: a hard limit, and a soft one "
             "with its seconds; 0 for none"},
    {"repl-ping-replica-period", PARAM_DURATION, FIELD(server.ping_period_ns), .fallback = "10s",
     .bare_unit = "s", .alias = "repl-ping-slave-period", .min = NS_PER_S, .max = NS_PER_DAY,
     .help = "Time between a primary's pings on the replication link"},
    {"repl-timeout", PARAM_DURATION, FIELD(server.timeout_ns), .fallback = "60s", .bare_unit = "s",
     .min = NS_PER_S, .max = NS_PER_DAY,
     .help = "Silence after which a replication link is closed"},
    {"repl-diskless-sync", PARAM_FLAG, FIELD(server.diskless_sync), .fallback = "yes",
     .help = "A full sync is sent as it is made; otherwise it starts at once, and is saved first"},
    {"repl-diskless-sync-delay", PARAM_DURATION, FIELD(server.diskless_sync_delay_ns),
     .fallback = "5s", .bare_unit = "s", .max = NS_PER_DAY,
     .help = "A primary's wait before it starts a full sync"},
    {"repl-diskless-sync-max-replicas", PARAM_COUNT, FIELD(server.diskless_sync_most_replicas),
     .fallback = "0", .max = G_MAXINT32,
     .help = "A full sync starts without further delay once this many replicas are waiting; 0 to "
             "always wait"},
    {"repl-diskless-load", PARAM_CHOICE, FIELD(server.diskless_load), .fallback = "disabled",
     .choices = diskless_load_names,
     .help = "When a replica loads a full sync as it arrives, and not from a file afterwards"},
    {"dual-channel-replication-enabled", PARAM_FLAG, FIELD(server.dual_channel),
     .alias = "repl-rdb-channel", .implied = usual_dual_channel,
     .help = "A replica stores the writes that come during its full sync; if absent, yes on Redis "
             "8 and no on Valkey"},
    {"replica-full-sync-buffer-limit", PARAM_SIZE, FIELD(server.sync_buffer_bytes), .fallback = "0",
     .help = "The most writes that a replica stores during a dual-channel sync; 0 for the hard "
             "limit of client-output-buffer-limit. Only Redis 8 has this setting"},
    {"repl-backlog-size", PARAM_SIZE, FIELD(server.backlog_bytes), .min = 1,
     .implied = usual_backlog,
     .help = "How far behind a replica may be and still avoid a full sync; if absent, 1 MiB on "
             "Redis and 10 MiB on Valkey"},
    {"repl-backlog-ttl", PARAM_DURATION, FIELD(server.backlog_ttl_ns), .fallback = "1h",
     .bare_unit = "s", .help = "How long a primary with no replica keeps its backlog; 0 for ever"},
    {"replica-lazy-flush", PARAM_FLAG, FIELD(server.lazy_flush), .alias = "slave-lazy-flush",
     .implied = usual_lazy_flush,
     .help = "Whether a replica frees its old data in the background; if absent, no on Redis and "
             "yes on Valkey"},
    {"min-replicas-to-write", PARAM_COUNT, FIELD(server.min_replicas_to_write), .fallback = "0",
     .alias = "min-slaves-to-write",
     .help = "A primary refuses writes unless it has recently heard from this many replicas"},
    {"min-replicas-max-lag", PARAM_DURATION, FIELD(server.min_replicas_max_lag_ns),
     .fallback = "10s", .bare_unit = "s", .alias = "min-slaves-max-lag", .max = NS_PER_DAY,
     .help = "How recently a replica must have been heard from to count for min-replicas-to-write; "
             "0 turns that check off"},
    {0},
};
