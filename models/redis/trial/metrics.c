#include "models/redis/trial/metrics.h"

/* Once in 1,000 years; an outage of half a minute that often; and the share of time that makes. */
#define NEGLIGIBLE_S_PER_YEAR 0.03
#define NEGLIGIBLE_SHARE_OF_TIME 1e-9
#define NEGLIGIBLE_PER_REPLICATION 0.005
#define NEGLIGIBLE_SHARE_OF_INCIDENTS 0.02

#define SHARED_METRICS                                                                             \
    [REDIS_UNAVAILABILITY] = SLO_METRICS,                                                          \
    [REDIS_PROMOTION_MS] = {"promotion_ms",                                                        \
                            METRIC_DURATION,                                                       \
                            "From a primary's fault until a replica takes its place",              \
                            true,                                                                  \
                            .label = "mean time to a replica's promotion",                         \
                            .event_rate = "failovers_per_year"},                                   \
    [REDIS_FIRST_PROMOTION_MS] = {"first_promotion_ms",                                            \
                                  METRIC_DURATION,                                                 \
                                  "From an incident's start to its first promotion",               \
                                  false,                                                           \
                                  .label = "mean time to the first promotion",                     \
                                  .event_rate = "failovers_per_year"},                             \
    [REDIS_LAST_PROMOTION_MS] =                                                                    \
        {"last_promotion_ms",                                                                      \
         METRIC_DURATION,                                                                          \
         "From an incident's start to its last promotion, if it recovered",                        \
         false,                                                                                    \
         .label = "mean time to the last promotion",                                               \
         .event_rate = "failovers_per_year"},                                                      \
    [REDIS_UNRECOVERED_SHARE] =                                                                    \
        {"unrecovered_share",                                                                      \
         METRIC_SHARE,                                                                             \
         "Share of replications (in a steady state, of incidents) that end "                       \
         "unrecovered or need a repair",                                                           \
         true,                                                                                     \
         .label = "chance of not recovering",                                                      \
         .negligible = NEGLIGIBLE_SHARE_OF_INCIDENTS},                                             \
    [REDIS_FAILOVERS] = {"failovers",                                                              \
                         METRIC_COUNT,                                                             \
                         "Promotions, manual ones included, per replication",                      \
                         true,                                                                     \
                         .label = "number of failovers",                                           \
                         .negligible = NEGLIGIBLE_PER_REPLICATION},                                \
    [REDIS_FALSE_FAILOVERS] =                                                                      \
        {"false_failovers",                                                                        \
         METRIC_COUNT,                                                                             \
         "Failovers of a primary whose fault was brief and no crash, per replication",             \
         false,                                                                                    \
         .label = "number of false failovers",                                                     \
         .defined_by = "*.false-failover-within",                                                  \
         .negligible = NEGLIGIBLE_PER_REPLICATION},                                                \
    [REDIS_FAILOVERS_PER_YEAR] = {"failovers_per_year",                                            \
                                  METRIC_COUNT,                                                    \
                                  "Promotions a year",                                             \
                                  false,                                                           \
                                  .label = "number of failovers a year",                           \
                                  .negligible = NEGLIGIBLE_PER_YEAR,                               \
                                  .denominator = "years"},                                         \
    [REDIS_FALSE_FAILOVERS_PER_YEAR] = {"false_failovers_per_year",                                \
                                        METRIC_COUNT,                                              \
                                        "False failovers a year",                                  \
                                        true,                                                      \
                                        .label = "number of false failovers a year",               \
                                        .defined_by = "*.false-failover-within",                   \
                                        .negligible = NEGLIGIBLE_PER_YEAR,                         \
                                        .denominator = "years"},                                   \
    [REDIS_REPAIRS_PER_YEAR] = {"repairs_per_year",                                                \
                                METRIC_COUNT,                                                      \
                                "Times a year that an operator has to step in",                    \
                                false,                                                             \
                                .label = "number of repairs a year",                               \
                                .negligible = NEGLIGIBLE_PER_YEAR,                                 \
                                .denominator = "years"},                                           \
    [REDIS_ROLLOUT_MS] = ROLLOUT_METRICS,                                                          \
    [REDIS_CLIENT_OUTAGE_MS] =                                                                     \
        {"client_outage_ms",                                                                       \
         METRIC_DURATION,                                                                          \
         "The longest outage of an incident, from its start until new requests succeed again",     \
         true,                                                                                     \
         .label = "longest outage that clients see",                                               \
         .event_rate = "client_outage_s_per_year"},                                                \
    [REDIS_CLIENT_UNRECOVERED_SHARE] =                                                             \
        {"client_unrecovered_share",                                                               \
         METRIC_SHARE,                                                                             \
         "Share of replications that end with requests still failing",                             \
         true,                                                                                     \
         .label = "chance that clients do not recover",                                            \
         .negligible = NEGLIGIBLE_PER_REPLICATION},                                                \
    [REDIS_CLIENT_OUTAGE_S] = {"client_outage_s",                                                  \
                               METRIC_AMOUNT,                                                      \
                               "The client outages of a replication, added up",                    \
                               true,                                                               \
                               .label = "total outage that clients see",                           \
                               .unit = "s",                                                        \
                               .negligible = NEGLIGIBLE_PER_REPLICATION},                          \
    [REDIS_LOST_WRITES] =                                                                          \
        {"lost_writes",                                                                            \
         METRIC_COUNT,                                                                             \
         "Acknowledged writes that a failover or a resync discarded, per replication",             \
         true,                                                                                     \
         .label = "number of lost writes",                                                         \
         .negligible = NEGLIGIBLE_PER_REPLICATION},                                                \
    [REDIS_CLIENT_OUTAGE_S_PER_YEAR] = {"client_outage_s_per_year",                                \
                                        METRIC_AMOUNT,                                             \
                                        "The client outages of a year, added up",                  \
                                        true,                                                      \
                                        .label = "yearly outage that clients see",                 \
                                        .unit = "s",                                               \
                                        .negligible = NEGLIGIBLE_S_PER_YEAR,                       \
                                        .denominator = "years"},                                   \
    [REDIS_LOST_WRITES_PER_YEAR] = {"lost_writes_per_year",                                        \
                                    METRIC_COUNT,                                                  \
                                    "Acknowledged writes that are discarded in a year",            \
                                    true,                                                          \
                                    .label = "number of lost writes a year",                       \
                                    .negligible = NEGLIGIBLE_PER_YEAR},                            \
    [REDIS_REQUEST_ERROR_RATE] = {"request_error_rate",                                            \
                                  METRIC_SHARE,                                                    \
                                  "Share of requests that fail, after all their retries",          \
                                  true,                                                            \
                                  .label = "share of requests that fail",                          \
                                  .negligible = NEGLIGIBLE_SHARE_OF_TIME,                          \
                                  .denominator = "requests"},                                      \
    [REDIS_LATENCY_MS] = {"latency_ms", METRIC_DURATION,                                           \
                          "From a request's start until it succeeds or the client gives up", true, \
                          .label = "mean latency"},                                                \
    [REDIS_HOPS_PER_REQUEST] =                                                                     \
        {"hops_per_request", METRIC_MEAN,                                                          \
         "Times that a request is sent to a node, redirects and retries included", false,          \
         .label = "number of hops a request takes"},                                               \
    [REDIS_HOTTEST_NODE_SHARE] = {"hottest_node_share", METRIC_MEAN,                               \
                                  "Share of the served requests that the busiest node served",     \
                                  false, .label = "busiest node's share of requests"},             \
    [REDIS_STALE_READ_RATE] = {                                                                    \
        "stale_read_rate",                                                                         \
        METRIC_SHARE,                                                                              \
        "Share of reads that a replica serves without the key's last acknowledged write",          \
        true,                                                                                      \
        .label = "share of reads that are stale",                                                  \
        .negligible = NEGLIGIBLE_SHARE_OF_TIME,                                                    \
        .denominator = "reads"}

