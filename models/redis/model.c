#include "models/redis/model.h"

#include "models/redis/advice/advisor.h"
#include "models/redis/figures.h"
#include "models/redis/import/stalls.h"
#include "models/redis/study/setup.h"
#include "models/redis/trial/metrics.h"
#include "sim/rare/sampler.h"

static const struct param sections[] = {
    {"redis", PARAM_SECTION, offsetof(struct redis_config, redis), .members = redis_params,
     .help = "The cluster, and its redis.conf"},
    {"network", PARAM_SECTION, offsetof(struct redis_config, network), .members = network_params,
     .help = "Zones, links and clocks"},
    {"workload", PARAM_SECTION, offsetof(struct redis_config, workload), .members = workload_params,
     .help = "The application's requests; there are none without this section"},
    {"faults", PARAM_ENTRIES, offsetof(struct redis_config, faults), .members = fault_params,
     .entry_bytes = sizeof(struct fault_config),
     .help = "What goes wrong, each under a name of your choice"},
    {"what-if", PARAM_SECTION, offsetof(struct redis_config, what_if), .members = what_if_params,
     .help = "Worse stalls than those given"},
    {"tune", PARAM_SECTION, offsetof(struct redis_config, tune), .members = redis_tune_params,
     .help =
         "What the `tune` command looks for, with short forms for choosing cluster-node-timeout"},
    {0},
};

static void run_batch(const void *prepared, struct batch *batch)
{
    sampler_run_batch(((const struct setup *)prepared)->sampler, batch);
}

static void *prepare(const struct point *point, bool exact, struct survey *survey, GError **error)
{
    return setup_prepare(point, exact, survey, error);
}

static void complete(void *prepared, const struct point *point, struct survey *survey)
{
    setup_complete(prepared, point, survey);
}

static void release(void *prepared)
{
    setup_free(prepared);
}

static const struct default_group default_groups[] = {
    {"^redis\\.(cluster-(?!node-timeout)|repl-|replica-|min-replicas-|save$|append|auto-aof-|rdb-|"
     "shutdown-|client-output-|dual-channel-)",
     "as in a stock redis.conf"},
    {"^redis\\.(.*-per-(gb|key))$", "for the costs of forks, saves and syncs"},
    {0},
};

const struct model redis_cluster_model = {
    .name = "redis-cluster",
    .params = sections,
    .config_bytes = sizeof(struct redis_config),
    .metrics = redis_metrics,
    .prepare = prepare,
    .complete = complete,
    .run_batch = run_batch,
    .release = release,
    .draw = redis_figures,
    .measurement_forms = redis_stall_forms,
    .advisor = &redis_advisor,
    .default_groups = default_groups,
};
