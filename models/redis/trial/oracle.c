#include "models/redis/trial/oracle.h"

#include "models/redis/trial/service.h"
#include "sim/world/faults.h"

struct outage {
    bool open, suspected, failed, replaced, crashed;
    int node;
    int64_t since_ns;
};

struct watched_host {
    int faults;                 /* In force, of the kinds that start an outage. */
    const struct fault *latest; /* Of the one that began last. */
    int64_t latest_length_ns;
    struct outage outage;
};

/* An outage whose shard has a new owner that some survivors do not yet accept. */
struct handover {
    int shard, owner;
    int64_t since_ns;
    int laggard; /* The host that was last found wanting, and is the first to ask again. */
};

struct counts {
    double pfails, elections, failovers, false_failovers;
};

struct oracle {
    const struct layout *layout;
    const struct fault_plan *plan;
    bool steady;
    int64_t false_failover_within_ns;
    int64_t skipped_ns;
    const struct cluster *cluster;
    struct watched_host *hosts;
    struct service *service;
    GArray *handovers; /* struct handover */

    struct episode *episode; /* NULL while nothing is measured. */
    struct counts counts;
    int64_t bus_since_ns;
    struct bus_counters bus_at_start;

    /* The incident. Promotion times are TIME_NEVER until there is one. */
    int64_t start_ns, restored_ns, first_promotion_ns, last_promotion_ns;
    bool impaired;
};

static int64_t now_ns(const struct oracle *oracle)
{
    return cluster_now_ns(oracle->cluster) + oracle->skipped_ns;
}

static void add_duration(struct oracle *oracle, enum redis_metric metric, int64_t duration_ns)
{
    if (oracle->episode)
        episode_add_duration(oracle->episode, metric, duration_ns);
}

void oracle_skip(struct oracle *oracle, int64_t duration_ns)
{
    oracle->skipped_ns += duration_ns;
    oracle->bus_since_ns += duration_ns;
}

/* A host with a bad enough network is as lost as one that is cut off. */
static bool survives(const struct oracle *oracle, int host, int judge)
{
    struct peer_status peer =
        cluster_peer(oracle->cluster, judge, cluster_node_on(oracle->cluster, host));
    return !faults_cut_off(cluster_world(oracle->cluster), host) &&
           !(oracle->hosts[host].faults && (peer.pfail || peer.fail));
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
    bool impaired = service_unserved_share(oracle->service) > 0 || oracle->handovers->len;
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

/* The length of the fault that a failover answers; 0 if it is over. Loss or delay is blamed only if
 * it is the host's latest fault, since it may have been harmless until another came. */
static int64_t fault_length_ns(const struct oracle *oracle, int old_host, int new_host)
{
    const struct world *world = cluster_world(oracle->cluster);
    const struct watched_host *old = &oracle->hosts[old_host];
    int64_t cut_ns = faults_cut_length_ns(world, old_host, new_host);
    bool degraded = old->latest && fault_degrades(old->latest) &&
                    faults_kind_end_ns(world, old_host, old->latest->kind);
    return cut_ns || !degraded ? cut_ns : old->latest_length_ns;
}

static bool is_false_failover(const struct oracle *oracle, const struct notice *notice)
{
    struct node_status old = cluster_node(oracle->cluster, notice->peer);
    const struct outage *outage = outage_of(oracle, notice->peer);
    int new_host = cluster_node(oracle->cluster, notice->node).host;
    return notice->reason == REASON_NONE && old.alive && !(outage && outage->crashed) &&
           fault_length_ns(oracle, old.host, new_host) <= oracle->false_failover_within_ns;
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
        service_move_slot(oracle->service, notice->shard,
                          cluster_node(oracle->cluster, notice->node).shard, now_ns(oracle));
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
    service_review(oracle->service, cluster_node(oracle->cluster, notice->node).host,
                   now_ns(oracle));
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
    if (change > 0) {
        host->latest = fault;
        host->latest_length_ns =
            faults_latest_length_ns(cluster_world(oracle->cluster), event->host);
    }
}

void oracle_fault(struct oracle *oracle, const struct world_event *event)
{
    const struct fault *fault = &oracle->plan->faults[event->subject];
    if (!fault_impairs(fault))
        return;
    if ((int)event->host == oracle->layout->hosts) { /* The clients themselves are cut off. */
        service_review_all(oracle->service, now_ns(oracle));
    } else {
        note_hit(oracle, event, fault);
        service_review(oracle->service, (int)event->host, now_ns(oracle));
    }
    review_recovery(oracle);
}

bool oracle_is_impaired(const struct oracle *oracle)
{
    return oracle->impaired;
}

void oracle_begin_incident(struct oracle *oracle)
{
    oracle->start_ns = oracle->restored_ns = now_ns(oracle);
    oracle->first_promotion_ns = oracle->last_promotion_ns = TIME_NEVER;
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
    return (struct ending){recovered, end_ns - oracle->start_ns,
                           service_unserved_share(oracle->service),
                           recovered ? HINDRANCE_NONE : service_find_hindrance(oracle->service)};
}

void oracle_measure(struct oracle *oracle, struct episode *episode)
{
    oracle->episode = episode;
    oracle->counts = (struct counts){0};
    service_take_downtime_s(oracle->service, now_ns(oracle));
    oracle->bus_at_start = cluster_bus_counters(oracle->cluster);
    oracle->bus_since_ns = now_ns(oracle);
}

void oracle_finish(struct oracle *oracle, int64_t duration_ns)
{
    double downtime_s = service_take_downtime_s(oracle->service, now_ns(oracle));
    struct episode *episode = oracle->episode;
    const struct counts *counts = &oracle->counts;
    double years = (double)duration_ns / NS_PER_YEAR;
    if (!oracle->steady)
        episode_add(episode, REDIS_UNRECOVERED_SHARE, oracle->impaired, 1);
    episode_add(episode, REDIS_PFAILS, counts->pfails, 1);
    episode_add(episode, REDIS_ELECTIONS, counts->elections, 1);
    episode_add(episode, REDIS_FAILOVERS, counts->failovers, 1);
    episode_add(episode, REDIS_FALSE_FAILOVERS, counts->false_failovers, 1);
    episode_add(episode, REDIS_DOWNTIME_S, downtime_s, 1);
    episode_add(episode, REDIS_PFAILS_PER_YEAR, counts->pfails, years);
    episode_add(episode, REDIS_FAILOVERS_PER_YEAR, counts->failovers, years);
    episode_add(episode, REDIS_FALSE_FAILOVERS_PER_YEAR, counts->false_failovers, years);
    episode_add(episode, REDIS_DOWNTIME_S_PER_YEAR, downtime_s, years);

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
        .false_failover_within_ns = setup->settings->false_failover_within_ns,
        .cluster = cluster,
        .hosts = g_new0(struct watched_host, setup->layout.hosts),
        .service = service_new(&setup->layout, cluster),
        .handovers = g_array_new(FALSE, FALSE, sizeof(struct handover)),
    };
    return oracle;
}

void oracle_free(struct oracle *oracle)
{
    g_free(oracle->hosts);
    service_free(oracle->service);
    g_array_unref(oracle->handovers);
    g_free(oracle);
}