const struct metric redis_metrics[REDIS_METRIC_COUNT + 1] = {
    SHARED_METRICS,
    [REDIS_PFAIL_MS] = {"pfail_ms", METRIC_DURATION,
                        "From a primary's fault until any node suspects it", false,
                        .label = "mean time to the first suspicion",
                        .event_rate = "pfails_per_year"},
    [REDIS_FAIL_MS] = {"fail_ms", METRIC_DURATION,
                       "From a primary's fault until any node declares it FAIL", false,
                       .label = "mean time to a FAIL verdict", .event_rate = "pfails_per_year"},
    [REDIS_RECOVERY_MS] = {"recovery_ms", METRIC_DURATION,
                           "From a primary's fault until every surviving node accepts requests and "
                           "knows the new owner",
                           true, .label = "mean time to full recovery",
                           .event_rate = "failovers_per_year"},
    [REDIS_PFAILS] = {"pfails", METRIC_COUNT,
                      "Times that a node newly suspects another, per replication", false,
                      .label = "number of suspicions", .negligible = NEGLIGIBLE_PER_REPLICATION},
    [REDIS_ELECTIONS] = {"elections", METRIC_COUNT, "Elections started, per replication", false,
                         .label = "number of elections", .negligible = NEGLIGIBLE_PER_REPLICATION},
    [REDIS_DOWNTIME_S] =
        {"downtime_s", METRIC_AMOUNT,
         "Seconds without service, weighted by the share of slots, per replication", true,
         .label = "downtime", .unit = "s", .negligible = NEGLIGIBLE_PER_REPLICATION},
    [REDIS_PFAILS_PER_YEAR] = {"pfails_per_year", METRIC_COUNT,
                               "Times a year that a node newly suspects another", false,
                               .label = "number of suspicions a year",
                               .negligible = NEGLIGIBLE_PER_YEAR, .denominator = "years"},
    [REDIS_DOWNTIME_S_PER_YEAR] = {"downtime_s_per_year", METRIC_AMOUNT,
                                   "Seconds a year without service, weighted by the share of slots",
                                   true, .label = "yearly downtime", .unit = "s",
                                   .negligible = NEGLIGIBLE_S_PER_YEAR, .denominator = "years"},
    [REDIS_RESHARD_MS] = {"reshard_ms", METRIC_DURATION,
                          "From a resharding's start, joining included, to its end, if it finished",
                          true, .label = "mean time to reshard"},
    [REDIS_RESHARD_UNFINISHED_SHARE] =
        {"reshard_unfinished_share", METRIC_SHARE,
         "Share of replications whose resharding met an error or ran out of time", true,
         .label = "chance that resharding does not finish",
         .negligible = NEGLIGIBLE_PER_REPLICATION},
    [REDIS_RESHARD_BLOCK_MS] = {"reshard_block_ms", METRIC_DURATION,
                                "The longest that one step of a resharding blocked its source",
                                true, .label = "longest block while resharding"},
    [REDIS_STRANDED_KEYS] =
        {"stranded_keys", METRIC_COUNT,
         "Moved keys that no redirect leads to after a resharding stopped, per replication", false,
         .label = "number of stranded keys", .negligible = NEGLIGIBLE_PER_REPLICATION},
    [REDIS_BUS_MESSAGES] = {"bus_messages_per_node_s", METRIC_MEAN,
                            "Messages that a node sends on the cluster bus each second", true,
                            .label = "number of bus messages a node sends a second"},
    [REDIS_BUS_BYTES] =
        {"bus_bytes_per_node_s", METRIC_MEAN,
         "Bytes that a node sends on the cluster bus each second, without TCP's headers", true,
         .label = "bus traffic a node sends a second", .unit = "B"},
    [REDIS_CROSS_ZONE_BYTES] = {"cross_zone_bytes_per_s", METRIC_MEAN,
                                "Bytes a second that cross between zones: values, the replication "
                                "stream, full syncs and the bus",
                                false, .label = "traffic between zones a second", .unit = "B"},
};

