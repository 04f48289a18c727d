#include "models/redis/trial/fault_rules.h"

#include <math.h>

#include "models/client/request_path.h"
#include "models/redis/server/buffer.h"
#include "models/redis/server/costs.h"
#include "models/redis/trial/background_risk.h"
#include "models/redis/trial/metrics.h"
#include "sim/world/faults.h"

/* Silences that are sampled apart never overlap. That is right to within this share if they fill
 * no more than it of a node's time. */
#define MOST_MINOR_LOAD 0.002
/* A delay or a step of the clock under this share of every timeout changes no outcome. */
#define INERT_SHARE (1.0 / 64)
/* At worst, one in so many of a fault's samples is given a second fault of a chosen kind. */
#define SAMPLES_PER_MEETING 32
/* Of the time: a shard that is still being refilled for less than this counts as always full. */
#define NOTABLE_UNFILLED_SHARE 0.005
/* After the time of so many wipes, next to no shard still has the data that it began with. */
#define WIPES_TO_FORGET 8

int64_t fault_rules_recovery_ns(const struct setup *setup)
{
    const struct redis_settings *settings = setup->settings;
    return setup->scales.rejoin_ns + 4 * MAX(settings->node_timeout_ns, NS_PER_S) +
           settings->server.diskless_sync_delay_ns + full_sync_cost_ns(&settings->server);
}

int64_t fault_rules_background_ns(const struct redis_settings *settings)
{
    return 16 * MAX(settings->node_timeout_ns, NS_PER_S);
}

static double longest_delay_ns(const struct fault *fault)
{
    return fault->kind == FAULT_DELAY ? distribution_upper_quantile_ns(&fault->config->delay, 1e-12)
                                      : 0;
}

/* The risk while a loss or delay fault is in force, as if it were on every link. */
static struct background_risk risk_under(const struct setup *setup, const struct fault *fault)
{
    int64_t timeout_ns = settings_most_wary(setup->settings)->node_timeout_ns;
    struct network_config network = *setup->network;
    if (fault) {
        network.loss = 1 - (1 - network.loss) * (1 - fault->config->loss);
        timeout_ns -= (int64_t)fmin(4 * longest_delay_ns(fault), (double)timeout_ns - 1);
    }
    return setup->protocol->background_risk(setup, &network, timeout_ns);
}

static int64_t shortest_timeout_ns(const struct setup *setup)
{
    int64_t shortest_ns = settings_most_wary(setup->settings)->node_timeout_ns;
    return setup->demand ? MIN(shortest_ns, setup->demand->shortest_timeout_ns) : shortest_ns;
}

/* The share of a target's time that silences of up to this length fill, at most. */
static double silent_load(const struct setup *setup, double limit_ns)
{
    double load = 0;
    for (const struct fault *fault = setup->plan->faults;
         fault < setup->plan->faults + setup->plan->count; fault++) {
        const struct fault_config *config = fault->config;
        /* A node's forks, the one fault that has no targets named, take turns. */
        if (fault_silences(fault) && config->every_ns && config->target &&
            distribution_share_up_to(&config->duration, limit_ns) > 0)
            load +=
                fmin(limit_ns, distribution_mean_ns(&config->duration)) / (double)config->every_ns;
    }
    return load;
}

/* It would take four such silences in a row to raise a suspicion (R74), or two cuts with TCP's
 * back-off after each (L3). Nor may the writes meanwhile overflow a replica's buffer. */
static int64_t longest_minor_silence_ns(const struct setup *setup)
{
    const struct server_settings *server = &setup->settings->server;
    double limit_ns =
        (double)MIN(settings_most_wary(setup->settings)->node_timeout_ns, server->timeout_ns) / 4;
    double buffer_s = buffer_lasts_s(server, 0, stream_bytes_per_s(server), TIME_NEVER, 0);
    limit_ns = fmin(limit_ns, buffer_s * NS_PER_S / 2);
    return (int64_t)limit_ns;
}

/* A failover loses the writes that a cut has kept from the replica, so the two must be able to
 * meet, unless cuts add next to nothing to the mean lag. A frozen replica's kernel takes the
 * stream. */
