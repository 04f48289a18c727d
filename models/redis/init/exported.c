#include "models/redis/init/exported.h"

#include "models/redis/import/config.h"

#define INSTANCE_INFO "redis_instance_info"
#define SPIKE_LENGTH "redis_latency_spike_duration_seconds"
#define SPIKE_TIME "redis_latency_spike_last"
#define COMMANDS "redis_commands_total"
#define MEMORY "redis_memory_used_bytes"
#define KEYS "redis_db_keys"
#define FORK "redis_latest_fork_seconds"
#define OFFSET "redis_master_repl_offset"
#define UPTIME "redis_uptime_in_seconds"
#define CLUSTER_SIZE "redis_cluster_size"
#define KNOWN_NODES "redis_cluster_known_nodes"
#define SETTING "redis_config_key_value"

enum { MOST_READINGS = 200 };
/* A spike is stamped with the whole second in which it ended. */
#define SPIKE_BLUR_S 1.0

const struct exporter redis_exporter = {
    "redis_",
    "redis_up",
    UPTIME,
    (const char *const[]){INSTANCE_INFO, SPIKE_LENGTH, SPIKE_TIME, NULL},
    (const char *const[]){MEMORY, KEYS, COMMANDS, FORK, OFFSET, NULL},
    (const char *const[]){CLUSTER_SIZE, KNOWN_NODES, SETTING, NULL},
};

static void take_series(struct server_info *info, const struct series *series, double value)
{
    static const struct {
        const char *name;
        enum info_number number;
    } numbers[] = {{UPTIME, INFO_UPTIME_S},
                   {MEMORY, INFO_MEMORY_BYTES},
                   {KEYS, INFO_KEYS},
                   {FORK, INFO_FORK_S},
                   {OFFSET, INFO_STREAM_BYTES}};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (g_str_equal(series->name, numbers[i].name))
            info->numbers[numbers[i].number] = fmax(info->numbers[numbers[i].number], 0) + value;
    if (g_str_equal(series->name, COMMANDS))
        info_count_calls(info, series_label(series, "cmd"), value);
    const char *name;
    json_t *label;
    if (g_str_equal(series->name, INSTANCE_INFO))
        json_object_foreach (series->labels, name, label)
            info_take(info, name, series_label(series, name));
}

/* What INFO would have said. */
static struct server_info info_at(const struct instance *instance, double at_s, double step_s)
{
    struct server_info info = info_unknown();
    for (size_t i = 0; i < instance->series->len; i++) {
        double value = series_at(instance->series->pdata[i], at_s, step_s);
        if (value >= 0)
            take_series(&info, instance->series->pdata[i], value);
    }
    return info;
}

static void add_readings(struct evidence *evidence, const struct instance *instance, double step_s)
{
    g_autoptr(GArray) times = NULL;
    for (const char *const *name = (const char *const[]){MEMORY, COMMANDS, INSTANCE_INFO, NULL};
         *name && !(times && times->len); name++) {
        g_clear_pointer(&times, g_array_unref);
        times = instance_samples(instance, *name);
    }
    size_t stride = 1 + times->len / MOST_READINGS;
    for (size_t i = (times->len - 1) % stride; i < times->len; i += stride) {
        double at_s = g_array_index(times, struct sample, i).at_s;
        struct server_info info = info_at(instance, at_s, step_s);
        usage_add(evidence->usage, instance->name, at_s, &info);
    }
}

/* Each role of each run of the process has a series of its own. */
static int count_promotions(const struct instance *instance, double step_s)
{
    int promotions = 0;
    for (size_t i = 0; i < instance->series->len; i++) {
        const struct series *series = instance->series->pdata[i];
        if (!g_str_equal(series->name, INSTANCE_INFO) ||
            !g_str_equal(series_label(series, "role"), "master"))
            continue;
        const struct sample *sample = (const struct sample *)series->samples->data;
        for (size_t j = 0; j < series->samples->len; j++)
            if (j == 0 || sample[j].at_s - sample[j - 1].at_s > 1.5 * step_s) {
                struct server_info before =
                    info_at(instance, sample[j].at_s - 0.5 * step_s, step_s);
                promotions +=
                    before.is_replica && g_str_equal(before.run_id, series_label(series, "run_id"));
            }
    }
    return promotions;
}

