#include "models/redis/sampling/batch.h"

#include "models/redis/sampling/long_run.h"
#include "models/redis/sampling/snapshot.h"
#include "models/redis/trial/trial.h"

/* Runs replications from snapshots of one quiet run. They share its IDs, gossip weights and tick
 * phases, so together they are one episode. The last takes over the quiet run itself. */
static void run_episode(const struct setup *setup, struct batch *batch, int64_t first,
                        int64_t count)
{
    struct episode episode = {.tallies = batch->tallies};
    struct random random = random_stream(batch->seed, first, PURPOSE_SNAPSHOTS);
    int64_t last = first + count - 1;
    struct cluster *quiet = snapshot_build_cluster(setup, batch->seed, last);
    struct cluster *twin = count > 1 ? snapshot_build_cluster(setup, batch->seed, last) : NULL;
    int64_t snapshot_ns = cluster_first_warm_up_ns(setup->settings, setup->layout.hosts);
    for (int64_t replication = first; replication <= last; replication++) {
        snapshot_ns += snapshot_draw_gap_ns(setup, &random);
        snapshot_run_quietly(quiet, snapshot_ns - cluster_now_ns(quiet), batch);
        if (replication < last)
            snapshot_take(twin, quiet, batch->seed, replication);
        trial_run(setup, replication < last ? twin : quiet, replication, &episode, batch);
    }
    episode_finish(&episode);
    cluster_free(twin);
    cluster_free(quiet);
}

void batch_run(const struct setup *setup, struct batch *batch)
{
    if (setup->bands) {
        long_run_sample(setup, batch);
    } else if (setup->steady) {
        run_episode(setup, batch, (int64_t)batch->index, 1);
    } else {
        for (int64_t done = 0; done < batch->replications && !*batch->abandon;
             done += setup->snapshots)
            run_episode(setup, batch, batch->first_replication + done,
                        MIN(setup->snapshots, batch->replications - done));
    }
}
