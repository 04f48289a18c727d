/* noticing.c: what faults do to clients even while they send nothing. */
#include "models/redis/clients/state.h"
#include "sim/world/faults.h"

static void review_link(struct application *application, uint32_t client, int host)
{
    const struct world *world = application->world;
    if (connections_if_any(&application->clients[client], host))
        connections_of(application, client, host)->prompts_refreshes = false;
    if (application->settings->routing == ROUTING_IDEAL ||
        topology_is_reachable(application, client, host) ||
        topology_shard_on(application, client, host) == NOBODY)
        return;
    bool is_linked = faults_leave_linked(world, application_host(application, client), host);
    if (is_linked && world->hosts[host].process == PROCESS_CRASHED) {
        if (application->settings->queues_while_disconnected ||
            connections_if_any(&application->clients[client], host))
            connections_close(application, client, host);
        return;
    }
    if (!is_linked)
        connections_fall_silent(application, client, host);
    pooling_expect_unsampled(application, client, host);
}

/* Its requests fail with it. */
static void crash_client(struct application *application, uint32_t number)
{
    for (uint32_t record = 1; record < application->calls.used; record++) {
        const struct call *kept = POOL_AT(&application->calls, struct call, record);
        if (!kept->waiting || kept->orphaned || kept->client != number)
            continue;
        struct call call = call_wake(application, (struct deferral){record, kept->step});
        call_fail(application, &call, application->world->now_ns);
    }
    connections_free(&application->clients[number], application->backend.host_count);
}

static void review_client(struct application *application, uint32_t number,
                          enum process_state before)
{
    enum process_state now =
        application->world->hosts[application_host(application, number)].process;
    if (now == PROCESS_CRASHED && before != now)
        crash_client(application, number);
    else if (before == PROCESS_CRASHED && before != now)
        topology_restart(application, number);
    for (int host = 0; now == PROCESS_RUNNING && host < application->servers->count; host++)
        review_link(application, number, host);
}

static bool has_changed(const struct application *application, uint32_t host)
{
    const struct host *now = &application->world->hosts[host];
    return now->effects != application->noticed[host].effects ||
           now->process != application->noticed[host].process;
}

void noticing_review(struct application *application)
{
    const struct world *world = application->world;
    if (!faults_in_force(world) && !application->has_noticed_faults)
        return;
    application->has_noticed_faults = faults_in_force(world);
    uint32_t clients = application->demand->clients;
    for (uint32_t host = 0; host < world->host_count; host++) {
        if (!has_changed(application, host))
            continue;
        enum process_state before = application->noticed[host].process;
        application->noticed[host] = world->hosts[host];
        rounds_begin(application);
        for (uint32_t client = 0; client < clients; client++)
            if (host == application_host(application, client))
                review_client(application, client, before);
            else if ((int)host < application->servers->count)
                review_link(application, client, (int)host);
    }
}
