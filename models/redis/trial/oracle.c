#include "models/redis/trial/oracle.h"

#include "models/redis/trial/service.h"
#include "sim/world/faults.h"

struct outage {
    bool open, suspected, failed, replaced, crashed, cut;
    bool saving; /* It began with a final save, and the process has yet to exit. */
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

/* What a clone takes over, besides the arrays. Times are on the calendar. */
struct record {
    int64_t collected_ns, fast_forwarded_ns;
    struct bus_counters bus; /* As of then. */
    bool impaired, repaired;
    /* The incident. Promotion times are TIME_NEVER until there is one. */
    int64_t start_ns, restored_ns, first_promotion_ns, last_promotion_ns;
    bool has_suspicion;
};

struct oracle {
    const struct setup *setup;
    const struct layout *layout;
    const struct fleet *fleet;
    struct score *score;
    struct watched_host *hosts;
    struct ideal_client *client; /* NULL with a workload. */
    struct service *service;
    GArray *handovers; /* struct handover */
    struct record record;
};

static int64_t now_ns(const struct oracle *oracle)
{
    return world_calendar_ns(oracle->fleet->world);
}

static void add_count(struct oracle *oracle, enum redis_metric each_run,
                      enum redis_metric each_year, double count)
{
    score_add(oracle->score, each_run, count, 0);
    score_add(oracle->score, each_year, count, 0);
}

static bool is_stricken(const struct watched_host *host)
{
    return host->faults || host->outage.saving;
}

/* A host with a bad enough network is as lost as one that is cut off. */
static bool survives(const struct oracle *oracle, int host, int judge)
{
    struct peer_status peer = fleet_peer(oracle->fleet, judge, fleet_node_on(oracle->fleet, host));
    return !faults_cut_off(oracle->fleet->world, host) &&
           !(is_stricken(&oracle->hosts[host]) && (peer.pfail || peer.fail));
}

static bool lags(const struct oracle *oracle, int host, const struct handover *handover)
{
    return oracle->fleet->protocol->lags(oracle->fleet->self, host, handover->shard,
                                         handover->owner) &&
           survives(oracle, host, handover->owner);
}

static bool is_complete(const struct oracle *oracle, struct handover *handover)
{
    for (int asked = 0; asked < layout_members(oracle->layout); asked++) {
        if (lags(oracle, handover->laggard, handover))
            return false;
        handover->laggard = (handover->laggard + 1) % layout_members(oracle->layout);
    }
    return true;
}

static void review_recovery(struct oracle *oracle)
{
    for (guint i = oracle->handovers->len; i-- > 0;) {
        struct handover *handover = &g_array_index(oracle->handovers, struct handover, i);
        if (is_complete(oracle, handover)) {
            score_duration_ns(oracle->score, REDIS_RECOVERY_MS,
                              now_ns(oracle) - handover->since_ns);
            g_array_remove_index_fast(oracle->handovers, i);
        }
    }
    bool impaired = service_unserved_share(oracle->service) > 0 || oracle->handovers->len;
    if (oracle->record.impaired && !impaired)
        oracle->record.restored_ns = now_ns(oracle);
    oracle->record.impaired = impaired;
}

/* With another shard down, a recovery has no end of its own, so it gives no time. */
void oracle_drop_handovers(struct oracle *oracle)
{
    if (!oracle->handovers->len || service_unserved_share(oracle->service) == 0)
        return;
    g_array_set_size(oracle->handovers, 0);
    review_recovery(oracle);
}

/* The outage of a node, or NULL if it has none. */
static struct outage *outage_of(const struct oracle *oracle, int node)
{
    int host = fleet_node(oracle->fleet, node).host;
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
        score_duration_ns(oracle->score, pfail ? REDIS_PFAIL_MS : REDIS_FAIL_MS,
                          now_ns(oracle) - outage->since_ns);
    *seen = true;
}

/* The length of the fault that a failover answers; 0 if it is over. Loss or delay is blamed only if
 * it is the host's latest fault, since it may have been harmless until another came. */
static int64_t fault_length_ns(const struct oracle *oracle, int old_host, int new_host)
{
    const struct world *world = oracle->fleet->world;
    const struct watched_host *old = &oracle->hosts[old_host];
    int64_t cut_ns = faults_cut_length_ns(world, old_host, new_host);
    bool degraded = old->latest && fault_degrades(old->latest) &&
                    faults_kind_end_ns(world, old_host, old->latest->kind);
    return cut_ns || !degraded ? cut_ns : old->latest_length_ns;
}

static bool is_false_failover(const struct oracle *oracle, const struct notice *notice)
{
    struct node_status old = fleet_node(oracle->fleet, notice->peer);
    const struct outage *outage = outage_of(oracle, notice->peer);
    int new_host = fleet_node(oracle->fleet, notice->node).host;
    return notice->reason == REASON_NONE && old.alive && !old.stopping &&
           !(outage && outage->crashed) &&
           fault_length_ns(oracle, old.host, new_host) <=
               oracle->setup->settings->false_failover_within_ns;
}

/* A shard has another owner again, in place of `former`, which may be NOBODY for any. */
static void pass_handovers_on(struct oracle *oracle, int shard, int former, int owner)
{
    for (guint i = 0; i < oracle->handovers->len; i++) {
        struct handover *overtaken = &g_array_index(oracle->handovers, struct handover, i);
        if (overtaken->shard == shard && (former == NOBODY || overtaken->owner == former))
            overtaken->owner = owner;
    }
}

static void note_promotion(struct oracle *oracle, const struct notice *notice)
{
    add_count(oracle, REDIS_FAILOVERS, REDIS_FAILOVERS_PER_YEAR, 1);
    add_count(oracle, REDIS_FALSE_FAILOVERS, REDIS_FALSE_FAILOVERS_PER_YEAR,
              is_false_failover(oracle, notice));
    oracle->record.first_promotion_ns = MIN(oracle->record.first_promotion_ns, now_ns(oracle));
    oracle->record.last_promotion_ns = now_ns(oracle);
    pass_handovers_on(oracle, notice->shard, NOBODY, notice->node);
    struct outage *outage = outage_of(oracle, notice->peer);
    if (!outage || outage->replaced)
        return;
    score_duration_ns(oracle->score, REDIS_PROMOTION_MS, now_ns(oracle) - outage->since_ns);
    struct handover handover = {notice->shard, notice->node, outage->since_ns, 0};
    g_array_append_val(oracle->handovers, handover);
    outage->replaced = true;
}

static void note_full_sync(struct oracle *oracle, const struct notice *notice)
{
    const struct host *hosts = oracle->fleet->world->hosts;
    if (notice->peer != NOBODY && hosts[fleet_node(oracle->fleet, notice->node).host].zone !=
                                      hosts[fleet_node(oracle->fleet, notice->peer).host].zone)
        score_add(oracle->score, REDIS_CROSS_ZONE_BYTES,
                  (double)oracle->setup->settings->server.dataset_bytes, 0);
}

static void note_final_save(struct oracle *oracle, const struct notice *notice)
{
    struct node_status status = fleet_node(oracle->fleet, notice->node);
    if (status.shard != NOBODY)
        oracle->hosts[status.host].outage = (struct outage){.open = true,
                                                            .cut = true,
                                                            .saving = true,
                                                            .node = notice->node,
                                                            .since_ns = now_ns(oracle)};
}

void oracle_notice(struct oracle *oracle, const struct notice *notice)
{
    switch (notice->kind) {
    case NOTICE_ELECTION_STARTED:
        score_add(oracle->score, REDIS_ELECTIONS, 1, 0);
        return;
    case NOTICE_FULL_SYNC_DONE:
        note_full_sync(oracle, notice);
        return;
    case NOTICE_PFAIL:
        add_count(oracle, REDIS_PFAILS, REDIS_PFAILS_PER_YEAR, 1);
        oracle->record.has_suspicion = true;
        note_accusation(oracle, notice);
        break;
    case NOTICE_FAIL_DECLARED:
        note_accusation(oracle, notice);
        break;
    case NOTICE_PROMOTED:
        note_promotion(oracle, notice);
        break;
    case NOTICE_DEMOTED:
        pass_handovers_on(oracle, notice->shard, notice->node, notice->peer);
        break;
    case NOTICE_SLOT_MOVED:
        service_move_slot(oracle->service, notice->shard,
                          fleet_node(oracle->fleet, notice->node).shard, now_ns(oracle));
        break;
    case NOTICE_FINAL_SAVE:
        note_final_save(oracle, notice);
        break;
    case NOTICE_WRITES_REFUSED:
    case NOTICE_WRITES_ALLOWED:
    case NOTICE_MIGRATE_BLOCKS:
    case NOTICE_MIGRATE_RETURNS:
    case NOTICE_STATE_OK:
    case NOTICE_STATE_FAIL:
    case NOTICE_OWNER_LEARNT:
        break;
    default:
        return;
    }
    service_review(oracle->service, fleet_node(oracle->fleet, notice->node).host, now_ns(oracle));
    review_recovery(oracle);
}

static void note_hit(struct oracle *oracle, const struct world_event *event,
                     const struct fault *fault)
{
    struct watched_host *host = &oracle->hosts[event->host];
    int node = fleet_node_on(oracle->fleet, (int)event->host);
    int change = event->kind == WORLD_FAULT_BEGAN ? 1 : -1;
    /* Loss or delay that has gone unnoticed is no part of the outage that a cut begins. */
    bool goes_on = is_stricken(host) && host->outage.open &&
                   (host->outage.suspected || host->outage.cut || !fault_cuts_off(fault));
    if (change > 0 && !goes_on && fleet_node(oracle->fleet, node).shard != NOBODY)
        host->outage = (struct outage){.open = true, .node = node, .since_ns = now_ns(oracle)};
    host->outage.crashed |= event->change == CHANGE_CRASHED;
    host->outage.cut |= fault_cuts_off(fault);
    host->outage.saving &= event->change != CHANGE_CRASHED;
    host->faults += change;
    if (change > 0) {
        host->latest = fault;
        host->latest_length_ns = event->length_ns;
    }
}

void oracle_fault(struct oracle *oracle, const struct world_event *event)
{
    const struct fault *fault = &oracle->setup->plan->faults[event->subject];
    if (!fault_impairs(fault))
        return;
    if ((int)event->host >=
        layout_members(oracle->layout)) { /* The clients themselves are cut off. */
        service_review_all(oracle->service, now_ns(oracle));
    } else {
        if (!setup_is_minor(oracle->setup, event->subject, event->length_ns))
            note_hit(oracle, event, fault);
        service_review(oracle->service, (int)event->host, now_ns(oracle));
    }
    review_recovery(oracle);
}

bool oracle_is_impaired(const struct oracle *oracle)
{
    return oracle->record.impaired;
}

bool oracle_is_harmed(const struct oracle *oracle)
{
    return oracle->record.impaired || (oracle->client && ideal_client_is_harmed(oracle->client));
}

double oracle_unserved_share(const struct oracle *oracle)
{
    return service_unserved_share(oracle->service);
}

void oracle_begin_incident(struct oracle *oracle)
{
    oracle->record.start_ns = oracle->record.restored_ns = now_ns(oracle);
    oracle->record.first_promotion_ns = oracle->record.last_promotion_ns = TIME_NEVER;
}

struct ending oracle_end_incident(struct oracle *oracle)
{
    bool recovered = !oracle->record.impaired;
    if (oracle->record.first_promotion_ns != TIME_NEVER) {
        score_duration_ns(oracle->score, REDIS_FIRST_PROMOTION_MS,
                          oracle->record.first_promotion_ns - oracle->record.start_ns);
        if (recovered)
            score_duration_ns(oracle->score, REDIS_LAST_PROMOTION_MS,
                              oracle->record.last_promotion_ns - oracle->record.start_ns);
    }
    for (int host = 0; host < oracle->layout->hosts; host++)
        oracle->hosts[host].outage.open &= oracle->hosts[host].faults > 0;
    return oracle_ending(oracle);
}

struct ending oracle_ending(const struct oracle *oracle)
{
    bool recovered = !oracle->record.impaired;
    int64_t end_ns = recovered ? oracle->record.restored_ns : now_ns(oracle);
    return (struct ending){recovered, end_ns - oracle->record.start_ns,
                           service_unserved_share(oracle->service),
                           recovered ? NULL
                                     : oracle->fleet->protocol->hindrance(
                                           oracle->fleet, service_slots_of_shard(oracle->service))};
}

/* A fault that nobody noticed must not water the share down. */
void oracle_judge_recovery(struct oracle *oracle, bool needs_repair)
{
    if (!oracle->setup->duration_ns && (oracle->record.has_suspicion || needs_repair))
        score_add(oracle->score, REDIS_UNRECOVERED_SHARE, needs_repair, 1);
    oracle->record.has_suspicion = false;
}

void oracle_collect(struct oracle *oracle)
{
    struct score *score = oracle->score;
    struct record *record = &oracle->record;
    double span_ns = (double)(now_ns(oracle) - record->collected_ns);
    int64_t fast_forwarded_ns = oracle->fleet->world->fast_forwarded_ns - record->fast_forwarded_ns;
    record->collected_ns = now_ns(oracle);
    record->fast_forwarded_ns += fast_forwarded_ns;
    if (oracle->client) {
        double late_ns = oracle->setup->late_share * (span_ns - (double)fast_forwarded_ns) +
                         oracle->setup->fast_forwarded_late_share * (double)fast_forwarded_ns;
        ideal_client_collect(oracle->client, late_ns / NS_PER_S, now_ns(oracle));
    }
    score_add(score, REDIS_OUTAGES_PER_YEAR, 0, span_ns / NS_PER_YEAR);
    add_count(oracle, REDIS_DOWNTIME_S, REDIS_DOWNTIME_S_PER_YEAR,
              service_take_downtime_s(oracle->service, now_ns(oracle)));
    for (int metric = REDIS_PFAILS; metric <= REDIS_DOWNTIME_S; metric++)
        score_add(score, metric, 0, span_ns / (double)MAX(oracle->setup->duration_ns, 1));
    for (int metric = REDIS_PFAILS_PER_YEAR; metric <= REDIS_REPAIRS_PER_YEAR; metric++)
        score_add(score, metric, 0, span_ns / NS_PER_YEAR);
    struct bus_counters bus = oracle->fleet->protocol->traffic(oracle->fleet->self);
    int senders = oracle->layout->sentinels ? oracle->layout->sentinels : oracle->layout->hosts;
    double node_s = senders * span_ns / NS_PER_S;
    score_add(score, REDIS_BUS_MESSAGES, (double)(bus.messages - record->bus.messages), node_s);
    score_add(score, REDIS_BUS_BYTES, (double)(bus.bytes - record->bus.bytes), node_s);
    score_add(score, REDIS_CROSS_ZONE_BYTES,
              (double)(bus.cross_zone_bytes - record->bus.cross_zone_bytes), 0);
    record->bus = bus;
}

void oracle_repair(struct oracle *oracle)
{
    score_add(oracle->score, REDIS_REPAIRS_PER_YEAR, 1, 0);
    oracle->record.repaired = true;
    oracle->record.fast_forwarded_ns = oracle->fleet->world->fast_forwarded_ns;
    oracle->record.bus = oracle->fleet->protocol->traffic(oracle->fleet->self);
    memset(oracle->hosts, 0, layout_members(oracle->layout) * sizeof *oracle->hosts);
    g_array_set_size(oracle->handovers, 0);
    service_reset(oracle->service, now_ns(oracle));
    review_recovery(oracle);
}

void oracle_finish(struct oracle *oracle)
{
    struct score *score = oracle->score;
    score_add(score, REDIS_UNRECOVERED_SHARE, oracle->record.impaired || oracle->record.repaired,
              1);
    if (oracle->client)
        ideal_client_finish(oracle->client, now_ns(oracle));
    if (oracle->fleet->protocol->finish)
        oracle->fleet->protocol->finish(oracle->fleet->self, oracle->setup, score);
}

struct oracle *oracle_new(const struct setup *setup, const struct fleet *fleet, struct score *score)
{
    struct oracle *oracle = g_new(struct oracle, 1);
    int64_t today_ns = world_calendar_ns(fleet->world);
    struct ideal_client *client =
        setup->demand ? NULL
                      : ideal_client_new(service_part_count(setup), setup->slo.latency_ns, score,
                                         REDIS_UNAVAILABILITY, today_ns);
    *oracle = (struct oracle){
        .setup = setup,
        .layout = &setup->layout,
        .fleet = fleet,
        .score = score,
        .hosts = g_new0(struct watched_host, layout_members(&setup->layout)),
        .client = client,
        .service = service_new(setup, fleet, client, today_ns),
        .handovers = g_array_new(FALSE, FALSE, sizeof(struct handover)),
        .record = {.collected_ns = today_ns,
                   .fast_forwarded_ns = fleet->world->fast_forwarded_ns,
                   .bus = fleet->protocol->traffic(fleet->self)},
    };
    return oracle;
}

void oracle_copy(struct oracle *to, const struct oracle *from)
{
    to->record = from->record;
    memcpy(to->hosts, from->hosts, layout_members(from->layout) * sizeof *from->hosts);
    if (to->client)
        ideal_client_copy(to->client, from->client);
    service_copy(to->service, from->service);
    g_array_append_vals(g_array_set_size(to->handovers, 0), from->handovers->data,
                        from->handovers->len);
}

void oracle_free(struct oracle *oracle)
{
    g_free(oracle->hosts);
    service_free(oracle->service);
    ideal_client_free(oracle->client);
    g_array_unref(oracle->handovers);
    g_free(oracle);
}
