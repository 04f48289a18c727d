#include "tests/support/cache_stage.h"

#include "models/registry.h"
#include "sim/world/faults.h"
#include "tests/support/check.h"

static const char pool[] =
    "model: memcached\n"
    "memcached: {mirrors: 1, nodes: 2}\n"
    "network: {rtt: 200us}\n"
    "workload: {keys: 1000, clients: 2}\n"
    "faults:\n"
    "  refusal: {kind: crash, target: node, at: 0s, for: 1s, returns: with-data}\n"
    "  silence: {kind: blackhole, target: node, at: 0s}\n"
    "  restart: {kind: crash, target: node, at: 0s}\n"
    "  slow-clock: {kind: clock-step, target: client, at: 0s, by: -1h}\n"
    "  freeze: {kind: pause, target: node, at: 0s}\n"
    "run: {duration: 1h}\n";

void cache_stage_open(struct cache_stage *stage, const char *const *overrides)
{
    *stage = (struct cache_stage){
        .scenario = scenario_parse(pool, "pool.yaml", overrides, all_models, NULL),
        .random = random_stream(1, 0, 0)};
    assert_non_null(stage->scenario);
    assert_true(deployment_init(&stage->deployment, stage->scenario->points, NULL));
    deployment_place_keys(&stage->deployment);
    stage->batch =
        (struct batch){.abandon = &stage->abandon,
                       .incidents = g_ptr_array_new_with_free_func((GDestroyNotify)incident_free)};
    stage->observer =
        observer_new((struct observer_setup){&stage->deployment,
                                             .key_count = stage->deployment.traffic.key_count},
                     &stage->score, &stage->batch, &stage->random);
    stage->cache = observer_cache(stage->observer);
    observer_reset(stage->observer, NULL);
    for (uint32_t key = 0, found = 0; found < G_N_ELEMENTS(stage->keys); key++) {
        uint16_t homes[MOST_MIRRORS];
        deployment_homes(&stage->deployment, key, homes);
        char name[KEY_NAME_BYTES];
        size_t length = traffic_key_name(&stage->deployment.traffic, key, name);
        /* spymemcached leaves one key in 64 on a dead server. */
        bool stays = stage->deployment.client.placement == PLACEMENT_SPYMEMCACHED &&
                     placement_locate_without(stage->deployment.lists->maps[0]->placement, name,
                                              length, (const bool[]){true, false}) == A;
        if (homes[0] == A && !stays)
            stage->keys[found++] = key;
    }
}

void cache_stage_close(struct cache_stage *stage)
{
    observer_free(stage->observer);
    g_ptr_array_unref(stage->batch.incidents);
    deployment_clear(&stage->deployment);
    scenario_free(stage->scenario);
}

double cache_stage_now_s(const struct cache_stage *stage)
{
    return (double)cache_world(stage->cache)->now_ns / NS_PER_S;
}

void cache_stage_wait_s(struct cache_stage *stage, double seconds)
{
    observer_advance(stage->observer,
                     cache_world(stage->cache)->now_ns + (int64_t)(seconds * NS_PER_S));
}

void cache_stage_inject(struct cache_stage *stage, uint32_t fault, uint32_t host, double for_s)
{
    faults_inject_targets(cache_world(stage->cache), fault, &host, 1, (int64_t)(for_s * NS_PER_S));
}

void cache_stage_begin(struct cache_stage *stage, enum request_kind kind, int key)
{
    struct arrival arrival = {cache_world(stage->cache)->now_ns, stage->keys[key], stage->client,
                              kind};
    observer_advance(stage->observer, arrival.at_ns);
    observer_issue(stage->observer, arrival,
                   &(struct treatment){SCORING_ACTUAL, .weight = 1, .failure_weight = 1}, 0);
}

int cache_stage_ask(struct cache_stage *stage, enum request_kind kind, int key)
{
    const struct sums *scores = &observer_scores(stage->observer)->sums;
    struct sums before = *scores;
    cache_stage_begin(stage, kind, key);
    observer_drain(stage->observer);
    cache_stage_wait_s(stage, 0.001); /* For the fill. */
    for (int cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        if (scores->stale_reads[cause] > before.stale_reads[cause])
            return cause;
    if (scores->key_errors > before.key_errors)
        return FAILED;
    return scores->misses > before.misses ? MISS : FRESH;
}

double cache_stage_poll_until_ejected(struct cache_stage *stage, bool ejected)
{
    do {
        cache_stage_wait_s(stage, 0.25);
        cache_stage_ask(stage, REQUEST_GET, 3);
    } while ((cache_ejected_share(stage->cache) > 0) != ejected && cache_stage_now_s(stage) < 1000);
    return cache_stage_now_s(stage);
}
