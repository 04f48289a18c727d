/* evidence.h: all that is known of a deployment, wherever it came from. */
#pragma once
#include "models/redis/import/usage.h"
#include "models/redis/init/draft.h"
#include "sim/draft/page.h"
#include "sim/measured/history.h"

struct evidence {
    struct draft_sources files; /* The user's, and in place of those left out, `collect`'s. */
    const char *about;          /* What messages call the source of the rest. */
    struct history history;
    struct usage *usage;
    /* From a source that has no files. */
    const char *config_text;
    int shards, replicas, zones; /* 0 shards if they are not known. */
    bool is_standalone;          /* Its servers are in no cluster. */
    int sentinels;
};

/* What the rest of a draft needs to know of its layout. */
struct outline {
    int shards, servers, zones;
    bool knows_zones;
    bool shares_machines; /* So that the loss of a host is that of a machine, not of a node. */
};

/* Clear it afterwards, whether that succeeds or not. */
bool evidence_gather(struct evidence *evidence, const struct draft_sources *sources,
                     struct page *page);
void evidence_clear(struct evidence *evidence);