static bool holds_up_replication(const struct setup *setup, const struct fault *fault,
                                 int64_t limit_ns)
{
    double length_ns = fmin((double)limit_ns, distribution_mean_ns(&fault->config->duration));
    double lag_ns = length_ns * length_ns / (double)fault->config->every_ns;
    return setup->demand && setup->layout.hosts > setup->layout.shards &&
           fault->kind != FAULT_PAUSE &&
           lag_ns > INERT_SHARE * distribution_mean_ns(&setup->network->rtt);
}

/* Whether it adds more than a trifle to the requests that the network makes late anyway. It is met
 * both ways, and twice over by a real request that is redirected. */
static bool delay_makes_late(const struct setup *setup, const struct fault *fault)
{
    int64_t trip_ns = setup->slo.latency_ns / (setup->demand ? 2 : 1);
    double left_ns = (double)trip_ns - 2 * longest_delay_ns(fault);
    return left_ns <= 0 || network_late_share(setup->network, (int64_t)left_ns) >
                               1e-12 + 1.05 * network_late_share(setup->network, trip_ns);
}

/* The same for a loss fault, over all of the time. */
static bool loss_makes_late(const struct setup *setup, const struct fault *fault)
{
    const struct fault_config *config = fault->config;
    double in_force =
        config->every_ns ? distribution_mean_ns(&config->duration) / (double)config->every_ns : 1;
    double loss = 1 - (1 - setup->network->loss) * (1 - config->loss);
    return in_force *
               (request_resent_late_share(loss, loss, setup->slo.latency_ns) - setup->late_share) >
           setup->protocol->metrics[REDIS_UNAVAILABILITY].negligible / 10;
}

int64_t fault_rules_minor_limit_ns(const struct setup *setup, const struct fault *fault)
{
    const struct fault_config *config = fault->config;
    if (!config->every_ns || config->stagger_ns)
        return -1;
    double inert_ns = INERT_SHARE * (double)shortest_timeout_ns(setup);
    bool may_tilt = fault_may_hit_monitors(setup->plan, fault);
    if (fault->kind == FAULT_CLOCK_STEP && may_tilt)
        inert_ns = fmin(inert_ns, (double)setup->scales.tilt_step_ns);
    if (fault->kind == FAULT_CLOCK_STEP)
        return fabs((double)config->step_ns) < inert_ns ? TIME_NEVER : -1;
    if (fault->kind == FAULT_DELAY)
        return longest_delay_ns(fault) < inert_ns && !delay_makes_late(setup, fault) ? TIME_NEVER
                                                                                     : -1;
    if (fault->kind == FAULT_LOSS) {
        double share = fault_rate_per_s(fault) * distribution_mean_ns(&config->duration) / NS_PER_S;
        bool is_safe =
            fmin(share, 1) * risk_under(setup, fault).pfails_per_year < NEGLIGIBLE_PER_YEAR;
        return is_safe && !setup->demand && !loss_makes_late(setup, fault) ? TIME_NEVER : -1;
    }
    if (!fault_silences(fault))
        return -1;
    int64_t limit_ns = longest_minor_silence_ns(setup);
    if (fault->kind == FAULT_PAUSE && may_tilt)
        limit_ns = MIN(limit_ns, setup->scales.tilt_stall_ns);
    if (holds_up_replication(setup, fault, limit_ns))
        return -1;
    return !config->target || silent_load(setup, (double)limit_ns) < MOST_MINOR_LOAD ? limit_ns
                                                                                     : -1;
}

/* The chance, at most, that an occurrence makes the fleet replace a primary or need a repair. */
static double upset_chance(const struct setup *setup, const struct fault *fault, double longest_ns,
                           bool suspicion_is_enough)
{
    double timeout_ns = (double)settings_most_wary(setup->settings)->node_timeout_ns;
    if (!fault || fault_degrades(fault)) {
        struct background_risk risk = risk_under(setup, fault);
        double per_year = suspicion_is_enough ? risk.pfails_per_year : risk.failovers_per_year;
        double span_ns =
            fault ? longest_ns + timeout_ns : (double)fault_rules_background_ns(setup->settings);
        return per_year > 0 ? fmin(1, per_year * span_ns / NS_PER_YEAR) : 0;
    }
    if (fault->kind == FAULT_CLOCK_STEP)
        return fabs((double)fault->config->step_ns) > timeout_ns / 2;
    /* A frozen node answers as soon as it wakes (R74), but after a cut TCP may go on backing off.
     */
    if (fault_silences(fault) && !fault->config->stagger_ns)
        return longest_ns > (fault->kind == FAULT_PAUSE ? timeout_ns : timeout_ns / 2);
    return 1;
}

