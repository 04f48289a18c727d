/* Whole runs, first stage and all, on made-up episodes whose true mean is 1. */
#include <math.h>

#include "sim/kernel/random.h"
#include "sim/study/plan.h"
#include "tests/support/check.h"

enum { RUNS = 1000 };

struct source {
    const char *name;
    double (*draw)(struct random *random);
    enum metric_kind kind;
    int64_t episodes_per_batch;
    double precision, variance;
    double most_misses, most_imprecise; /* Shares of the runs. */
    double most_cost, allowance;
};

static double mild(struct random *random)
{
    return 1 + 0.2 * random_normal(random);
}

static double skewed(struct random *random)
{
    return exp(random_normal(random) - 0.5);
}

static double rare(struct random *random)
{
    return random_chance(random, 0.1) ? 10 : 0;
}

/* Like a failover, which now and then waits for a second election. */
static double spiky(struct random *random)
{
    return 0.94 + 0.1 * random_normal(random) + (random_chance(random, 0.02) ? 3 : 0);
}

/* Half of it is known at once, and half comes from an event that the first batches seldom see. */
static double lurking(struct random *random)
{
    return mild(random) / 2 + (random_chance(random, 0.002) ? 250 : 0);
}

static const struct source sources[] = {
    {"mild", mild, METRIC_MEAN, 1, 0.05, 0.04, 0.07, 0.05, 1.25, 0},
    {"mild, in some tens", mild, METRIC_MEAN, 1, 0.07, 0.04, 0.075, 0.05, 1.25, 0},
    {"mild, finely", mild, METRIC_MEAN, 1, 0.01, 0.04, 0.07, 0.05, 1.25, 0},
    {"skewed", skewed, METRIC_MEAN, 1, 0.05, M_E - 1, 0.07, 0.03, 1.25, 0},
    {"skewed, roughly", skewed, METRIC_MEAN, 1, 0.2, M_E - 1, 0.09, 0.02, 1.25, 0},
    {"rare", rare, METRIC_COUNT, 1, 0.05, 9, 0.07, 0.05, 1.25, 0},
    {"rare, roughly", rare, METRIC_COUNT, 1, 0.2, 9, 0.07, 0.05, 1.25, 0},
    {"spiky", spiky, METRIC_DURATION, 32, 0.05, 0.1864, 0.1, 0.05, 1.25, 0},
    {"spiky, finely", spiky, METRIC_DURATION, 32, 0.01, 0.1864, 0.1, 0.05, 1.25, 0},
    {"mild, in about 16", mild, METRIC_MEAN, 1, 0.1, 0.04, 0.07, 0.05, 1.5, 0},
    {"lurking", lurking, METRIC_COUNT, 32, 0.2, 124.75, 0.07, 0.05, 1.25, 250},
};

static struct tally run(const struct source *source, const struct goal *goal, uint64_t seed)
{
    struct random random = random_stream(seed, 0, 0);
    struct tally tally = {0};
    struct plan plan = plan_new(*goal);
    for (uint64_t done = 0; done < plan.batches; done++) {
        struct tally batch = {0};
        for (int64_t i = 0; i < source->episodes_per_batch; i++)
            tally_episode(&batch, source->draw(&random), 1);
        if (source->allowance)
            tally_allow(&batch, source->allowance);
        tally_merge(&tally, &batch);
        if (!plan.final)
            plan_add(&plan, &batch, 0);
    }
    return tally;
}

static void covers_the_truth_at_the_asked_precision(void **state)
{
    const struct source *source = *state;
    struct run_settings settings = {.precision = source->precision,
                                    .duration_ns = source->episodes_per_batch > 1};
    const struct metric metrics[] = {{.name = source->name, .kind = source->kind}, {0}};
    struct goal goal = {&settings, metrics, 1, source->episodes_per_batch, .batch_cost = 1};
    double misses = 0, imprecise = 0, episodes = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        struct tally tally = run(source, &goal, seed);
        struct estimate estimate = tally_estimate(&tally, source->kind);
        misses += estimate.ci_low > 1 || estimate.ci_high < 1;
        imprecise += goal_imprecise(&goal, &tally) != 0;
        episodes += (double)tally.episodes;
    }
    double cost = episodes / RUNS / (source->variance * pow(1.96 / source->precision, 2));
    print_message("of %d runs, %.0f miss and %.0f end too wide, at %.2f times the least cost\n",
                  RUNS, misses, imprecise, cost);
    assert_between(cost, 0.8, source->most_cost);
    assert_between(misses / RUNS, 0.02, source->most_misses);
    assert_between(imprecise / RUNS, 0, source->most_imprecise);
}

