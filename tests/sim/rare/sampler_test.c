/* The sampler on a system with closed forms: pairs of hosts, where a pair fails while both of its
 * hosts are down, and its leader is replaced at once when it goes down. */
#include "sim/rare/sampler.h"

#include <math.h>

#include "sim/study/outcome.h"
#include "sim/world/faults.h"
#include "tests/support/check.h"

enum { PAIRS = 3, HOSTS = 2 * PAIRS, SEEDS = 60, BATCHES = 16 };
enum { HOST_DOWN, PAIR_DOWN, TRIPLE_DOWN, LEADERS_LOST, METRICS };
#define NS_PER_HOUR (3600 * NS_PER_S)
#define NS_PER_DAY (24 * NS_PER_HOUR)

static const struct metric metrics[] = {{"host", METRIC_SHARE, .help = ""},
                                        {"pair", METRIC_SHARE, .help = ""},
                                        {"triple", METRIC_SHARE, .help = ""},
                                        {"leaders", METRIC_COUNT, .help = ""},
                                        {0}};
static const struct network_config network = {.zones = 3};

struct pairs {
    struct world *world;
    struct score *score;
    uint64_t seed;
    int leaders[PAIRS];
    double work_s;
};

static bool is_down(const struct pairs *pairs, uint32_t host)
{
    return !world_running(pairs->world, host);
}

static void *create(const void *plan, struct score *score, struct batch *batch)
{
    struct pairs *pairs = g_new(struct pairs, 1);
    *pairs = (struct pairs){world_new(&network, plan, HOSTS, NULL), score, .seed = batch->seed};
    return pairs;
}

static void destroy(void *system)
{
    world_free(((struct pairs *)system)->world);
    g_free(system);
}

static void begin(void *system, uint64_t stream)
{
    struct pairs *pairs = system;
    const struct fault_plan *plan = pairs->world->plan;
    world_free(pairs->world);
    pairs->world = world_new(&network, plan, HOSTS, NULL);
    world_seed(pairs->world, pairs->seed, stream);
    for (int pair = 0; pair < PAIRS; pair++) {
        pairs->leaders[pair] = pair;
        pairs->world->hosts[pair].zone = (uint16_t)pair;
        pairs->world->hosts[PAIRS + pair].zone = (uint16_t)((pair + 1) % PAIRS);
    }
}

static void copy(void *to, const void *from, uint64_t stream)
{
    struct pairs *clone = to;
    const struct pairs *original = from;
    world_copy(clone->world, original->world);
    world_seed(clone->world, clone->seed, stream);
    memcpy(clone->leaders, original->leaders, sizeof clone->leaders);
}

static struct world *world_of(void *system)
{
    return ((struct pairs *)system)->world;
}

static struct system_state advance(void *system, int64_t until_ns,
                                   G_GNUC_UNUSED enum arrival_plan arrival)
{
    struct pairs *pairs = system;
    struct world *world = pairs->world;
    until_ns = MIN(until_ns, faults_next_change_ns(world));
    double span_s = (double)(until_ns - world->now_ns) / NS_PER_S;
    for (uint32_t host = 0; host < HOSTS; host++) {
        bool down = is_down(pairs, host), pair = down && is_down(pairs, (host + PAIRS) % HOSTS);
        score_add(pairs->score, HOST_DOWN, down * span_s, span_s);
        score_add(pairs->score, PAIR_DOWN, pair * span_s, span_s);
        score_add(pairs->score, TRIPLE_DOWN, pair * is_down(pairs, (host + 1) % HOSTS) * span_s,
                  span_s);
    }
    for (struct world_event event; world_next(world, until_ns, &event);)
        continue;
    int lost = 0;
    for (int pair = 0; pair < PAIRS; pair++) {
        int other = (pairs->leaders[pair] + PAIRS) % HOSTS;
        if (is_down(pairs, pairs->leaders[pair]) && !is_down(pairs, other)) {
            pairs->leaders[pair] = other;
            lost++;
        }
    }
    score_add(pairs->score, LEADERS_LOST, lost == 2, span_s * NS_PER_S / NS_PER_YEAR);
    pairs->work_s += 5e-5;
    return (struct system_state){world->now_ns, pairs->work_s, .quiescent = true,
                                 .recovered = true};
}

