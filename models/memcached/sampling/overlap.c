#include "models/memcached/sampling/overlap.h"

#include <math.h>

#include "sim/world/faults.h"

/* How often a forced strike on one server aims at a twin of one that is down, if there is any. */
#define TWIN_CHANCE 0.75

struct overlap overlap_begin(const struct replication_plan *plan, struct world *world)
{
    return (struct overlap){.plan = plan, .world = world, .weight = 1, .forced_ns = TIME_NEVER};
}

/* A third fall within the fault, a third anywhere in the window, and a third evenly on a
 * logarithmic scale, for what happens before the clients have noticed. Divides *weight by the
 * density. */
static double draw_delay_in(struct random *random, double finest_ns, double fault_ns,
                            double window_ns, double *weight)
{
    double scales = log1p(window_ns / finest_ns);
    double unit = random_unit(random);
    const double delays_ns[] = {unit * fault_ns, unit * window_ns,
                                finest_ns * expm1(unit * scales)};
    double delay_ns = delays_ns[random_below(random, G_N_ELEMENTS(delays_ns))];
    *weight *= 3 / ((delay_ns < fault_ns) / fault_ns + 1 / window_ns +
                    1 / ((delay_ns + finest_ns) * scales));
    return delay_ns;
}

static void open_window(struct overlap *overlap)
{
    const struct deployment *deployment = overlap->plan->deployment;
    struct world *world = overlap->world;
    overlap->window_end_ns = 0;
    if (!overlap->windows_left)
        return;
    overlap->windows_left--;
    int64_t fault_ns = faults_in_force(world) ? faults_next_change_ns(world) - world->now_ns : 0;
    int64_t window_ns = fault_ns + overlap->plan->aftermath_ns;
    overlap->window_end_ns = world->now_ns + window_ns;
    overlap->weight *= 2;
    if (random_chance(&world->fault_random, 0.5))
        return;
    /* A client notices nothing sooner than its next request to the server. */
    double request_gap_ns = (double)NS_PER_S / deployment->traffic.rate_per_s *
                            deployment->clients * deployment->server_count / deployment->mirrors;
    overlap->forced_weight = overlap->weight;
    overlap->weight = 0;
    overlap->forced_ns =
        world->now_ns + (int64_t)draw_delay_in(&world->fault_random, request_gap_ns,
                                               fmax(1, (double)fault_ns), (double)window_ns,
                                               &overlap->forced_weight);
}

/* Whether a server holds the same keys as one that is down in another mirror. */
static bool is_twin(const struct deployment *deployment, const struct world *world,
                    const struct server_list *list, uint32_t node)
{
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++) {
        const struct server_list *other = deployment_list(deployment, 0, mirror);
        if (other->maps[0] == list->maps[0] && world->hosts[other->first_server + node].effects)
            return !world->hosts[list->first_server + node].effects;
    }
    return false;
}

/* Multiplies *weight by the natural chance of the server over the one that it was drawn with. */
static uint32_t draw_server(const struct deployment *deployment, struct world *world,
                            double *weight)
{
    g_autoptr(GArray) twins = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++) {
        const struct server_list *list = deployment_list(deployment, 0, mirror);
        for (uint32_t node = 0; node < list->nodes; node++)
            if (is_twin(deployment, world, list, node))
                g_array_append_val(twins, (uint32_t){list->first_server + node});
    }
    struct random *random = &world->fault_random;
    double aiming = twins->len ? TWIN_CHANCE : 0;
    uint32_t server = random_chance(random, aiming)
                          ? g_array_index(twins, uint32_t, random_below(random, twins->len))
                          : random_below(random, deployment->server_count);
    double boost = 1 - aiming;
    for (guint i = 0; i < twins->len; i++)
        if (g_array_index(twins, uint32_t, i) == server)
            boost += aiming * deployment->server_count / twins->len;
    *weight /= boost;
    return server;
}

static void force_strike(struct overlap *overlap)
{
    const struct deployment *deployment = overlap->plan->deployment;
    struct world *world = overlap->world;
    uint32_t number = random_below(&world->fault_random, deployment->plan->count);
    const struct fault *fault = &deployment->plan->faults[number];
    overlap->weight =
        overlap->forced_weight * deployment->plan->count * fault_rate_per_s(fault) / NS_PER_S;
    if (fault_is_local(fault))
        faults_strike_host(world, number, draw_server(deployment, world, &overlap->weight),
                           FAULT_DRAW_DURATION);
    else
        faults_strike(world, number, FAULT_DRAW_DURATION);
    overlap->forced_ns = TIME_NEVER;
    overlap->forced_strikes++;
    open_window(overlap);
}

void overlap_watch(struct overlap *overlap)
{
    const struct world *world = overlap->world;
    bool struck = world->strikes != overlap->strikes_seen;
    if (struck && overlap->settled) {
        overlap->settled = false;
        overlap->windows_left = overlap->plan->deployment->mirrors - 1;
        open_window(overlap);
    } else if (struck && world->now_ns < overlap->window_end_ns) {
        overlap->weight = 0;
        overlap->forced_ns = TIME_NEVER;
    } else if (world->now_ns == overlap->forced_ns) {
        force_strike(overlap);
    }
    overlap->strikes_seen = world->strikes;
}

void overlap_settle(struct overlap *overlap)
{
    overlap->settled = overlap->plan->forces_overlaps;
    overlap->weight = 1;
}

int64_t overlap_repay_ns(struct overlap *overlap)
{
    double owed_s = 0;
    for (; overlap->forced_strikes; overlap->forced_strikes--)
        owed_s += random_exponential(&overlap->world->fault_random) /
                  deployment_strikes_per_s(overlap->plan->deployment);
    return (int64_t)fmin(owed_s * NS_PER_S, 10.0 * NS_PER_YEAR);
}
