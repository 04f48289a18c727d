#include "models/redis/trial/oracle.h"

#include "models/keys/slots.h"
#include "sim/world/faults.h"

struct outage {
    bool open, suspected, failed, replaced, crashed;
    int node;
    int64_t since_ns;
};

struct watched_host {
    int serves; /* A shard, or NOBODY. */
    int faults; /* In force, of the kinds that start an outage. */
    int cuts;   /* Those among them that stop it or its traffic altogether. */
    bool gone;  /* One of the cuts is for good. */
    struct outage outage;
};

/* An outage whose shard has a new owner that some survivors do not yet accept. */
struct handover {
    int shard, owner;
    int64_t since_ns;
    int laggard; /* The host that was last found wanting, and is the first to ask again. */
};

struct counts {
    double pfails, elections, failovers, false_failovers, downtime_s;
};

struct oracle {
    const struct layout *layout;
    const struct fault_plan *plan;
    bool steady;
    int64_t skipped_ns;
    const struct cluster *cluster;
    struct watched_host *hosts;
    int *servers_of_shard, *slots_of_shard;
    int unserved_slots;
    GArray *handovers; /* struct handover */

    struct episode *episode; /* NULL while nothing is measured. */
    struct counts counts;
    int64_t counted_until_ns, bus_since_ns;
    struct bus_counters bus_at_start;

    /* The incident. Promotion times are TIME_NEVER until there is one. */
    int64_t start_ns, restored_ns, first_promotion_ns, last_promotion_ns;
    bool impaired;
};

static int64_t now_ns(const struct oracle *oracle)
{
    return cluster_now_ns(oracle->cluster) + oracle->skipped_ns;
}

static struct node_status status_on(const struct oracle *oracle, int host)
{
    return cluster_node(oracle->cluster, cluster_node_on(oracle->cluster, host));
}

static void add_duration(struct oracle *oracle, enum redis_metric metric, int64_t duration_ns)
{
    if (oracle->episode)
        episode_add_duration(oracle->episode, metric, duration_ns);
}

static double unserved_share(const struct oracle *oracle)
{
    return (double)oracle->unserved_slots / SLOT_COUNT;
}

void oracle_skip(struct oracle *oracle, int64_t duration_ns)
{
    oracle->skipped_ns += duration_ns;
    oracle->bus_since_ns += duration_ns;
}

static void count_downtime(struct oracle *oracle)
{
    double elapsed_s = (double)(now_ns(oracle) - oracle->counted_until_ns) / NS_PER_S;
    oracle->counts.downtime_s += unserved_share(oracle) * elapsed_s;
    oracle->counted_until_ns = now_ns(oracle);
}

static bool clients_reach(const struct oracle *oracle, int host)
{
    const struct world *world = cluster_world(oracle->cluster);
    uint32_t clients = oracle->layout->hosts;
    return faults_passage(world, clients, host) > 0 && faults_passage(world, host, clients) > 0;
}

static void review_service(struct oracle *oracle, int host)
{
    struct node_status status = status_on(oracle, host);
    bool serving = status.shard != NOBODY && status.running && !status.stalled && status.ok &&
                   clients_reach(oracle, host);
    int before = oracle->hosts[host].serves;
    int after = serving ? status.shard : NOBODY;
    if (after == before)
        return;
    count_downtime(oracle);
    oracle->hosts[host].serves = after;
    if (before != NOBODY && --oracle->servers_of_shard[before] == 0)
        oracle->unserved_slots += oracle->slots_of_shard[before];
    if (after != NOBODY && oracle->servers_of_shard[after]++ == 0)
        oracle->unserved_slots -= oracle->slots_of_shard[after];
}

static void review_all_service(struct oracle *oracle)
{
    for (int host = 0; host < oracle->layout->hosts; host++)
        review_service(oracle, host);
}

/* A host with a bad enough network is as lost as one that is cut off. */
static bool survives(const struct oracle *oracle, int host, int judge)
{
    struct peer_status peer =
        cluster_peer(oracle->cluster, judge, cluster_node_on(oracle->cluster, host));
    return !oracle->hosts[host].cuts && !(oracle->hosts[host].faults && (peer.pfail || peer.fail));
}

