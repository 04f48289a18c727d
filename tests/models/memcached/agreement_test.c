/* For each feature, the default mode's steady state against --exact with all keys side by side,
 * in worlds where everything is common enough to be seen. */
#include <string.h>

#include "models/memcached/observer/scores.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define WORLD                                                                                      \
    "model: memcached\nmemcached: {error-rate: 5%}\nnetwork: {rtt: 200us}\nworkload: {rate: "      \
    "20/s, keys: 8, clients: 3, mix: {get: 75%, set: 15%, delete: 10%}}\n"
#define FAULT(kind, target) "faults.out={kind: " kind ", target: " target ", every: 40s, for: 2s}"

static const struct {
    const char *name;
    const char *overrides[5];
} features[] = {
    {"frequent errors", {"memcached.error-rate=30%"}},
    {"overtaking",
     {"network.rtt={dist: lognormal, median: 10ms, p99: 200ms}",
      "workload.popularity={zipf: 1.1}"}},
    {"zones", {"network={zones: 2, rtt: 1ms, cross-zone-rtt: 200ms}"}},
    {"clocks", {"memcached.timestamp-resolution=1s", "network.clock-skew=2s"}},
    {"clock steps",
     {"faults.step={kind: clock-step, target: client, every: 30s, for: 5s, by: -4s}"}},
    {"slow refill", {"origin.latency={dist: exponential, mean: 100ms}"}},
    {"expiry", {"memcached.ttl=1s"}},
    {"unlike mirrors", {"memcached.mirror-nodes=[1, 3]", "memcached.placement=[modula, ketama]"}},
    {"three mirrors in turn", {"memcached={mirrors: 3, error-rate: 20%, reads: in-turn}"}},
    {"repair", {"memcached={error-rate: 15%, read-repair: yes, tombstones: yes}"}},
    {"crashes", {FAULT("crash", "node"), "memcached.nodes=2"}},
    {"silent zones", {FAULT("blackhole", "zone"), "network.zones=2", "memcached.error-rate=0"}},
    {"two zones of three",
     {"faults.out={kind: partition, target: zone, count: 2, every: 40s, for: 2s}",
      "network.zones=3", "memcached={mirrors: 4}"}},
    {"mass failures",
     {"faults.out={kind: pause, target: node, count: 3, every: 40s, for: 2s}",
      "memcached={nodes: 4}"}},
    {"a busy key in long outages",
     {"faults.out={kind: pause, target: node, every: 30s, for: 8s}", "workload.keys=1",
      "memcached.error-rate=0"}},
    {"cut-off clients", {FAULT("partition", "client")}},
    {"frozen clients", {FAULT("pause", "client"), "origin.latency=100ms"}},
    {"crashing clients", {FAULT("crash", "client"), "origin.latency=100ms"}},
    {"late writes", {FAULT("blackhole", "node"), "memcached.client={timeout: 300ms}"}},
    {"fast-forwarding",
     {"faults.out={kind: blackhole, target: node, every: 10min, for: 20s}",
      "memcached={mirrors: 1, nodes: 2, client: {timeout: 300ms}}"}},
    {"fast-forwarding with expiry",
     {"faults.out={kind: pause, target: node, every: 10min, for: 20s}",
      "memcached={mirrors: 1, nodes: 2, ttl: 3s, on-failure: rehash}"}},
    {"spread errors", {"memcached={error-rate: 1%, memory: 7kB, item-size: 1kB, ttl: 5s}"}},
    {"failure biasing",
     {"faults.out={kind: blackhole, target: node, every: 70min, for: 30s}",
      "memcached={error-rate: 1%, client: {timeout: 300ms}}"}},
    {"a long pause of a node that is waited for",
     {"faults.out={kind: pause, target: node, every: 10min, for: 1min}",
      "memcached.client=twemproxy"}},
    {"a sample of the keys beside a background",
     {FAULT("blackhole", "node"), "workload={rate: 20/s, keys: 60, popularity: {zipf: 0.8}}",
      "memcached={mirrors: 1, nodes: 2, on-failure: rehash, client: {timeout: 1s, failure-limit: "
      "2}}"}},
    {"a key that always races",
     {"network.rtt={dist: lognormal, median: 300ms, p99: 3s}", "workload.popularity={zipf: 3}"}},
    {"rehashing", {"memcached={mirrors: 1, nodes: 3, error-rate: 5%, on-failure: rehash}"}},
    {"a gutter", {"memcached={mirrors: 1, error-rate: 5%, on-failure: gutter}"}},
    {"leases", {"memcached.leases=yes", "origin.latency=50ms"}},
    {"flush on rejoin", {"memcached={error-rate: 15%, flush-on-rejoin: yes}"}},
    {"a replicating pair", {"memcached.replication-lag=100ms"}},
    {"eviction", {"memcached.memory=5kB", "memcached.item-size=1kB"}},
    {"queues", {"memcached.service-time={dist: exponential, mean: 20ms}", "origin.capacity=10/s"}},
    {"unlike clients", {"memcached={nodes: 3, client-placements: [ketama, modula]}"}},
    {"packet loss", {"network.loss=10%"}},
    {"first hit", {"memcached={mirrors: 3, error-rate: 20%, reads: first-hit}"}},
    {"first hit with refills",
     {"memcached={error-rate: 15%, reads: first-hit, read-repair: yes}", "network.rtt=100ms"}},
    {"first hit and crashes",
     {FAULT("crash", "node"), "memcached={nodes: 2, error-rate: 2%, reads: first-hit}"}},
    {"writes that wait for the first",
     {"memcached={error-rate: 1%, reads: first-hit, writes: first}",
      "network.rtt={dist: lognormal, median: 10ms, p99: 200ms}"}},
    {"writes that wait for a majority",
     {FAULT("pause", "node"),
      "memcached={mirrors: 3, error-rate: 20%, writes: majority, client: {timeout: 1s}}"}},
    {"writes that wait for none", {"memcached.writes=none", "network.loss=5%"}},
    {"replayed deletes",
     {"faults.out={kind: pause, target: node, every: 5min, for: 1min}",
      "memcached={mirrors: 1, nodes: 2, replay-deletes: 200ms}"}},
    {"full links",
     {"memcached={error-rate: 5%, item-size: 5k, bandwidth: 1Mbit/s, client: {timeout: 100ms}}"}},
    {"a proxy's probes",
     {FAULT("pause", "node"), "memcached={mirrors: 1, nodes: 2, client: {preset: mcrouter, "
                              "timeout: 200ms, eject-for: 1s}}"}},
    {"first hit beside a background",
     {FAULT("crash", "node"), "workload={rate: 20/s, keys: 60, popularity: {zipf: 0.8}}",
      "memcached={nodes: 2, error-rate: 1%, reads: first-hit, writes: first, client: {preset: "
      "mcrouter, eject-for: 1s}}"}},
    {"retries beside a background",
     {FAULT("pause", "node"), "workload={rate: 20/s, keys: 60, popularity: {zipf: 0.8}}",
      "memcached={mirrors: 1, nodes: 3, client: {preset: dalli, eject-for: 3s, timeout: 200ms}}"}},
};

