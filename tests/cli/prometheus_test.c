/* `init --prometheus` against a real Prometheus and redis_exporter, and on saved replies. */
#include <math.h>
#include <string.h>

#include "sim/base/pattern.h"
#include "sim/settings/quantity.h"
#include "tests/support/live.h"

/* The first group of a pattern that the scenario must match. */
static double quantity_in(const char *scenario, enum param_type type, const char *pattern)
{
    g_auto(GStrv) groups = line_match(pattern, scenario);
    double value = NAN;
    if (!groups || !quantity_parse(type, groups[1], NULL, &value))
        fail_msg("no match for %s in:\n%s", pattern, scenario);
    return type == PARAM_DURATION ? value / 1e9 : value;
}

static GSubprocess *start_prometheus(const char *config, char **url)
{
    uint16_t port = server_free_port();
    g_autofree char *listen = g_strdup_printf("--web.listen-address=127.0.0.1:%u", port);
    *url = g_strdup_printf("http://127.0.0.1:%u", port);
    write_file("prometheus.yml", config);
    GSubprocess *prometheus =
        server_start(ARGUMENTS("prometheus", "--config.file=prometheus.yml",
                               "--storage.tsdb.path=data", "--log.level=error", listen),
                     port);
    eventually(run_tool("promtool", "query", "instant", *url, "1").status == 0);
    return prometheus;
}

static bool holds(const char *url, const char *expression)
{
    return strstr(run_tool("promtool", "query", "instant", url, expression).out, "=>");
}

static void reads_a_real_exporter(G_GNUC_UNUSED void **state)
{
    struct redis servers[2] = {{.options =
                                    "--latency-monitor-threshold 100 --enable-debug-command yes "
                                    "--cluster-node-timeout 61234"}};
    servers[1] = servers[0];
    uint16_t port = server_free_port();
    g_autofree char *listen = g_strdup_printf("127.0.0.1:%u", port), *url = NULL;
    GSubprocess *exporter = server_start(
        ARGUMENTS("sh", "-c",
                  "exec prometheus-redis-exporter -redis.addr= -include-config-metrics "
                  "-web.listen-address $0 2>/dev/null",
                  listen),
        port);
    redis_form_cluster(servers, 2, 1);
    g_autofree char *config =
        g_strdup_printf("global: {scrape_interval: 1s}\n"
                        "scrape_configs:\n"
                        "- job_name: redis\n"
                        "  metrics_path: /scrape\n"
                        "  static_configs: [{targets: ['redis://%s', 'redis://%s']}]\n"
                        "  relabel_configs:\n"
                        "  - {source_labels: [__address__], target_label: __param_target}\n"
                        "  - {source_labels: [__param_target], target_label: instance}\n"
                        "  - {target_label: __address__, replacement: '%s'}\n",
                        servers[0].address, servers[1].address, listen);
    GSubprocess *prometheus = start_prometheus(config, &url);
    eventually(holds(
        url,
        "min(changes(redis_uptime_in_seconds[5m])) >= 2 and count(redis_uptime_in_seconds) == 2"));
    redis_cli(servers, "debug sleep 0.4");
    redis_cli(servers, "-r 100 set key value");
    eventually(holds(url, "count(count_over_time(redis_commands_total{cmd='set'}[5m]) >= 3) == 2"));
    redis_cli(&servers[1], "cluster failover takeover");
    eventually(
        holds(url, "count(count_over_time(redis_instance_info{role='master'}[5m]) >= 3) == 2"));
    redis_kill(servers);
    eventually(holds(url, "redis_up == 0"));
    redis_start(servers);
    eventually(holds(url, "resets(redis_uptime_in_seconds[5m] offset 2s) > 0"));

    struct outcome init =
        cachequake("init", "--prometheus", url, "--selector=job=\"redis\"", "--period=1h");
    assert_status(init, 0);
    assert_true(line_matches(
        "shards: 1 +# measured\n  replicas: 1 +# measured\n  version: \\S+ +# measured", init.out));
    assert_contains(init.out, "cluster-node-timeout 61234\n");
    assert_true(quantity_in(init.out, PARAM_SIZE, "dataset: (\\S+)") < 1e8);
    assert_true(quantity_in(init.out, PARAM_RATE, "write-rate: (\\S+)") > 0);
    assert_true(quantity_in(init.out, PARAM_DURATION, "(?s)  stall:.*?longest (\\S+)") >= 0.4);
    assert_true(quantity_in(init.err, PARAM_COUNT, "restart: (\\S+) in") == 1);
    assert_true(line_matches("(?s)  restart:.*?every: 30d +# assumed", init.out));
    assert_true(quantity_in(init.out, PARAM_COUNT, "Failovers seen in \\S+ (\\d+)") == 1);
    assert_contains(init.err, "misses pauses of the host");
    assert_refused(cachequake("init", "--prometheus", url, "--selector=job=\"other\""),
                   "has no series");
    assert_refused(cachequake("init", "--prometheus", url, "--selector=job"),
                   "the query was refused");
    server_stop(prometheus);
    server_stop(exporter);
    redis_kill(&servers[0]);
    redis_kill(&servers[1]);
}