static bool lags(const struct oracle *oracle, int host, const struct handover *handover)
{
    int node = cluster_node_on(oracle->cluster, host);
    struct node_status status = cluster_node(oracle->cluster, node);
    bool member = status.shard != NOBODY || status.primary != NOBODY;
    return member && survives(oracle, host, handover->owner) &&
           (!status.ok || cluster_owner(oracle->cluster, node, handover->shard) != handover->owner);
}

static bool is_complete(const struct oracle *oracle, struct handover *handover)
{
    for (int asked = 0; asked < oracle->layout->hosts; asked++) {
        if (lags(oracle, handover->laggard, handover))
            return false;
        handover->laggard = (handover->laggard + 1) % oracle->layout->hosts;
    }
    return true;
}

static void review_recovery(struct oracle *oracle)
{
    for (guint i = oracle->handovers->len; i-- > 0;) {
        struct handover *handover = &g_array_index(oracle->handovers, struct handover, i);
        if (is_complete(oracle, handover)) {
            add_duration(oracle, REDIS_RECOVERY_MS, now_ns(oracle) - handover->since_ns);
            g_array_remove_index_fast(oracle->handovers, i);
        }
    }
    bool impaired = oracle->unserved_slots || oracle->handovers->len;
    if (oracle->impaired && !impaired)
        oracle->restored_ns = now_ns(oracle);
    oracle->impaired = impaired;
}

/* The outage of a node, or NULL if it has none. */
static struct outage *outage_of(const struct oracle *oracle, int node)
{
    int host = cluster_node(oracle->cluster, node).host;
    struct outage *outage = host == NOBODY ? NULL : &oracle->hosts[host].outage;
    return outage && outage->open && outage->node == node ? outage : NULL;
}

static void note_accusation(struct oracle *oracle, const struct notice *notice)
{
    struct outage *outage = outage_of(oracle, notice->peer);
    if (!outage)
        return;
    bool pfail = notice->kind == NOTICE_PFAIL;
    bool *seen = pfail ? &outage->suspected : &outage->failed;
    if (!*seen)
        add_duration(oracle, pfail ? REDIS_PFAIL_MS : REDIS_FAIL_MS,
                     now_ns(oracle) - outage->since_ns);
    *seen = true;
}

static bool is_false_failover(const struct oracle *oracle, const struct notice *notice)
{
    struct node_status old = cluster_node(oracle->cluster, notice->peer);
    const struct outage *outage = outage_of(oracle, notice->peer);
    return notice->reason == REASON_NONE && old.alive && !oracle->hosts[old.host].gone &&
           !(outage && outage->crashed);
}

static void note_promotion(struct oracle *oracle, const struct notice *notice)
{
    oracle->counts.failovers++;
    oracle->counts.false_failovers += is_false_failover(oracle, notice);
    oracle->first_promotion_ns = MIN(oracle->first_promotion_ns, now_ns(oracle));
    oracle->last_promotion_ns = now_ns(oracle);
    for (guint i = 0; i < oracle->handovers->len; i++) {
        struct handover *overtaken = &g_array_index(oracle->handovers, struct handover, i);
        if (overtaken->shard == notice->shard)
            overtaken->owner = notice->node;
    }
    struct outage *outage = outage_of(oracle, notice->peer);
    if (!outage || outage->replaced)
        return;
    add_duration(oracle, REDIS_PROMOTION_MS, now_ns(oracle) - outage->since_ns);
    struct handover handover = {notice->shard, notice->node, outage->since_ns, 0};
    g_array_append_val(oracle->handovers, handover);
    outage->replaced = true;
}

static void note_slot_moved(struct oracle *oracle, const struct notice *notice)
{
    int from = notice->shard, to = cluster_node(oracle->cluster, notice->node).shard;
    count_downtime(oracle);
    oracle->slots_of_shard[from]--;
    oracle->slots_of_shard[to]++;
    oracle->unserved_slots += !oracle->servers_of_shard[to] - !oracle->servers_of_shard[from];
}

