#include "models/redis/init/servers.h"

#include "models/redis/import/config.h"
#include "models/redis/study/settings.h"
#include "sim/settings/bind.h"
#include "sim/settings/quantity.h"

#define format(...) page_format(page, __VA_ARGS__)

/* With less, the process's own memory and the fixed cost of a fork would swamp the measurement. */
#define TELLING_BYTES 50e6
#define SMALLEST_KEY_BYTES 32

static void draft_version(struct page *page, const struct evidence *evidence,
                          const struct usage_summary *usage, const char *hinted)
{
    if (!usage->release) {
        page_setting(page, format("  version: %s", hinted ? hinted : "redis-7.0"),
                     hinted ? "assumed from the settings' names; --info reads INFO"
                            : "assumed; --info reads INFO");
        return;
    }
    bool is_exact;
    const char *version = info_model_version(usage->release, &is_exact);
    page_setting(page, format("  version: %s", version),
                 format(is_exact ? "measured: %s" : "assumed: the nearest to %s", usage->release));
    if (!is_exact)
        page_warn(page, 2, evidence->about,
                  format("%s is not modelled, so %s stands in for it", usage->release, version));
    if (usage->other_release)
        page_warn(page, 2, evidence->about,
                  format("some nodes run %s, but all are taken to run %s", usage->other_release,
                         usage->release));
}

/* Now, so that a bad value is reported at its line in the user's file. */
static bool check_values(struct tree *settings, GError **error)
{
    struct binder binder;
    binder_init(&binder);
    bool is_valid = true;
    for (size_t i = 0; is_valid && settings && i < settings->count; i++) {
        struct tree *value = settings->children[i];
        const struct param *param = param_find(redis_params, value->key);
        g_autofree void *field = g_malloc0(param_bytes(param->type));
        is_valid = bind_value(&binder, param, value, bind_path(&binder, "redis", value->key), field,
                              error);
    }
    binder_clear(&binder);
    return is_valid;
}

static bool draft_config(struct page *page, const struct evidence *evidence,
                         struct param_file *file, const struct imported_config *config,
                         bool is_cluster)
{
    if (!check_values(file->supplied, page->error))
        return false;
    g_autofree char *text =
        is_cluster ? g_strdup(config->text) : line_replace("(?m)^cluster-.*\\n", config->text, "");
    if (*text)
        page_block(page, 2, "config-file", text,
                   format("measured, from %s; a setting outside this text overrides it",
                          file->text ? evidence->about : file->name));
    for (const char *const *remark = config->remarks; *remark; remark++)
        page_warn(page, 2, file->name, *remark);
    return true;
}

static void draft_data(struct page *page, const struct usage_summary *usage)
{
    if (isnan(usage->memory_bytes)) {
        page_setting(page, "  dataset: 1GB", "assumed: of each shard; --info reads INFO");
        return;
    }
    page_setting(page,
                 format("  dataset: %s", page_quantity(page, PARAM_SIZE, usage->memory_bytes)),
                 "measured: the memory that a primary uses, on average");
    bool is_telling = usage->memory_bytes >= TELLING_BYTES;
    if (is_telling && usage->keys > 0)
        page_setting(page,
                     format("  memory-per-key: %.0fB",
                            fmax(usage->memory_bytes / usage->keys, SMALLEST_KEY_BYTES)),
                     format("measured: a primary has %.0f keys", usage->keys));
    if (is_telling && usage->fork_s > 0)
        page_setting(
            page,
            format("  fork-per-gb: %s",
                   page_seconds(page, usage->fork_s * BYTES_PER_GB / usage->memory_bytes)),
            format("measured: the latest fork took %s", page_seconds(page, usage->fork_s)));
    else if (usage->fork_s > 0)
        page_comment(page, 2,
                     format("Measured: a fork took %s, of too little data to give fork-per-gb.",
                            page_seconds(page, usage->fork_s)));
}

static void draft_writes(struct page *page, const struct usage_summary *usage)
{
    if (!(usage->writes_per_s > 0)) {
        page_comment(
            page, 2,
            isnan(usage->writes_per_s)
                ? "Assumed: no writes. --info reads a write-rate from INFO ALL."
                : format("Measured: no writes in %s.", page_seconds(page, usage->rates_period_s)));
        return;
    }
    page_setting(
        page, format("  write-rate: %s", page_quantity(page, PARAM_RATE, usage->writes_per_s)),
        format("measured: of each shard, over %s", page_seconds(page, usage->rates_period_s)));
    if (usage->write_bytes >= 1)
        page_setting(page, format("  requests: {write-size: %.0fB}", usage->write_bytes),
                     "measured: what a write adds to the replication stream");
}

bool draft_servers(struct page *page, const struct evidence *evidence, bool is_cluster)
{
    struct param_file file = {evidence->files.config, .arena = page->arena,
                              .section = redis_params};
    if (!file.name && evidence->config_text) {
        file.name = evidence->about;
        file.text = evidence->config_text;
    }
    const struct imported_config *config = NULL;
    if (file.name &&
        !(config = (is_cluster ? config_import : server_config_import)(&file, page->error)))
        return false;
    struct usage_summary usage = usage_summarise(evidence->usage);
    draft_version(page, evidence, &usage, config ? config->version : NULL);
    if (config && !draft_config(page, evidence, &file, config, is_cluster))
        return false;
    if (is_cluster && !tree_child(file.supplied, "cluster-node-timeout")) {
        page_setting(page, "  cluster-node-timeout: 15000", "assumed; --config reads redis.conf");
        if (config)
            page_warn(page, 2, file.name,
                      "it does not set cluster-node-timeout, so 15000 is assumed");
    }
    if (!config)
        page_comment(page, 2, "The servers' other settings are assumed to be the defaults.");
    draft_data(page, &usage);
    draft_writes(page, &usage);
    return true;
}

void draft_workload_hint(struct page *page, const struct evidence *evidence, int shards)
{
    struct usage_summary usage = usage_summarise(evidence->usage);
    if (!(usage.requests_per_s > 0))
        return;
    const char *rate = page_quantity(page, PARAM_RATE, usage.requests_per_s * shards);
    page_lines(page, "\n");
    page_comment(
        page, 0,
        format("Measured: %s requests in all. To see what a client library makes of the faults, "
               "put this in place of redis.write-rate, and set redis.client:",
               rate));
    double set_percent = round(100 * fmin(usage.writes_per_s / usage.requests_per_s, 1));
    page_comment(page, 0,
                 isnan(usage.writes_per_s)
                     ? format("workload: {rate: %s}", rate)
                     : format("workload: {rate: %s, mix: {get: %.0f%%, set: %.0f%%}}", rate,
                              100 - set_percent, set_percent));
}
