#include "models/memcached/sampling/probes.h"

#include "models/memcached/observer/observer.h"
#include "models/memcached/sampling/batches.h"

enum { BATCH_REQUESTS = BATCH_OPERATIONS / 2, LEAST_PROBES = 64 };

bool probes_apply(const struct deployment *deployment)
{
    return deployment_is_undisturbed(deployment) &&
           !memcached_has_queues(&deployment->config->memcached);
}

void probes_run(const struct deployment *deployment, bool exact, struct batch *batch)
{
    struct random random = random_stream(batch->seed, batch->index, STREAM_PROBES);
    const struct server_list *list = deployment_list(deployment, 0, 0);
    uint32_t probes = MAX(LEAST_PROBES, BATCH_REQUESTS / (list->nodes + 8));
    /* Boosted in proportion to load, a probe fails somewhere about half the time. */
    double boost = exact ? 0 : 0.7;
    struct observer *observer =
        observer_new((struct observer_setup){deployment, 1, .biased = true}, NULL,
                     &(struct batch){.abandon = batch->abandon}, &random);
    double *ratio = &observer_scores(observer)->history_ratio;
    observer_reset(observer, NULL);
    for (uint32_t probe = 0; probe < probes; probe++) {
        *ratio = 1;
        bool failed = false;
        for (uint32_t node = 0; node < list->nodes && !failed; node++)
            failed = observer_probe(observer, node, boost * deployment->loads[node].share);
        tally_episode(&batch->tallies[CLUSTER_ERROR_RATE], failed ? *ratio : 0, 1);
    }
    observer_free(observer);
}
