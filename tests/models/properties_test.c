/* What any right sampler must do, on random scenarios with faults from one a minute to one a
 * century. Nothing here leans on --exact, which would never meet the rare ones.
 * docs/methods/statistics.md has the method, and agreement.h the arguments. */
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

#include "tests/support/agreement.h"
#include "tests/support/check.h"
#include "tests/support/random_scenario.h"

#define YEAR_S (365.25 * DAY_S)
#define CENTURY_S (100 * YEAR_S)
#define ANY_RATE ((struct gaps){60, CENTURY_S})
#define RUN "max-batches: 8, precision: 25%"

/* One scenario of one property. */
struct example {
    uint64_t number;
    enum family family;
    struct random random;
    struct agreement *agreement;
};

#define PICK(example, choices) (choices)[random_below(&(example)->random, G_N_ELEMENTS(choices))]

/* Compares the metrics that match a pattern. */
static void compare(struct example *example, const struct random_scenario *changed,
                    const struct random_scenario *original, const char *metrics)
{
    g_autofree char *changed_text = random_scenario_text(changed, RUN);
    g_autofree char *original_text = random_scenario_text(original, RUN);
    struct simulation one = selection_run(changed_text, 2 * example->number, false);
    struct simulation other = selection_run(original_text, 2 * example->number + 1, false);
    const struct metric *all = one.scenario->model->metrics;
    for (size_t i = 0; all[i].name; i++)
        if (g_regex_match_simple(metrics, all[i].name, 0, 0))
            agreement_compare_metric(example->agreement, example->number, &one, &other, i);
    simulation_free(&one);
    simulation_free(&other);
}

#define RATES "_per_year$|_rate$|^unavailability$"
#define ANSWERS RATES "|^(downtime_s|failovers|false_failovers|lost_writes|promotion_ms)$"

/* With at least one fault that recurs, which comes first. */
static struct random_scenario draw(struct example *example, struct gaps gaps)
{
    struct random_scenario scenario;
    do
        scenario = random_scenario(example->family, random_bits(&example->random), gaps);
    while (!scenario.faults[0].every_s);
    return scenario;
}

static void add_a_harmless_fault(struct example *example)
{
    static const struct {
        const char *kind;
        double shortest_gap_s;
    } faults[] = {
        {"delay, delay: 1us, target: node, for: 10s", 60},
        {"clock-step, by: 1us, target: node, for: 1s", 60},
        {"pause, target: node, for: 1us", YEAR_S},
        {"blackhole, target: zone, for: 1us", YEAR_S},
        /* Too long to be sampled apart, but too brief for a suspicion. */
        {"pause, target: replica, for: 900ms", 3600},
    };
    struct random_scenario original = draw(example, ANY_RATE), changed = original;
    bool has_idle_replicas =
        family_is_redis(example->family) && !strstr(original.system, "workload");
    uint32_t choice = random_below(&example->random, G_N_ELEMENTS(faults) - !has_idle_replicas);
    struct gaps gaps = {faults[choice].shortest_gap_s, CENTURY_S};
    g_autoptr(GString) kind = g_string_new(faults[choice].kind);
    if (!family_is_redis(example->family)) /* Only its clients have clocks that matter. */
        g_string_replace(kind, "by: 1us, target: node", "by: 1us, target: client", 1);
    random_scenario_add_fault(&changed, kind->str, gaps_draw_s(gaps, &example->random));
    compare(example, &changed, &original, ANSWERS);
}

static void split_a_fault(struct example *example)
{
    static const double shares[] = {0.5, 0.1, 0.01};
    struct random_scenario original = draw(example, ANY_RATE), changed = original;
    double share = PICK(example, shares);
    original.faults[0].every_s = changed.faults[0].every_s =
        fmin(original.faults[0].every_s, share * CENTURY_S);
    random_scenario_add_fault(&changed, original.faults[0].kind,
                              original.faults[0].every_s / share);
    changed.faults[0].every_s /= 1 - share;
    compare(example, &changed, &original, ANSWERS);
}

