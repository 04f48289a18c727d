#include "models/redis/trial/sentinel/protocol.h"

static const struct phrase phrases[NOTICE_KINDS] = {
    [NOTICE_PFAIL] = {"sdown", "holds {peer} as down (SDOWN)"},
    [NOTICE_PFAIL_CLEARED] = {"sdown-cleared", "hears from {peer}, and no longer holds it as down"},
    [NOTICE_FAIL_DECLARED] = {"odown", "has a quorum of {value} that {peer} is down (ODOWN)"},
    [NOTICE_FAIL_CLEARED] = {"odown-cleared", "no longer has a quorum that {peer} is down"},
    [NOTICE_STATE_OK] = {"loaded", "has loaded its data"},
    [NOTICE_DID_NOT_STAND] = {"did-not-stand",
                              "will not try to replace {peer} for {value} ms, since it stood or "
                              "voted under twice failover-timeout ago"},
    [NOTICE_ELECTION_STARTED] = {"election",
                                 "stands for leader to replace {peer}, in epoch {epoch}"},
    [NOTICE_LEADER_ELECTED] = {"leader",
                               "leads the failover of epoch {epoch}; votes received: {value}"},
    [NOTICE_REPLICA_SELECTED] = {"selection", "chooses {peer} to be the new primary"},
    [NOTICE_FAILOVER_ABORTED] = {"failover-aborted", "gives up the failover of epoch {epoch}"},
    [NOTICE_PROMOTED] = {"promotion", "replaces {peer} as primary, in epoch {epoch}"},
    [NOTICE_PROMOTION_SEEN] =
        {"promotion-seen",
         "sees that {peer} is a primary, and starts to tell clients and sentinels so"},
    [NOTICE_REPOINTED] = {"replicaof", "sends {peer} REPLICAOF"},
    [NOTICE_DEMOTED] = {"demotion", "stops being a primary, and becomes a replica of {peer}"},
    [NOTICE_OWNER_LEARNT] = {"switch-master",
                             "switches to {peer}, the primary of epoch {epoch} (+switch-master)"},
    [NOTICE_TILT_BEGAN] = {"tilt",
                           "finds that time has jumped, and will act on nothing for 30 s (TILT)"},
    [NOTICE_TILT_ENDED] = {"tilt-ended", "leaves TILT"},
};

const struct vocabulary sentinel_vocabulary = {
    phrases,
    .whole = "group",
    .verdict = "ODOWN",
    .failover_command = "SENTINEL FAILOVER",
    .config_file = "its redis.conf",
};
