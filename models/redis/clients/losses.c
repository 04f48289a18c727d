/* losses.c: the writes that each shard has acknowledged, against those that it still holds. */
#include "models/redis/clients/state.h"

/* A shard whose owner lost its ID still has its writes, if a replica does. */
static int64_t kept_by_replicas(const struct application *application, int shard)
{
    int64_t kept = 0;
    for (int host = 0; host < application->servers->count; host++)
        if (application_role_on(application, host).followed_shard == shard)
            kept = MAX(kept, server_progress(application->servers, host).promised);
    return kept;
}

int64_t *losses_kept_by_shard(const struct application *application)
{
    g_autofree int *owners = application_true_primaries(application);
    int64_t *kept = g_new0(int64_t, application->backend.shard_count);
    for (int shard = 0; shard < application->backend.shard_count; shard++)
        kept[shard] = owners[shard] == NOBODY
                          ? kept_by_replicas(application, shard)
                          : server_progress(application->servers, owners[shard]).promised;
    return kept;
}

/* A primary that takes writes before it owns a slot is the one that resharding adds. */
void losses_promise(struct application *application, int host, int64_t writes)
{
    int shard = application_role_on(application, host).shard;
    if (shard == NOBODY)
        shard = application->backend.shard_count - 1;
    application->promised_by_shard[shard] += writes;
}

/* Under Sentinel an old primary may take writes for hours, which are all one rollback. */
static int64_t limit_split(struct application *application, int64_t lost)
{
    int primaries = 0;
    for (int host = 0; host < application->servers->count; host++)
        primaries += !application_role_on(application, host).is_replica;
    lost = MIN(lost, application->backend.settings->server.keys - application->lost_to_split);
    application->lost_to_split = primaries > 1 ? application->lost_to_split + lost : 0;
    return lost;
}

double application_take_lost_writes(struct application *application)
{
    g_autofree int64_t *kept = losses_kept_by_shard(application);
    int64_t lost = 0;
    for (int shard = 0; shard < application->backend.shard_count; shard++) {
        int64_t missing = MAX(application->promised_by_shard[shard] - kept[shard], 0);
        application->promised_by_shard[shard] -= missing;
        lost += MIN(missing, application->backend.settings->server.keys);
    }
    return (double)(application->backend.settings->is_standalone ? limit_split(application, lost)
                                                                 : lost);
}
