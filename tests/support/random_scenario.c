#include "tests/support/random_scenario.h"

#include <glib.h>
#include <math.h>
#include <string.h>

struct draft {
    GString *text;
    struct random random;
    bool steady;
    struct gaps gaps;
    struct random_scenario *scenario;
};

/* Appends a template, in which each <a|b|c> stands for one of its choices. They do not nest. */
static void add(struct draft *draft, const char *template)
{
    g_auto(GStrv) parts = g_strsplit_set(template, "<>", -1);
    for (size_t i = 0; parts[i]; i++) {
        g_auto(GStrv) choices = g_strsplit(parts[i], "|", -1);
        if (choices[0])
            g_string_append(draft->text,
                            choices[random_below(&draft->random, g_strv_length(choices))]);
    }
}

static void add_maybe(struct draft *draft, double chance, const char *template)
{
    if (random_chance(&draft->random, chance))
        add(draft, template);
}

/* Appends one of a NULL-terminated list of templates. */
static void add_one(struct draft *draft, const char *const *templates)
{
    add(draft, templates[random_below(&draft->random, g_strv_length((char **)templates))]);
}
#define ONE_OF(...) ((const char *const[]){__VA_ARGS__, NULL})

#define BRIEF_LENGTHS                                                                              \
    "<400ms|3s|9s|{dist: exponential, mean: 2s}|{dist: uniform, min: 1s, max: 6s}|"                \
    "{dist: lognormal, median: 1s, p99: 15s}|{dist: pareto, min: 700ms, alpha: 2.2}>"
/* For faults that come days apart or more. */
#define LONG_LENGTHS                                                                               \
    "<1min|10min|{dist: exponential, mean: 5min}|{dist: lognormal, median: 20s, p99: 20min}>"
#define LASTING ", for: LENGTH"
#define DIRECTED "<|||, direction: inbound|, direction: outbound>"
#define ANY_MODELS_FAULTS                                                                          \
    "crash" LASTING, "pause" LASTING, "pause" LASTING, "blackhole" DIRECTED LASTING,               \
        "partition" DIRECTED LASTING, "loss, loss: <20|60>%" DIRECTED LASTING,                     \
        "delay, delay: <30ms|1500ms>" DIRECTED LASTING
#define RETURNING_CRASH "crash, returns: <empty|with-data>" LASTING
#define CLOCK_STEP "clock-step, by: <-3s|3s>" LASTING
#define SEVERAL_TARGETS "zone|node, count: 2|node, count: 2, stagger: 2s|node, share: 40%"

double gaps_draw_s(struct gaps gaps, struct random *random)
{
    return round(gaps.shortest_s * pow(gaps.longest_s / gaps.shortest_s, random_unit(random)));
}

static void add_faults(struct draft *draft, uint32_t count, const char *const *kinds,
                       const char *targets)
{
    GString *system = draft->text;
    for (uint32_t i = 0; i < count; i++) {
        double every_s = gaps_draw_s(draft->gaps, &draft->random);
        bool is_long = every_s > 3 * DAY_S && random_chance(&draft->random, 0.6);
        g_autoptr(GString) template =
            g_string_new(kinds[random_below(&draft->random, g_strv_length((char **)kinds))]);
        g_string_replace(template, "LENGTH", is_long ? LONG_LENGTHS : BRIEF_LENGTHS, 0);
        g_autoptr(GString) text = draft->text = g_string_new(NULL);
        add(draft, template->str);
        if (!strstr(text->str, "target:"))
            add(draft, targets);
        bool recurs = draft->steady || random_chance(&draft->random, 0.6);
        if (!recurs)
            add(draft, ", at: <1|5|12>s");
        bool is_scheduled = recurs && i > 0 && (uint64_t)every_s % 4 == 0;
        if (is_scheduled)
            g_string_append_printf(text, ", period: %.0fs", fmin(every_s, 5 * DAY_S));
        random_scenario_add_fault(draft->scenario, text->str,
                                  recurs && !is_scheduled ? every_s : 0);
    }
    draft->text = system;
}

