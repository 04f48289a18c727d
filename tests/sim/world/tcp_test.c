/* L and R numbers cite docs/methods/redis-rules.md. Unless a test sets it, a round trip takes 2 ms.
 */
#include "tests/support/stage.h"

#define LAN "network: {rtt: 2ms}\n"
#define FAULT(text) LAN "faults: {f: {" text "}}"

static void messages_wait_for_the_handshake(void **state G_GNUC_UNUSED)
{
    struct stage stage = stage_open(LAN);
    struct world *world = stage.world;
    uint32_t socket = tcp_connect(world, HOST_A, HOST_B, 7);
    tcp_send(world, socket, 41, 100);
    assert_int_equal(stage_expect(world, WORLD_CONNECTED, 2).socket, socket);
    struct world_event read = stage_expect(world, WORLD_MESSAGE, 3);
    assert_int_equal(read.subject, 41);
    assert_int_equal(read.host, HOST_B);
    assert_int_equal(read.peer, HOST_A);
    assert_int_equal(read.channel, 7);
    assert_true(tcp_is_idle(world, socket));

    tcp_send(world, read.socket, 42, 100);
    tcp_close(world, read.socket);
    assert_int_equal(stage_expect(world, WORLD_MESSAGE, 4).subject, 42);
    assert_int_equal(stage_expect(world, WORLD_CLOSED, 4).socket, socket);
    assert_int_equal(tcp_connect(world, HOST_C, HOST_D, 0), socket); /* Reused, so not leaked. */
    stage_close(stage);
}

static void crossing_zones_takes_longer(void **state G_GNUC_UNUSED)
{
    struct stage stage = stage_open("network: {zones: 2, rtt: 2ms, cross-zone-rtt: 10ms}");
    tcp_send(stage.world, tcp_establish(stage.world, HOST_A, HOST_B, 0), 0, 1);
    tcp_send(stage.world, tcp_establish(stage.world, HOST_A, HOST_C, 0), 0, 1);
    assert_int_equal(stage_expect(stage.world, WORLD_MESSAGE, 1).host, HOST_C);
    assert_int_equal(stage_expect(stage.world, WORLD_MESSAGE, 5).host, HOST_B);
    stage_close(stage);
}

static void a_crash_resets_and_refuses(void **state G_GNUC_UNUSED) /* L7 */
{
    struct stage stage = stage_open(FAULT("kind: crash, target: b, at: 10ms, for: 1s"));
    struct world *world = stage.world;
    tcp_establish(world, HOST_A, HOST_B, 0);
    assert_int_equal(stage_expect(world, WORLD_CLOSED, 11).host, HOST_A);
    assert_true(tcp_would_refuse(world, HOST_A, HOST_B));
    tcp_send(world, tcp_connect(world, HOST_A, HOST_B, 0), 5, 1);
    assert_int_equal(stage_expect(world, WORLD_DROPPED, 13).subject, 5);
    stage_expect(world, WORLD_CLOSED, 13);
    stage_wait(world, 1010);
    tcp_connect(world, HOST_A, HOST_B, 0);
    stage_expect(world, WORLD_CONNECTED, 1012);
    stage_close(stage);
}

static void a_paused_process_reads_on_waking(void **state G_GNUC_UNUSED) /* R68, R69 */
{
    struct stage stage = stage_open(FAULT("kind: pause, target: b, at: 0s, for: 1h"));
    struct world *world = stage.world;
    stage_wait(world, 10);
    uint32_t socket = tcp_connect(world, HOST_A, HOST_B, 0);
    stage_expect(world, WORLD_CONNECTED, 12);
    tcp_send(world, socket, 1, 1);
    tcp_send(world, socket, 2, 1);
    assert_int_equal(stage_expect(world, WORLD_FAULT_ENDED, 3600e3).change, CHANGE_RESUMED);
    assert_int_equal(stage_expect(world, WORLD_MESSAGE, 3600e3).subject, 1);
    assert_int_equal(stage_expect(world, WORLD_MESSAGE, 3600e3).subject, 2);
    stage_close(stage);
}

static void data_waits_for_the_retry_after_a_cut_heals(void **state G_GNUC_UNUSED) /* L3, L4, L6 */
{
    struct stage stage = stage_open(FAULT("kind: partition, target: b, at: 0s, for: 4s"));
    struct world *world = stage.world;
    uint32_t socket = tcp_establish(world, HOST_A, HOST_B, 0);
    stage_wait(world, 0);
    tcp_send(world, socket, 1, 1);
    stage_wait(world, 5000);
    tcp_send(world, socket, 2, 1);
    /* The probe, then timeouts of 1, 2, 4, 8 and 16 times 202 ms. */
    assert_int_equal(stage_expect(world, WORLD_MESSAGE, 32 * 202 + 1).subject, 1);
    assert_int_equal(stage_expect(world, WORLD_MESSAGE, 32 * 202 + 3).subject, 2);
    assert_true(tcp_is_idle(world, socket));
    stage_close(stage);
}

