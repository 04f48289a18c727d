#include <glib/gstdio.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "models/traffic/arrivals.h"
#include "sim/kernel/time.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define TWO_ROWS "7,a,1,5,9,get,0\n7,b,1,5,4,set,60\n"
#define STAMP "1700000000.250000 [0 192.0.2.1:5000] "

static const struct param sections[] = {
    {"workload", PARAM_SECTION, 0, .members = workload_params, .help = "Requests"}, {0}};
static const struct model workload_alone = {.name = "workload",
                                            .params = sections,
                                            .config_bytes = sizeof(struct workload_config),
                                            .metrics = (const struct metric[]){{0}}};

struct loaded {
    struct scenario *scenario;
    struct traffic traffic;
    struct arrivals arrivals;
    GError *error;
};

static struct loaded *load_file(const char *file, const char *override)
{
    g_autofree char *text = g_strdup_printf(
        "{model: workload, workload: {trace: '%s'}, run: {duration: 1s, replications: 1}}", file);
    struct loaded *loaded = g_new0(struct loaded, 1);
    loaded->scenario = scenario_parse(text, SOURCE_DIR "/tests/data/traffic/scenario.yaml",
                                      (const char *const[]){override, NULL},
                                      (const struct model *const[]){&workload_alone, NULL}, NULL);
    assert_non_null(loaded->scenario);
    const struct point *point = &loaded->scenario->points[0];
    if (traffic_init(&loaded->traffic, point->config, point, &loaded->error))
        arrivals_open(&loaded->arrivals, &loaded->traffic, random_stream(1, 0, 0));
    return loaded;
}

static struct loaded *load(const char *contents, const char *override)
{
    g_autofree char *file = NULL;
    close(g_file_open_tmp(NULL, &file, NULL));
    assert_true(g_file_set_contents_full(file, contents, -1, 0, 0600, NULL));
    struct loaded *loaded = load_file(file, override);
    g_unlink(file);
    return loaded;
}

static void unload(struct loaded *loaded)
{
    arrivals_close(&loaded->arrivals);
    traffic_clear(&loaded->traffic);
    scenario_free(loaded->scenario);
    g_clear_error(&loaded->error);
    g_free(loaded);
}

static void assert_key(const struct loaded *loaded, uint32_t key, const char *expected)
{
    char name[KEY_NAME_BYTES + 1];
    name[traffic_key_name(&loaded->traffic, key, name)] = '\0';
    assert_string_equal(name, expected);
}

static struct arrival expect_next(struct loaded *loaded, enum request_kind kind, const char *key)
{
    assert_null(loaded->error);
    struct arrival arrival = arrivals_next(&loaded->arrivals);
    assert_int_equal(arrival.kind, kind);
    assert_key(loaded, arrival.key, key);
    return arrival;
}

static void expect_end(struct loaded *loaded)
{
    assert_int_equal(arrivals_next(&loaded->arrivals).at_ns, TIME_NEVER);
    unload(loaded);
}

static void expect_refusal(struct loaded *loaded, const char *words)
{
    assert_true(g_error_matches(loaded->error, CACHEQUAKE_ERROR, ERROR_INPUT));
    if (!strstr(loaded->error->message, words))
        fail_msg("'%s' is not in: %s", words, loaded->error->message);
    unload(loaded);
}

static void a_list_keeps_its_order_and_gets_poisson_times(void **state G_GNUC_UNUSED)
{
    enum { REQUESTS = 100000, KEYS = 30011 };
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < REQUESTS; i++)
        g_string_append_printf(list, "key:%d\n", i % KEYS);
    struct loaded *loaded = load(list->str, "workload.rate=1000/s");
    assert_int_equal(loaded->traffic.key_count, KEYS);
    assert_int_equal(loaded->traffic.span_ns, 100 * NS_PER_S);
    assert_near(traffic_key_share(&loaded->traffic, 0), 4.0 / REQUESTS, 1e-12);
    assert_key(loaded, 30010, "key:30010");
    double writes = 0, long_gaps = 0;
    int64_t previous_ns = 0;
    for (int i = 0; i < REQUESTS; i++) {
        struct arrival arrival = arrivals_next(&loaded->arrivals);
        assert_int_equal(arrival.key, i % KEYS);
        assert_in_range(arrival.at_ns, previous_ns, 100 * NS_PER_S - 1);
        writes += arrival.kind == REQUEST_SET;
        long_gaps += arrival.at_ns - previous_ns > NS_PER_MS;
        previous_ns = arrival.at_ns;
    }
    assert_near(writes / REQUESTS, 0.2, 0.03);
    assert_near(long_gaps / REQUESTS, exp(-1), 0.02);
    expect_end(loaded);
}