/* The worst case for a run that looks again and again is a truth just past the limit. */
static void an_expectation_seldom_holds_by_chance(void **state)
{
    (void)state;
    struct run_settings settings = {.precision = 0.1};
    const struct metric metrics[] = {{"mild", METRIC_MEAN, .help = ""}, {0}};
    const struct expectation limits = {0, -INFINITY, 0.9999};
    struct goal goal = {&settings, metrics, 1, 1, 1, &limits, 1};
    double held = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        struct tally tally = run(sources, &goal, seed);
        struct estimate estimate = tally_estimate(&tally, METRIC_MEAN);
        held += verdict_on(&estimate, limits.min, limits.max) == VERDICT_HOLDS;
    }
    print_message("of %d runs, %.0f hold wrongly\n", RUNS, held);
    assert_between(held / RUNS, 0, 0.05);
}

/* A made-up study of one metric, with one episode a batch. */
struct trial {
    struct metric metric;
    double usual;          /* About what each episode adds to x. */
    uint64_t first, every; /* An event adds 1 in the first batches, and then in one of `every`. */
    double allowance;      /* Given unless 0; and if negative, given as 0. */
    bool per_event;        /* y counts the events, rather than the episodes. */
    bool named;
    double batch_cost;
    struct expectation expectation; /* Unless its max is 0. */
    uint64_t least_batches, most_batches;
    bool imprecise;
};

#define RATE(floor) .metric = {"events", METRIC_COUNT, .negligible = (floor)}
#define MEAN .metric = {"duration", .kind = METRIC_DURATION}, .per_event = true
#define TAKES(least, most) .least_batches = (least), .most_batches = (most)

static const struct {
    const char *name;
    struct trial trial;
} trials[] = {
    {"precise at once", {RATE(0), .usual = 1, .allowance = 1e-3, TAKES(16, 16)}},
    {"excluded by a rule", {RATE(0), .allowance = -1, TAKES(16, 16)}},
    {"unseen", {RATE(0), TAKES(512, 560), .imprecise = true}},
    {"unseen, at a high cost", {RATE(0), .batch_cost = 8, TAKES(64, 70), .imprecise = true}},
    {"seen once", {RATE(0), .first = 1, TAKES(512, 560), .imprecise = true}},
    /* 1,540 events give 5%. */
    {"rare", {RATE(0), .every = 50, TAKES(1540 * 50, 1540 * 60)}},
    {"unseen until negligible", {RATE(1e-3), .allowance = 0.03, TAKES(111, 122)}},
    {"negligible", {RATE(1), .every = 4, TAKES(16, 16)}},
    {"negligible, but cheap", {RATE(1), .usual = 0.1, .allowance = 0.06, TAKES(20, 35)}},
    {"negligible, but named",
     {RATE(1), .usual = 0.1, .allowance = 0.3, .named = true, TAKES(80, 150)}},
    {"unseen beside a well-known part",
     {RATE(1e-3), .usual = 0.03, .allowance = 1, .every = 500, TAKES(2000, 9000)}},
    {"a mean of no events", {MEAN, TAKES(16, 16)}},
    {"a mean of one event", {MEAN, .first = 1, TAKES(16, 16)}},
    {"a share of no events",
     {.metric = {"share", .kind = METRIC_SHARE}, .per_event = true, TAKES(16, 16)}},
    {"a named mean of no events", {MEAN, .named = true, TAKES(512, 560)}},
    {"an expectation of an unseen event",
     {RATE(1), .expectation = {0, -INFINITY, 0.002}, TAKES(1845, 2030)}},
    {"an expectation that fails",
     {RATE(1), .every = 50, .expectation = {0, -INFINITY, 0.01}, TAKES(600, 1600)}},
    {"an expectation too close to decide",
     {RATE(1), .every = 4, .expectation = {0, -INFINITY, 0.25001}, TAKES(4096, 4500)}},
    {"an expectation that only a new event could decide",
     {RATE(1), .every = 1, .expectation = {0, 1, 1}, TAKES(512, 560)}},
};