void oracle_notice(struct oracle *oracle, const struct notice *notice)
{
    oracle->counts.pfails += notice->kind == NOTICE_PFAIL;
    oracle->counts.elections += notice->kind == NOTICE_ELECTION_STARTED;
    switch (notice->kind) {
    case NOTICE_PFAIL:
    case NOTICE_FAIL_DECLARED:
        note_accusation(oracle, notice);
        break;
    case NOTICE_PROMOTED:
        note_promotion(oracle, notice);
        break;
    case NOTICE_SLOT_MOVED:
        note_slot_moved(oracle, notice);
        break;
    case NOTICE_MIGRATE_BLOCKS:
    case NOTICE_MIGRATE_RETURNS:
    case NOTICE_STATE_OK:
    case NOTICE_STATE_FAIL:
    case NOTICE_DEMOTED:
    case NOTICE_OWNER_LEARNT:
        break;
    default:
        return;
    }
    review_service(oracle, cluster_node(oracle->cluster, notice->node).host);
    review_recovery(oracle);
}

static void note_hit(struct oracle *oracle, const struct world_event *event,
                     const struct fault *fault)
{
    struct watched_host *host = &oracle->hosts[event->host];
    int node = cluster_node_on(oracle->cluster, (int)event->host);
    int change = event->kind == WORLD_FAULT_BEGAN ? 1 : -1;
    if (change > 0 && !(host->faults && host->outage.open) &&
        cluster_node(oracle->cluster, node).shard != NOBODY)
        host->outage = (struct outage){.open = true, .node = node, .since_ns = now_ns(oracle)};
    host->outage.crashed |= event->change == CHANGE_CRASHED;
    host->faults += change;
    if (fault->kind <= FAULT_PARTITION) {
        host->cuts += change;
        host->gone |= fault_is_for_good(fault);
    }
}

void oracle_fault(struct oracle *oracle, const struct world_event *event)
{
    const struct fault *fault = &oracle->plan->faults[event->subject];
    if (fault->kind >= FAULT_CLOCK_STEP)
        return;
    if ((int)event->host == oracle->layout->hosts) { /* The clients themselves are cut off. */
        review_all_service(oracle);
    } else {
        note_hit(oracle, event, fault);
        review_service(oracle, (int)event->host);
    }
    review_recovery(oracle);
}

void oracle_begin_incident(struct oracle *oracle)
{
    oracle->start_ns = oracle->restored_ns = now_ns(oracle);
    oracle->first_promotion_ns = oracle->last_promotion_ns = TIME_NEVER;
}

/* The shard that a host's node owns or replicates, or NOBODY. */
static int shard_on(const struct oracle *oracle, int host)
{
    struct node_status status = status_on(oracle, host);
    int node = cluster_node_on(oracle->cluster, host);
    return status.primary == NOBODY ? status.shard
                                    : cluster_peer(oracle->cluster, node, status.primary).shard;
}

/* Whether a host replicates an ID that is gone, and does not hold it as failed. */
static bool follows_lost_id(const struct oracle *oracle, int host)
{
    int primary = status_on(oracle, host).primary;
    if (primary == NOBODY)
        return false;
    struct peer_status peer =
        cluster_peer(oracle->cluster, cluster_node_on(oracle->cluster, host), primary);
    return peer.no_address && !peer.fail;
}

/* What keeps the cluster down where no node's own steps would say. */
static enum hindrance find_hindrance(const struct oracle *oracle)
{
    const struct layout *layout = oracle->layout;
    g_autofree bool *manned = g_new0(bool, layout->shards);
    int voters = 0, shards = 0;
    bool lost_id = false, empty_shard = false;
    for (int host = 0; host < layout->hosts; host++) {
        int shard = shard_on(oracle, host);
        if (oracle->hosts[host].cuts || shard == NOBODY)
            continue;
        manned[shard] = true;
        voters += status_on(oracle, host).shard != NOBODY;
        lost_id |= follows_lost_id(oracle, host);
    }
    for (int shard = 0; shard < layout->shards; shard++) {
        shards += oracle->slots_of_shard[shard] > 0;
        empty_shard |= oracle->slots_of_shard[shard] && !manned[shard];
    }
    if (empty_shard)
        return HINDRANCE_EMPTY_SHARD;
    if (lost_id)
        return HINDRANCE_LOST_ID;
    return voters <= shards / 2 ? HINDRANCE_NO_QUORUM : HINDRANCE_NONE;
}

