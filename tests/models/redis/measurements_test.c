/* The model against trials of real servers, recorded in tests/data/redis. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/simulate.h"

/* The servers ran on loopback, with no sync delay. */
#define MEASURED_SETUP(replications)                                                               \
    "model: redis-cluster\n"                                                                       \
    "redis: {repl-diskless-sync-delay: 0}\n"                                                       \
    "network: {rtt: 100us, mtu: 65536}\n"                                                          \
    "run: {duration: 60s, replications: " #replications "}\n"
#define ONE_FAULT MEASURED_SETUP(200) "faults: {it: {kind: pause, target: primary, at: 1s}}\n"

/* The columns that say how a trial was set up, and the override that each stands for. */
static const struct {
    const char *column, *path, *unit;
} conditions[] = {
    {"shards", "redis.shards", ""},
    {"replicas", "redis.replicas", ""},
    {"node_timeout_ms", "redis.cluster-node-timeout", "ms"},
    {"fault", "faults.it.kind", ""},
    {"pause_ms", "faults.it.for", "ms"},
    {"partition_ms", "faults.it.for", "ms"},
    {"loss_pct", "network.loss", "%"},
    {"window_s", "run.duration", "s"},
};

/* The trials that were set up alike. */
struct trials {
    char **header;
    GPtrArray *rows; /* char ** */
    struct simulation simulation;
};

static const char *cell(char **header, char **row, const char *column)
{
    for (size_t i = 0; header[i]; i++)
        if (g_str_equal(header[i], column))
            return row[i];
    return NULL;
}

/* One override a line. */
static char *overrides_of(char **header, char **row)
{
    const char *server = cell(header, row, "server");
    const char *version = g_str_equal(server, "redis-7.0.15")  ? "redis-7.0"
                          : g_str_equal(server, "redis-8.8.0") ? "redis-8"
                                                               : "valkey-9";
    GString *text = g_string_new("redis.version=");
    g_string_append(text, version);
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        const char *value = cell(header, row, conditions[i].column);
        if (value)
            g_string_append_printf(text, "\n%s=%s%s", conditions[i].path, value,
                                   conditions[i].unit);
    }
    return g_string_free(text, FALSE);
}

static void compare(const char *file, const char *scenario, void (*check)(const struct trials *))
{
    g_autofree char *path = g_build_filename(SOURCE_DIR, "tests/data/redis", file, NULL);
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
    g_auto(GStrv) header = g_strsplit(lines[0], ",", 0);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (char **line = lines + 1; *line; line++) {
        char **row = g_strsplit(*line, ",", 0);
        g_autofree char *key = overrides_of(header, row);
        if (!g_hash_table_contains(groups, key))
            g_hash_table_insert(groups, g_strdup(key),
                                g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev));
        g_ptr_array_add(g_hash_table_lookup(groups, key), row);
    }
    assert_true(g_hash_table_size(groups) > 1);
    g_autoptr(GList) keys = g_hash_table_get_keys(groups);
    for (const GList *key = keys; key; key = key->next) {
        g_auto(GStrv) overrides = g_strsplit(key->data, "\n", 0);
        struct trials trials = {header, g_hash_table_lookup(groups, key->data),
                                simulate(scenario, (const char *const *)overrides, false)};
        check(&trials);
        simulation_free(&trials.simulation);
    }
}

struct sample {
    double mean, standard_error;
};

static struct sample measured(const struct trials *trials, const char *column)
{
    size_t count = trials->rows->len;
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = g_ascii_strtod(cell(trials->header, trials->rows->pdata[i], column), NULL);
    return (struct sample){gsl_stats_mean(values, 1, count),
                           gsl_stats_sd(values, 1, count) / sqrt((double)count)};
}

static double value_of(const struct trials *trials, const char *metric)
{
    return simulated(&trials->simulation, metric).value;
}

/* Within 2%, beyond the noise of the trials. */
static void assert_matches(const struct trials *trials, const char *metric, const char *column)
{
    struct sample real = measured(trials, column);
    assert_near(value_of(trials, metric), real.mean, 0.02 + 3 * real.standard_error / real.mean);
}