/* A memcached that is scraped each second. It restarts once, and for a while nothing is scraped. */
enum {
    SCRAPES = 11500,
    STOPS_AT = 9990,
    DOWN_S = 30,
    GAP_AT = 2000,
    GAP_S = 1000,
    EARLIER_S = 86400
};

static double past_value(int metric, int second)
{
    bool is_down = second >= STOPS_AT && second < STOPS_AT + DOWN_S;
    double uptime_s = second < STOPS_AT ? EARLIER_S + second : second - STOPS_AT - DOWN_S;
    if ((second >= GAP_AT && second < GAP_AT + GAP_S) || (is_down && metric > 0))
        return NAN;
    return (double[]){!is_down, uptime_s, 300 * uptime_s, 100 * uptime_s}[metric];
}

static void pages_through_a_long_period(G_GNUC_UNUSED void **state)
{
    static const char *const series[] = {"memcached_up{", "memcached_uptime_seconds{",
                                         "memcached_commands_total{command=\"get\",",
                                         "memcached_commands_total{command=\"set\","};
    g_autoptr(GString) past = g_string_new(NULL);
    gint64 first_s = g_get_real_time() / G_USEC_PER_SEC - SCRAPES;
    for (int metric = 0; metric < (int)G_N_ELEMENTS(series); metric++)
        for (int second = 0; second < SCRAPES; second += metric < 2 ? 1 : 10)
            if (!isnan(past_value(metric, second)))
                g_string_append_printf(past, "%sinstance=\"a:11211\"} %.0f %" G_GINT64_FORMAT "\n",
                                       series[metric], past_value(metric, second),
                                       first_s + second);
    write_file("past.txt", g_string_append(past, "# EOF\n")->str);
    assert_status(
        run_tool("promtool", "tsdb", "create-blocks-from", "openmetrics", "past.txt", "data"), 0);
    g_autofree char *url = NULL;
    GSubprocess *prometheus = start_prometheus("", &url);
    struct outcome init = cachequake("init", "--prometheus", url, "--period=4h");
    server_stop(prometheus);
    assert_status(init, 0);
    assert_contains(init.out, "model: memcached");
    assert_near(quantity_in(init.out, PARAM_RATE, "rate: (\\S+)"), 400, 0.03);
    assert_contains(init.out, "mix: {get: 75%, set: 25%");
    assert_near(quantity_in(init.err, PARAM_DURATION, "restart: 1 in (\\S+)"),
                EARLIER_S + SCRAPES - GAP_S, 0.005);
    assert_near(quantity_in(init.out, PARAM_DURATION, "(?s)  restart:.*?longest (\\S+)"), DOWN_S,
                0.05);
    assert_null(strstr(init.out, "silence:"));
}

static void append_series(GString *reply, const char *labels, const char *values)
{
    g_string_append_printf(
        reply,
        "{\"status\": \"success\", \"data\": {\"resultType\": \"matrix\", \"result\": "
        "[{\"metric\": {\"instance\": \"a:6379\", \"__name__\": %s}, \"values\": [",
        labels);
    g_auto(GStrv) words = g_strsplit(values, " ", -1);
    for (int i = 0; words[i]; i++)
        g_string_append_printf(reply, "%s[%d, \"%s\"]", i ? ", " : "", 1700000000 + 60 * i,
                               words[i]);
    g_string_append(reply, "]}]}}\r\n");
}

static const char *draft_saved(const GString *reply)
{
    write_file("saved.json", reply->str);
    struct outcome init = cachequake("init", "--prometheus=saved.json");
    assert_status(init, 0);
    return init.out;
}