static bool hits_several(const struct fault *fault)
{
    return fault && (fault->count > 1 || fault_targets_groups(fault));
}

static bool can_fail_over_falsely(const struct setup *setup, const struct fault *fault,
                                  double shortest_ns)
{
    const struct redis_settings *settings = setup->settings;
    if (setup->layout.hosts == setup->layout.shards)
        return false;
    /* Whatever makes a replica resync makes its primary fork. */
    if (!fault || fork_cost_ns(&settings->server) > settings->node_timeout_ns)
        return true;
    if (fault->kind == FAULT_CRASH || fault_is_action(fault) || fault->target == TARGET_REPLICA)
        return false;
    /* Nodes that were cut off together accuse each other once they are back. */
    return hits_several(fault) || shortest_ns <= (double)settings->false_failover_within_ns;
}

/* The faults that may have a node's replicas cut off when another fault hits it. */
struct overlap {
    /* Few samples are made to meet one on every replica, and each stands for the chance of that. */
    double weight;
    double lasting_ns;
};

/* The same, for a meeting with one fault on a server or, with `on_sentinel`, on a sentinel. */
static struct overlap overlap_on_one(const struct setup *setup, bool on_sentinel)
{
    double load = 0, lasting_ns = 0;
    double run_ns = setup->duration_ns ? (double)setup->duration_ns : INFINITY;
    for (const struct fault *other = setup->plan->faults;
         other < setup->plan->faults + setup->plan->count; other++) {
        const struct fault_config *config = other->config;
        bool hits = on_sentinel ? fault_may_hit_monitors(setup->plan, other)
                                : other->target != TARGET_MONITOR;
        if (!hits || !config->every_ns || !fault_cuts_off(other) || fault_is_for_good(other))
            continue;
        load += fmin(distribution_mean_ns(&config->duration), run_ns) / (double)config->every_ns;
        lasting_ns = fmax(lasting_ns, distribution_quantile_ns(&config->duration, 0.99));
    }
    return (struct overlap){fmin(1, SAMPLES_PER_MEETING * load), fmin(lasting_ns, run_ns)};
}

static struct overlap overlap_on_replicas(const struct setup *setup, const struct fault *fault)
{
    int replicas = setup->layout.hosts / setup->layout.shards - 1;
    if (!fault || !fault->config->every_ns || !fault_cuts_off(fault) || !replicas || setup->exact ||
        fault->target == TARGET_MONITOR)
        return (struct overlap){0};
    struct overlap one = overlap_on_one(setup, false);
    return (struct overlap){pow(one.weight, replicas), one.lasting_ns};
}

/* Likewise for the faults that leave a lost primary too few sentinels to replace it. */
static struct overlap overlap_on_sentinels(const struct setup *setup, const struct fault *fault)
{
    if (!setup->sentinel || !fault || !fault->config->every_ns || !fault_cuts_off(fault) ||
        setup->exact)
        return (struct overlap){0};
    int spare = setup->layout.sentinels - setup->voters_needed;
    struct overlap sentinel = overlap_on_one(setup, true);
    struct overlap last = fault->target == TARGET_MONITOR ? overlap_on_one(setup, false) : sentinel;
    return (struct overlap){pow(sentinel.weight, spare) * last.weight, last.lasting_ns};
}

static double overlap_outage_ns(struct overlap overlap, double longest_ns)
{
    return fmin(longest_ns, overlap.lasting_ns) * overlap.weight;
}

/* Requests may fail although the fleet notices nothing. They do so one by one, unless a shard is
 * down or they queue behind each other. What is scripted may stop every shard for one more outage,
 * or leave the clients without one shard for good. */
