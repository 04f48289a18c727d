/* Histories that were observed on real memcached servers and clients, played operation by
 * operation. There are two servers, A and B. A refusing cut is a crash that keeps its data. */
#include <string.h>

#include "models/memcached/cache/cache.h"
#include "models/registry.h"
#include "sim/world/faults.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

enum outcome { FRESH = CAUSE_NONE, MISS = CAUSE_COUNT, FAILED };
enum { REFUSAL, SILENCE, RESTART, SLOW_CLOCK, FREEZE };
enum { A, B };

static const char pool[] =
    "model: memcached\n"
    "memcached: {mirrors: 1, nodes: 2}\n"
    "network: {rtt: 200us}\n"
    "workload: {keys: 1000, clients: 2}\n"
    "faults:\n"
    "  refusal: {kind: crash, target: node, at: 0s, for: 1s, returns: with-data}\n"
    "  silence: {kind: blackhole, target: node, at: 0s}\n"
    "  restart: {kind: crash, target: node, at: 0s}\n"
    "  slow-clock: {kind: clock-step, target: client, at: 0s, by: -1h}\n"
    "  freeze: {kind: pause, target: node, at: 0s}\n"
    "run: {duration: 1h}\n";
#define MIRRORED "memcached.mirrors=2", "memcached.nodes=1"

struct stage {
    struct scenario *scenario;
    struct deployment deployment;
    struct random random;
    struct tally tallies[ORIGIN_PEAK_PER_S + 1];
    struct batch batch;
    struct cache *cache;
    uint32_t client;
    uint32_t keys[4]; /* All at home on A. */
};

static void stage_open(struct stage *stage, const char *const *overrides)
{
    *stage =
        (struct stage){.scenario = scenario_parse(pool, "pool.yaml", overrides, all_models, NULL),
                       .random = random_stream(1, 0, 0)};
    assert_non_null(stage->scenario);
    assert_true(deployment_init(&stage->deployment, stage->scenario->points, NULL));
    deployment_place_keys(&stage->deployment);
    stage->batch =
        (struct batch){.tallies = stage->tallies,
                       .incidents = g_ptr_array_new_with_free_func((GDestroyNotify)incident_free)};
    stage->cache = cache_new(&stage->deployment, true, &stage->batch, &stage->random);
    cache_reset(stage->cache, 0);
    for (uint32_t key = 0, found = 0; found < G_N_ELEMENTS(stage->keys); key++) {
        uint16_t homes[MOST_MIRRORS];
        deployment_homes(&stage->deployment, key, homes);
        char name[KEY_NAME_BYTES];
        size_t length = traffic_key_name(&stage->deployment.traffic, key, name);
        /* spymemcached leaves one key in 64 on a dead server. */
        bool stays = stage->deployment.client.placement == PLACEMENT_SPYMEMCACHED &&
                     placement_locate_without(stage->deployment.lists->placements[0], name, length,
                                              (const bool[]){true, false}) == A;
        if (homes[0] == A && !stays)
            stage->keys[found++] = key;
    }
}

static void stage_close(struct stage *stage)
{
    cache_free(stage->cache);
    for (size_t i = 0; i < G_N_ELEMENTS(stage->tallies); i++)
        tally_clear(&stage->tallies[i]);
    g_ptr_array_unref(stage->batch.incidents);
    deployment_clear(&stage->deployment);
    scenario_free(stage->scenario);
}

static double now_s(const struct stage *stage)
{
    return (double)cache_world(stage->cache)->now_ns / NS_PER_S;
}

static void wait_s(struct stage *stage, double seconds)
{
    cache_advance(stage->cache, cache_world(stage->cache)->now_ns + (int64_t)(seconds * NS_PER_S));
}

static void strike(struct stage *stage, uint32_t fault, uint32_t host, double for_s)
{
    faults_strike_host(cache_world(stage->cache), fault, host, (int64_t)(for_s * NS_PER_S));
}

