/* The invariants of Sentinel under random groups and random schedules of faults and commands.
 *
 *     models_redis_sentinel_random_faults_test              the usual schedules
 *     models_redis_sentinel_random_faults_test SEED         one schedule, printing all that happens
 *     models_redis_sentinel_random_faults_test FIRST COUNT  a longer search */
#include <inttypes.h>

#include "sim/world/faults.h"
#include "tests/support/check.h"
#include "tests/support/watched_group.h"

enum { USUAL_SCHEDULES = 800, MOST_STEPS = 10, LONGEST_SETTLING_S = 600 };

static uint64_t first_seed, schedules = USUAL_SCHEDULES, seed;

static const char *const mishaps[] = {"crash", "wipe", "pause", "blackhole", "partition",
                                      "deaf",  "mute", "loss",  "ahead",     "behind"};
#define FAULT(name, rest) "  " name ": {target: node, at: 1s, for: 1s, kind: " rest "}\n"
static const char faults[] = "faults:\n" FAULT("crash", "crash")
    FAULT("wipe", "crash, returns: empty") FAULT("pause", "pause") FAULT("blackhole", "blackhole")
        FAULT("partition", "partition") FAULT("deaf", "blackhole, direction: inbound")
            FAULT("mute", "blackhole, direction: outbound") FAULT("loss", "loss, loss: 50%")
                FAULT("ahead", "clock-step, by: 5s") FAULT("behind", "clock-step, by: -5s");

static struct watched_group *draw_group(struct random *random)
{
    unsigned sentinels = 2 + random_below(random, 4);
    g_autoptr(GString) text = g_string_new("model: redis-sentinel\nrun: {duration: 1h}\n");
    g_string_append_printf(text, "sentinel:\n  sentinels: %u\n  quorum: %u\n", sentinels,
                           1 + random_below(random, sentinels));
    g_string_append_printf(text, "  down-after-milliseconds: %u\n",
                           500 + random_below(random, 4000));
    g_string_append_printf(text, "  failover-timeout: %us\n", 3 + random_below(random, 12));
    g_string_append_printf(text, "  parallel-syncs: %u\n", 1 + random_below(random, 2));
    g_string_append_printf(text, "  master-reboot-down-after-period: %u\n",
                           500 * random_below(random, 2));
    g_string_append_printf(text, "redis:\n  replicas: %u\n", 1 + random_below(random, 3));
    g_string_append_printf(text, "  fsync: %ums\n", 40 * random_below(random, 3));
    g_string_append_printf(text, "  dataset: %uMB\n", 300 * random_below(random, 2));
    if (random_chance(random, 0.5))
        g_string_append(text, "  write-rate: 100/s\n");
    g_string_append_printf(
        text, "network: {rtt: %s, clock-skew: 200ms}\n%s",
        random_chance(random, 0.5) ? "200us" : "{dist: uniform, min: 1ms, max: 100ms}", faults);
    if (schedules == 1)
        print_message("%s", text->str);
    return watched_group_new(text->str, NULL, seed);
}

static bool changes_nothing(enum notice_kind kind)
{
    return kind == NOTICE_ELECTION_STARTED || kind == NOTICE_VOTE_GRANTED ||
           kind == NOTICE_ELECTION_EXPIRED || kind == NOTICE_DID_NOT_STAND ||
           kind == NOTICE_LEADER_ELECTED || kind == NOTICE_FAILOVER_ABORTED;
}

static bool may_be_skipped(const struct fleet *fleet)
{
    for (struct fault_effect effect = {0}; faults_next_effect(fleet->world, &effect);)
        if (effect.waits || fault_degrades(&fleet->setup->plan->faults[effect.fault]))
            return false;
    return group_is_quiescent(fleet->self) &&
           servers_next_change_ns(fleet_servers(fleet)) == TIME_NEVER;
}

/* Time that a study would fast-forward must hold nothing but failovers that are tried in vain. */
static void run_and_check(struct watched_group *group, double duration_s)
{
    const struct world *world = group->fleet->world;
    int64_t until_ns = world->now_ns + (int64_t)(duration_s * NS_PER_S);
    while (world->now_ns < until_ns) {
        bool is_idle = may_be_skipped(group->fleet);
        int64_t stride_ns = is_idle ? faults_next_change_ns(world) - 1 - world->now_ns : 0;
        guint known = group->notices->len;
        fleet_run(group->fleet,
                  MIN(until_ns, world->now_ns + (stride_ns > 0 ? stride_ns : NS_PER_S / 5)));
        for (guint i = known; i < group->notices->len; i++) {
            const struct notice *notice = &g_array_index(group->notices, struct notice, i);
            g_autofree char *peer = g_strdup_printf("%d", notice->peer);
            g_autofree char *text = wording_text(group->fleet->protocol->vocabulary, notice, peer);
            if (schedules == 1)
                print_message("%9.3f %d %s\n", (double)notice->at_ns / NS_PER_S, notice->node,
                              text);
            if (stride_ns > 0 && !changes_nothing(notice->kind) &&
                notice->kind < NOTICE_REPLICATION_LOST)
                fail_msg("seed %" PRIu64 ": the group was quiescent, yet host %d %s", seed,
                         notice->node, text);
        }
    }
}