static struct unseen_harm unseen_errors(const struct setup *setup, const struct fault *fault,
                                        bool is_scripted, bool upsets, double outage_ns)
{
    const struct demand *demand = setup->demand;
    double run_ns = setup->duration_ns ? (double)setup->duration_ns : INFINITY;
    bool queues =
        fault ? demand->requests->service_time.kind != DISTRIBUTION_ABSENT : demand->may_overload;
    outage_ns = fmin(outage_ns, run_ns);
    double span_ns = is_scripted        ? fmax(outage_ns, run_ns / setup->layout.shards)
                     : upsets || queues ? outage_ns / setup->layout.shards
                                        : 0;
    return (struct unseen_harm){
        (double)demand->weight * fmax(1, demand->traffic.rate_per_s * span_ns / NS_PER_S), 1};
}

/* No shorter silence fails a request. An ideal client with no timeout waits for none at all. */
static double least_failing_silence_ns(const struct setup *setup)
{
    const struct client_settings *client = &setup->demand->client;
    bool fails_at_once = client->routing == ROUTING_IDEAL && !client->timeouts.attempt_ns &&
                         (!client->timeouts.deadline_ns || client->deadline_between_attempts);
    return fails_at_once ? 0 : (double)shortest_timeout_ns(setup) / 2;
}

/* Whether requests may be bad although the fleet notices nothing. */
static bool can_make_late(const struct setup *setup, const struct fault *fault, double longest_ns)
{
    double latency_ns = (double)setup->slo.latency_ns;
    if (!setup->demand)
        return fault &&
               (fault->kind == FAULT_DELAY ? delay_makes_late(setup, fault)
                                           : fault_silences(fault) && longest_ns > latency_ns);
    if (fault && fault_silences(fault))
        return longest_ns >= fmin(latency_ns / 2, least_failing_silence_ns(setup));
    return fault || !setup->fast_forwards || setup->lossy;
}

/* Bad requests are counted one by one with a workload, and in seconds without one. */
static struct unseen_harm unseen_bad_requests(const struct setup *setup, const struct fault *fault,
                                              double longest_ns, double outage_ns, bool is_scripted,
                                              double chance)
{
    bool is_late = can_make_late(setup, fault, longest_ns);
    double timeout_ns = (double)settings_most_wary(setup->settings)->node_timeout_ns;
    if (setup->demand)
        return is_late || chance > 0
                   ? unseen_errors(setup, fault, is_scripted, chance == 1, outage_ns)
                   : (struct unseen_harm){0};
    if (is_late && chance == 0)
        return (struct unseen_harm){fmin(longest_ns, timeout_ns) / NS_PER_S / setup->layout.shards,
                                    1};
    if (hits_several(fault) || outage_ns > timeout_ns)
        return (struct unseen_harm){outage_ns / NS_PER_S, chance};
    /* One more failover costs a shard its timeout, and the others the second from FAIL to the
     * promotion if they need full coverage (R32, R41). */
    return (struct unseen_harm){timeout_ns / NS_PER_S / setup->layout.shards +
                                    setup->settings->require_full_coverage,
                                chance};
}

static bool restarts_empty(const struct setup *setup, const struct fault *fault)
{
    const struct server_settings *server = &setup->settings->server;
    bool persists = server->append_only || server->save.count;
    return fault && fault->kind == FAULT_CRASH && !fault_is_for_good(fault) &&
           fault->config->comeback > (persists ? COMEBACK_FSYNCED : COMEBACK_WITH_DATA);
}

static bool may_beat_failover(const struct setup *setup, const struct fault *fault,
                              double shortest_ns)
{
    return fault->target != TARGET_REPLICA &&
           (shortest_ns < 2 * (double)setup->settings->node_timeout_ns ||
            setup->layout.hosts == setup->layout.shards);
}

int64_t fault_rules_refill_ns(const struct setup *setup)
{
    const struct server_settings *server = &setup->settings->server;
    double wipes_per_s = 0;
    for (const struct fault *fault = setup->plan->faults;
         fault < setup->plan->faults + setup->plan->count; fault++) {
        const struct fault_config *config = fault->config;
        if (restarts_empty(setup, fault) && fault_config_recurs(config) &&
            may_beat_failover(setup, fault, distribution_quantile_ns(&config->duration, 0.1)))
            wipes_per_s += NS_PER_S / (double)MAX(config->every_ns, config->period_ns);
    }
    if (!server->keys || server->writes_per_s <= 0)
        return 0;
    double refill_s = (double)server->keys / server->writes_per_s;
    return refill_s * wipes_per_s < NOTABLE_UNFILLED_SHARE
               ? 0
               : (int64_t)(fmin(refill_s, WIPES_TO_FORGET / wipes_per_s) * NS_PER_S);
}

