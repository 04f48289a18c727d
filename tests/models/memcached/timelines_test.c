/* Histories that were observed on real memcached servers and clients, and their remedies. */
#include "tests/support/cache_stage.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define PHP_TUNED                                                                                  \
    "memcached.client={preset: libmemcached, failure-limit: 2, eject-for: 10s}",                   \
        "memcached.placement=ketama", "memcached.on-failure=rehash"

static const struct remapping {
    const char *overrides[4];
    double cut_s, ejected_by_s, back_from_s, back_by_s;
} remappings[] = {
    /* Observed: on B from 3.1, 2.6, 0.4 and 0.6 s; back on A at 13.8, 119.3, 2.4 and 30.4 s. */
    {{PHP_TUNED}, 4, 3.8, 12, 14},
    {{"memcached.client=pymemcache"}, 3, 2.6, 60, 123},
    {{"memcached.client=spymemcached"}, 0.6, 0.4, 2.2, 2.6},
    {{"memcached.client=twemproxy", "memcached.on-failure=rehash"}, 0.8, 0.6, 30.2, 30.8},
};

static void remapping_clients_read_three_kinds_of_stale_data(void **state)
{
    (void)state;
    enum { W, D, F };
    for (const struct remapping *client = remappings;
         client < remappings + G_N_ELEMENTS(remappings); client++) {
        struct cache_stage stage;
        cache_stage_open(&stage, client->overrides);
        cache_stage_inject(&stage, REFUSAL, A, client->cut_s);
        assert_between(cache_stage_poll_until_ejected(&stage, true), client->ejected_by_s / 3,
                       client->ejected_by_s);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_SET, W), FRESH);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_DELETE, D), FRESH);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_SET, F), FRESH);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, W), FRESH);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, D), MISS);

        assert_between(cache_stage_poll_until_ejected(&stage, false), client->back_from_s,
                       client->back_by_s);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, W), CAUSE_MISSED_WRITE);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, D), CAUSE_MISSED_DELETE);

        assert_int_equal(cache_stage_ask(&stage, REQUEST_SET, F), FRESH);
        cache_stage_inject(&stage, REFUSAL, A, 100);
        cache_stage_poll_until_ejected(&stage, true);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, F), CAUSE_FLAP);
        assert_int_equal(stage.batch.incidents->len, 3);
        cache_stage_close(&stage);
    }
}

static void not_remapping_prevents_only_the_second_flap(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES("memcached.client=libmemcached"));
    cache_stage_inject(&stage, REFUSAL, A, 1.2);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_SET, 0), FAILED);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_DELETE, 1), FAILED);
    cache_stage_wait_s(&stage, 1.5);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0),
                     FAILED); /* Still within the retry interval. */
    cache_stage_wait_s(&stage, 1.7);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), CAUSE_MISSED_WRITE);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 1), CAUSE_MISSED_DELETE);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_SET, 2), FRESH);
    cache_stage_inject(&stage, REFUSAL, A, 100);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 2), FAILED);
    cache_stage_close(&stage);
}

/* Observed under silence: a timeout of 5 s, one of 4 s to connect, and then errors at once. */
static void libmemcached_avoids_only_a_node_that_it_cannot_connect_to(void **state)
{
    (void)state;
    for (int frozen = 0; frozen <= 1; frozen++) {
        struct cache_stage stage;
        cache_stage_open(&stage, OVERRIDES("memcached.client=libmemcached"));
        cache_stage_inject(&stage, frozen ? FREEZE : SILENCE, A, 30);
        for (int call = 0; call < 3; call++)
            assert_int_equal(cache_stage_ask(&stage, REQUEST_SET, 0), FAILED);
        assert_near(cache_stage_now_s(&stage), frozen ? 15 : 9, 0.001);
        cache_stage_close(&stage);
    }
}

static void spymemcached_reconnects_at_doubling_intervals(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES("memcached.client=spymemcached"));
    cache_stage_inject(&stage, REFUSAL, A, 17);
    cache_stage_poll_until_ejected(&stage, true);
    assert_between(cache_stage_poll_until_ejected(&stage, false), 30, 31); /* Observed: 30.2 s. */
    cache_stage_close(&stage);
}

static void a_client_without_a_timeout_hangs_until_tcp_resends(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES("memcached.client=pymemcache"));
    cache_stage_inject(&stage, SILENCE, A, 30);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), FRESH);
    assert_near(cache_stage_now_s(&stage), 53.4, 0.05);
    cache_stage_close(&stage);
}