static void begin(struct stage *stage, enum request_kind kind, int key)
{
    struct arrival arrival = {cache_world(stage->cache)->now_ns, stage->keys[key], stage->client,
                              kind};
    cache_issue(stage->cache, &(struct operation){arrival, SCORING_ACTUAL, 0}, 0);
}

/* An enum outcome, or the enum stale_cause of a stale read. */
static int ask(struct stage *stage, enum request_kind kind, int key)
{
    const struct oracle *oracle = cache_oracle(stage->cache);
    struct oracle before = *oracle;
    begin(stage, kind, key);
    cache_drain(stage->cache);
    wait_s(stage, 0.001); /* For the fill. */
    for (int cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        if (oracle->stale_reads[cause] > before.stale_reads[cause])
            return cause;
    if (oracle->key_errors > before.key_errors)
        return FAILED;
    return oracle->misses > before.misses ? MISS : FRESH;
}

/* Asks four times a second until the client is using no substitute, or is using one. */
static double poll_until_ejected(struct stage *stage, bool ejected)
{
    do {
        wait_s(stage, 0.25);
        ask(stage, REQUEST_GET, 3);
    } while ((cache_ejected_share(stage->cache) > 0) != ejected && now_s(stage) < 1000);
    return now_s(stage);
}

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
        struct stage stage;
        stage_open(&stage, client->overrides);
        strike(&stage, REFUSAL, A, client->cut_s);
        assert_between(poll_until_ejected(&stage, true), client->ejected_by_s / 3,
                       client->ejected_by_s);
        assert_int_equal(ask(&stage, REQUEST_SET, W), FRESH);
        assert_int_equal(ask(&stage, REQUEST_DELETE, D), FRESH);
        assert_int_equal(ask(&stage, REQUEST_SET, F), FRESH);
        assert_int_equal(ask(&stage, REQUEST_GET, W), FRESH);
        assert_int_equal(ask(&stage, REQUEST_GET, D), MISS);

        assert_between(poll_until_ejected(&stage, false), client->back_from_s, client->back_by_s);
        assert_int_equal(ask(&stage, REQUEST_GET, W), CAUSE_MISSED_WRITE);
        assert_int_equal(ask(&stage, REQUEST_GET, D), CAUSE_MISSED_DELETE);

        assert_int_equal(ask(&stage, REQUEST_SET, F), FRESH);
        strike(&stage, REFUSAL, A, 100);
        poll_until_ejected(&stage, true);
        assert_int_equal(ask(&stage, REQUEST_GET, F), CAUSE_FLAP);
        assert_int_equal(stage.batch.incidents->len, 3);
        stage_close(&stage);
    }
}

static void not_remapping_prevents_only_the_second_flap(void **state)
{
    (void)state;
    struct stage stage;
    stage_open(&stage, OVERRIDES("memcached.client=libmemcached"));
    strike(&stage, REFUSAL, A, 1.2);
    assert_int_equal(ask(&stage, REQUEST_SET, 0), FAILED);
    assert_int_equal(ask(&stage, REQUEST_DELETE, 1), FAILED);
    wait_s(&stage, 1.5);
    assert_int_equal(ask(&stage, REQUEST_GET, 0), FAILED); /* Still within the retry interval. */
    wait_s(&stage, 1.7);
    assert_int_equal(ask(&stage, REQUEST_GET, 0), CAUSE_MISSED_WRITE);
    assert_int_equal(ask(&stage, REQUEST_GET, 1), CAUSE_MISSED_DELETE);
    assert_int_equal(ask(&stage, REQUEST_SET, 2), FRESH);
    strike(&stage, REFUSAL, A, 100);
    assert_int_equal(ask(&stage, REQUEST_GET, 2), FAILED);
    stage_close(&stage);
}

static void spymemcached_reconnects_at_doubling_intervals(void **state)
{
    (void)state;
    struct stage stage;
    stage_open(&stage, OVERRIDES("memcached.client=spymemcached"));
    strike(&stage, REFUSAL, A, 17);
    poll_until_ejected(&stage, true);
    assert_between(poll_until_ejected(&stage, false), 30, 31); /* Observed: 30.2 s. */
    stage_close(&stage);
}

