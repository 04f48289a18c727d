#include "models/redis/model.h"

#include "models/redis/advice/advisor.h"
#include "models/redis/figures.h"
#include "models/redis/import/stalls.h"
#include "models/redis/study/setup.h"
#include "models/redis/trial/metrics.h"
#include "sim/rare/sampler.h"

#define SECTION(member) PARAM_SECTION, offsetof(struct redis_config, member)
#define REDIS_SECTION                                                                              \
    {                                                                                              \
        "redis", SECTION(redis), .members = redis_params,                                          \
                                 .help = "The servers, and their redis.conf. Under Sentinel, the " \
                                         "settings of shards, slots and the bus are refused"       \
    }
#define OTHER_SECTIONS                                                                             \
    {"network", SECTION(network), .members = network_params, .help = "Zones, links and clocks"},   \
        {"workload", SECTION(workload), .members = workload_params,                                \
         .help = "The application's requests; there are none without this section"},               \
        {"faults",                                                                                 \
         PARAM_ENTRIES,                                                                            \
         offsetof(struct redis_config, faults),                                                    \
         .members = fault_params,                                                                  \
         .entry_bytes = sizeof(struct fault_config),                                               \
         .help = "What goes wrong, each under a name of your choice"},                             \
        {"what-if", SECTION(what_if), .members = what_if_params,                                   \
         .help = "Worse stalls than those given"},                                                 \
    {                                                                                              \
        "tune", SECTION(tune), .members = redis_tune_params,                                       \
                               .help = "What the `tune` command looks for, with short forms for "  \
                                       "choosing cluster-node-timeout or down-after-milliseconds"  \
    }

static const struct param cluster_sections[] = {REDIS_SECTION, OTHER_SECTIONS, {0}};
static const struct param sentinel_sections[] = {
    REDIS_SECTION,
    {"sentinel", SECTION(sentinel), .members = sentinel_params,
     .help = "The sentinels, and their sentinel.conf"},
    OTHER_SECTIONS,
    {0},
};

static void run_batch(const void *prepared, struct batch *batch)
{
    sampler_run_batch(((const struct setup *)prepared)->sampler, batch);
}

static void *prepare(const struct point *point, bool exact, struct point_description *description,
                     GError **error)
{
    return setup_prepare(point, exact, description, error);
}

static void complete(void *prepared, const struct point *point,
                     struct point_description *description)
{
    setup_complete(prepared, point, description);
}

static void release(void *prepared)
{
    setup_free(prepared);
}

static const struct default_group default_groups[] = {
    {"^redis\\.(cluster-(?!node-timeout)|repl-|replica-|min-replicas-|save$|append|auto-aof-|rdb-|"
     "shutdown-|client-output-|dual-channel-)",
     "as in a stock redis.conf"},
    {"^sentinel\\.(parallel-syncs|master-reboot-.*)$", "as in a stock sentinel.conf"},
    {"^redis\\.(.*-per-(gb|key))$", "for the costs of forks, saves and syncs"},
    {0},
};

#define SHARED_MEMBERS                                                                             \
    .config_bytes = sizeof(struct redis_config), .prepare = prepare, .complete = complete,         \
    .run_batch = run_batch, .release = release, .measurement_forms = redis_stall_forms,            \
    .default_groups = default_groups

const struct model redis_cluster_model = {
    .name = "redis-cluster",
    .params = cluster_sections,
    .metrics = redis_metrics,
    .draw = redis_cluster_figures,
    .advisor = &redis_advisor,
    SHARED_MEMBERS,
};

const struct model redis_sentinel_model = {
    .name = "redis-sentinel",
    .params = sentinel_sections,
    .metrics = sentinel_metrics,
    .draw = redis_sentinel_figures,
    .advisor = &sentinel_advisor,
    SHARED_MEMBERS,
};