static void pymemcache_does_not_notice_that_a_write_is_held_up(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES("memcached.client=pymemcache"));
    cache_stage_inject(&stage, SILENCE, A, 8);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_SET, 0), FRESH);
    assert_between(cache_stage_now_s(&stage), 0, 0.002);
    cache_stage_wait_s(&stage, 9); /* TCP sends it again at 6.2 and 12.6 s. */
    stage.client = 1;
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), CAUSE_MISSED_WRITE);
    cache_stage_wait_s(&stage, 4);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), FRESH);
    cache_stage_close(&stage);
}

static void dalli_fails_over_within_one_call(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES("memcached.client=dalli"));
    cache_stage_inject(&stage, FREEZE, A, 50);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), MISS);
    assert_near(cache_stage_now_s(&stage), 1 + 0.1 + 1, 0.01);
    cache_stage_wait_s(&stage, 30); /* One more timeout then ejects it again. */
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), FRESH);
    assert_near(cache_stage_now_s(&stage), 2.1 + 30 + 1, 0.001);
    assert_between(cache_stage_poll_until_ejected(&stage, false), 63.1, 63.5);
    cache_stage_close(&stage);
}

static void proxies_keep_a_frozen_node_out_until_it_answers(void **state)
{
    (void)state;
    const struct {
        const char *client;
        double ejected_s, back_from_s, back_by_s;
    } proxies[] = {
        /* Two reads and a fill time out. Probes follow after 10 and 15 s, each 5% to 50% longer. */
        {"memcached.client=mcrouter", 2 * 1.25, 2.5 + 25 * 1.05, 3 + 25 * 1.5},
        {"memcached.client=memcached-proxy", 4 * 3.25, 20, 23.3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(proxies); i++) {
        struct cache_stage stage;
        cache_stage_open(&stage, OVERRIDES(proxies[i].client));
        cache_stage_inject(&stage, FREEZE, A, 20);
        assert_near(cache_stage_poll_until_ejected(&stage, true), proxies[i].ejected_s, 0.01);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), FAILED);
        assert_between(cache_stage_poll_until_ejected(&stage, false), proxies[i].back_from_s,
                       proxies[i].back_by_s);
        cache_stage_close(&stage);
    }
}

static void a_replay_reaches_the_home_that_a_delete_went_round(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage,
                     OVERRIDES("memcached.client=spymemcached", "memcached.replay-deletes=1s",
                               "workload.mix={delete: 100%}"));
    cache_stage_inject(&stage, REFUSAL, A, 3);
    cache_stage_poll_until_ejected(&stage, true);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_SET, 0), FRESH);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_DELETE, 1), FRESH);
    cache_stage_poll_until_ejected(&stage, false);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), CAUSE_MISSED_WRITE);
    assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 1), MISS);
    cache_stage_close(&stage);
}

static void a_timed_out_write_lands_later(void **state)
{
    (void)state;
    const char *const clients[] = {"memcached.client=libmemcached",
                                   "memcached.client={preset: twemproxy, timeout: 400ms}"};
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++) {
        struct cache_stage stage;
        cache_stage_open(&stage, OVERRIDES(clients[i]));
        cache_stage_inject(&stage, SILENCE, A, 8);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_SET, 0), FAILED);
        assert_near(cache_stage_now_s(&stage), i ? 0.4 : 5, 0.01);
        cache_stage_wait_s(&stage, 8.1 - cache_stage_now_s(&stage));
        stage.client = 1;
        assert_int_equal(cache_stage_ask(&stage, REQUEST_SET, 0), FRESH);
        cache_stage_wait_s(&stage, 4);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), FRESH);
        cache_stage_wait_s(&stage, 1.3); /* Observed: overwritten by 13.4 s. */
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), CAUSE_RACE);
        cache_stage_close(&stage);
    }
}

/* The key's outcome after B, and perhaps A, miss a write, and A is perhaps cut at the read. */
static int after_missing(const char *remedy, enum request_kind kind, bool both_miss,
                         bool slow_clock, bool cut_at_read)
{
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES(MIRRORED, remedy));
    cache_stage_ask(&stage, REQUEST_SET, 0);
    cache_stage_inject(&stage, REFUSAL, B, 1);
    if (both_miss)
        cache_stage_inject(&stage, REFUSAL, A, 1);
    if (slow_clock)
        cache_stage_inject(&stage, SLOW_CLOCK, stage.deployment.server_count, 1);
    cache_stage_ask(&stage, kind, 0);
    cache_stage_wait_s(&stage, 2);
    if (cut_at_read && kind == REQUEST_SET) /* A correct read in between. */
        assert_int_not_equal(cache_stage_ask(&stage, REQUEST_GET, 0), CAUSE_MISSED_WRITE);
    if (cut_at_read)
        cache_stage_inject(&stage, REFUSAL, A, 1);
    int outcome = cache_stage_ask(&stage, REQUEST_GET, 0);
    cache_stage_close(&stage);
    return outcome;
}