static void twitter_rows_fall_within_their_seconds(void **state G_GNUC_UNUSED)
{
    struct loaded *loaded =
        load(TWO_ROWS "10,c,d,3,5,9,delete,0\n9,a,1,5,4,incr,0", "workload.clients=2");
    assert_int_equal(loaded->traffic.span_ns, 4 * NS_PER_S);
    assert_near(loaded->traffic.rate_per_s, 1, 1e-12);
    assert_near(loaded->traffic.mix.set, 0.5, 1e-12);
    struct arrival first = expect_next(loaded, REQUEST_GET, "a");
    struct arrival second = expect_next(loaded, REQUEST_SET, "b");
    struct arrival third = expect_next(loaded, REQUEST_DELETE, "c,d");
    struct arrival late = expect_next(loaded, REQUEST_SET, "a");
    assert_in_range(second.at_ns, first.at_ns, NS_PER_S - 1);
    assert_in_range(third.at_ns, 3 * NS_PER_S, late.at_ns);
    assert_in_range(late.at_ns, third.at_ns, 4 * NS_PER_S - 1);
    assert_int_equal(second.client, 1);
    assert_int_equal(third.client, 0);
    assert_int_equal(late.key, first.key);
    expect_end(loaded);
}

static void twitter_rows_read_the_same_however_saved(void **state G_GNUC_UNUSED)
{
    static const char *const forms[] = {
        "\xef\xbb\xbf"
        "7,a,1,5,9,get,0\r\n\r\n7,b,1,5,4,set,60\r\n",
        "7,a,1,5,9,get,0\r\r7,b,1,5,4,set,60\r",
        "Monday's trace\ntime,key,ks,vs,client,op,ttl\n" TWO_ROWS,
        "7;a;1;5;9;GET;0;;\n;;;;;;;;\n7;b;1;5;4;SET;60;;\n",
        "7\ta\t1\t5\t9\tget\t0\n7\tb\t1\t5\t4\tset\t60",
        "\"7\",\"a\",\"1\",\"5\",\"9\",\"get\",\"0\"\n7, b, 1, 5, 4, set, 60\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        struct loaded *loaded = load(forms[i], NULL);
        expect_next(loaded, REQUEST_GET, "a");
        expect_next(loaded, REQUEST_SET, "b");
        expect_end(loaded);
    }
}

static void monitor_lines_give_exact_times_and_decoded_keys(void **state G_GNUC_UNUSED)
{
    struct loaded *loaded =
        load("OK\n" STAMP "\"mset\" \"a \\\"b\\\"\" \"1\" \"\\xe5\\x90\\x8d\\n\" \"2\"\n" STAMP
             "\"JSON.GET\" \"j\"\n1700000001.250007 [0 [::1]:6000] \"DEL\" \"x\" \"y\\\\\"\n",
             "workload.clients=5");
    assert_int_equal(loaded->traffic.trace->left_out, 1);
    assert_string_equal(loaded->traffic.trace->first_left_out, "json.get");
    assert_int_equal(expect_next(loaded, REQUEST_SET, "a \"b\"").at_ns, 0);
    expect_next(loaded, REQUEST_SET, "名\n");
    assert_int_equal(expect_next(loaded, REQUEST_DELETE, "x").at_ns, 1000007000);
    assert_int_equal(expect_next(loaded, REQUEST_DELETE, "y\\").client, 1);
    expect_end(loaded);
}

