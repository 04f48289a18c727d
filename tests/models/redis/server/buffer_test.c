/* Node 3 is the replica of node 0. The load is that of tests/data/redis/overflow.csv: 5 MB of
 * writes a second, and a sync of 6 s. */
#include <math.h>

#include "models/redis/cluster/node/state.h"
#include "models/redis/server/buffer.h"
#include "sim/world/faults.h"
#include "tests/support/rig.h"

static struct server_settings *load(struct rig *rig, const char *limit)
{
    struct server_settings *server = &rig->settings.server;
    server->writes_per_s = 100;
    server->write_bytes = 50000;
    server->save_ns_per_gb = 6 * NS_PER_S;
    assert_null(buffer_limit_parse(limit, &server->buffer_limit));
    return server;
}

static struct servers *servers_of(const struct rig *rig)
{
    return cluster_servers(rig->cluster);
}

/* Returns when the primary forked. */
static double start_sync(struct rig *rig)
{
    rig_start(rig, 1);
    rig_inject(rig, CRASH_LOSING_DATA, HOST(3), 100);
    return rig_await_ms(rig, NOTICE_FULL_SYNC_STARTED, 3, 0);
}

/* Also demands that the forecast for `check` agrees. */
static bool sync_finishes(struct rig *rig)
{
    start_sync(rig);
    rig_run(rig, 120000);
    bool synced = server_is_synced(servers_of(rig), 3);
    assert_int_equal(server_sync_is_futile(servers_of(rig), 3), !synced);
    assert_int_equal(isinf(buffer_sync_outlook(&rig->settings.server).cut_after_s) != 0, synced);
    return synced;
}

static void fast_forward(struct rig *rig, int64_t duration_ns)
{
    cluster_fast_forward(rig->cluster, duration_ns);
}

/* Writes come once a second here, so the model may be that far from the real server. */
static void replicas_are_dropped_when_real_ones_were(void **state) /* S4 */
{
    struct rig *rig = *state;
    const struct {
        const char *limit;
        double sync_cut_ms, frozen_cut_ms;
    } cases[] = {{"replica 10mb 0 0", 2090, 3080},
                 {"replica 20mb 0 0", 4150, 5140},
                 {"normal 0 0 0 slave 0 10mb 2", 4820, 5790}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        load(rig, cases[i].limit);
        double forked_ms = start_sync(rig);
        double cut_ms = rig_await_ms(rig, NOTICE_BUFFER_OVERFLOWED, 3, 0) - forked_ms;
        assert_between(cut_ms - cases[i].sync_cut_ms, -600, 1100);
        rig_start(rig, 1);
        rig_inject(rig, FREEZE, HOST(3), 20000);
        cut_ms = rig_await_ms(rig, NOTICE_BUFFER_OVERFLOWED, 3, 0);
        assert_between(cut_ms - cases[i].frozen_cut_ms, -1100, 1100);
        rig_await(rig, NOTICE_FULL_SYNC_STARTED, 3, 0);
    }
}

static void the_limit_decides_whether_a_sync_ever_ends(void **state) /* S4, S5 */
{
    struct rig *rig = *state;
    load(rig, "replica 48mb 0 0");
    assert_true(sync_finishes(rig));
    load(rig, "replica 0 10mb 2");
    assert_false(sync_finishes(rig));
    struct server_settings *server = load(rig, "replica 20mb 0 0");
    assert_false(sync_finishes(rig));
    server->backlog_bytes = 48 << 20;
    assert_true(sync_finishes(rig));
    server->backlog_bytes = 1 << 20;
    server->dual_channel = true;
    assert_true(sync_finishes(rig));
    load(rig, "replica 10mb 0 0");
    assert_false(sync_finishes(rig));
}

/* As on Redis 8.8: the snapshot still arrives, so the replica can stand, with old data. */
static void an_overflow_leaves_the_snapshots_own_channel_open(void **state) /* S5 */
{
    struct rig *rig = *state;
    load(rig, "replica 10mb 0 0")->dual_channel = true;
    double forked_ms = start_sync(rig);
    assert_between(rig_await_ms(rig, NOTICE_BUFFER_OVERFLOWED, 3, 0) - forked_ms, 4900, 6000);
    rig_run(rig, 60000);
    rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
    rig_await(rig, NOTICE_PROMOTED, 3, 0);
    assert_between(server_of(rig->cluster, 0)->data.progress.changes -
                       server_of(rig->cluster, 3)->data.progress.changes,
                   200, 1600);
}

static void the_buffer_grows_during_the_load_and_drains_at_the_speed_of_the_link(void **state)
{
    struct rig *rig = *state;
    struct server_settings *server = load(rig, "replica 48mb 0 0");
    server->load_ns_per_gb = 6 * NS_PER_S;
    assert_false(sync_finishes(rig));
    server->diskless_load = LOAD_AND_SWAP;
    assert_true(sync_finishes(rig));
    /* 100 s of transfer leave 500 MB, which take 87 s at 5.7 MB a second more. */
    load(rig, "replica 0 0 0")->transfer_ns_per_gb = 100 * NS_PER_S;
    start_sync(rig);
    rig_await(rig, NOTICE_FULL_SYNC_DONE, 3, 0);
    rig_run(rig, 82000);
    assert_false(server_is_synced(servers_of(rig), 3));
    rig_run(rig, 10000);
    assert_true(server_is_synced(servers_of(rig), 3));
}