static void a_client_without_a_timeout_hangs_until_tcp_resends(void **state)
{
    (void)state;
    struct stage stage;
    stage_open(&stage, OVERRIDES("memcached.client=pymemcache"));
    strike(&stage, SILENCE, A, 30);
    assert_int_equal(ask(&stage, REQUEST_GET, 0), FRESH);
    assert_near(now_s(&stage), 53.4, 0.05);
    stage_close(&stage);
}

static void a_timed_out_write_lands_later(void **state)
{
    (void)state;
    const char *const clients[] = {"memcached.client=libmemcached",
                                   "memcached.client={preset: twemproxy, timeout: 400ms}"};
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++) {
        struct stage stage;
        stage_open(&stage, OVERRIDES(clients[i]));
        strike(&stage, SILENCE, A, 8);
        assert_int_equal(ask(&stage, REQUEST_SET, 0), FAILED);
        assert_near(now_s(&stage), i ? 0.4 : 5, 0.01);
        wait_s(&stage, 8.1 - now_s(&stage));
        stage.client = 1;
        assert_int_equal(ask(&stage, REQUEST_SET, 0), FRESH);
        wait_s(&stage, 4);
        assert_int_equal(ask(&stage, REQUEST_GET, 0), FRESH);
        wait_s(&stage, 1.3); /* Observed: overwritten by 13.4 s. */
        assert_int_equal(ask(&stage, REQUEST_GET, 0), CAUSE_RACE);
        stage_close(&stage);
    }
}

/* The key's outcome after B, and perhaps A, miss a write, and A is perhaps cut at the read. */
static int after_missing(const char *remedy, enum request_kind kind, bool both_miss,
                         bool slow_clock, bool cut_at_read)
{
    struct stage stage;
    stage_open(&stage, OVERRIDES(MIRRORED, remedy));
    ask(&stage, REQUEST_SET, 0);
    strike(&stage, REFUSAL, B, 1);
    if (both_miss)
        strike(&stage, REFUSAL, A, 1);
    if (slow_clock)
        strike(&stage, SLOW_CLOCK, stage.deployment.server_count, 1);
    ask(&stage, kind, 0);
    wait_s(&stage, 2);
    if (cut_at_read && kind == REQUEST_SET) /* A correct read in between. */
        assert_int_not_equal(ask(&stage, REQUEST_GET, 0), CAUSE_MISSED_WRITE);
    if (cut_at_read)
        strike(&stage, REFUSAL, A, 1);
    int outcome = ask(&stage, REQUEST_GET, 0);
    stage_close(&stage);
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
        struct stage stage;
        stage_open(&stage, OVERRIDES(MIRRORED, tombstones ? "memcached.tombstones=yes" : NULL));
        strike(&stage, RESTART, B, 1);
        wait_s(&stage, 2);
        assert_int_equal(ask(&stage, REQUEST_GET, 0), tombstones ? FRESH : MISS);
        ask(&stage, REQUEST_DELETE, 0);
        assert_int_equal(ask(&stage, REQUEST_GET, 0), MISS);
        stage_close(&stage);
    }
}

static void a_slow_refill_stamps_old_data_as_new_unless_it_needs_a_lease(void **state)
{
    (void)state;
    for (int leases = 0; leases <= 1; leases++) {
        struct stage stage;
        stage_open(&stage, OVERRIDES(MIRRORED, "origin.latency=1s",
                                     leases ? "memcached.leases=yes" : NULL));
        ask(&stage, REQUEST_DELETE, 0);
        begin(&stage, REQUEST_GET, 0);
        wait_s(&stage, 0.5);
        ask(&stage, REQUEST_SET, 0);
        assert_int_equal(ask(&stage, REQUEST_GET, 0), leases ? FRESH : CAUSE_RACE);
        stage_close(&stage);
    }
}

