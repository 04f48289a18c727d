#include "models/redis/trial/cluster/parts.h"

static const struct phrase phrases[NOTICE_KINDS] = {
    [NOTICE_PFAIL] = {"pfail",
                      "suspects {peer} (PFAIL): a ping has gone unanswered for the whole timeout"},
    [NOTICE_PFAIL_CLEARED] = {"pfail-cleared", "hears from {peer} and stops suspecting it"},
    [NOTICE_FAIL_DECLARED] = {"fail", "declares {peer} failed (FAIL) and tells everyone: {value} "
                                      "primaries suspect it, a quorum"},
    [NOTICE_FAIL_CLEARED] = {"fail-cleared", "no longer holds {peer} as failed"},
    [NOTICE_STATE_OK] = {"state-ok", "accepts requests again"},
    [NOTICE_STATE_FAIL] = {"state-fail", "refuses requests (CLUSTERDOWN)"},
    [NOTICE_DID_NOT_STAND] = {"did-not-stand", "does not stand to replace {peer}"},
    [NOTICE_ELECTION_SCHEDULED] = {"election-scheduled",
                                   "will stand to replace {peer} in {value} ms, at rank {rank}"},
    [NOTICE_ELECTION_STARTED] = {"election", "asks for votes to replace {peer}, in epoch {epoch}"},
    [NOTICE_VOTE_REFUSED] = {"vote-refused", "refuses {peer} its vote in epoch {epoch}"},
    [NOTICE_PROMOTED] =
        {"promotion",
         "replaces {peer} as primary of shard {shard}, with {value} votes in epoch {epoch}"},
    [NOTICE_MIGRATED] = {"migration",
                         "moves to shard {shard}, whose primary {peer} had no replica left"},
    [NOTICE_EPOCH_BUMPED] = {"epoch-collision",
                             "had the same config epoch as {peer}, and takes epoch {epoch}"},
    [NOTICE_ADDRESS_LOST] =
        {"address-lost",
         "finds another ID at the address of {peer}, and stops pinging the old one"},
    [NOTICE_ADDRESS_UPDATED] = {"address-updated", "learns the new address of {peer}"},
    [NOTICE_SHUTDOWN_REFUSED] = {"shutdown-refused",
                                 "refuses to shut down, since it still owns slots"},
    [NOTICE_SHUTDOWN_FAILOVER] = {"shutdown-failover", "tells {peer} to take over, as it exits"},
    [NOTICE_MANUAL_FAILOVER_ABANDONED] = {"failover-abandoned",
                                          "abandons the manual failover, which has timed out"},
    [NOTICE_RESHARD_STARTED] = {"reshard",
                                "sees an operator start to move {value} slots to shard {shard}"},
    [NOTICE_MIGRATE_BLOCKS] = {"migrate-blocks",
                               "is blocked for {value} ms by one MIGRATE to {peer}"},
    [NOTICE_RESHARD_FINISHED] = {"reshard-finished", "has received all {value} slots"},
    [NOTICE_RESHARD_STOPPED] = {"reshard-stopped",
                                "stops the resharding with an error, after {value} slots"},
};

const struct vocabulary cluster_vocabulary = {
    phrases,
    .whole = "cluster",
    .verdict = "FAIL",
    .failover_command = "CLUSTER FAILOVER",
    .config_file = "nodes.conf",
    .has_slots = true,
};
