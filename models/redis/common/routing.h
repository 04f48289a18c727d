/* routing.h: how a node answers a request with keys (R72). Pure, and needs the C library alone. */
#pragma once
#include <stdbool.h>

enum route_reply {
    ROUTE_SERVED,
    ROUTE_MOVED, /* To the slot's owner. */
    ROUTE_ASK,   /* To the node that the slot is migrating to. */
    ROUTE_TRYAGAIN,
    ROUTE_CROSSSLOT,
    ROUTE_CLUSTERDOWN,
    ROUTE_CLUSTERDOWN_READS_ONLY,
    ROUTE_CLUSTERDOWN_UNASSIGNED,
    ROUTE_READONLY, /* A write on a replica outside any cluster. */
};

struct route_request {
    bool writes;
    bool asking;        /* ASKING came just before. */
    bool readonly;      /* The connection has sent READONLY. */
    bool crosses_slots; /* Its keys are not all in the first one's slot. */
};

/* What the node knows of the first key's slot, and of the keys. */
struct route_facts {
    bool assigned, owned, owned_by_own_primary;
    bool migrating, importing;
    bool state_ok, reads_when_down;
    int keys_present, keys_absent; /* Distinct keys. They matter only while the slot is open. */
};

static inline enum route_reply route_decide(struct route_request request, struct route_facts facts)
{
    if (!facts.assigned)
        return ROUTE_CLUSTERDOWN_UNASSIGNED;
    if (request.crosses_slots)
        return ROUTE_CROSSSLOT;
    if (!facts.state_ok && !facts.reads_when_down)
        return ROUTE_CLUSTERDOWN;
    if (!facts.state_ok && request.writes)
        return ROUTE_CLUSTERDOWN_READS_ONLY;
    if (facts.owned && facts.migrating && facts.keys_absent)
        return facts.keys_present ? ROUTE_TRYAGAIN : ROUTE_ASK;
    if (!facts.owned && facts.importing && request.asking) {
        bool several = facts.keys_present + facts.keys_absent > 1;
        return several && facts.keys_absent ? ROUTE_TRYAGAIN : ROUTE_SERVED;
    }
    bool reads_replica = facts.owned_by_own_primary && request.readonly && !request.writes;
    return facts.owned || reads_replica ? ROUTE_SERVED : ROUTE_MOVED;
}