static void a_node_stays_empty_however_often_it_restarts(void **state)
{
    (void)state;
    struct stage stage;
    stage_open(&stage, NULL);
    for (int restart = 1; restart <= 600; restart++) {
        strike(&stage, RESTART, A, 0.1);
        wait_s(&stage, 1);
        if (restart % 255 == 1)
            assert_int_equal(ask(&stage, REQUEST_GET, 0), MISS);
    }
    stage_close(&stage);
}

static uint32_t client_host(const struct stage *stage)
{
    return stage->deployment.server_count + stage->client;
}

static char *first_story(const struct stage *stage)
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
        struct stage stage;
        stage_open(&stage, OVERRIDES("origin.latency=1s"));
        ask(&stage, REQUEST_DELETE, 0);
        begin(&stage, REQUEST_GET, 0);
        wait_s(&stage, 0.1);
        strike(&stage, frozen ? FREEZE : RESTART, client_host(&stage), frozen ? 5 : 0.1);
        begin(&stage, REQUEST_SET, 1); /* A stopped client does not start this. */
        stage.client = 1;
        begin(&stage, REQUEST_SET, 0);
        cache_drain(stage.cache);
        assert_near(now_s(&stage), frozen ? 5.1 : 1, 0.01);
        assert_near(cache_oracle(stage.cache)->completions, frozen ? 3 : 2, 0);
        wait_s(&stage, 0.1);
        assert_int_equal(ask(&stage, REQUEST_GET, 0), frozen ? CAUSE_RACE : FRESH);
        if (frozen) {
            g_autofree char *story = first_story(&stage);
            assert_non_null(strstr(story, "client1:load client1:fault client2:set m1-n1:store "
                                          "client1:fault-end m1-n1:store client2:stale-read"));
        }
        stage_close(&stage);
    }
}

/* B misses a delete. The first reader takes a lease on A's tombstone, and is slow to fill. */
static void a_lease_does_not_erase_a_tombstone(void **state)
{
    (void)state;
    struct stage stage;
    stage_open(&stage, OVERRIDES(MIRRORED, "memcached.leases=yes", "memcached.tombstones=yes",
                                 "origin.latency=60s"));
    strike(&stage, REFUSAL, B, 1);
    ask(&stage, REQUEST_DELETE, 0);
    wait_s(&stage, 2);
    for (int reader = 0; reader < 4; reader++) { /* Within the lease, and after it. */
        begin(&stage, REQUEST_GET, 0);
        wait_s(&stage, 6);
    }
    assert_near(cache_oracle(stage.cache)->misses, 4, 0);
    stage_close(&stage);
}

static void a_lease_does_not_keep_a_cold_mirror_from_repair(void **state)
{
    (void)state;
    struct stage stage;
    stage_open(&stage, OVERRIDES(MIRRORED, "memcached.leases=yes", "memcached.tombstones=yes",
                                 "memcached.read-repair=yes"));
    strike(&stage, RESTART, B, 1);
    wait_s(&stage, 2);
    assert_int_equal(ask(&stage, REQUEST_GET, 0), FRESH);
    strike(&stage, REFUSAL, A, 10);
    assert_int_equal(ask(&stage, REQUEST_GET, 0), FRESH);
    stage_close(&stage);
}

static void a_crashed_server_passes_a_write_on_only_if_it_kept_its_data(void **state)
{
    (void)state;
    for (int kept = 0; kept <= 1; kept++) {
        struct stage stage;
        stage_open(&stage, OVERRIDES(MIRRORED, "memcached.replication-lag=1s"));
        ask(&stage, REQUEST_SET, 0);
        strike(&stage, kept ? REFUSAL : RESTART, A, 5);
        wait_s(&stage, 2);
        stage.client = 1;
        assert_int_equal(ask(&stage, REQUEST_GET, 0), CAUSE_MISSED_WRITE);
        wait_s(&stage, 4);
        assert_int_equal(ask(&stage, REQUEST_GET, 0), kept ? FRESH : CAUSE_MISSED_WRITE);
        stage_close(&stage);
    }
}