/* The second metric would need 14,000 batches, and each says that it cost four ordinary ones. */
static void a_first_look_limits_the_work_on_side_metrics(G_GNUC_UNUSED void **state)
{
    const struct metric metrics[] = {
        {"steady", .kind = METRIC_MEAN}, {"events", .kind = METRIC_COUNT}, {0}};
    struct run_settings settings = {.precision = 0.05, .is_first_look = true};
    struct plan plan = plan_new((struct goal){&settings, metrics, 3, 1, .batch_cost = 1});
    for (uint64_t index = 0; !plan.final; index++) {
        struct tally batch[2] = {{0}};
        tally_episode(&batch[0], 1, 1);
        tally_episode(&batch[1], index % 10 == 0, 1);
        plan_add(&plan, batch, 4 * ORDINARY_BATCH_S);
    }
    assert_in_range(plan.batches, 16, 20);
}

static void stops_where_it_should(void **state)
{
    const struct trial *trial = *state;
    const struct metric metrics[] = {trial->metric, {0}};
    const char *const names[] = {trial->metric.name, NULL};
    struct run_settings settings = {.precision = 0.05, .metrics = trial->named ? names : NULL};
    struct goal goal = {&settings,
                        metrics,
                        1,
                        1,
                        trial->batch_cost,
                        &trial->expectation,
                        .expectation_count = trial->expectation.max > 0};
    struct plan plan = plan_new(goal);
    struct tally sum = {0};
    for (uint64_t index = 0; index < plan.batches; index++) {
        struct tally batch = {0};
        bool event = index < trial->first || (trial->every && (index + 1) % trial->every == 0);
        tally_episode(&batch, event + trial->usual * (index % 2 ? 0.99 : 1.01),
                      !trial->per_event || event);
        if (trial->allowance)
            tally_allow(&batch, fmax(0, trial->allowance));
        tally_merge(&sum, &batch);
        if (!plan.final)
            plan_add(&plan, &batch, 0);
    }
    assert_in_range(plan.batches, trial->least_batches, trial->most_batches);
    assert_int_equal(goal_imprecise(&goal, &sum), trial->imprecise);
}

static void a_mean_of_negligible_events_is_answered(void **state)
{
    (void)state;
    const struct metric metrics[] = {{"duration", METRIC_DURATION, .event_rate = "rate"},
                                     {"rate", METRIC_COUNT, .negligible = 1e-3},
                                     {0}};
    struct run_settings settings = {.precision = 0.01};
    struct goal goal = {&settings, metrics, .chosen = 1};
    for (int rare = 0; rare <= 1; rare++) {
        double weight = rare ? 1e-4 : 1e-2;
        struct tally tallies[2] = {{0}, {0}};
        for (int i = 0; i < 16; i++) {
            tally_episode(&tallies[0], i * weight, weight);
            tally_episode(&tallies[1], weight, 1);
        }
        assert_int_equal(goal_metric_growth(&goal, tallies, 16, 0) == 1, rare);
        assert_int_equal(goal_imprecise(&goal, tallies), !rare);
    }
}

int main(void)
{
    struct CMUnitTest tests[3 + G_N_ELEMENTS(sources) + G_N_ELEMENTS(trials)] = {
        cmocka_unit_test(a_first_look_limits_the_work_on_side_metrics),
        cmocka_unit_test(a_mean_of_negligible_events_is_answered),
        cmocka_unit_test(an_expectation_seldom_holds_by_chance)};
    struct CMUnitTest *next = tests + 3;
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        *next++ = (struct CMUnitTest){sources[i].name, covers_the_truth_at_the_asked_precision,
                                      .initial_state = (void *)&sources[i]};
    for (size_t i = 0; i < G_N_ELEMENTS(trials); i++)
        *next++ = (struct CMUnitTest){trials[i].name, stops_where_it_should,
                                      .initial_state = (void *)&trials[i].trial};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