static void do_nothing(G_GNUC_UNUSED void *system)
{
}

static int leader(const void *system, uint32_t host)
{
    return ((const struct pairs *)system)->leaders[host % PAIRS];
}

static int danger(const void *system, const uint32_t *hosts, uint32_t count)
{
    int leaders = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (is_down(system, (hosts[i] + PAIRS) % HOSTS))
            return 3;
        leaders += leader(system, hosts[i]) == (int)hosts[i];
    }
    return leaders;
}

static int64_t minor_limit_ns(G_GNUC_UNUSED const void *plan, const struct fault *fault)
{
    return fault->kind == FAULT_DELAY ? TIME_NEVER : -1;
}

static struct unseen_harm unseen(G_GNUC_UNUSED const void *plan, const struct fault *fault,
                                 G_GNUC_UNUSED double shortest_ns, G_GNUC_UNUSED double longest_ns,
                                 int metric)
{
    return (struct unseen_harm){1, fault && metric == LEADERS_LOST && fault->target == TARGET_ZONE};
}

static const struct system_type type = {create,   destroy, begin,          copy,
                                        world_of, advance, do_nothing,     do_nothing,
                                        danger,   leader,  minor_limit_ns, .unseen = unseen};

struct toy_fault {
    int kind;
    enum fault_target target;
    int64_t every_ns;
    struct distribution length;
};

static struct distribution constant(int64_t length_ns)
{
    return (struct distribution){DISTRIBUTION_CONSTANT, .scale_ns = (double)length_ns};
}

/* Most intervals must cover the true value, be narrow, and have it as their mean. */
static void check(const struct toy_fault *faults, uint32_t count, int64_t duration_ns, int metric,
                  double truth, double widest)
{
    g_autofree struct fault_config *configs = g_new0(struct fault_config, count);
    g_autofree struct fault_plan *plan = g_malloc0(sizeof *plan + count * sizeof plan->faults[0]);
    *plan = (struct fault_plan){.targets.servers = HOSTS, .zones = 3, .count = count};
    for (uint32_t i = 0; i < count; i++) {
        configs[i] =
            (struct fault_config){.every_ns = faults[i].every_ns, .duration = faults[i].length};
        plan->faults[i] = (struct fault){.config = &configs[i],
                                         .kind = faults[i].kind,
                                         .target = faults[i].target,
                                         .count = 1,
                                         .possible = faults[i].target == TARGET_ZONE ? 3 : HOSTS};
    }
    struct run_settings run = {.duration_ns = duration_ns, .precision = 0.05};
    atomic_bool abandon = false;
    int covered = 0;
    double mean = 0, width = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct sampler *sampler = sampler_new((struct sampler_setup){
            &type, plan, plan, &run, metrics, UINT64_C(1) << metric, .fast_forwards = true,
            .recovery_ns = NS_PER_S, .places_matter = metric == LEADERS_LOST});
        struct point_outcome outcome = outcome_new(metrics);
        for (uint64_t index = 0; index < BATCHES; index++) {
            struct batch *batch = batch_new(metrics, index);
            batch->seed = seed;
            batch->abandon = &abandon;
            batch->replications = duration_ns ? 8 : 0;
            batch->first_replication = (int64_t)index * batch->replications;
            sampler_run_batch(sampler, batch);
            outcome_add(&outcome, batch);
            batch_free(batch);
        }
        struct estimate estimate = tally_estimate(&outcome.tallies[metric], metrics[metric].kind);
        covered += estimate.ci_low <= truth && truth <= estimate.ci_high;
        mean += estimate.value / truth / SEEDS;
        width += (estimate.ci_high - estimate.ci_low) / 2 / truth / SEEDS;
        outcome_clear(&outcome);
        sampler_free(sampler);
    }
    print_message("covered %d of %d, mean %.4f of the truth, half-width %.4f\n", covered, SEEDS,
                  mean, width);
    assert_in_range(covered, 50, SEEDS);
    assert_true(fabs(mean - 1) < 0.25 * width);
    assert_true(width < widest);
}

