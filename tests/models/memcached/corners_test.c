/* Where faults, leases, replication and resizes meet. */
#include <string.h>

#include "sim/world/faults.h"
#include "tests/support/cache_stage.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

static uint32_t client_host(const struct cache_stage *stage)
{
    return stage->deployment.server_count + stage->client;
}

static char *first_story(const struct cache_stage *stage)
{
    const struct incident *incident = stage->batch.incidents->pdata[0];
    GString *story = g_string_new(NULL);
    for (guint i = 0; i < incident->steps->len; i++) {
        const struct incident_step *step = &g_array_index(incident->steps, struct incident_step, i);
        g_string_append_printf(story, "%s:%s ", step->actor, step->kind);
    }
    return g_string_free(story, FALSE);
}

/* Another client writes while the first, stopped for a while, has a refill under way. */
static void a_refill_waits_for_a_frozen_client_and_dies_with_a_crashed_one(void **state)
{
    (void)state;
    for (int frozen = 0; frozen <= 1; frozen++) {
        struct cache_stage stage;
        cache_stage_open(&stage, OVERRIDES("origin.latency=1s"));
        cache_stage_ask(&stage, REQUEST_DELETE, 0);
        cache_stage_begin(&stage, REQUEST_GET, 0);
        cache_stage_wait_s(&stage, 0.1);
        cache_stage_inject(&stage, frozen ? FREEZE : RESTART, client_host(&stage),
                           frozen ? 5 : 0.1);
        cache_stage_begin(&stage, REQUEST_SET, 1); /* A stopped client does not start this. */
        stage.client = 1;
        cache_stage_begin(&stage, REQUEST_SET, 0);
        observer_drain(stage.observer);
        assert_near(cache_stage_now_s(&stage), frozen ? 5.1 : 1, 0.01);
        assert_near(observer_scores(stage.observer)->sums.completions, frozen ? 3 : 2, 0);
        cache_stage_wait_s(&stage, 0.1);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), frozen ? CAUSE_RACE : FRESH);
        if (frozen) {
            g_autofree char *story = first_story(&stage);
            assert_non_null(strstr(story, "client1:load client1:fault client2:set m1-n1:store "
                                          "client1:fault-end m1-n1:store client2:stale-read"));
        }
        cache_stage_close(&stage);
    }
}

/* B misses a delete. The first reader takes a lease on A's tombstone, and is slow to fill. */
static void a_lease_does_not_erase_a_tombstone(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES(MIRRORED, "memcached.leases=yes", "memcached.tombstones=yes",
                                       "origin.latency=60s"));
    cache_stage_inject(&stage, REFUSAL, B, 1);
    cache_stage_ask(&stage, REQUEST_DELETE, 0);
    cache_stage_wait_s(&stage, 2);
    for (int reader = 0; reader < 4; reader++) { /* Within the lease, and after it. */
        cache_stage_begin(&stage, REQUEST_GET, 0);
        cache_stage_wait_s(&stage, 6);
    }
    assert_near(observer_scores(stage.observer)->sums.misses, 4, 0);
    cache_stage_close(&stage);
}

static void a_lease_does_not_keep_a_cold_mirror_from_repair(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES(MIRRORED, "memcached.leases=yes", "memcached.tombstones=yes",
                                       "memcached.read-repair=yes"));
    cache_stage_inject(&stage, RESTART, B, 1);
    cache_stage_wait_s(&stage, 2);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), FRESH);
    cache_stage_inject(&stage, REFUSAL, A, 10);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), FRESH);
    cache_stage_close(&stage);
}

static void a_crashed_server_passes_a_write_on_only_if_it_kept_its_data(void **state)
{
    (void)state;
    for (int kept = 0; kept <= 1; kept++) {
        struct cache_stage stage;
        cache_stage_open(&stage, OVERRIDES(MIRRORED, "memcached.replication-lag=1s"));
        cache_stage_ask(&stage, REQUEST_SET, 0);
        cache_stage_inject(&stage, kept ? REFUSAL : RESTART, A, 5);
        cache_stage_wait_s(&stage, 2);
        stage.client = 1;
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), CAUSE_MISSED_WRITE);
        cache_stage_wait_s(&stage, 4);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0),
                         kept ? FRESH : CAUSE_MISSED_WRITE);
        cache_stage_close(&stage);
    }
}

/* Trying once a second would take 300 million events. */
static void a_pair_catches_up_after_ten_years_apart(void **state)
{
    (void)state;
    const double apart_s = 3e8;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES(MIRRORED, "memcached.replication-lag=1ms"));
    cache_stage_inject(&stage, SILENCE, B, apart_s);
    cache_stage_ask(&stage, REQUEST_SET, 0);
    cache_stage_wait_s(&stage, apart_s + 1.1);
    stage.client = 1;
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), FRESH);
    cache_stage_close(&stage);
}

static void hung_requests_do_not_pile_up_without_end(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES("memcached.client=twemproxy"));
    cache_stage_inject(&stage, FREEZE, A, 1000);
    for (int read = 0; read < 500000; read++) /* Each is a request and a reply. */
        cache_stage_begin(&stage, REQUEST_GET, 0);
    cache_stage_wait_s(&stage, 1);
    assert_near(observer_scores(stage.observer)->sums.key_errors, 0, 0);
    cache_stage_begin(&stage, REQUEST_GET, 0);
    cache_stage_wait_s(&stage, 1);
    assert_near(observer_scores(stage.observer)->sums.key_errors, 1, 0);
    cache_stage_close(&stage);
}

static void the_gutter_forgets_after_its_own_ttl(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES("memcached.on-failure=gutter", "memcached.gutter-ttl=3s",
                                       "memcached.client.eject-for=1min"));
    cache_stage_inject(&stage, REFUSAL, A, 100);
    cache_stage_poll_until_ejected(&stage, true);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), MISS);
    cache_stage_wait_s(&stage, 2.9);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), FRESH);
    cache_stage_wait_s(&stage, 0.2);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), MISS);
    cache_stage_close(&stage);
}

static void a_server_that_leaves_and_rejoins_is_stale(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(
        &stage, OVERRIDES("memcached.servers=[alpha, beta]",
                          "memcached.resize={out: {at: 1s, nodes: 1}, in: {at: 3s, nodes: 2}}"));
    uint16_t home = A;
    while (home != B)
        deployment_homes(&stage.deployment, ++stage.keys[0], &home);
    cache_stage_wait_s(&stage, 2);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), MISS);
    cache_stage_ask(&stage, REQUEST_SET, 0);
    cache_stage_wait_s(&stage, 2);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), CAUSE_MISSED_WRITE);
    g_autofree char *story = first_story(&stage);
    assert_string_equal(story, "client1:load alpha:store client1:set client1:detour alpha:store "
                               "client1:stale-read ");
    cache_stage_close(&stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refill_waits_for_a_frozen_client_and_dies_with_a_crashed_one),
        cmocka_unit_test(a_lease_does_not_erase_a_tombstone),
        cmocka_unit_test(a_lease_does_not_keep_a_cold_mirror_from_repair),
        cmocka_unit_test(a_crashed_server_passes_a_write_on_only_if_it_kept_its_data),
        cmocka_unit_test(a_pair_catches_up_after_ten_years_apart),
        cmocka_unit_test(hung_requests_do_not_pile_up_without_end),
        cmocka_unit_test(the_gutter_forgets_after_its_own_ttl),
        cmocka_unit_test(a_server_that_leaves_and_rejoins_is_stale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