static void play_schedule(struct watched_group *group, struct random *random)
{
    const struct layout *layout = &group->setup->layout;
    for (uint32_t steps = 1 + random_below(random, MOST_STEPS); steps > 0; steps--) {
        int hosts[1 + MOST_REPLICAS + MOST_SENTINELS + 1], count = 0;
        int primary = group_newest_primary(group->fleet->self);
        const char *mishap = mishaps[random_below(random, G_N_ELEMENTS(mishaps))];
        double length_s = 0.01 + 50 * random_unit(random) * random_unit(random);
        for (int host = 0; host < layout_members(layout); host++)
            if (random_chance(random, host == primary ? 0.6 : 0.15))
                hosts[count++] = host;
        hosts[count] = NOBODY;
        for (int i = 0; i < count && schedules == 1; i++)
            print_message("%9.3f %d: %s for %.3f s\n",
                          (double)group->fleet->world->now_ns / NS_PER_S, hosts[i], mishap,
                          length_s);
        watched_group_inject(group, mishap, hosts, length_s);
        run_and_check(group, 20 * random_unit(random));
        if (random_chance(random, 0.1))
            group_failover(group->fleet->self,
                           layout->hosts + (int)random_below(random, layout->sentinels));
    }
    for (int waited_s = 0; faults_in_force(group->fleet->world) || !may_be_skipped(group->fleet);
         waited_s++) {
        if (waited_s > LONGEST_SETTLING_S)
            fail_msg("seed %" PRIu64 ": the group does not come to rest", seed);
        run_and_check(group, 1);
    }
    run_and_check(group, 40);
}

/* Returns whether one epoch came to stand for two primaries, after which real sentinels disagree
 * for good too (N23). */
static bool check_epochs(const struct watched_group *group)
{
    const struct notice *notices = (const struct notice *)group->notices->data;
    bool is_ambiguous = false;
    for (const struct notice *one = notices; one < notices + group->notices->len; one++) {
        bool is_elected = one->kind == NOTICE_LEADER_ELECTED && one->reason != REASON_MANUAL;
        for (const struct notice *other = notices;
             (is_elected || one->kind == NOTICE_OWNER_LEARNT) && other < one; other++) {
            if (other->kind != one->kind || other->epoch != one->epoch)
                continue;
            if (is_elected && other->reason != REASON_MANUAL)
                fail_msg("seed %" PRIu64 ": epoch %u has two leaders", seed, one->epoch);
            is_ambiguous |= !is_elected && other->peer != one->peer;
        }
    }
    return is_ambiguous;
}

static void invariants_hold(G_GNUC_UNUSED void **state)
{
    uint64_t promotions = 0, lost_elections = 0, ambiguous = 0;
    for (seed = first_seed; seed < first_seed + schedules; seed++) {
        struct random random = random_stream(seed, 1, 0);
        g_autoptr(watched_group) group = draw_group(&random);
        play_schedule(group, &random);
        bool is_ambiguous = check_epochs(group);
        ambiguous += is_ambiguous;
        if (!is_ambiguous &&
            !watched_group_follows(group, group_newest_primary(group->fleet->self)))
            fail_msg("seed %" PRIu64 ": the group does not end with one primary", seed);
        promotions += watched_group_count(group, NOTICE_PROMOTED, ANY_HOST, ANY_HOST);
        lost_elections += watched_group_count(group, NOTICE_ELECTION_EXPIRED, ANY_HOST, ANY_HOST);
    }
    /* Schedules too mild to hold contested elections would prove nothing. */
    if (schedules >= USUAL_SCHEDULES)
        assert_true(promotions > schedules / 2 && lost_elections > schedules / 4 &&
                    ambiguous <= schedules / 100);
}

/* In this schedule, a sentinel's pong is still being resent after it has frozen. */
static void a_late_reply_from_a_frozen_host_is_waited_for(G_GNUC_UNUSED void **state)
{
    seed = 3627;
    struct random random = random_stream(seed, 1, 0);
    g_autoptr(watched_group) group = draw_group(&random);
    play_schedule(group, &random);
    assert_false(check_epochs(group));
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        first_seed = g_ascii_strtoull(argv[1], NULL, 10);
        schedules = argc > 2 ? g_ascii_strtoull(argv[2], NULL, 10) : 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(invariants_hold),
        cmocka_unit_test(a_late_reply_from_a_frozen_host_is_waited_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
