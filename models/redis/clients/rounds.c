/* rounds.c: how the clients recover whose requests the sample leaves out.
 *
 * Each client sends too little of the sample to learn as soon as a real one would. But a client
 * learns only from requests that meet trouble or a redirect, and from a few of those as much as
 * from thousands. So while any client's map of a shard leads to the wrong host, there are rounds.
 * In each, a client sends that host one request if the real one would send any between two
 * rounds. These requests are counted nowhere. */
#include <math.h>

#include "models/redis/clients/state.h"
#include "sim/world/faults.h"

/* Rounds are closest just after a change, and then this many fit into the time since. */
enum { VISITS_PER_EVENT = 2 }; /* In the measure of work. */
enum { ROUNDS_PER_AGE = 4 };
#define SHORTEST_GAP_NS (20 * NS_PER_MS)
#define LONGEST_GAP_NS NS_PER_S

#define ON(name) ATTEMPT_ERROR_BIT(ATTEMPT_##name)

static void plan_round(struct application *application, int64_t gap_ns)
{
    struct rounds *rounds = &application->rounds;
    application_cancel(application, rounds->next);
    rounds->next = application_plan(
        application, MAX(application->world->now_ns + gap_ns, application->stepping_ns), STEP_ROUND,
        0);
}

bool rounds_begin(struct application *application)
{
    struct rounds *rounds = &application->rounds;
    if (!application->demand->has_rounds)
        return false;
    if (!rounds->next) {
        topology_pass_refreshes(application, 0);
        rounds->last_calendar_ns = world_calendar_ns(application->world);
    }
    memset(rounds->settled, 0, application->demand->shards * sizeof *rounds->settled);
    rounds->changed_ns = application->world->now_ns;
    plan_round(application, 0);
    return true;
}

/* A stall that ends before any timeout is the same to every client, and the sample times it. */
static bool stalls_briefly(const struct application *application, uint32_t number, int host)
{
    return topology_stalls_briefly(application, number, host, application->rounds.changed_ns,
                                   TIME_NEVER);
}

static bool is_cut_off(const struct application *application, uint32_t number, int host)
{
    return connections_are_lost(&application->clients[number], host) ||
           topology_is_astray(application, number, host) ||
           (!topology_is_reachable(application, number, host) &&
            !stalls_briefly(application, number, host));
}

static bool meets_trouble(struct application *application, uint32_t number, int host)
{
    return is_cut_off(application, number, host) &&
           !reconnecting_detours(application, number, host);
}

/* The outage gets the sample's lag added, which these times do not need. */
static void stamp_trouble(struct application *application, double ago_ns)
{
    double at_ns = (double)world_calendar_ns(application->world) - ago_ns;
    if (at_ns >= (double)application->rounds.last_calendar_ns)
        application->last_trouble_ns =
            MAX(application->last_trouble_ns, (int64_t)at_ns - application->demand->lag_ns);
}

void rounds_leave(struct application *application, uint32_t number, int shard, int host)
{
    if (application->rounds.next && shard != NOBODY && shard < application->demand->shards &&
        host != NOBODY && meets_trouble(application, number, host))
        stamp_trouble(application, random_exponential(&application->random) * NS_PER_S /
                                       topology_unsampled_of(application, number, shard, host));
}

/* Whether one more request could only wait, as others already do. */
static bool would_only_wait(const struct application *application,
                            const struct connections *connections)
{
    return connections->unsampled_ns < TIME_NEVER ||
           (!(application->settings->refresh_on & ON(TIMEOUT)) &&
            (connections->dials || connections->stalled));
}

/* Whether one more request, with all its retries, could only fail and teach the client nothing. */
static bool would_only_fail(struct application *application, uint32_t number, int host)
{
    const struct client_settings *settings = application->settings;
    return !(settings->refresh_on & (ON(DISCONNECT) | ON(POOL_TIMEOUT))) &&
           !settings->retries_at_random && !settings->queues_while_disconnected &&
           connections_fail_untried(application, number, host);
}

/* When the first request of such a rate comes after `from_ns`; TIME_NEVER if that is for a later
 * round to draw. */
static int64_t first_request_ns(struct application *application, int64_t from_ns, double per_s)
{
    double at_ns = (double)from_ns + random_exponential(&application->random) * NS_PER_S / per_s;
    return at_ns < (double)(application->world->now_ns + application->rounds.gap_ns)
               ? (int64_t)at_ns
               : TIME_NEVER;
}

static void send_at(struct application *application, uint32_t number, int shard, int host,
                    int64_t at_ns)
{
    bool writes =
        random_chance(&application->random, mix_write_share(&application->demand->traffic.mix));
    call_begin_in_round(application, number, shard, host, writes, at_ns);
}