/* The time of the latest spike of the same kind, as it was at a scrape; NAN if it was not fetched.
 */
static double spike_end_s(const struct instance *instance, const struct series *lengths,
                          double at_s)
{
    for (size_t i = 0; i < instance->series->len; i++) {
        const struct series *series = instance->series->pdata[i];
        double end_s = g_str_equal(series->name, SPIKE_TIME) &&
                               g_str_equal(series_label(series, "event_name"),
                                           series_label(lengths, "event_name"))
                           ? series_at(series, at_s, SPIKE_BLUR_S)
                           : NAN;
        if (!isnan(end_s))
            return end_s;
    }
    return NAN;
}

/* Both gauges hold their values until the next spike, so only a change is one. */
static void find_spikes(const struct instance *instance, const struct series *lengths,
                        struct watched_node *node, struct history *spikes)
{
    const struct sample *sample = (const struct sample *)lengths->samples->data;
    double since_s = node->first_seen_s ? node->first_seen_s : sample->at_s, last_end_s = NAN;
    for (size_t i = 0; i < lengths->samples->len; i++) {
        double end_s = spike_end_s(instance, lengths, sample[i].at_s);
        bool is_new = !isnan(end_s) ? end_s != last_end_s && end_s + SPIKE_BLUR_S >= since_s
                      : i > 0       ? sample[i].value != sample[i - 1].value
                                    : sample->at_s > since_s;
        last_end_s = end_s;
        if (is_new && sample[i].value > 0 && sample[i].value < 1e9)
            history_record(spikes, (struct node_event){EVENT_STALL, node,
                                                       isnan(end_s) ? sample[i].at_s : end_s,
                                                       sample[i].value});
    }
}

static void add_stalls(struct history *history, const struct instance *instance)
{
    struct history spikes;
    history_init(&spikes);
    for (size_t i = 0; i < instance->series->len; i++) {
        const struct series *series = instance->series->pdata[i];
        history->sees_stalls |= g_str_equal(series->name, SPIKE_LENGTH);
        /* The simulation makes its own forks. */
        if (g_str_equal(series->name, SPIKE_LENGTH) &&
            !g_str_equal(series_label(series, "event_name"), "fork"))
            find_spikes(instance, series, history_node(history, instance->name), &spikes);
    }
    /* One stall may be reported under several names, such as a command and the deletion that it
     * made. */
    g_autoptr(GArray) found = history_events(&spikes, EVENT_STALL);
    const struct node_event *spike = (const struct node_event *)found->data;
    for (size_t first = 0, end; first < found->len; first = end) {
        struct node_event stall = spike[first];
        for (end = first + 1; end < found->len && spike[end].at_s == stall.at_s; end++)
            stall.length_s = fmax(stall.length_s, spike[end].length_s);
        stall.at_s -= stall.length_s;
        history_record(history, stall);
    }
    history_clear(&spikes);
}

static const char *zone_label(const struct instance *instance)
{
    const char *name;
    json_t *label;
    json_object_foreach (instance_latest(instance, NULL)->labels, name, label)
        if (line_matches("^(.*_)?(zone|az)$", name))
            return json_string_value(label);
    return NULL;
}

static void take_settings(struct evidence *evidence, const struct instance *instance,
                          struct page *page)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < instance->series->len; i++) {
        const struct series *series = instance->series->pdata[i];
        if (g_str_equal(series->name, SETTING))
            config_append(text, series_label(series, "key"), series_label(series, "value"));
    }
    if (text->len && !evidence->config_text)
        evidence->config_text = page_format(page, "%s", text->str);
}

/* What the instances that are still scraped add up to. */
struct census {
    int primaries, replicas;
    double cluster_size, known_nodes; /* As the nodes tell it; NAN if they do not. */
    GHashTable *zones;
};

static void count_instance(struct census *census, struct evidence *evidence,
                           const struct instance *instance)
{
    const struct server_info *info = usage_latest(evidence->usage, instance->name);
    if (info && info->mode) {
        ++*(info->is_replica ? &census->replicas : &census->primaries);
        evidence->is_standalone |= info->mode == MODE_STANDALONE;
    }
    census->cluster_size = fmax(census->cluster_size, instance_value(instance, CLUSTER_SIZE));
    census->known_nodes = fmax(census->known_nodes, instance_value(instance, KNOWN_NODES));
    if (zone_label(instance))
        g_hash_table_add(census->zones, (char *)zone_label(instance));
}