/* A host is down unless a Poisson number of faults in force is 0. */
static double down_share(double length_ns, int64_t every_ns)
{
    return -expm1(-length_ns / (double)every_ns);
}

static void faults_meet_at_any_rate(G_GNUC_UNUSED void **state)
{
    const int64_t intervals_ns[] = {2 * NS_PER_HOUR, 30 * NS_PER_DAY, 100 * NS_PER_YEAR};
    for (size_t i = 0; i < G_N_ELEMENTS(intervals_ns); i++) {
        struct toy_fault crash = {FAULT_CRASH, TARGET_NODE, intervals_ns[i], constant(NS_PER_HOUR)};
        double down = down_share(NS_PER_HOUR, intervals_ns[i]);
        check(&crash, 1, 0, PAIR_DOWN, pow(down, 2), 0.3);
        check(&crash, 1, 0, TRIPLE_DOWN, pow(down, 3), 0.8);
    }
}

static void the_far_tail_counts(G_GNUC_UNUSED void **state)
{
    struct toy_fault stall = {
        FAULT_PAUSE, TARGET_NODE, NS_PER_DAY, {DISTRIBUTION_LOGNORMAL, 2e8, .shape = 2}};
    double down = down_share(distribution_mean_ns(&stall.length), NS_PER_DAY);
    check(&stall, 1, 0, HOST_DOWN, down, 0.2);
    check(&stall, 1, 0, PAIR_DOWN, down * down, 0.6);
}

static void a_harmless_fault_hides_nothing(G_GNUC_UNUSED void **state)
{
    struct toy_fault faults[] = {{FAULT_CRASH, TARGET_ZONE, 5 * NS_PER_YEAR, constant(NS_PER_HOUR)},
                                 {FAULT_DELAY, TARGET_NODE, 60 * NS_PER_S, constant(NS_PER_HOUR)},
                                 {FAULT_LOSS, TARGET_NODE, NS_PER_DAY, constant(NS_PER_S)}};
    for (uint32_t count = 1; count <= G_N_ELEMENTS(faults); count++)
        check(faults, count, 0, HOST_DOWN, down_share(NS_PER_HOUR, 5 * NS_PER_YEAR), 0.15);
}

/* The run's end cuts short the outages that begin in its last four hours. */
static void a_fixed_duration_meets_rare_faults(G_GNUC_UNUSED void **state)
{
    struct toy_fault crash = {FAULT_CRASH, TARGET_ZONE, 50 * NS_PER_YEAR,
                              constant(4 * NS_PER_HOUR)};
    check(&crash, 1, NS_PER_DAY, HOST_DOWN, down_share(4 * NS_PER_HOUR, crash.every_ns) * 22 / 24,
          0.15);
}

/* Crashes mix the leaders, so a zone holds two of them a quarter of the time. */
static void leaders_drift(G_GNUC_UNUSED void **state)
{
    struct toy_fault faults[] = {
        {FAULT_CRASH, TARGET_NODE, NS_PER_DAY, constant(NS_PER_S)},
        {FAULT_CRASH, TARGET_ZONE, 30 * NS_PER_YEAR, constant(NS_PER_HOUR)}};
    check(faults, 2, 0, LEADERS_LOST, 3 / 30.0 / 4, 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_meet_at_any_rate),
        cmocka_unit_test(the_far_tail_counts),
        cmocka_unit_test(a_harmless_fault_hides_nothing),
        cmocka_unit_test(a_fixed_duration_meets_rare_faults),
        cmocka_unit_test(leaders_drift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