/* Trying once a second would take 300 million events. */
static void a_pair_catches_up_after_ten_years_apart(void **state)
{
    (void)state;
    const double apart_s = 3e8;
    struct stage stage;
    stage_open(&stage, OVERRIDES(MIRRORED, "memcached.replication-lag=1ms"));
    strike(&stage, SILENCE, B, apart_s);
    ask(&stage, REQUEST_SET, 0);
    wait_s(&stage, apart_s + 1.1);
    stage.client = 1;
    assert_int_equal(ask(&stage, REQUEST_GET, 0), FRESH);
    stage_close(&stage);
}

static void hung_requests_do_not_pile_up_without_end(void **state)
{
    (void)state;
    struct stage stage;
    stage_open(&stage, OVERRIDES("memcached.client=twemproxy"));
    strike(&stage, FREEZE, A, 1000);
    for (int read = 0; read < 500000; read++) /* Each is a request and a reply. */
        begin(&stage, REQUEST_GET, 0);
    wait_s(&stage, 1);
    assert_near(cache_oracle(stage.cache)->key_errors, 0, 0);
    begin(&stage, REQUEST_GET, 0);
    wait_s(&stage, 1);
    assert_near(cache_oracle(stage.cache)->key_errors, 1, 0);
    stage_close(&stage);
}

static void the_gutter_forgets_after_its_own_ttl(void **state)
{
    (void)state;
    struct stage stage;
    stage_open(&stage, OVERRIDES("memcached.on-failure=gutter", "memcached.gutter-ttl=3s",
                                 "memcached.client.eject-for=1min"));
    strike(&stage, REFUSAL, A, 100);
    poll_until_ejected(&stage, true);
    assert_int_equal(ask(&stage, REQUEST_GET, 0), MISS);
    wait_s(&stage, 2.9);
    assert_int_equal(ask(&stage, REQUEST_GET, 0), FRESH);
    wait_s(&stage, 0.2);
    assert_int_equal(ask(&stage, REQUEST_GET, 0), MISS);
    stage_close(&stage);
}

static void a_server_that_leaves_and_rejoins_is_stale(void **state)
{
    (void)state;
    struct stage stage;
    stage_open(&stage,
               OVERRIDES("memcached.servers=[alpha, beta]",
                         "memcached.resize={out: {at: 1s, nodes: 1}, in: {at: 3s, nodes: 2}}"));
    uint16_t home = A;
    while (home != B)
        deployment_homes(&stage.deployment, ++stage.keys[0], &home);
    wait_s(&stage, 2);
    assert_int_equal(ask(&stage, REQUEST_GET, 0), MISS);
    ask(&stage, REQUEST_SET, 0);
    wait_s(&stage, 2);
    assert_int_equal(ask(&stage, REQUEST_GET, 0), CAUSE_MISSED_WRITE);
    g_autofree char *story = first_story(&stage);
    assert_string_equal(story, "client1:load alpha:store client1:set client1:detour alpha:store "
                               "client1:stale-read ");
    stage_close(&stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(remapping_clients_read_three_kinds_of_stale_data),
        cmocka_unit_test(not_remapping_prevents_only_the_second_flap),
        cmocka_unit_test(spymemcached_reconnects_at_doubling_intervals),
        cmocka_unit_test(a_client_without_a_timeout_hangs_until_tcp_resends),
        cmocka_unit_test(a_timed_out_write_lands_later),
        cmocka_unit_test(mirrors_read_stale_data_in_five_ways),
        cmocka_unit_test(remedies_mend_a_missed_write),
        cmocka_unit_test(a_cold_mirror_forces_a_miss_unless_there_are_tombstones),
        cmocka_unit_test(a_slow_refill_stamps_old_data_as_new_unless_it_needs_a_lease),
        cmocka_unit_test(a_node_stays_empty_however_often_it_restarts),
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