static void a_gauge_that_holds_its_value_is_one_spike(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) reply = g_string_new("\ufeff");
    append_series(reply, "\"redis_latency_spike_duration_seconds\", \"event_name\": \"command\"",
                  "9 9 0.5 0.5 0.5 2 2 2 2 2");
    append_series(reply, "\"redis_latency_spike_duration_seconds\", \"event_name\": \"fork\"",
                  "1 1 1 3 3 3 3 3 3 3");
    assert_contains(draft_saved(reply), "[500ms, 2s]");
    assert_contains(draft_saved(reply), "measured: 2 in 10min");
    assert_contains(draft_saved(reply), "restarts cannot be seen");
    /* Their times show a second spike of the same length. */
    append_series(
        reply, "\"redis_latency_spike_last\", \"event_name\": \"command\"",
        "1600000000 1600000000 1700000100 1700000100 1700000200 1700000290 1700000290 1700000290 "
        "1700000290 1700000290");
    assert_contains(draft_saved(reply), "[500ms x2, 2s]");
}

static void counters_that_are_reset_keep_their_rate(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    append_series(reply, "\"redis_commands_total\", \"cmd\": \"hset\"",
                  "6000 6600 7200 50 650 1250");
    append_series(reply, "\"redis_commands_total\", \"cmd\": \"ping\"",
                  "0 9000 18000 0 9000 18000");
    append_series(
        reply,
        "\"redis_instance_info\", \"redis_version\": \"7.2.4\", \"valkey_version\": \"8.1.3\"",
        "1 1 1 1 1 1");
    assert_contains(draft_saved(reply), "write-rate: 10/s");
    assert_contains(draft_saved(reply), "workload: {rate: 30/s");
    assert_contains(draft_saved(reply), "version: valkey-8.1");
    write_file("saved.json", g_string_truncate(reply, reply->len - 9)->str);
    assert_refused(cachequake("init", "--prometheus=saved.json"), "cut short");
}

static void names_what_is_wrong_with_a_server(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *reply;
        size_t filler_bytes;
        const char *message;
    } cases[] = {
        {"", 0, "Empty reply"},
        {"HTTP/1.0 200 OK\r\n\r\n", 0, "the reply is empty"},
        {"HTTP/1.0 200 OK\r\n\r\n<html>", 0, "not JSON"},
        {"HTTP/1.0 401 Unauthorized\r\n\r\n", 0, "PROMETHEUS_TOKEN"},
        {"HTTP/1.0 302 Found\r\nLocation: /login\r\n\r\n", 0, "HTTP status 302"},
        {"HTTP/1.0 200 OK\r\n\r\n", 200 << 20, "limit of 100 MB"},
    };
    g_autofree char *address = NULL;
    GSocket *listener = stand_in_listen(&address);
    g_autofree char *url = g_strdup_printf("http://%s/under/graph?g0.expr=up", address);
    g_setenv("PROMETHEUS_TOKEN", "hunter2", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GSubprocess *init = program_start(ARGUMENTS("init", "--prometheus", url));
        g_autofree char *request = stand_in_answer(listener, cases[i].reply, cases[i].filler_bytes);
        assert_contains(request, "GET /under/api/v1/query?");
        assert_contains(request, "Authorization: Bearer hunter2");
        struct outcome outcome = program_finish(init, "");
        assert_true(outcome.status >= 2 && !strstr(outcome.err, "hunter2"));
        assert_contains(outcome.err, cases[i].message);
    }
    g_unsetenv("PROMETHEUS_TOKEN");
    g_object_unref(listener);
    g_autofree char *closed = g_strdup_printf("http://me:hunter2@%s", address);
    struct outcome refused = cachequake("init", "--prometheus", closed);
    assert_status(refused, 3);
    assert_true(strstr(refused.err, "that Prometheus is running") &&
                !strstr(refused.err, "hunter2"));
}

int main(void)
{
    live_prepare_environment();
    const struct CMUnitTest tests[] = {
        scratch_test(a_gauge_that_holds_its_value_is_one_spike),
        scratch_test(counters_that_are_reset_keep_their_rate),
        scratch_test(names_what_is_wrong_with_a_server),
        scratch_test(pages_through_a_long_period),
        scratch_test(reads_a_real_exporter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