/* One of three durations or, half the time that faults are rare enough, days or weeks. A resharding
 * is never fast-forwarded, and nor is a rate that changes. */
static void draw_duration(struct draft *draft, const double usual_s[3])
{
    struct random_scenario *scenario = draft->scenario;
    double longest_s = 30 * DAY_S;
    for (int i = 0; i < scenario->fault_count; i++)
        longest_s = fmin(longest_s, scenario->faults[i].every_s);
    scenario->duration_s = usual_s[random_below(&draft->random, 3)];
    if (scenario->fault_count && longest_s > DAY_S && !strstr(draft->text->str, "reshard") &&
        !strstr(draft->text->str, "rate-changes") && random_chance(&draft->random, 0.5))
        scenario->duration_s = longest_s;
    scenario->duration_s *= !draft->steady;
}

/* Each of these makes the keys of a steady state run together. */
static const char *const couplings[] = {
    "  client: {preset: <libmemcached|pymemcache|spymemcached|twemproxy>, timeout: 500ms}\n",
    "  client: {preset: <dalli|gomemcache|mcrouter|memcached-proxy>, timeout: 500ms}\n",
    "  client: {retries: 2, retry-delay: <0|300>ms}\n",
    "  bandwidth: 1Mbit/s\n  item-size: 2kB\n",
    "  client: {timeout: <100|700>ms}\n",
    "  on-failure: <rehash|gutter|gutter\n  gutter-ttl: 2s>\n",
    "  service-time: {dist: exponential, mean: 15ms}\n",
    "  memory: 2kB\n  item-size: 1kB\n",
    "  leases: yes\n",
    "  flush-on-rejoin: yes\n",
    "  replication-lag: <5|200>ms\n",
    "  client-placements: [ketama, modula]\n",
    NULL,
};

static void add_mirrors(struct draft *draft)
{
    add(draft, "model: memcached\nmemcached:\n  mirrors: <1|2|2|2|3>\n  nodes: <2|2|3>\n"
               "  error-rate: <0|2|10|30>%\n");
    add_maybe(draft, 0.25, "  ttl: <1|5>s\n");
    add_maybe(draft, 0.25, "  timestamp-resolution: <10ms|1s>\n");
    if (random_chance(&draft->random, draft->steady ? 0.35 : 0.5))
        add_one(draft, couplings);
    else
        add(draft, "  placement: "
                   "<slots|modula|ketama|spymemcached|twemproxy|rendezvous|ketama-unweighted|java-"
                   "modula|dalli|crc32-modula|ch3|jump>\n");
    if (!strstr(draft->text->str, "replication-lag"))
        add(draft, "<|||  reads: in-turn\n|  reads: first-hit\n><|||  read-repair: yes\n><|||  "
                   "tombstones: yes\n>"
                   "<||||||  writes: first\n|  writes: majority\n|  writes: none\n><|||||  "
                   "replay-deletes: 300ms\n>");
    if (draft->steady)
        return;
    add_maybe(draft, 0.2, "  resize: {grow: {at: 8s, nodes: 4, rollout: <0|5>s}}\n");
    add_maybe(draft, 0.2, "  clock-drift: 1%\n");
}