static void a_real_capture_is_counted_and_read_once(void **state G_GNUC_UNUSED)
{
    struct loaded *loaded = load_file("monitor.txt", NULL), *again = load_file("monitor.txt", NULL);
    const struct trace *trace = loaded->traffic.trace;
    assert_ptr_equal(again->traffic.trace, trace);
    unload(again);
    assert_int_equal(trace->kind_requests[REQUEST_GET], 43 + 2);
    assert_int_equal(trace->kind_requests[REQUEST_SET], 18 + 2 + 1 + 1);
    assert_int_equal(trace->kind_requests[REQUEST_DELETE], 3);
    assert_int_equal(trace->left_out, 0);
    uint32_t hottest = 0;
    while (!spans_equal(dictionary_name(trace->keys, hottest), (struct span){"item:2", 6}))
        hottest++;
    assert_near(traffic_key_share(&loaded->traffic, hottest), 25.0 / 70, 1e-12);
    unload(loaded);
}

static void bad_traces_get_a_line_and_a_remedy(void **state G_GNUC_UNUSED)
{
    g_autofree char *long_key = g_strnfill(KEY_NAME_BYTES + 1, 'k');
    expect_refusal(load(long_key, NULL), ":1: the key has 251 bytes");
    expect_refusal(load("\n", NULL), "no request in it names a key");
    expect_refusal(load("a\n\n1,a,get\nb\n", NULL), ":3: expected one key a line");
    expect_refusal(load(TWO_ROWS "8,a,1\n", NULL), ":3: expected Twitter's columns");
    expect_refusal(load(TWO_ROWS "8,a,1,5,9,got,0\n", NULL), "not 'got'");
    expect_refusal(load(TWO_ROWS "8,a,1,1,200,9,get,0\n", NULL), ":3: more than seven columns");
    expect_refusal(load("NaN,a,1,5,9,get,0\n" TWO_ROWS, NULL), ":1: expected Twitter's columns");
    expect_refusal(load(TWO_ROWS "1,a,1,5,9,get,0\n", NULL), "time goes back by 6 s");
    expect_refusal(load(STAMP "\"GET\" \"cut\\", NULL), ":1: expected a whole line");
    expect_refusal(load("a\n", "workload.trace-format=monitor"), "no request in it");
    expect_refusal(load_file("absent.txt", NULL), "absent.txt: No such file");
    expect_refusal(load_file("/dev/zero", NULL), "not plain text");
}

static void settings_that_a_trace_overrules_are_refused(void **state G_GNUC_UNUSED)
{
    expect_refusal(load(TWO_ROWS, "workload.rate=5/s"), "workload.rate: the trace decides");
    expect_refusal(load("a\n", "workload.keys=5"), "workload.keys: the trace decides");
    expect_refusal(load(TWO_ROWS, "run={}"), "say how much to replay");
    struct loaded *loaded = load("a b,c\n", "workload.trace-format=keys");
    assert_key(loaded, 0, "a b,c");
    unload(loaded);
}

/* Of its three requests, one is a read of a warm key, which hits. */
static void both_models_replay_a_trace(void **state G_GNUC_UNUSED)
{
#define REPLAY                                                                                     \
    "\nworkload: {trace: " SOURCE_DIR                                                              \
    "/tests/data/traffic/twitter.csv}\nrun: {duration: 3s, replications: 2}"
    struct simulation memcached =
        simulate("model: memcached\nmemcached: {error-rate: 0}" REPLAY, NULL, true);
    assert_near(simulated(&memcached, "requests_per_operation").value, 2, 1e-12);
    assert_near(simulated(&memcached, "miss_rate").value, 0, 0);
    simulation_free(&memcached);
    /* Two of the three name the same key, and the other key is on another shard. */
    struct simulation redis =
        simulate("model: redis-cluster\nredis: {shards: 6}" REPLAY, NULL, true);
    assert_near(simulated(&redis, "hottest_node_share").value, 2.0 / 3, 1e-9);
    simulation_free(&redis);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_keeps_its_order_and_gets_poisson_times),
        cmocka_unit_test(twitter_rows_fall_within_their_seconds),
        cmocka_unit_test(twitter_rows_read_the_same_however_saved),
        cmocka_unit_test(monitor_lines_give_exact_times_and_decoded_keys),
        cmocka_unit_test(a_real_capture_is_counted_and_read_once),
        cmocka_unit_test(bad_traces_get_a_line_and_a_remedy),
        cmocka_unit_test(settings_that_a_trace_overrules_are_refused),
        cmocka_unit_test(both_models_replay_a_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