/* A primary that restarts empty wipes its shard if it is back before a failover, or if no replica
 * can take over. In a steady state that loses a write for every key. */
static double unseen_wiped_writes(const struct setup *setup, const struct fault *fault,
                                  double shortest_ns)
{
    if (setup->duration_ns || !restarts_empty(setup, fault))
        return 0;
    return (double)setup->settings->server.keys * (may_beat_failover(setup, fault, shortest_ns)
                                                       ? 1
                                                       : overlap_on_replicas(setup, fault).weight);
}

/* A cut that upsets nothing loses the writes that it held up only if it meets a failover. Few of
 * its samples are made to, and each of those stands for the chance of that. */
static struct unseen_harm unseen_losses(const struct setup *setup, const struct fault *fault,
                                        double shortest_ns, double longest_ns, double upset_chance)
{
    double sample = setup->demand ? (double)setup->demand->weight : 1;
    if (upset_chance > 0 || !fault || !fault_silences(fault) ||
        !holds_up_replication(setup, fault, (int64_t)longest_ns))
        return (struct unseen_harm){fmax(sample, unseen_wiped_writes(setup, fault, shortest_ns)),
                                    upset_chance};
    const struct redis_settings *settings = setup->settings;
    double failovers_per_s = 0;
    for (const struct fault *other = setup->plan->faults;
         other < setup->plan->faults + setup->plan->count; other++)
        if (other->config->every_ns && fault_cuts_off(other))
            failovers_per_s += fault_rate_per_s(other) *
                               distribution_share_above(&other->config->duration,
                                                        (double)settings->node_timeout_ns);
    double meetings = failovers_per_s * (double)fault_rules_recovery_ns(setup) / NS_PER_S;
    double writes =
        fmin(settings->server.writes_per_s * longest_ns / NS_PER_S, (double)settings->server.keys);
    return (struct unseen_harm){writes * fmin(1, SAMPLES_PER_MEETING * meetings), 1};
}

/* `outage_ns` is the outage that one unseen outcome adds. */
static struct unseen_harm unseen_with_outage(const struct setup *setup, const struct fault *fault,
                                             double shortest_ns, double longest_ns,
                                             double outage_ns, int metric)
{
    double chance = upset_chance(setup, fault, longest_ns, false);
    bool is_scripted =
        fault ? !fault->config->every_ns && setup->duration_ns : setup->reshard != NULL;
    chance = is_scripted ? 1 : chance;
    switch (metric) {
    case REDIS_PFAILS:
    case REDIS_PFAILS_PER_YEAR:
        return (struct unseen_harm){1, upset_chance(setup, fault, longest_ns, true)};
    case REDIS_FALSE_FAILOVERS:
    case REDIS_FALSE_FAILOVERS_PER_YEAR:
        return (struct unseen_harm){can_fail_over_falsely(setup, fault, shortest_ns), chance};
    case REDIS_DOWNTIME_S:
    case REDIS_DOWNTIME_S_PER_YEAR:
    case REDIS_CLIENT_OUTAGE_S:
    case REDIS_CLIENT_OUTAGE_S_PER_YEAR:
        return (struct unseen_harm){outage_ns / NS_PER_S, chance};
    case REDIS_REQUEST_ERROR_RATE:
        if (!setup->demand || (!fault && setup->fast_forwards && !setup->lossy) ||
            (fault && fault_silences(fault) && longest_ns < least_failing_silence_ns(setup)))
            return (struct unseen_harm){0};
        return unseen_errors(setup, fault, is_scripted, chance == 1, outage_ns);
    case REDIS_UNAVAILABILITY:
        return unseen_bad_requests(setup, fault, longest_ns, outage_ns, is_scripted, chance);
    case REDIS_SLO_MISS_SHARE:
        return (struct unseen_harm){fmin(1, outage_ns / NS_PER_S / slo_budget_s(&setup->slo)),
                                    chance};
    case REDIS_OUTAGES_PER_YEAR:
        return (struct unseen_harm){1, can_make_late(setup, fault, longest_ns) ? 1 : chance};
    case REDIS_LOST_WRITES:
    case REDIS_LOST_WRITES_PER_YEAR:
        return unseen_losses(setup, fault, shortest_ns, longest_ns, chance);
    default:
        return (struct unseen_harm){1, chance};
    }
}