static void add_memcached(struct draft *draft)
{
    add_mirrors(draft);
    add(draft, "network: {zones: <2|3>, rtt: <200us|5ms|{dist: lognormal, median: 5ms, p99: 100ms}>"
               "<||, cross-zone-rtt: 40ms><||, clock-skew: 1s>");
    add_maybe(draft, 0.08, ", loss: 5%");
    add(draft, "}\nworkload: {rate: <5|20|50>/s, keys: <1|6|40>, clients: <2|4>, "
               "popularity: <uniform|{zipf: 1.1}>, mix: <{get: 80%, set: 20%}|"
               "{get: 50%, set: 30%, delete: 20%}|{get: 94%, set: 3%, delete: 3%}>");
    add_maybe(draft, draft->steady ? 0 : 0.2,
              ", rate-changes: {turn: {at: 6s, rate: <2|60>/s, over: <0|8>s}}");
    add(draft, "}\n");
    add_maybe(draft, 0.3,
              "origin: {latency: <20ms|{dist: exponential, mean: 100ms}>"
              "<|||, capacity: 10/s|, capacity: 10/s, timeout: 150ms>}\n");
    add_faults(draft, random_below(&draft->random, 3),
               ONE_OF(ANY_MODELS_FAULTS, CLOCK_STEP ", target: client",
                      RETURNING_CRASH ", target: <node|m1-n1|zone>"),
               ", target: <node|node|node|client|m1-n1|" SEVERAL_TARGETS ">");
    draw_duration(draft, (const double[]){20, 20, 90});
}

static void add_cluster(struct draft *draft)
{
    add(draft, "model: redis-cluster\nredis:\n"
               "  version: <redis-7.0|redis-7.2|redis-8|valkey-8.0|valkey-8|valkey-9>\n"
               "  shards: <3|3|4>\n  replicas: <1|1|1|2>\n  cluster-node-timeout: <2|3|5>s\n");
    add_maybe(draft, 0.3, "  cluster-require-full-coverage: no\n");
    add_maybe(draft, 0.2, "  cluster-replica-validity-factor: <0|1>\n");
    add_maybe(draft, 0.2, "  dataset: <100|500>MB\n");
    add_maybe(draft, 0.1, "  min-replicas-to-write: 1\n");
    add_maybe(draft, 0.3, "  rejoin-after: 10s\n");
    add_maybe(draft, 0.7, "  repair-after: <2|5>min\n");
    add_maybe(draft, 0.3,
              "  <cluster-allow-reads-when-down: yes|cluster-allow-replica-migration: "
              "no|repl-backlog-size: 16kB|repl-diskless-sync-delay: 0|repl-timeout: "
              "12|replica-lazy-flush: yes|fsync: 200ms>\n");
    if (!draft->steady)
        add_maybe(draft, 0.2,
                  "  reshard: {at: 3s, slots: 20, add-node: <yes|no, to-shard: 1><||, big-key: "
                  "{type: hash, elements: 5000000}>}\n");
    add_maybe(
        draft, 0.4,
        "  client: "
        "<ideal|naive|lettuce-6|lettuce-7|jedis|ioredis|go-redis|redis-py|node-redis|glide|"
        "stackexchange|redisson|redis-py-7|go-redis-9.7>\n"
        "  requests: {<wait-replicas: 1|service-time: 1ms|write-size: 1kB|multi-key-share: 20%>}\n"
        "workload: {rate: 10/s, keys: 200, clients: 2}\n");
}

static void add_redis(struct draft *draft)
{
    add_cluster(draft);
    add(draft, "network: {zones: <2|3|3>, rtt: <200us|{dist: lognormal, median: 1ms, p99: 10ms}>"
               "<||, cross-zone-rtt: 20ms><||, clock-skew: 1s><||||, loss: 0.01%|, loss: 3%>}\n");
    const char *const *kinds =
        ONE_OF(ANY_MODELS_FAULTS, CLOCK_STEP, RETURNING_CRASH, "partition, clients: inside" LASTING,
               "<failover|failover-force|failover-takeover>",
               "crash, returns: new-identity" LASTING, draft->steady ? "crash, for: 40s" : "crash");
    add_faults(draft, 1 + random_below(&draft->random, 3), kinds,
               ", target: <primary|primary|node|replica|node-0|" SEVERAL_TARGETS ">");
    draw_duration(draft, (const double[]){60, 400, 1000});
}