static void agrees_with_exact(void **state)
{
    const char *const *overrides = *state;
    const char *const metrics[] = {"key_error_rate",  "stale_read_rate", "miss_rate",
                                   "node_error_rate", "latency_ms",      "requests_per_operation"};
    /* Rare faults need more batches before their intervals can be trusted. */
    g_autofree char *world =
        g_strdup_printf("%srun: {precision: 10%%, max-batches: %d, metrics: [stale_read_rate]}",
                        WORLD, strstr(overrides[0], "70min") ? 16 : 4);
    struct simulation fast = simulate(world, overrides, false);
    struct simulation exact =
        simulate(WORLD "run: {duration: 4000s, replications: 6}", overrides, true);
    assert_true(simulated(&exact, "stale_read_rate").value > 0);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        assert_agree(simulated(&fast, metrics[i]), simulated(&exact, metrics[i]));
    if (study_description(fast.study, 0)->metrics >> STALE_AGE_MS & 1)
        assert_agree(simulated(&fast, "stale_age_ms"), simulated(&exact, "stale_age_ms"));
    simulation_free(&fast);
    simulation_free(&exact);
}

int main(void)
{
    struct CMUnitTest tests[G_N_ELEMENTS(features)];
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
        tests[i] = (struct CMUnitTest){features[i].name, agrees_with_exact,
                                       .initial_state = (void *)features[i].overrides};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