static void mirrors_read_stale_data_in_five_ways(void **state)
{
    (void)state;
    assert_int_equal(after_missing(NULL, REQUEST_SET, false, false, false), FRESH);
    assert_int_equal(after_missing(NULL, REQUEST_DELETE, false, false, false), MISS);
    assert_int_equal(after_missing(NULL, REQUEST_SET, false, true, false), CAUSE_CLOCK);
    assert_int_equal(after_missing(NULL, REQUEST_SET, false, false, true), CAUSE_MISSED_WRITE);
    assert_int_equal(after_missing(NULL, REQUEST_DELETE, false, false, true), CAUSE_MISSED_DELETE);
    assert_int_equal(after_missing(NULL, REQUEST_SET, true, false, false), CAUSE_MISSED_WRITE);
    assert_int_equal(after_missing(NULL, REQUEST_DELETE, true, false, false), CAUSE_MISSED_DELETE);
}

static void remedies_mend_a_missed_write(void **state)
{
    (void)state;
    assert_int_equal(after_missing("memcached.read-repair=yes", REQUEST_SET, false, false, true),
                     FRESH);
    assert_int_equal(
        after_missing("memcached.flush-on-rejoin=yes", REQUEST_SET, true, false, false), MISS);
    assert_int_equal(
        after_missing("memcached.replication-lag=1ms", REQUEST_SET, false, false, true), FRESH);
}

static void a_cold_mirror_forces_a_miss_unless_there_are_tombstones(void **state)
{
    (void)state;
    for (int tombstones = 0; tombstones <= 1; tombstones++) {
        struct cache_stage stage;
        cache_stage_open(&stage,
                         OVERRIDES(MIRRORED, tombstones ? "memcached.tombstones=yes" : NULL));
        cache_stage_inject(&stage, RESTART, B, 1);
        cache_stage_wait_s(&stage, 2);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), tombstones ? FRESH : MISS);
        cache_stage_ask(&stage, REQUEST_DELETE, 0);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), MISS);
        cache_stage_close(&stage);
    }
}

static void a_slow_refill_stamps_old_data_as_new_unless_it_needs_a_lease(void **state)
{
    (void)state;
    for (int leases = 0; leases <= 1; leases++) {
        struct cache_stage stage;
        cache_stage_open(&stage, OVERRIDES(MIRRORED, "origin.latency=1s",
                                           leases ? "memcached.leases=yes" : NULL));
        cache_stage_ask(&stage, REQUEST_DELETE, 0);
        cache_stage_begin(&stage, REQUEST_GET, 0);
        cache_stage_wait_s(&stage, 0.5);
        cache_stage_ask(&stage, REQUEST_SET, 0);
        assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), leases ? FRESH : CAUSE_RACE);
        cache_stage_close(&stage);
    }
}

static void a_node_stays_empty_however_often_it_restarts(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, NULL);
    for (int restart = 1; restart <= 600; restart++) {
        cache_stage_inject(&stage, RESTART, A, 0.1);
        cache_stage_wait_s(&stage, 1);
        if (restart % 255 == 1)
            assert_int_equal(cache_stage_ask(&stage, REQUEST_GET, 0), MISS);
    }
    cache_stage_close(&stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(remapping_clients_read_three_kinds_of_stale_data),
        cmocka_unit_test(not_remapping_prevents_only_the_second_flap),
        cmocka_unit_test(libmemcached_avoids_only_a_node_that_it_cannot_connect_to),
        cmocka_unit_test(spymemcached_reconnects_at_doubling_intervals),
        cmocka_unit_test(a_client_without_a_timeout_hangs_until_tcp_resends),
        cmocka_unit_test(pymemcache_does_not_notice_that_a_write_is_held_up),
        cmocka_unit_test(dalli_fails_over_within_one_call),
        cmocka_unit_test(proxies_keep_a_frozen_node_out_until_it_answers),
        cmocka_unit_test(a_replay_reaches_the_home_that_a_delete_went_round),
        cmocka_unit_test(a_timed_out_write_lands_later),
        cmocka_unit_test(mirrors_read_stale_data_in_five_ways),
        cmocka_unit_test(remedies_mend_a_missed_write),
        cmocka_unit_test(a_cold_mirror_forces_a_miss_unless_there_are_tombstones),
        cmocka_unit_test(a_slow_refill_stamps_old_data_as_new_unless_it_needs_a_lease),
        cmocka_unit_test(a_node_stays_empty_however_often_it_restarts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