struct ending oracle_end_incident(struct oracle *oracle)
{
    bool recovered = !oracle->impaired;
    if (oracle->first_promotion_ns != TIME_NEVER) {
        add_duration(oracle, REDIS_FIRST_PROMOTION_MS,
                     oracle->first_promotion_ns - oracle->start_ns);
        if (recovered)
            add_duration(oracle, REDIS_LAST_PROMOTION_MS,
                         oracle->last_promotion_ns - oracle->start_ns);
    }
    if (oracle->episode && oracle->steady)
        episode_add(oracle->episode, REDIS_UNRECOVERED_SHARE, !recovered, 1);
    for (int host = 0; host < oracle->layout->hosts; host++)
        oracle->hosts[host].outage.open &= oracle->hosts[host].faults > 0;
    int64_t end_ns = recovered ? oracle->restored_ns : now_ns(oracle);
    return (struct ending){recovered, end_ns - oracle->start_ns, unserved_share(oracle),
                           recovered ? HINDRANCE_NONE : find_hindrance(oracle)};
}

void oracle_measure(struct oracle *oracle, struct episode *episode)
{
    oracle->episode = episode;
    oracle->counts = (struct counts){0};
    oracle->counted_until_ns = now_ns(oracle);
    oracle->bus_at_start = cluster_bus_counters(oracle->cluster);
    oracle->bus_since_ns = now_ns(oracle);
}

void oracle_finish(struct oracle *oracle, int64_t duration_ns)
{
    count_downtime(oracle);
    struct episode *episode = oracle->episode;
    const struct counts *counts = &oracle->counts;
    double years = (double)duration_ns / NS_PER_YEAR;
    if (!oracle->steady)
        episode_add(episode, REDIS_UNRECOVERED_SHARE, oracle->impaired, 1);
    episode_add(episode, REDIS_PFAILS, counts->pfails, 1);
    episode_add(episode, REDIS_ELECTIONS, counts->elections, 1);
    episode_add(episode, REDIS_FAILOVERS, counts->failovers, 1);
    episode_add(episode, REDIS_FALSE_FAILOVERS, counts->false_failovers, 1);
    episode_add(episode, REDIS_DOWNTIME_S, counts->downtime_s, 1);
    episode_add(episode, REDIS_PFAILS_PER_YEAR, counts->pfails, years);
    episode_add(episode, REDIS_FAILOVERS_PER_YEAR, counts->failovers, years);
    episode_add(episode, REDIS_FALSE_FAILOVERS_PER_YEAR, counts->false_failovers, years);
    episode_add(episode, REDIS_DOWNTIME_S_PER_YEAR, counts->downtime_s, years);

    struct bus_counters bus = cluster_bus_counters(oracle->cluster);
    double node_s =
        oracle->layout->hosts * (double)(now_ns(oracle) - oracle->bus_since_ns) / NS_PER_S;
    episode_add(episode, REDIS_BUS_MESSAGES, (double)(bus.messages - oracle->bus_at_start.messages),
                node_s);
    episode_add(episode, REDIS_BUS_BYTES, (double)(bus.bytes - oracle->bus_at_start.bytes), node_s);
}

struct oracle *oracle_new(const struct setup *setup, const struct cluster *cluster)
{
    struct oracle *oracle = g_new(struct oracle, 1);
    *oracle = (struct oracle){
        .layout = &setup->layout,
        .plan = setup->plan,
        .steady = setup->steady,
        .cluster = cluster,
        .hosts = g_new0(struct watched_host, setup->layout.hosts),
        .servers_of_shard = g_new0(int, setup->layout.shards),
        .slots_of_shard =
            g_memdup2(setup->layout.slots_of_shard, setup->layout.shards * sizeof(int)),
        .unserved_slots = SLOT_COUNT,
        .handovers = g_array_new(FALSE, FALSE, sizeof(struct handover)),
    };
    for (int host = 0; host < setup->layout.hosts; host++)
        oracle->hosts[host].serves = NOBODY;
    review_all_service(oracle);
    return oracle;
}

void oracle_free(struct oracle *oracle)
{
    g_free(oracle->hosts);
    g_free(oracle->servers_of_shard);
    g_free(oracle->slots_of_shard);
    g_array_unref(oracle->handovers);
    g_free(oracle);
}
