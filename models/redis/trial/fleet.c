#include "models/redis/trial/fleet.h"

struct fleet *fleet_new(const struct setup *setup, uint64_t seed, uint64_t stream,
                        const struct world *like)
{
    const struct layout *layout = &setup->layout;
    uint32_t clients = setup->demand && setup->demand->has_own_hosts ? setup->demand->clients : 0;
    uint32_t members = layout_members(layout);
    struct fleet *fleet = g_new(struct fleet, 1);
    struct world *world = world_new(setup->network, setup->plan, members + clients + 1, fleet);
    for (uint32_t client = 0; client < clients; client++)
        world->hosts[members + client].zone = (uint16_t)(client % layout->zones);
    for (uint32_t host = 0; host < members; host++)
        world->hosts[host].zone = (uint16_t)layout->zone_of_host[host];
    if (like) {
        world->now_ns = like->now_ns - setup->scales.first_warm_up_ns;
        world->fast_forwarded_ns = like->fast_forwarded_ns;
    }
    world_seed(world, seed, stream);
    world_draw_clocks(world);
    void *self = setup->protocol->create(setup, world, seed, stream);
    *fleet =
        (struct fleet){setup->protocol, setup, self, world, setup->protocol->backend(self, setup)};
    return fleet;
}

void fleet_free(struct fleet *fleet)
{
    fleet->protocol->destroy(fleet->self);
    g_free(fleet);
}

void fleet_clone(struct fleet *clone, const struct fleet *fleet, uint64_t seed, uint64_t stream)
{
    fleet->protocol->copy(clone->self, fleet->self);
    fleet->protocol->reseed(clone->self, seed, stream);
    world_seed(clone->world, seed, stream);
}

/* In strides, since a large cluster takes long enough for Ctrl-C to come meanwhile. */
void fleet_run_unobserved(struct fleet *fleet, int64_t duration_ns, const struct batch *batch)
{
    int64_t until_ns = fleet->world->now_ns + duration_ns;
    while (fleet->world->now_ns < until_ns && !*batch->abandon)
        fleet_run(fleet, MIN(until_ns, fleet->world->now_ns + NS_PER_S));
}
