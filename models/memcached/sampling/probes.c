#include "models/memcached/sampling/probes.h"

#include "models/memcached/observer/observer.h"
#include "models/memcached/sampling/batches.h"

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
    struct observer *observer = observer_new((struct observer_setup){deployment, .biased = true},
                                             &(struct batch){.abandon = batch->abandon}, &random);
    struct scores *scores = observer_scores(observer);
    observer_reset(observer, 0);
    for (uint32_t probe = 0; probe < probes; probe++) {
        scores_weigh(scores, 1, 1, 1);
        bool failed = false;
        for (uint32_t node = 0; node < list->nodes && !failed; node++)
            failed = observer_probe(observer, node, boost * deployment->loads[node].share);
        tally_episode(&batch->tallies[CLUSTER_ERROR_RATE], failed ? scores->history_weight : 0, 1);
    }
    observer_free(observer);
}