/* A low guess at the outages that the other faults cause, for each time that this one hits. */
static double others_outage_ns(const struct setup *setup, const struct fault *fault,
                               double timeout_ns)
{
    enum { QUANTILES = 64 };
    double outage_ns = 0;
    for (const struct fault *other = setup->plan->faults;
         other < setup->plan->faults + setup->plan->count; other++) {
        const struct fault_config *config = other->config;
        bool hits_primary = other->target == TARGET_PRIMARY || other->target == TARGET_NODE ||
                            other->target == TARGET_MACHINE || other->target == TARGET_ZONE;
        if (other == fault || !hits_primary || !config->every_ns || !fault_cuts_off(other) ||
            other->is_planned || config->clients)
            continue;
        for (int i = 0; i < QUANTILES; i++) {
            double length_ns =
                fault_is_for_good(other)
                    ? timeout_ns
                    : fmin(timeout_ns,
                           distribution_quantile_ns(&config->duration, (i + 0.5) / QUANTILES));
            outage_ns += fmax(0, length_ns - (double)setup->slo.latency_ns) / QUANTILES *
                         (double)fault->config->every_ns / (double)config->every_ns;
        }
    }
    return outage_ns;
}

/* One that could add a twentieth to all outages is allowed for in full, and one that could add
 * less in proportion. It ends with the fault at the latest. */
static double unseen_failover_delay_ns(const struct setup *setup, const struct fault *fault,
                                       double longest_ns, double timeout_ns)
{
    if (!setup->protocol->failover_delay || !fault || !fault_impairs(fault) ||
        fault->target == TARGET_REPLICA || fault->target == TARGET_MONITOR ||
        setup->layout.hosts == setup->layout.shards)
        return 0;
    struct failover_delay delay = setup->protocol->failover_delay(setup, fault);
    double length_ns = fmin(delay.length_ns, fmax(longest_ns - timeout_ns, 0));
    return length_ns * fmin(1, 20 * delay.chance * length_ns /
                                   (timeout_ns + others_outage_ns(setup, fault, timeout_ns)));
}

struct unseen_harm fault_rules_unseen(const struct setup *setup, const struct fault *fault,
                                      double shortest_ns, double longest_ns, int metric)
{
    if (fault && setup_is_inert(setup, (uint32_t)(fault - setup->plan->faults)))
        return (struct unseen_harm){0};
    double timeout_ns = (double)settings_most_wary(setup->settings)->node_timeout_ns;
    double outage_ns = timeout_ns + unseen_failover_delay_ns(setup, fault, longest_ns, timeout_ns);
    return unseen_with_outage(setup, fault, shortest_ns, longest_ns, outage_ns, metric);
}

/* A long fault that meets others on every replica, or on too many sentinels. */
struct unseen_meeting fault_rules_unseen_meeting(const struct setup *setup,
                                                 const struct fault *fault, double shortest_ns,
                                                 double longest_ns, int metric)
{
    struct overlap overlap = overlap_on_replicas(setup, fault);
    struct overlap of_votes = overlap_on_sentinels(setup, fault);
    if (overlap_outage_ns(of_votes, longest_ns) > overlap_outage_ns(overlap, longest_ns))
        overlap = of_votes;
    double outage_ns = overlap_outage_ns(overlap, longest_ns);
    if (outage_ns <= (double)settings_most_wary(setup->settings)->node_timeout_ns)
        return (struct unseen_meeting){0};
    return (struct unseen_meeting){
        unseen_with_outage(setup, fault, shortest_ns, longest_ns, outage_ns, metric).size,
        overlap.weight};
}
