#include "models/memcached/study/sampler.h"
#include "sim/stats/oversample.h"

enum { BATCH_REQUESTS = BATCH_OPERATIONS, LEAST_PROBES = 64 };

void probes_run(const struct sampler *sampler, struct batch *batch, struct random *random)
{
    const struct deployment *deployment = &sampler->deployment;
    const struct server_list *list = deployment_list(deployment, 0, 0);
    uint32_t probes = MAX(LEAST_PROBES, BATCH_REQUESTS / (list->nodes + 8));
    /* Boosted in proportion to load, a probe fails somewhere about half the time. */
    double boost = sampler->exact ? 0 : 0.7;
    for (uint32_t probe = 0; probe < probes; probe++) {
        double weight = 1;
        bool failed = false;
        for (uint32_t node = 0; node < list->nodes && !failed; node++)
            failed = oversample_chance(random, deployment->loads[node].error_chance,
                                       boost * deployment->loads[node].share, &weight);
        tally_episode(&batch->tallies[CLUSTER_ERROR_RATE], failed ? weight : 0, 1);
    }
}