static void check_failover(const struct trials *trials)
{
    assert_matches(trials, "pfail_ms", "first_pfail_ms");
    assert_matches(trials, "fail_ms", "fail_ms");
    assert_matches(trials, "promotion_ms", "promoted_ms");
    assert_matches(trials, "recovery_ms", "all_ok_ms");
}

static void each_phase_of_a_failover_takes_as_long_as_on_real_servers(void **state)
{
    (void)state;
    compare("failover.csv", ONE_FAULT, check_failover);
}

static void check_fail_closely(const struct trials *trials)
{
    struct sample real = measured(trials, "fail_ms");
    assert_near(value_of(trials, "fail_ms"), real.mean, 3 * real.standard_error / real.mean);
}

/* A cluster whose pings are not yet in step takes up to a tenth longer. */
static void a_long_idle_cluster_has_its_pings_in_step(void **state)
{
    (void)state;
    compare("long_idle.csv", ONE_FAULT, check_fail_closely);
}

static void check_double_failover(const struct trials *trials)
{
    assert_near(value_of(trials, "first_promotion_ms"), measured(trials, "first_promoted_ms").mean,
                0.05);
    assert_near(value_of(trials, "last_promotion_ms"), measured(trials, "both_promoted_ms").mean,
                0.05);
}

static void two_failovers_at_once_are_within_five_percent(void **state)
{
    (void)state;
    compare("double_failover.csv",
            MEASURED_SETUP(400) "faults: {it: {target: primary, count: 2, at: 1s}}",
            check_double_failover);
}

static void check_pause(const struct trials *trials)
{
    double chance = value_of(trials, "false_failovers");
    double real = measured(trials, "failover").mean;
    double allowed = 0.05 + 3 * sqrt(chance * (1 - chance) / trials->rows->len);
    assert_between(chance, real - allowed, real + allowed);
}

static void a_stall_causes_a_failover_as_often_as_on_real_servers(void **state)
{
    (void)state;
    compare("pause.csv", ONE_FAULT, check_pause);
}

static void check_bus(const struct trials *trials)
{
    double messages = measured(trials, "pings_sent_per_node_per_s").mean +
                      measured(trials, "pongs_sent_per_node_per_s").mean;
    assert_near(value_of(trials, "bus_messages_per_node_s"), messages, 0.06);
    assert_near(value_of(trials, "bus_bytes_per_node_s"),
                measured(trials, "bytes_sent_per_node_per_s").mean, 0.06);
}

static void an_idle_bus_carries_as_much_as_a_real_one(void **state)
{
    (void)state;
    compare("bus.csv", MEASURED_SETUP(20), check_bus);
}

static void check_loss(const struct trials *trials)
{
    double real = measured(trials, "pfail_count").mean;
    assert_between(value_of(trials, "pfails"), real / 3, real * 3);
}

static void packet_loss_raises_suspicions_within_a_factor_of_three(void **state)
{
    (void)state;
    compare("loss.csv", MEASURED_SETUP(100), check_loss);
}

static void check_partition(const struct trials *trials)
{
    assert_matches(trials, "lost_writes", "lost_writes");
}

static void a_cut_off_primary_loses_as_many_writes_as_a_real_one(void **state)
{
    (void)state;
    compare("partition.csv",
            MEASURED_SETUP(
                60) "workload: {rate: 300/s, mix: {set: 100%}}\n"
                    "faults: {it: {kind: partition, target: primary, clients: inside, at: 1s}}",
            check_partition);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_phase_of_a_failover_takes_as_long_as_on_real_servers),
        cmocka_unit_test(a_long_idle_cluster_has_its_pings_in_step),
        cmocka_unit_test(two_failovers_at_once_are_within_five_percent),
        cmocka_unit_test(a_stall_causes_a_failover_as_often_as_on_real_servers),
        cmocka_unit_test(an_idle_bus_carries_as_much_as_a_real_one),
        cmocka_unit_test(packet_loss_raises_suspicions_within_a_factor_of_three),
        cmocka_unit_test(a_cut_off_primary_loses_as_many_writes_as_a_real_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
