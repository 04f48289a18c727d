#include "tests/support/stage.h"

#include <string.h>

#include "sim/rare/strata.h"

struct config {
    struct network_config network;
    struct param_entries faults;
};

static const struct param params[] = {
    {"network", PARAM_SECTION, offsetof(struct config, network), .members = network_params},
    {"faults", PARAM_ENTRIES, offsetof(struct config, faults), .members = fault_params,
     .entry_bytes = sizeof(struct fault_config)},
    {0},
};
static const struct metric metrics[] = {{"nothing", METRIC_MEAN, "", .headline = true}, {0}};
static const struct model model = {
    .name = "stage", .params = params, .config_bytes = sizeof(struct config), .metrics = metrics};

static bool has_role(const void *unused G_GNUC_UNUSED, uint32_t host, enum fault_target role)
{
    return (host <= HOST_C) == (role == TARGET_PRIMARY);
}

static const struct fault_targets targets = {
    .servers = HOST_CLIENT,
    .clients = 1,
    .primaries = 3,
    .replicas = 3,
    .host_names = (const char *const[]){"a", "b", "c", "d", "e", "f", NULL},
    .actions = (const char *const[]){"nudge", NULL},
    .has_role = has_role,
};

/* A world is only ever given a fault at its present time, so that is moved for a moment. */
static void inject_at(struct world *world, uint32_t fault, int64_t at_ns)
{
    int64_t now_ns = world->now_ns;
    world->now_ns = at_ns;
    faults_inject(world, fault, FAULT_DRAW_DURATION);
    world->now_ns = now_ns;
}

void stage_recur(struct stage stage, int64_t until_ns)
{
    struct random random = random_stream(1, 0, 0);
    for (uint32_t fault = 0; fault < stage.plan->count; fault++) {
        double rate_per_s = fault_rate_per_s(&stage.plan->faults[fault]);
        for (int64_t at_ns = 0; (at_ns = poisson_next_ns(&random, rate_per_s, at_ns)) < until_ns;)
            inject_at(stage.world, fault, at_ns);
    }
}

static struct stage try_open(const char *yaml, GError **error)
{
    g_autofree char *text = g_strconcat("model: stage\n", yaml, NULL);
    const struct model *const models[] = {&model, NULL};
    struct stage stage = {.scenario = scenario_parse(text, "stage.yaml", NULL, models, error)};
    if (!stage.scenario)
        return stage;
    const struct point *point = &stage.scenario->points[0];
    const struct config *config = point->config;
    if (network_check(&config->network, point, error))
        stage.plan = fault_plan_new(&config->faults, &targets, &config->network, point, error);
    if (!stage.plan)
        return stage;
    stage.world = world_new(&config->network, stage.plan, STAGE_HOSTS, NULL);
    for (int host = 0; host < STAGE_HOSTS; host++)
        stage.world->hosts[host].zone = host % config->network.zones;
    for (uint32_t fault = 0; fault < stage.plan->count; fault++)
        if (!stage.plan->faults[fault].config->every_ns)
            inject_at(stage.world, fault, stage.plan->faults[fault].config->at_ns);
    return stage;
}

struct stage stage_open(const char *yaml)
{
    GError *error = NULL;
    struct stage stage = try_open(yaml, &error);
    g_assert_no_error(error);
    return stage;
}

void stage_close(struct stage stage)
{
    world_free(stage.world);
    fault_plan_free(stage.plan);
    if (stage.scenario)
        scenario_free(stage.scenario);
}

void assert_stage_refused(const char *yaml, const char *complaint)
{
    g_autoptr(GError) error = NULL;
    stage_close(try_open(yaml, &error));
    const char *message = error ? error->message : "accepted";
    if (!strstr(message, complaint))
        fail_msg("expected \"%s\" in \"%s\"", complaint, message);
}

static bool announces_fault(uint32_t kind)
{
    return kind == WORLD_FAULT_BEGAN || kind == WORLD_FAULT_ENDED;
}

struct world_event stage_expect(struct world *world, enum world_event_kind kind, double at_ms)
{
    struct world_event event = {0};
    do
        assert_true(world_next(world, TIME_NEVER, &event));
    while (announces_fault(event.kind) && !announces_fault(kind));
    assert_between((double)world->now_ns / NS_PER_MS, at_ms - 1e-6, at_ms + 1e-6);
    assert_int_equal(event.kind, kind);
    return event;
}

void stage_wait(struct world *world, double until_ms)
{
    struct world_event event;
    while (world_next(world, (int64_t)(until_ms * NS_PER_MS), &event))
        assert_true(announces_fault(event.kind));
}
