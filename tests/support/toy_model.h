/* toy_model.h: a model with one setting of each type, and ways to load scenarios for it. */
#pragma once
#include "sim/kernel/distribution.h"
#include "sim/scenario/scenario.h"
#include "tests/support/input_error.h"

struct toy_fault {
    const char *name;
    int kind;
    int64_t by_ns;
    struct distribution length;
};

struct toy {
    int64_t nodes, timeout_ns, memory_bytes;
    bool evict;
    double loss, rate, zipf, get, set;
    struct distribution rtt;
    struct param_entries faults;
};

#define TOY(name) offsetof(struct toy, name)
#define FAULT(name) offsetof(struct toy_fault, name)
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct param toy_popularity[] = {{"zipf", PARAM_NUMBER, .offset = TOY(zipf)}, {0}};
static const struct param toy_mix[] = {{"get", PARAM_PROBABILITY, .offset = TOY(get)},
                                       {"set", PARAM_PROBABILITY, .offset = TOY(set)},
                                       {0}};
static const struct param toy_cache[] = {
    {"nodes", PARAM_COUNT, TOY(nodes), .fallback = "3", .min = 1, .max = 100, .help = "Servers"},
    {"replica-timeout", PARAM_DURATION, TOY(timeout_ns), .fallback = "15000", .bare_unit = "ms",
     .alias = "slave-timeout", .help = "Patience"},
    {"memory", PARAM_SIZE, .offset = TOY(memory_bytes)},
    {"evict", PARAM_FLAG, .offset = TOY(evict)},
    {"loss", PARAM_PROBABILITY, TOY(loss), .fallback = "0", .ideal = "no loss"},
    {"rate", PARAM_RATE, .offset = TOY(rate)},
    {"rtt", PARAM_DISTRIBUTION, .offset = TOY(rtt)},
    {"popularity", PARAM_SECTION, .choices = WORDS("uniform"), .members = toy_popularity},
    {"mix", PARAM_SECTION, .fallback = "{get: 80%, set: 20%}", .members = toy_mix},
    {0},
};
static const struct param toy_fault_params[] = {
    {"kind", PARAM_CHOICE, FAULT(kind), .required = true, .choices = WORDS("crash", "clock-step")},
    {"by", PARAM_DURATION, FAULT(by_ns), .min = -60e9},
    {"for", PARAM_DISTRIBUTION, .offset = FAULT(length)},
    {0},
};
static const struct param toy_params[] = {
    {"cache", PARAM_SECTION, .members = toy_cache, .help = "The cache"},
    {"faults", PARAM_ENTRIES, TOY(faults), .members = toy_fault_params,
     .entry_bytes = sizeof(struct toy_fault), .help = "What breaks"},
    {0},
};
static const struct metric toy_metrics[] = {
    {"error_rate", METRIC_SHARE, .help = "Failures"},
    {"recovery_ms", METRIC_DURATION, .help = "Until well"},
    {"failovers_per_year", METRIC_COUNT, .help = "Promotions"},
    {"downtime_s_per_year", METRIC_MEAN, .help = "Outage"},
    {0},
};
static const struct model toy_model = {"toy", toy_params, sizeof(struct toy),
                                       .metrics = toy_metrics};
static const struct model *const toy_models[] = {&toy_model, NULL};

/* The text follows a first line that names the model. */
static inline struct scenario *try_toy(const char *text, const char *const *overrides,
                                       GError **error)
{
    g_autofree char *whole = g_strconcat("model: toy\n", text, NULL);
    return scenario_parse(whole, SOURCE_DIR "/tests/data/study.yaml", overrides, toy_models, error);
}

static inline struct scenario *load_toy(const char *text, const char *const *overrides)
{
    g_autoptr(GError) error = NULL;
    struct scenario *scenario = try_toy(text, overrides, &error);
    assert_string_equal(error ? error->message : "", "");
    return scenario;
}

static inline const struct toy *toy_at(const struct scenario *scenario, size_t point)
{
    return scenario->points[point].config;
}

static inline void assert_toy_refused(const char *text, const char *const *overrides,
                                      const char *part)
{
    g_autoptr(GError) error = NULL;
    assert_null(try_toy(text, overrides, &error));
    assert_input_error(error, part);
}