static void add_sentinel(struct draft *draft)
{
    add(draft,
        "model: redis-sentinel\nsentinel:\n  sentinels: <2|3|3|3|5>\n  placement: <apart|beside>\n"
        "  down-after-milliseconds: <2|3|5>s\n  failover-timeout: <10|30|180>s\n<||  quorum: 1\n|  "
        "quorum: 2\n>");
    add_one(draft, ONE_OF("redis:\n  replicas: <1|2>\n", "redis:\n  replicas: <1|2>\n",
                          "  replica-priorities: [100, <0|50>, 100]\nredis:\n  replicas: 2\n"));
    add_maybe(draft, 0.2, "  dataset: <100|500>MB\n");
    add_maybe(draft, 0.1, "  min-replicas-to-write: 1\n");
    add_maybe(draft, 0.7, "  repair-after: <2|5>min\n");
    add_maybe(
        draft, 0.3,
        "  <repl-backlog-size: 16kB|repl-diskless-sync-delay: 0|repl-timeout: 12|fsync: 200ms>\n");
    add_maybe(draft, 0.4,
              "  client: <ideal|sentinel-asking|sentinel-following>\n  requests: {<wait-replicas: "
              "1|service-time: 1ms|write-size: 1kB|multi-key-share: 20%>}\n"
              "workload: {rate: 10/s, keys: 200, clients: 2}\n");
    add(draft, "network: {zones: <2|3|3>, rtt: <200us|{dist: lognormal, median: 1ms, p99: 10ms}>"
               "<||, cross-zone-rtt: 20ms><||, clock-skew: 1s><||||, loss: 0.01%|, loss: 3%>}\n");
    const char *const *kinds =
        ONE_OF(ANY_MODELS_FAULTS, CLOCK_STEP, RETURNING_CRASH ", target: <primary|node|machine>",
               "partition, clients: inside" LASTING, "failover, target: primary",
               "shutdown, handover: <yes|no>, target: node" LASTING,
               draft->steady ? "crash, for: 40s" : "crash");
    add_faults(draft, 1 + random_below(&draft->random, 3), kinds,
               ", target: <primary|primary|node|replica|node-0|sentinel|sentinel, count: "
               "2|machine|machine|" SEVERAL_TARGETS ">");
    draw_duration(draft, (const double[]){60, 400, 1000});
}

struct random_scenario random_scenario(enum family family, uint64_t number, struct gaps gaps)
{
    struct random_scenario scenario = {0};
    struct draft draft = {g_string_new(NULL), random_stream(number, 0, 0), family_is_steady(family),
                          gaps, &scenario};
    (family_is_sentinel(family) ? add_sentinel
     : family_is_redis(family)  ? add_redis
                                : add_memcached)(&draft);
    g_strlcpy(scenario.system, draft.text->str, sizeof scenario.system);
    g_string_free(draft.text, TRUE);
    return scenario;
}

void random_scenario_add_fault(struct random_scenario *scenario, const char *kind, double every_s)
{
    g_assert(scenario->fault_count < MOST_RANDOM_FAULTS);
    struct random_fault *fault = &scenario->faults[scenario->fault_count++];
    g_strlcpy(fault->kind, kind, sizeof fault->kind);
    fault->every_s = every_s;
}

char *random_scenario_text(const struct random_scenario *scenario, const char *run)
{
    GString *text = g_string_new(scenario->system);
    for (int i = 0; i < scenario->fault_count; i++) {
        const struct random_fault *fault = &scenario->faults[i];
        g_string_append_printf(text, "%s  fault-%d: {kind: %s", i ? "" : "faults:\n", i,
                               fault->kind);
        if (fault->every_s)
            g_string_append_printf(text, ", every: %.0fs", fault->every_s);
        g_string_append(text, "}\n");
    }
    g_string_append_printf(text, "run: {%s", run);
    if (scenario->duration_s)
        g_string_append_printf(text, ", duration: %.0fs", scenario->duration_s);
    g_string_append(text, "}\n");
    return g_string_free(text, FALSE);
}
