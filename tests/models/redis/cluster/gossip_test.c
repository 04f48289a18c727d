/* What messages tell of, on either side of the size from which nodes share their draws. */
#include "models/redis/cluster/node/gossip.h"
#include "models/redis/cluster/node/pong_time.h"
#include "tests/support/rig.h"

enum { MOST_NODES = 64, MESSAGES = 2000 };

static void draw_message(const struct rig *rig, int sender, bool named[MOST_NODES])
{
    struct view view = view_of(rig->cluster, sender);
    g_autofree struct message *message = g_malloc(message_bytes(gossip_most_entries(&view)));
    gossip_write(&view, message, rig->hosts - 1, NULL);
    assert_int_equal(message->entry_count, rig->hosts / 10);
    for (uint32_t i = 0; i < message->entry_count; i++) {
        int node = message->entries[i].node;
        assert_true(node != sender && !named[node]);
        named[node] = true;
    }
}

static double mean_overlap(const struct rig *rig, int sender, int other_sender)
{
    int shared = 0;
    for (int i = 0; i < MESSAGES; i++) {
        bool first[MOST_NODES] = {0}, second[MOST_NODES] = {0};
        draw_message(rig, sender, first);
        draw_message(rig, other_sender, second);
        for (int node = 0; node < rig->hosts; node++)
            shared += first[node] && second[node];
    }
    return (double)shared / MESSAGES;
}

/* R10, R22. Two even draws of 6 from 63 would share 0.57; a node's own favourites raise that. */
static void messages_are_independent_whether_or_not_draws_are_shared(void **state)
{
    struct rig *rig = *state;
    for (rig->settings.shards = 31; rig->settings.shards <= 32; rig->settings.shards++) {
        rig->settings.node_timeout_ns = 15 * NS_PER_S;
        rig_start(rig, 1);
        assert_between(mean_overlap(rig, 0, 0), 0.6, 0.8);
        assert_between(mean_overlap(rig, 0, 1), 0.48, 0.63);
    }
}

static double mean_pong_age_s(const struct rig *rig)
{
    double sum_ms = 0;
    for (int node = 0; node < rig->hosts; node++) {
        struct view view = view_of(rig->cluster, node);
        for (int peer = 0; peer < rig->hosts; peer++)
            if (peer != node)
                sum_ms += (double)(view.now_ms - pong_stamp_ms(pong_of(&view, peer), view.now_ms));
    }
    return sum_ms / MS_PER_S / rig->hosts / (rig->hosts - 1);
}

static void gossip_warms_a_cluster_up_in_minutes_however_long_the_timeout(void **state)
{
    struct rig *rig = *state;
    rig->settings.shards = 30;
    rig->settings.node_timeout_ns = 86400 * NS_PER_S;
    assert_true(cluster_warm_up_ns(&rig->settings) < 300 * NS_PER_S);
    rig_start(rig, 1);
    double warmed_s = mean_pong_age_s(rig);
    cluster_run(rig->cluster, 3000 * NS_PER_S);
    assert_between(warmed_s / mean_pong_age_s(rig), 0.85, 1.15);
}

static void stamps_keep_times_across_their_wrap(void **state)
{
    (void)state;
    int64_t wrap_ms = (INT64_C(1) << (32 - STAMP_MS_BITS)) * MS_PER_S;
    for (int64_t at_ms = wrap_ms - 2000; at_ms < wrap_ms + 2000; at_ms++) {
        assert_int_equal(pong_stamp_ms(pong_stamp(at_ms), wrap_ms + 999), at_ms);
        assert_true(pong_stamp_lead(pong_stamp(at_ms + 1), pong_stamp(at_ms)) > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(messages_are_independent_whether_or_not_draws_are_shared),
        rig_test(gossip_warms_a_cluster_up_in_minutes_however_long_the_timeout),
        cmocka_unit_test(stamps_keep_times_across_their_wrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
