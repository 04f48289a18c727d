#include "models/memcached/study/probes.h"

#include "models/memcached/cache/cache.h"
#include "models/memcached/study/batches.h"

enum { BATCH_REQUESTS = BATCH_OPERATIONS / 2, LEAST_PROBES = 64 };

bool probes_apply(const struct deployment *deployment)
{
    return deployment_is_undisturbed(deployment) &&
           !is_given(&deployment->config->memcached.service_time);
}

void probes_run(const struct deployment *deployment, bool exact, struct batch *batch)
{
    struct random random = random_stream(batch->seed, batch->index, STREAM_PROBES);
    const struct server_list *list = deployment_list(deployment, 0, 0);
    uint32_t probes = MAX(LEAST_PROBES, BATCH_REQUESTS / (list->nodes + 8));
    /* Boosted in proportion to load, a probe fails somewhere about half the time. */
    double boost = exact ? 0 : 0.7;
    struct cache *cache = cache_new(deployment, false, batch, &random);
    cache_reset(cache, 0);
    for (uint32_t probe = 0; probe < probes; probe++) {
        double weight = 1;
        bool failed = false;
        for (uint32_t node = 0; node < list->nodes && !failed; node++)
            failed = cache_probe(cache, node, boost * deployment->loads[node].share, &weight);
        tally_episode(&batch->tallies[CLUSTER_ERROR_RATE], failed ? weight : 0, 1);
    }
    cache_free(cache);
}