static void reorder_the_faults(struct example *example)
{
    struct random_scenario original;
    do
        original = draw(example, ANY_RATE);
    while (original.fault_count < 2);
    struct random_scenario changed = original;
    for (int i = 0; i < original.fault_count; i++)
        changed.faults[i] = original.faults[original.fault_count - 1 - i];
    compare(example, &changed, &original, ANSWERS);
}

/* A failover may do good, by moving a primary off a bad host or out of a crowded zone. So Redis
 * gets a stall that is too brief for one. */
static void add_a_harmful_fault(struct example *example)
{
    static const char *const stalls[] = {"pause, target: primary, for: 300ms",
                                         "pause, target: zone, for: 900ms"};
    static const char *const outages[] = {"crash, target: node, for: 5s",
                                          "blackhole, target: zone, for: 20s"};
    struct random_scenario original = draw(example, ANY_RATE), changed = original;
    random_scenario_add_fault(
        &changed, family_is_redis(example->family) ? PICK(example, stalls) : PICK(example, outages),
        gaps_draw_s(ANY_RATE, &example->random));
    example->agreement->may_exceed = true;
    compare(example, &changed, &original, "^downtime_s|^key_error_rate$");
}

/* Whether what earlier faults left behind matters for longer than a run can last. */
static bool has_long_memory(const struct random_scenario *scenario)
{
    g_autofree char *text = random_scenario_text(scenario, RUN);
    if (strstr(text, "redis-sentinel"))
        return g_regex_match_simple("target: (zone|node-0|machine)", text, 0, 0);
    return g_regex_match_simple("target: (zone|node-0)|lettuce-6|replicas: 2", text, 0, 0) &&
           strstr(text, "redis-cluster");
}

static void give_a_long_duration(struct example *example)
{
    example->family = family_is_sentinel(example->family) ? SENTINEL_STEADY
                      : family_is_redis(example->family)  ? REDIS_STEADY
                                                          : MEMCACHED_STEADY;
    struct random_scenario steady;
    do
        steady = draw(example, (struct gaps){DAY_S, CENTURY_S});
    while (has_long_memory(&steady));
    struct random_scenario timed = steady;
    timed.duration_s = 10 * DAY_S;
    compare(example, &timed, &steady, RATES "|^promotion_ms$");
}

/* A lognormal length; a constant one if `spread`, the ratio of its p99 to its median, is 1. */
struct outage {
    double every_s, median_s, spread;
};
struct outages {
    int count;
    struct outage items[MOST_RANDOM_FAULTS];
};

/* The mean of the lesser of a length and a limit. */
static double mean_length_s(struct outage outage, double limit_s)
{
    if (outage.spread == 1)
        return fmin(outage.median_s, limit_s);
    double sigma = log(outage.spread) / gsl_cdf_ugaussian_Pinv(0.99);
    double score = log(limit_s / outage.median_s) / sigma;
    return outage.median_s * exp(sigma * sigma / 2) * gsl_cdf_ugaussian_P(score - sigma) +
           limit_s * gsl_cdf_ugaussian_Q(score);
}

/* The faults on a host are an M/G/infinity queue, so the number in force is Poisson. */
static double down_chance(const struct outages *outages, double at_s)
{
    double load = 0;
    for (int i = 0; i < outages->count; i++)
        load += mean_length_s(outages->items[i], at_s) / outages->items[i].every_s;
    return -expm1(-load);
}

/* The share of the time in which all of so many hosts are down. */
static double down_share(const struct outages *outages, int hosts, double duration_s)
{
    enum { STEPS = 20000 };
    if (!duration_s)
        return pow(down_chance(outages, 20 * YEAR_S), hosts);
    double sum = 0;
    for (int step = 0; step < STEPS; step++)
        sum += pow(down_chance(outages, (step + 0.5) / STEPS * duration_s), hosts);
    return sum / STEPS;
}

