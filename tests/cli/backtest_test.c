/* `explain --log`, on the logs of real failovers at a 5 s timeout. */
#include "tests/support/program.h"

#define LOG(name) ("--log=" SOURCE_DIR "/tests/data/samples/failover-" name ".log")
#define AT(time, text) "1:S 02 Jan 2027 " time " * " text "\n"
#define LINK_LOST "Connection with master lost."
#define FAIL "FAIL message received from a about b"
#define WON "Failover election won: I'm the new master."

#define explain(...)                                                                               \
    (write_file("cluster.yaml", "{model: redis-cluster, redis: {cluster-node-timeout: 5000}, "     \
                                "run: {duration: 1s, replications: 200}}"),                        \
     cachequake("explain", "cluster.yaml", __VA_ARGS__))

static void assert_matches(struct outcome outcome, const char *pattern)
{
    assert_status(outcome, 0);
    if (!g_regex_match_simple(pattern, outcome.out, 0, 0))
        fail_msg("no match for /%s/ in:\n%s", pattern, outcome.out);
}

static struct outcome explain_text(const char *log)
{
    write_file("redis.log", log);
    return explain("--log=redis.log");
}

static void real_failovers_are_as_predicted(void **state G_GNUC_UNUSED)
{
    assert_matches(explain(LOG("redis7-replica")),
                   "28-56 +Link lost to FAIL +7.236 .* within\n"
                   "56-63 +FAIL to election won +0.959 +0.8.. +0.[56].. to 1.1.. +[5-7]. +within\n"
                   "28-63 +Link lost to election won +8.195 .* within\n\nVerdict: +3 of 3");
    assert_matches(explain(LOG("redis7-voter")),
                   "vote given +0.958 .*\n.*cluster ok +1.002 .*\n\nVerdict: +2 of 2");
    assert_matches(explain(LOG("redis8-replica"), "--set=redis.version=redis-8"),
                   "won +8.287 .*\n\nVerdict: +3 of 3");
    assert_matches(explain(LOG("valkey9-replica"), "--set=redis.version=valkey-9"),
                   "won +0.042 .* within\n.*won +5.748 ");
}

static void the_wrong_scenario_is_found_out(void **state G_GNUC_UNUSED)
{
    assert_matches(explain(LOG("redis7-replica"), "--set=redis.cluster-node-timeout=2s"),
                   "7.236 .* 100 +SLOWER\n.* within\n.* SLOWER\n\nVerdict: +1 of 3.*\nCheck:");
    assert_matches(explain(LOG("valkey9-replica")), "0.042 .* 0 +FASTER");
    assert_matches(explain(LOG("redis7-replica"), "--set=redis.replicas=0"), "8.195 +never");
}

static void times_only_what_the_log_shows(void **state G_GNUC_UNUSED)
{
    /* A frozen primary closes no link; the replica drops it on winning. */
    assert_matches(explain_text(AT("07:00:00.000", FAIL) AT("07:00:00.900", LINK_LOST)
                                    AT("07:00:00.900", WON)),
                   "verdict\n1-3 +FAIL to election won +0.900 .*\n\n");
    /* Two failovers, the second across a new year and behind a collector's prefix. */
    assert_matches(explain_text(AT("07:00:00.000", FAIL) AT("07:00:00.700", WON) //
                                "\r\nredis-1 | 1:S 31 Dec 2027 23:59:59.500 * " FAIL "\r\n"
                                "redis-1 | 1:S 01 Jan 2028 00:00:00.300 # " WON),
                   "1-2 .*won +0.700 .*\n4-5 .*won +0.800 ");
    assert_refused(explain_text(AT("07:00:00.000", LINK_LOST) //
                                AT("07:00:01.000", "Master replied to PING")
                                    AT("08:00:00.000", FAIL)
                                        AT("09:00:00.000", "Manual failover user request accepted.")
                                            AT("09:00:00.100", WON)),
                   "shows no automatic failover");
}

static void a_sentinels_log_is_timed_for_each_primary(void **state G_GNUC_UNUSED)
{
    write_file("group.yaml",
               "{model: redis-sentinel, redis: {replicas: 2}, sentinel: "
               "{down-after-milliseconds: 5s}, run: {duration: 1s, replications: 200}}");
    assert_matches(cachequake("explain", "group.yaml", LOG("sentinel-leader")),
                   "leader's switch .* within\n\nVerdict: +4 of 4");
    assert_matches(cachequake("explain", "group.yaml", LOG("sentinel-follower")),
                   "follower's switch .* within\n");
    assert_refused(cachequake("explain", "group.yaml", LOG("redis7-voter")), "log of a sentinel");
    write_file("two.log",
               AT("07:00:00.000", "+sdown master one 192.0.2.1 6379")
                   AT("07:00:00.020", "+sdown master two 192.0.2.1 6380")
                       AT("07:00:00.050",
                          "+sdown slave 192.0.2.1:6381 192.0.2.1 6381 @ one 192.0.2.1 6379")
                           AT("07:00:00.070", "+odown master one 192.0.2.1 6379 #quorum 2/2")
                               AT("07:00:09.000", "+odown master two 192.0.2.1 6380 #quorum 2/2"));
    assert_matches(cachequake("explain", "group.yaml", "--log=two.log"),
                   "1-4 +SDOWN to ODOWN +0.070 .* within\n2-5 .* 8.980 .* SLOWER");
}

static void bad_input_is_named(void **state G_GNUC_UNUSED)
{
    assert_refused(explain_text("banner\n" FAIL), "redis.log:2: expected the server's own time");
    assert_refused(explain_text(AT("25:00:00.000", FAIL)), "redis.log:1: expected");
    assert_refused(explain_text(AT("07:00:01.000", FAIL) AT("07:00:00.000", WON)),
                   "redis.log:2: this is earlier than line 1");
    assert_refused(explain("--log=absent.log"), "absent.log");
    assert_refused(explain(LOG("redis7-voter"), "--set=sweep={redis.shards: [3, 5]}"),
                   "choose a value for each swept setting");
    assert_refused(explain(LOG("redis7-voter"), "--slowest"), "no other option but --set");
    assert_refused(explain("--set=redis.shards=5"), "--set needs --log");
    write_file("other.yaml", "model: memcached");
    assert_refused(cachequake("explain", "other.yaml", LOG("redis7-voter")),
                   "needs a redis-cluster or a redis-sentinel scenario");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(real_failovers_are_as_predicted),
        scratch_test(the_wrong_scenario_is_found_out),
        scratch_test(times_only_what_the_log_shows),
        scratch_test(a_sentinels_log_is_timed_for_each_primary),
        scratch_test(bad_input_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