static bool take_census(struct evidence *evidence, const struct census *census, struct page *page)
{
    int scraped = census->primaries + census->replicas;
    bool is_several =
        evidence->is_standalone ? census->primaries > 1 : scraped > census->known_nodes;
    if (is_several)
        return fail_with(page->error, ERROR_INPUT,
                         "%s: these %d servers, of which %d are primaries, are of several "
                         "deployments; choose one "
                         "with --selector, as in 'job=\"redis\"'",
                         evidence->about, scraped, census->primaries);
    bool is_told = !evidence->is_standalone && census->cluster_size >= 1 &&
                   census->known_nodes >= census->cluster_size &&
                   census->known_nodes <= HISTORY_MOST_NODES;
    int servers = is_told ? (int)census->known_nodes : scraped;
    evidence->shards = is_told ? (int)census->cluster_size : census->primaries;
    evidence->replicas = evidence->shards ? servers / evidence->shards - 1 : 0;
    evidence->zones = (int)g_hash_table_size(census->zones);
    if (evidence->shards && servers % evidence->shards)
        history_remark(&evidence->history,
                       "%d nodes do not divide evenly among %d shards, so some are left out; "
                       "--nodes gives the real layout",
                       servers, evidence->shards);
    if (scraped < servers)
        history_remark(&evidence->history,
                       "only %d of the %d nodes are scraped, and the rest are taken to be alike",
                       scraped, servers);
    return true;
}

/* The scenario's nodes go by numbers, the primaries first. */
static void name_targets(struct evidence *evidence, const struct metrics *metrics,
                         struct page *page)
{
    int next[2] = {0, evidence->shards},
        end[2] = {evidence->shards, evidence->shards * (1 + evidence->replicas)};
    for (size_t i = 0; i < metrics->instances->len; i++) {
        const struct instance *instance = metrics->instances->pdata[i];
        const struct server_info *info = usage_latest(evidence->usage, instance->name);
        if (info && instance_is_current(instance, metrics) &&
            next[info->is_replica] < end[info->is_replica])
            history_node(&evidence->history, instance->name)->target =
                page_format(page, "node-%d", next[info->is_replica]++);
    }
}

static bool is_sentinel(const struct instance *instance)
{
    const struct series *info = instance_latest(instance, INSTANCE_INFO);
    return info && g_str_equal(series_label(info, "redis_mode"), "sentinel");
}

bool evidence_from_metrics(struct evidence *evidence, const struct metrics *metrics,
                           struct page *page)
{
    struct history *history = &evidence->history;
    g_autoptr(GHashTable) zones = g_hash_table_new(g_str_hash, g_str_equal);
    struct census census = {.cluster_size = NAN, NAN, zones};
    for (size_t i = 0; i < metrics->instances->len; i++) {
        const struct instance *instance = metrics->instances->pdata[i];
        if (is_sentinel(instance)) {
            evidence->sentinels += instance_is_current(instance, metrics);
            continue;
        }
        if (!exporter_add_node(&redis_exporter, metrics, instance, history, page->error))
            return false;
        add_readings(evidence, instance, metrics->step_s);
        add_stalls(history, instance);
        history->failovers += count_promotions(instance, metrics->step_s);
        if (instance_is_current(instance, metrics)) {
            count_instance(&census, evidence, instance);
            take_settings(evidence, instance, page);
        } else {
            usage_forget(evidence->usage, instance->name);
        }
    }
    history->stall_blur_s = SPIKE_BLUR_S;
    exporter_finish(metrics, history);
    history_remark(
        history, "%s",
        history->sees_stalls
            ? "the latency monitor times only the server's own work, so it misses pauses of the "
              "host, "
              "which `collect` sees; and of one kind of spike, a scrape shows only the latest"
            : "there are no latency spikes, so either none came or latency-monitor-threshold is 0; "
              "set it to 100, or use `collect`");
    if (!take_census(evidence, &census, page))
        return false;
    name_targets(evidence, metrics, page);
    return true;
}
