#include "models/redis/cluster/node/saving.h"

#include "models/redis/cluster/node/bus.h"

void saving_start(struct view *view)
{
    struct cluster *cluster = view->cluster;
    int64_t save_ns = cluster->settings->fsync_ns * (1 + view->config->rules->syncs_directory);
    int64_t *saved_ns = &view->node->process.saved_ns;
    /* One save covers all that a pass of the event loop has changed. */
    if (save_ns && *saved_ns <= cluster->world->now_ns)
        *saved_ns = world_occupy(cluster->world, view->node->host, save_ns);
}

static void send_held(struct view *view)
{
    struct held_message *held = &view->node->process.held;
    if (!held->waiting)
        return;
    held->waiting = false;
    if (held->recipient == NOBODY)
        bus_broadcast(view, held->type, NOBODY);
    else
        bus_send(view, held->recipient, held->type, NOBODY);
}

void saving_then_send(struct view *view, enum message_type type, int recipient)
{
    struct process *process = &view->node->process;
    struct world *world = view->cluster->world;
    send_held(view); /* Only an operator's command can come in the middle of a save. */
    saving_start(view);
    /* Half of a message's time is its sender's, and a recipient waits for half of the others'. */
    int64_t sending_ns = view->config->settings->bus_message_ns * view->node->known_count / 4;
    if (recipient == NOBODY && sending_ns)
        process->saved_ns = world_occupy(world, view->node->host, sending_ns);
    process->held = (struct held_message){true, type, recipient};
    if (process->saved_ns > world->now_ns)
        world_after(world, process->saved_ns - world->now_ns, TIMER_SAVED, view->node->host);
    else
        send_held(view);
}

void saving_release(struct view *view)
{
    if (view->node->process.saved_ns <= view->cluster->world->now_ns)
        send_held(view);
}