const struct metric sentinel_metrics[REDIS_SHARED_METRIC_COUNT + 1] = {
    SHARED_METRICS,
    [REDIS_PFAIL_MS] = {"sdown_ms", METRIC_DURATION,
                        "From a primary's fault until any sentinel holds it as down (SDOWN)", false,
                        .label = "mean time to the first SDOWN", .event_rate = "sdowns_per_year"},
    [REDIS_FAIL_MS] = {"odown_ms", METRIC_DURATION,
                       "From a primary's fault until any sentinel has a quorum for that (ODOWN)",
                       false, .label = "mean time to the first ODOWN",
                       .event_rate = "sdowns_per_year"},
    [REDIS_RECOVERY_MS] =
        {"recovery_ms", METRIC_DURATION,
         "From a primary's fault until the last surviving sentinel has switched to the new one",
         true, .label = "mean time to full recovery", .event_rate = "failovers_per_year"},
    [REDIS_PFAILS] =
        {"sdowns", METRIC_COUNT,
         "Times that a sentinel newly holds a server or a sentinel as down, per replication", false,
         .label = "number of SDOWNs", .negligible = NEGLIGIBLE_PER_REPLICATION},
    [REDIS_ELECTIONS] =
        {"elections", METRIC_COUNT,
         "Times that a sentinel stands for leader, per replication of at most an hour", false,
         .label = "number of elections", .negligible = NEGLIGIBLE_PER_REPLICATION},
    [REDIS_DOWNTIME_S] = {"downtime_s", METRIC_AMOUNT,
                          "Seconds without a primary that clients can reach, per replication", true,
                          .label = "downtime", .unit = "s",
                          .negligible = NEGLIGIBLE_PER_REPLICATION},
    [REDIS_PFAILS_PER_YEAR] =
        {"sdowns_per_year", METRIC_COUNT,
         "Times a year that a sentinel newly holds a server or a sentinel as down", false,
         .label = "number of SDOWNs a year", .negligible = NEGLIGIBLE_PER_YEAR,
         .denominator = "years"},
    [REDIS_DOWNTIME_S_PER_YEAR] = {"downtime_s_per_year", METRIC_AMOUNT,
                                   "Seconds a year without a primary that clients can reach", true,
                                   .label = "yearly downtime", .unit = "s",
                                   .negligible = NEGLIGIBLE_S_PER_YEAR, .denominator = "years"},
    [REDIS_BUS_MESSAGES] =
        {"messages_per_sentinel_s", METRIC_MEAN,
         "Commands that a sentinel sends each second, with the replies and hellos that they bring",
         true, .label = "number of messages a sentinel causes a second"},
    [REDIS_BUS_BYTES] = {"bytes_per_sentinel_s", METRIC_MEAN,
                         "The bytes of those messages, without TCP's headers", true,
                         .label = "traffic a sentinel causes a second", .unit = "B"},
    [REDIS_CROSS_ZONE_BYTES] = {"cross_zone_bytes_per_s", METRIC_MEAN,
                                "Bytes a second that cross between zones: values, the replication "
                                "stream, full syncs and the sentinels' messages",
                                false, .label = "traffic between zones a second", .unit = "B"},
};