static void several_segments_are_probed_early(void **state G_GNUC_UNUSED) /* L2, L4 */
{
    struct stage stage = stage_open(FAULT("kind: blackhole, target: b, at: 0s, for: 1ms"));
    struct world *world = stage.world;
    stage_wait(world, 0);
    tcp_send(world, tcp_establish(world, HOST_A, HOST_B, 0), 1, 1448);
    tcp_send(world, tcp_establish(world, HOST_A, HOST_B, 0), 2, 1449);
    assert_int_equal(stage_expect(world, WORLD_MESSAGE, 6 + 2 + 1).subject, 2);
    assert_int_equal(stage_expect(world, WORLD_MESSAGE, 202 + 1).subject, 1);
    stage_close(stage);
}

static void a_one_way_cut_stalls_once_acknowledgements_are_missed(void **state G_GNUC_UNUSED)
{
    struct stage stage =
        stage_open(FAULT("kind: partition, target: b, direction: outbound, at: 0s, for: 3s"));
    struct world *world = stage.world;
    uint32_t socket = tcp_establish(world, HOST_A, HOST_B, 0);
    stage_wait(world, 0);
    tcp_send(world, socket, 1, 1);
    stage_expect(world, WORLD_MESSAGE, 1);
    stage_wait(world, 1000);
    tcp_send(world, socket, 2, 1);
    stage_expect(world, WORLD_MESSAGE, 16 * 202 + 3);
    stage_close(stage);
}

static void expect_connect(const char *backoff, int cut_s, enum world_event_kind kind, double at_ms)
{
    g_autofree char *yaml =
        g_strdup_printf("network: {rtt: 2ms, syn-backoff: %s}\n"
                        "faults: {f: {kind: blackhole, target: b, at: 0s, for: %d.5s}}",
                        backoff, cut_s);
    struct stage stage = stage_open(yaml);
    stage_wait(stage.world, 0);
    tcp_connect(stage.world, HOST_A, HOST_B, 0);
    stage_expect(stage.world, kind, at_ms);
    stage_close(stage);
}

static void connects_follow_the_syn_schedule(void **state G_GNUC_UNUSED) /* L5 */
{
    expect_connect("linear", 3, WORLD_CONNECTED, 4002);
    expect_connect("linear", 7, WORLD_CONNECTED, 11002);
    expect_connect("linear", 200, WORLD_CLOSED, 131000);
    expect_connect("exponential", 3, WORLD_CONNECTED, 7002);
    expect_connect("exponential", 200, WORLD_CLOSED, 127000);
}

static void a_silent_peer_is_given_up_and_later_reset(void **state G_GNUC_UNUSED) /* L3, L7 */
{
    struct stage stage = stage_open(FAULT("kind: blackhole, target: b, at: 0s, for: 1000s"));
    struct world *world = stage.world;
    uint32_t socket = tcp_establish(world, HOST_A, HOST_B, 0);
    stage_wait(world, 0);
    tcp_send(world, socket, 1, 1);
    stage_expect(world, WORLD_DROPPED, 1024 * 202 + 6 * 120e3);
    stage_expect(world, WORLD_CLOSED, 1024 * 202 + 6 * 120e3);
    stage_wait(world, 2000e3);
    tcp_send(world, tcp_other_end(socket), 2, 1);
    stage_expect(world, WORLD_DROPPED, 2000e3 + 1);
    assert_int_equal(stage_expect(world, WORLD_CLOSED, 2000e3 + 2).host, HOST_B);
    stage_close(stage);
}

static void loss_delays_the_share_that_it_hits(void **state G_GNUC_UNUSED) /* L1 */
{
    enum { MESSAGES = 100000 };
    struct stage stage = stage_open("network: {rtt: 2ms, loss: 20%}");
    struct world *world = stage.world;
    for (int i = 0; i < MESSAGES; i++)
        tcp_send(world, tcp_establish(world, HOST_A, HOST_B, 0), 0, 1);
    int read = 0;
    double late = 0, later = 0;
    for (struct world_event event; world_next(world, TIME_NEVER, &event); read++) {
        late += world->now_ns > 200 * NS_PER_MS;
        later += world->now_ns > 800 * NS_PER_MS;
    }
    assert_int_equal(read, MESSAGES);
    assert_near(late, MESSAGES * 0.2, 0.02);
    assert_near(later, MESSAGES * 0.2 * 0.2 * 0.2, 0.1);
    stage_close(stage);
}