/* A host may redirect for only a moment before it stops, so such a request has its true time. */
static void send_if_due(struct application *application, uint32_t number, int shard, int host,
                        double elapsed_s)
{
    int64_t now_ns = application->world->now_ns;
    double per_s = topology_unsampled_of(application, number, shard, host);
    if (!meets_trouble(application, number, host)) {
        int64_t at_ns = first_request_ns(application, now_ns, per_s);
        if (at_ns < TIME_NEVER)
            send_at(application, number, shard, host, at_ns);
        return;
    }
    if (random_exponential(&application->random) >= per_s * elapsed_s)
        return;
    stamp_trouble(application, 0);
    const struct connections *connections = connections_of(application, number, host);
    if (would_only_wait(application, connections))
        return;
    if (connections->prompts_refreshes) /* An earlier request has just failed too. */
        topology_refresh(application, number, host);
    else if (!would_only_fail(application, number, host))
        send_at(application, number, shard, host, now_ns);
}

/* Returns whether the client has anything to learn about the shard. */
static bool visit_shard(struct application *application, uint32_t number, int shard,
                        int true_primary, double elapsed_s)
{
    int hosts[MOST_REPLICAS + 2] = {application->clients[number].host_of_shard[shard]};
    int primary = hosts[0], count = 1;
    if (primary == NOBODY) {
        call_begin_in_round(application, number, shard, NOBODY, false, application->world->now_ns);
        return true;
    }
    if (application->settings->read_from != READ_PRIMARY)
        count += replica_reads_choices(application, number, application_zone(application, number),
                                       primary, hosts + 1);
    bool is_stale = primary != true_primary;
    bool is_wrong = false;
    for (int i = 0; i < count; i++) {
        if ((i && hosts[i] == primary) || !(is_stale || is_cut_off(application, number, hosts[i])))
            continue;
        is_wrong = true;
        send_if_due(application, number, shard, hosts[i], elapsed_s);
    }
    return is_wrong;
}

/* CLUSTERDOWN can be over in a millisecond, so a request that may get it has its true time. */
static void ask_another_shard(struct application *application, uint32_t number, int wrong_shard)
{
    const struct demand *demand = application->demand;
    struct client *client = &application->clients[number];
    int64_t now_ns = application->world->now_ns;
    double per_s =
        demand_unsampled_per_s(demand, number) * (1 - demand->of_shard[wrong_shard].share);
    int64_t from_ns = MAX(now_ns, client->drawn_until_ns);
    int64_t at_ns = first_request_ns(application, from_ns, per_s);
    client->drawn_until_ns = MAX(from_ns, MIN(at_ns, now_ns + application->rounds.gap_ns));
    if (at_ns == TIME_NEVER)
        return;
    int shard = (wrong_shard + 1 + (int)random_below(&application->random, demand->shards - 1)) %
                demand->shards;
    call_begin_in_round(application, number, shard, client->host_of_shard[shard], false, at_ns);
}

/* A client's other requests matter in two ways. They may get CLUSTERDOWN, and they start its
 * periodic refresh. */
static void visit_the_rest(struct application *application, uint32_t number, int wrong_shard)
{
    const struct client_settings *settings = application->settings;
    if (settings->refresh_on & ON(CLUSTERDOWN) && application->demand->shards > 1)
        ask_another_shard(application, number, wrong_shard);
    if (!settings->refresh_every_ns)
        return;
    int64_t due_ns = application->clients[number].refreshed_ns + settings->refresh_every_ns + 1;
    int64_t at_ns = first_request_ns(application, MAX(due_ns, application->world->now_ns),
                                     demand_unsampled_per_s(application->demand, number));
    if (at_ns < TIME_NEVER)
        application_plan(application, at_ns, STEP_REFRESH_DUE, number);
}

void rounds_take(struct application *application)
{
    const struct demand *demand = application->demand;
    struct rounds *rounds = &application->rounds;
    int64_t today_ns = world_calendar_ns(application->world);
    double elapsed_s = (double)(today_ns - rounds->last_calendar_ns) / NS_PER_S;
    rounds->last_calendar_ns = today_ns;
    rounds->gap_ns = CLAMP((application->world->now_ns - rounds->changed_ns) / ROUNDS_PER_AGE,
                           SHORTEST_GAP_NS, LONGEST_GAP_NS);
    g_autofree int *owners = application_true_primaries(application);
    g_autofree int *wrong_shard_of = g_new(int, demand->clients);
    for (uint32_t number = 0; number < demand->clients; number++)
        wrong_shard_of[number] = NOBODY;
    bool goes_on = false;
    for (int shard = 0; shard < demand->shards; shard++) {
        if (rounds->settled[shard])
            continue;
        rounds->settled[shard] = true;
        application->world->events += demand->clients / VISITS_PER_EVENT;
        for (uint32_t number = 0; number < demand->clients; number++)
            if (world_running(application->world, application_host(application, number)) &&
                visit_shard(application, number, shard, owners[shard], elapsed_s)) {
                wrong_shard_of[number] = shard;
                rounds->settled[shard] = false;
                goes_on = true;
            }
    }
    for (uint32_t number = 0; number < demand->clients; number++)
        if (wrong_shard_of[number] != NOBODY)
            visit_the_rest(application, number, wrong_shard_of[number]);
    if (goes_on)
        plan_round(application, rounds->gap_ns);
    else
        rounds->next = rounds->gap_ns = 0;
}