static void a_slow_link_overflows_too(void **state)
{
    struct rig *rig = *state;
    rig->settings.node_timeout_ns = 15 * NS_PER_S;
    load(rig, DEFAULT_BUFFER_LIMIT)->write_bytes = 500000;
    rig_start(rig, 1);
    rig_inject(rig, LONG_DELAY, HOST(3), FOR_GOOD);
    assert_between(rig_await_ms(rig, NOTICE_BUFFER_OVERFLOWED, 3, 0), 5000, 15000);
}

static void a_futile_sync_is_a_steady_state(void **state)
{
    struct rig *rig = *state;
    load(rig, "replica 10mb 0 0");
    assert_false(sync_finishes(rig));
    for (int second = 0; second < 20; second++) {
        assert_int_equal(servers_next_change_ns(servers_of(rig)), TIME_NEVER);
        fast_forward(rig, second % 7 ? 0 : NS_PER_YEAR);
        rig_run(rig, 1000);
    }
    assert_true(server_sync_is_futile(servers_of(rig), 3));
}

static void a_backlog_expires_in_a_fast_forward(void **state)
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    rig_inject(rig, CRASH_LOSING_DATA, HOST(3), FOR_GOOD);
    rig_run(rig, 1000);
    fast_forward(rig, 3590 * NS_PER_S);
    assert_true(servers_of(rig)->on_host[0].data.history);
    fast_forward(rig, 20 * NS_PER_S);
    assert_false(servers_of(rig)->on_host[0].data.history);
}

static double next_change_in_s(const struct rig *rig)
{
    return (double)(servers_next_change_ns(servers_of(rig)) - cluster_now_ns(rig->cluster)) /
           NS_PER_S;
}

static void a_fast_forward_stops_at_the_end_of_a_transfer_or_of_a_buffer(void **state)
{
    struct rig *rig = *state;
    load(rig, "replica 0 0 0")->save_ns_per_gb = 600 * NS_PER_S;
    start_sync(rig);
    assert_between(next_change_in_s(rig), 599, 600);
    fast_forward(rig, 599 * NS_PER_S);
    rig_mark(rig);
    assert_between(rig_await_ms(rig, NOTICE_FULL_SYNC_DONE, 3, 0), 900, 1100);
    load(rig, "replica 500000000 0 0")->save_ns_per_gb = 600 * NS_PER_S;
    start_sync(rig);
    assert_between(next_change_in_s(rig), 99, 100);
}

static void replicas_keep_up_with_fast_forwarded_writes(void **state)
{
    struct rig *rig = *state;
    rig->network.loss = 0.001;
    load(rig, DEFAULT_BUFFER_LIMIT);
    for_each_seed (rig) {
        fast_forward(rig, NS_PER_YEAR);
        rig_run(rig, 5000);
        assert_int_equal(rig_count(rig, NOTICE_BUFFER_OVERFLOWED, ANYONE, ANYONE), 0);
        assert_near(server_of(rig->cluster, 3)->data.progress.changes, 100 * 31557600.0, 1e-5);
    }
}

static void other_kinds_of_sync_keep_their_own_times(void **state) /* R56, S6 */
{
    struct rig *rig = *state;
    struct server_settings *server = load(rig, "replica 0 0 0");
    server->transfer_ns_per_gb = 4 * NS_PER_S;
    server->diskless_sync_most_replicas = 1;
    assert_between(start_sync(rig), 100, 300);
    assert_between(rig_await_ms(rig, NOTICE_FULL_SYNC_DONE, 3, 0), 6100, 6300);
    server->diskless_sync_most_replicas = 0;
    server->diskless_sync = false;
    assert_between(start_sync(rig), 100, 300);
    assert_between(rig_await_ms(rig, NOTICE_FULL_SYNC_DONE, 3, 0), 10100, 10300);
    server->diskless_load = LOAD_AFTER_FLUSH;
    rig_start(rig, 1);
    rig_inject(rig, CRASH, HOST(3), 3000);
    rig_await(rig, NOTICE_FULL_SYNC_STARTED, 3, 0);
    assert_true(server_of(rig->cluster, 3)->data.empty);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(replicas_are_dropped_when_real_ones_were),
        rig_test(the_limit_decides_whether_a_sync_ever_ends),
        rig_test(an_overflow_leaves_the_snapshots_own_channel_open),
        rig_test(the_buffer_grows_during_the_load_and_drains_at_the_speed_of_the_link),
        rig_test(a_slow_link_overflows_too),
        rig_test(a_futile_sync_is_a_steady_state),
        rig_test(a_backlog_expires_in_a_fast_forward),
        rig_test(a_fast_forward_stops_at_the_end_of_a_transfer_or_of_a_buffer),
        rig_test(replicas_keep_up_with_fast_forwarded_writes),
        rig_test(other_kinds_of_sync_keep_their_own_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
