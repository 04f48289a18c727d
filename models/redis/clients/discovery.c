/* discovery.c: how clients learn of a new primary under Sentinel, other than by asking. */
#include "models/redis/clients/state.h"

/* A notice may come while the run is on its way to a later step. No request begins before that. */
static void plan(struct application *application, int64_t at_ns, enum step step, uint32_t client,
                 int host)
{
    application_plan_link(application, MAX(at_ns, application->stepping_ns), step, client, host);
}

/* A message to a client that is cut off comes when TCP next gets it through, if it ever does. */
static void publish_switch(struct application *application, uint32_t client, int sentinel,
                           int primary)
{
    struct request message = {
        .client = application_sender(application, client, application_zone(application, client)),
        .server = (uint32_t)sentinel,
        .sent_ns = application->world->now_ns,
        .timeout_ns = LONGEST_WAIT_NS};
    struct trip trip = request_send(application->world, &message);
    if (trip.end == TRIP_ANSWERED)
        plan(application, trip.served_ns, STEP_SWITCH, client, primary);
}

bool application_hear(struct application *application, const struct notice *notice)
{
    const struct client_settings *settings = application->settings;
    enum notice_kind news =
        application->backend.first_informant ? NOTICE_OWNER_LEARNT : NOTICE_FAIL_DECLARED;
    bool has_round =
        (notice->kind == news || notice->kind == NOTICE_PROMOTED) && rounds_begin(application);
    if (!application->backend.first_informant || settings->routing == ROUTING_IDEAL)
        return has_round;
    bool switches = notice->kind == NOTICE_OWNER_LEARNT && settings->follows_switches;
    bool kills = notice->kind == NOTICE_PROMOTED || notice->kind == NOTICE_DEMOTED ||
                 notice->kind == NOTICE_FOLLOWED;
    for (uint32_t client = 0; (switches || kills) && client < application->demand->clients;
         client++)
        if (switches)
            publish_switch(application, client, notice->node, notice->peer);
        else if (topology_shard_on(application, client, notice->node) != NOBODY &&
                 topology_is_reachable(application, client, notice->node))
            plan(application, application->world->now_ns, STEP_KILLED, client, notice->node);
    return has_round || switches || kills;
}

/* N14 */
void discovery_on_killed(struct application *application, uint32_t client, int host)
{
    connections_close(application, client, host);
    if (application->settings->refresh_on & ATTEMPT_ERROR_BIT(ATTEMPT_DISCONNECT))
        topology_refresh(application, client, NOBODY);
}

static void reroute(struct application *application, struct call_list *calls)
{
    struct call call;
    while (call_list_take(application, calls, &call)) {
        call.host = NOBODY;
        call_defer(application, &call, STEP_SEND, application->world->now_ns);
    }
}

void discovery_leave(struct application *application, uint32_t client, int former)
{
    if (!connections_if_any(&application->clients[client], former))
        return;
    struct connections *connections = connections_of(application, client, former);
    application_cancel(application, connections->redial);
    connections->dials = 0;
    connections->unsampled_ns = TIME_NEVER;
    reroute(application, &connections->waiting);
    /* Those that were sent go out again, or fail, as after any other close. */
    if (application->settings->queues_while_disconnected)
        reroute(application, &connections->sent);
    else if (application->settings->follows_switches)
        connections_close(application, client, former);
}

void discovery_on_switch(struct application *application, uint32_t client, int primary)
{
    int32_t *known = application->clients[client].host_of_shard;
    int former = *known;
    if (former == primary)
        return;
    rounds_leave(application, client, 0, former);
    *known = primary;
    application->changed_ns = application->world->now_ns;
    discovery_leave(application, client, former);
    if (application->settings->read_from != READ_PRIMARY) /* It needs the new list of replicas. */
        topology_refresh(application, client, NOBODY);
}