/* Random traffic under every kind of fault. A message's number gives its place on its socket. */
enum { MOST_SOCKETS = 4096, CHURN_STEPS = 200000 };
struct churn {
    struct world *world;
    struct random random;
    int host_of[MOST_SOCKETS]; /* Plus 1; 0 for a socket that no process holds. */
    uint32_t last_sent[MOST_SOCKETS], last_read[MOST_SOCKETS];
    uint32_t follows[CHURN_STEPS + 1]; /* The message sent before it on its socket. */
    uint8_t returns[CHURN_STEPS + 1];
    uint32_t sent, read;
};

static void churn_observe(struct churn *churn, const struct world_event *event)
{
    if (event->kind == WORLD_MESSAGE || event->kind == WORLD_DROPPED)
        churn->returns[event->subject]++;
    if (event->kind == WORLD_MESSAGE) {
        assert_true(world_running(churn->world, event->host));
        assert_int_equal(churn->follows[event->subject], churn->last_read[event->socket]);
        churn->last_read[event->socket] = event->subject;
        churn->host_of[event->socket] = (int)event->host + 1;
        churn->read++;
    } else if (event->kind == WORLD_CLOSED) {
        churn->host_of[event->socket] = 0;
    } else if (event->kind == WORLD_FAULT_BEGAN && event->change == CHANGE_CRASHED) {
        for (int socket = 0; socket < MOST_SOCKETS; socket++)
            if (churn->host_of[socket] == (int)event->host + 1)
                churn->host_of[socket] = 0;
    }
}

static void churn_connect(struct churn *churn)
{
    uint32_t host = random_below(&churn->random, HOST_F);
    if (!world_running(churn->world, host))
        return;
    uint32_t socket = tcp_connect(churn->world, host, host + 1, 0);
    assert_in_range(socket, 2, MOST_SOCKETS - 2);
    churn->host_of[socket] = (int)host + 1;
    for (uint32_t end = socket; end <= tcp_other_end(socket); end++)
        churn->last_sent[end] = churn->last_read[end] = 0;
}

static void churn_act(struct churn *churn)
{
    uint32_t socket = random_below(&churn->random, 2 * churn->world->connections.used);
    if (random_chance(&churn->random, 0.02))
        churn_connect(churn);
    if (!churn->host_of[socket] || !world_running(churn->world, churn->host_of[socket] - 1))
        return;
    if (random_chance(&churn->random, 0.05)) {
        tcp_close(churn->world, socket);
        churn->host_of[socket] = 0;
        return;
    }
    churn->follows[++churn->sent] = churn->last_sent[socket];
    churn->last_sent[socket] = churn->sent;
    tcp_send(churn->world, socket, churn->sent, random_below(&churn->random, 5000));
}

static void churn_run(struct churn *churn, int64_t duration_ns)
{
    int64_t until_ns = churn->world->now_ns + duration_ns;
    for (struct world_event event = {0}; world_next(churn->world, until_ns, &event);)
        churn_observe(churn, &event);
}

static void every_message_returns_once_and_in_order(void **state G_GNUC_UNUSED)
{
    struct stage stage = stage_open(
        "network: {rtt: {dist: exponential, mean: 20ms}, loss: 10%}\n"
        "faults:\n"
        "  a: {kind: crash, target: node, every: 10min, for: {dist: uniform, min: 0s, max: 9s}}\n"
        "  b: {kind: pause, target: node, every: 1min, for: 5s}\n"
        "  c: {kind: partition, target: node, direction: inbound, every: 1min, for: 5s}\n"
        "  d: {kind: blackhole, target: node, every: 5h, for: 20min}\n"
        "  e: {kind: delay, target: node, delay: 1s, every: 1min, for: 5s}\n");
    stage_recur(stage, 50 * NS_PER_MS * CHURN_STEPS + 7200 * NS_PER_S);
    struct churn *churn = g_new0(struct churn, 1);
    churn->world = stage.world;
    churn->random = random_stream(1, 0, 0);
    for (int step = 0; step < CHURN_STEPS; step++) {
        churn_act(churn);
        churn_run(churn, 50 * NS_PER_MS);
    }
    churn_run(churn, 7200 * NS_PER_S);
    assert_in_range(churn->read, 1000, churn->sent - 100);
    for (uint32_t message = 1; message <= churn->sent; message++)
        assert_int_equal(churn->returns[message], 1);
    g_free(churn);
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_wait_for_the_handshake),
        cmocka_unit_test(crossing_zones_takes_longer),
        cmocka_unit_test(a_crash_resets_and_refuses),
        cmocka_unit_test(a_paused_process_reads_on_waking),
        cmocka_unit_test(data_waits_for_the_retry_after_a_cut_heals),
        cmocka_unit_test(several_segments_are_probed_early),
        cmocka_unit_test(a_one_way_cut_stalls_once_acknowledgements_are_missed),
        cmocka_unit_test(connects_follow_the_syn_schedule),
        cmocka_unit_test(a_silent_peer_is_given_up_and_later_reset),
        cmocka_unit_test(loss_delays_the_share_that_it_hits),
        cmocka_unit_test(every_message_returns_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
