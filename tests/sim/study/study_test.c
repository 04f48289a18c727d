/* The runner, on a model that tosses a coin. */
#include "sim/kernel/random.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

enum { TOSSES_PER_BATCH = 1000 };

static void *prepare(const struct point *point, bool exact, struct point_description *description,
                     GError **error)
{
    (void)exact, (void)error;
    description->metrics = 1;
    description->replications_per_batch = TOSSES_PER_BATCH;
    return g_memdup2(point->config, sizeof(double));
}

static void toss(const void *prepared, struct batch *batch)
{
    struct random random = random_stream(batch->seed, batch->index, 0);
    for (int64_t i = 0; i < batch->replications; i++)
        tally_episode(batch->tallies, random_chance(&random, *(const double *)prepared), 1);
}

static const struct model coin = {
    .name = "coin",
    .params =
        (const struct param[]){{"chance", PARAM_PROBABILITY, .fallback = "10%", .help = ""}, {0}},
    .config_bytes = sizeof(double),
    .metrics = (const struct metric[]){{"heads", METRIC_SHARE, "", .headline = true}, {0}},
    .prepare = prepare,
    .run_batch = toss,
    .release = g_free,
};

struct watch {
    uint64_t seen, interrupt_after;
    atomic_bool interrupted;
    struct tally tally;
    struct point_outcome outcome;
};

static bool watch_batch(void *context, size_t point, const struct batch *batch, GError **error)
{
    (void)point, (void)error;
    struct watch *watch = context;
    assert_int_equal(batch->index, watch->seen);
    if (++watch->seen == watch->interrupt_after)
        watch->interrupted = true;
    return true;
}

static void run(struct watch *watch, int jobs, const char *const *overrides)
{
    struct scenario *scenario =
        scenario_parse("model: coin\nrun: {duration: 1s}", "coin.yaml", overrides,
                       (const struct model *const[]){&coin, NULL}, NULL);
    struct study *study = study_new(scenario, false, NULL);
    struct study_observer observer = {watch_batch, NULL, watch};
    assert_true(study_run(study, jobs, &watch->interrupted, &observer, NULL));
    watch->outcome = *study_outcome(study, 0);
    watch->tally = watch->outcome.tallies[0];
    study_free(study);
    scenario_free(scenario);
}

static void stops_near_the_asked_precision_on_any_number_of_threads(void **state)
{
    (void)state;
    struct watch one = {0};
    struct watch many = {0};
    run(&one, 1, OVERRIDES("run.precision=1%"));
    run(&many, 7, OVERRIDES("run.precision=1%"));
    assert_memory_equal(&one.tally, &many.tally, sizeof one.tally);
    assert_int_equal(one.outcome.imprecise, 0);
    /* (1.96 / 1%)^2 x 0.9 / 0.1 tosses are needed. */
    assert_in_range(one.tally.episodes, 345000, 480000);
}

static void runs_exactly_the_asked_replications(void **state)
{
    (void)state;
    struct watch watch = {0};
    run(&watch, 2, OVERRIDES("run.replications=2500"));
    assert_int_equal(watch.tally.episodes, 2500);
    assert_int_equal(watch.outcome.batches_planned, 3);
}

static void gives_up_on_an_event_that_never_comes(void **state)
{
    (void)state;
    struct watch watch = {0};
    run(&watch, 2, OVERRIDES("chance=0"));
    assert_int_equal(watch.outcome.imprecise, 1);
    assert_int_equal(watch.outcome.batches_done, watch.outcome.batches_planned);
}

static void an_interrupt_keeps_the_finished_batches(void **state)
{
    (void)state;
    struct watch watch = {.interrupt_after = 5};
    run(&watch, 2, OVERRIDES("run.replications=1000000"));
    assert_in_range(watch.outcome.batches_done, 5, 20);
    assert_int_equal(watch.outcome.batches_planned, 1000);
    assert_int_equal(watch.tally.episodes, watch.seen * TOSSES_PER_BATCH);
}

static void when_time_is_up_every_point_still_gets_an_estimate(void **state)
{
    (void)state;
    struct scenario *scenario = scenario_parse(
        "model: coin\nrun: {duration: 1s, max-time: 1ns}\nsweep: {chance: [1%, 2%, 3%, 4%, 5%]}",
        "coin.yaml", NULL, (const struct model *const[]){&coin, NULL}, NULL);
    struct study *study = study_new(scenario, false, NULL);
    atomic_bool interrupted = false;
    assert_true(study_run(study, 1, &interrupted, &(struct study_observer){0}, NULL));
    for (size_t point = 0; point < scenario->point_count; point++) {
        assert_true(study_outcome(study, point)->partial);
        assert_int_equal(study_outcome(study, point)->batches_done, 2);
    }
    study_free(study);
    scenario_free(scenario);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(when_time_is_up_every_point_still_gets_an_estimate),
        cmocka_unit_test(stops_near_the_asked_precision_on_any_number_of_threads),
        cmocka_unit_test(runs_exactly_the_asked_replications),
        cmocka_unit_test(gives_up_on_an_event_that_never_comes),
        cmocka_unit_test(an_interrupt_keeps_the_finished_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
