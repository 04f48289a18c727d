/* wording.h: a node's notices in plain words. */
#pragma once
#include "models/redis/common/notice.h"

enum { NOTICE_KINDS = NOTICE_FULL_SYNC_DONE + 1 };

struct phrase {
    const char *kind; /* A short name for the kind of step. */
    const char *text; /* With {peer}, {value}, {rank}, {epoch} and {shard} to fill in. */
};

/* A protocol's own words. */
struct vocabulary {
    const struct phrase
        *phrases;        /* For each kind of notice; zeroed where it has none of its own. */
    const char *whole;   /* For all its nodes together. */
    const char *verdict; /* For the agreement that a primary is down. */
    const char *failover_command, *config_file;
    bool has_slots;
};

/* NULL if the step only repeats what other steps say. */
const char *wording_kind(const struct vocabulary *vocabulary, enum notice_kind kind);
/* What the node did, to follow its name: "suspects node-2 (PFAIL)". Free it. */
char *wording_text(const struct vocabulary *vocabulary, const struct notice *notice,
                   const char *peer_name);
