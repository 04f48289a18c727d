/* The default mode against --exact, on random scenarios whose faults are common enough for --exact
 * to meet. docs/methods/statistics.md has the method, and agreement.h the arguments. */
#include "tests/support/agreement.h"
#include "tests/support/check.h"
#include "tests/support/random_scenario.h"

static void compare_modes(struct agreement *agreement, enum family family, uint64_t number)
{
    struct gaps gaps = family_is_redis(family) ? (struct gaps){240, 3600} : (struct gaps){40, 600};
    struct random_scenario scenario = random_scenario(family, number, gaps);
    g_autofree char *text = random_scenario_text(&scenario, "max-batches: 8, precision: 1%");
    struct simulation quick = selection_run(text, 2 * number, false);
    struct simulation exact = selection_run(text, 2 * number + 1, true);
    for (size_t i = 0; quick.scenario->model->metrics[i].name; i++)
        agreement_compare_metric(agreement, number, &quick, &exact, i);
    agreement_end_scenario(agreement);
    simulation_free(&quick);
    simulation_free(&exact);
}

static void agrees_as_often_as_promised(void **state)
{
    enum family family = *(const enum family *)*state;
    struct agreement agreement = {0};
    for (uint64_t number = selection.first; number < selection.first + selection.count; number++)
        if (number % FAMILIES == family)
            compare_modes(&agreement, family, number);
    assert_agreement(&agreement);
}

int main(int argc, char **argv)
{
    selection_parse(argc, argv, 0, FAMILIES);
    static const char *const names[] = {[MEMCACHED_STEADY] = "memcached, steady state",
                                        [REDIS_STEADY] = "redis-cluster, steady state",
                                        [MEMCACHED_TIMED] = "memcached, fixed duration",
                                        [REDIS_TIMED] = "redis-cluster, fixed duration",
                                        [SENTINEL_STEADY] = "redis-sentinel, steady state",
                                        [SENTINEL_TIMED] = "redis-sentinel, fixed duration"};
    enum family families[FAMILIES];
    struct CMUnitTest tests[FAMILIES];
    for (enum family family = 0; family < FAMILIES; family++) {
        families[family] = family;
        tests[family] = (struct CMUnitTest){names[family], agrees_as_often_as_promised,
                                            .initial_state = &families[family]};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
