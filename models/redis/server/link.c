#include "models/redis/server/link.h"

#include "sim/world/faults.h"
#include "sim/world/tcp.h"

/* Tells these messages from the owner's, since a dropped one comes back with no channel. */
#define HANDLE_MARK (UINT32_C(1) << 31)

void link_send(const struct turn *turn, uint32_t socket, struct link_message message)
{
    uint32_t index = pool_take(&turn->servers->messages);
    *POOL_AT(&turn->servers->messages, struct link_message, index) = message;
    /* Only the number of segments matters, and each of these messages stands for one. */
    tcp_send(turn->world, socket, index | HANDLE_MARK, LINK_PING_BYTES);
}

struct link_message link_receive(struct servers *servers, uint32_t handle)
{
    uint32_t index = handle & ~HANDLE_MARK;
    struct link_message message = *POOL_AT(&servers->messages, struct link_message, index);
    pool_give_back(&servers->messages, index);
    return message;
}

bool servers_drop_message(struct servers *servers, uint32_t message)
{
    if (message & HANDLE_MARK)
        link_receive(servers, message);
    return message & HANDLE_MARK;
}

bool link_can_flow(const struct world *world, int host, int peer)
{
    return world_running(world, host) && world_running(world, peer) &&
           faults_leave_linked(world, host, peer);
}

bool server_sync_is_futile(const struct servers *servers, int host)
{
    return servers->on_host[host].cut_syncs >= CUTS_THAT_SHOW_FUTILITY;
}

void link_announce(const struct servers *servers, int host, enum server_news news)
{
    if (!server_sync_is_futile(servers, host))
        servers->context.announce(servers->context.owner, host, news);
}