static struct outages add_outages(struct example *example, struct random_scenario *scenario,
                                  const char *kind)
{
    static const double spreads[] = {1, 10, 100};
    struct outages outages = {.count = 1 + (int)random_below(&example->random, 3)};
    double shortest_gap_s = CENTURY_S;
    for (struct outage *each = outages.items; each < outages.items + outages.count; each++) {
        each->every_s = gaps_draw_s(ANY_RATE, &example->random);
        each->spread = PICK(example, spreads);
        struct gaps lengths_ms = {10, fmin(each->every_s / 50, 3600) * 1000 / sqrt(each->spread)};
        each->median_s = gaps_draw_s(lengths_ms, &example->random) / 1000;
        g_autofree char *text =
            each->spread == 1
                ? g_strdup_printf("%s, target: node, for: %.3fs", kind, each->median_s)
                : g_strdup_printf(
                      "%s, target: node, for: {dist: lognormal, median: %.3fs, p99: %.3fs}", kind,
                      each->median_s, each->median_s * each->spread);
        random_scenario_add_fault(scenario, text, each->every_s);
        shortest_gap_s = fmin(shortest_gap_s, each->every_s);
    }
    if (!family_is_steady(example->family))
        scenario->duration_s =
            fmin(gaps_draw_s(ANY_RATE, &example->random), fmin(10 * shortest_gap_s, 30 * DAY_S));
    return outages;
}

/* A lone Redis node is down for just as long as it is frozen. A key fails while all its mirrors are
 * down. */
static void know_the_answer(struct example *example)
{
    bool is_redis = family_is_redis(example->family);
    int hosts = is_redis ? 1 : 1 + (int)random_below(&example->random, 3);
    struct random_scenario scenario = {0};
    g_snprintf(scenario.system, sizeof scenario.system,
               family_is_sentinel(example->family)
                   ? "model: redis-sentinel\nredis: {replicas: 0}\nsentinel: {sentinels: %d}\n"
               : is_redis ? "model: redis-cluster\nredis: {shards: %d, replicas: 0}\n"
                          : "model: memcached\nmemcached: {mirrors: %d, nodes: 2}\n"
                            "workload: {rate: 20/s, keys: 20}\n",
               hosts);
    struct outages outages = add_outages(example, &scenario, is_redis ? "pause" : "crash");
    const char *metric = is_redis ? "downtime_s_per_year" : "key_error_rate";
    g_autofree char *run = g_strdup_printf("%s, metrics: [%s]", RUN, metric);
    g_autofree char *text = random_scenario_text(&scenario, run);
    struct simulation simulation = selection_run(text, example->number, false);
    double truth = down_share(&outages, hosts, scenario.duration_s) * (is_redis ? YEAR_S : 1);
    /* The integral and the models' fractions of a millisecond are not exact. */
    struct estimate known = {truth, truth * (1 - 1e-3), .ci_high = truth * (1 + 1e-3)};
    agreement_compare(example->agreement, example->number, metric, simulated(&simulation, metric),
                      known, false);
    simulation_free(&simulation);
}

static const struct property {
    const char *name;
    void (*check)(struct example *example);
} properties[] = {
    {"a harmless fault changes nothing", add_a_harmless_fault},
    {"a fault may be split in two", split_a_fault},
    {"the order of the faults does not matter", reorder_the_faults},
    {"a harmful fault never helps", add_a_harmful_fault},
    {"a long duration agrees with the steady state", give_a_long_duration},
    {"closed forms are covered", know_the_answer},
};

/* Scenario n checks property n modulo 6, and the families take turns of six scenarios. */
static void holds_as_often_as_promised(void **state)
{
    const struct property *property = *state;
    struct agreement agreement = {0};
    for (uint64_t number = selection.first; number < selection.first + selection.count; number++) {
        if (&properties[number % G_N_ELEMENTS(properties)] != property)
            continue;
        struct example example = {number, number / G_N_ELEMENTS(properties) % FAMILIES,
                                  random_stream(number, 0, 1), &agreement};
        property->check(&example);
        agreement_end_scenario(&agreement);
    }
    assert_agreement(&agreement);
}

int main(int argc, char **argv)
{
    selection_parse(argc, argv, 7, 11); /* A quick slice, with both models. */
    struct CMUnitTest tests[G_N_ELEMENTS(properties)];
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        tests[i] = (struct CMUnitTest){properties[i].name, holds_as_often_as_promised,
                                       .initial_state = (void *)&properties[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
