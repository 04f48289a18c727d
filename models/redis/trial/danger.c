#include "models/redis/trial/danger.h"

#include <gsl/gsl_sort.h>

#include "sim/rare/system.h"
#include "sim/world/faults.h"

enum { ONLY_REPLICAS, A_PRIMARY, LAST_COPY, THE_MAJORITY };

struct host_view {
    int shard;  /* That it owns or replicates, or NOBODY. */
    int leader; /* The host of that shard's owner in its view, or NOBODY. */
    bool works; /* No fault stops it. */
    bool votes;
};

struct danger {
    const struct setup *setup;
    const struct fleet *fleet;
    bool current;
    struct host_view *hosts;
    int *copies; /* For each shard: its hosts that work. */
    int voters;  /* Those that work. */
    double *waits;
};

struct danger *danger_new(const struct setup *setup, const struct fleet *fleet)
{
    struct danger *danger = g_new(struct danger, 1);
    *danger = (struct danger){setup, fleet,
                              .hosts = g_new(struct host_view, layout_members(&setup->layout)),
                              .copies = g_new(int, setup->layout.shards),
                              .waits = g_new(double, layout_members(&setup->layout))};
    return danger;
}

void danger_free(struct danger *danger)
{
    g_free(danger->hosts);
    g_free(danger->copies);
    g_free(danger->waits);
    g_free(danger);
}

void danger_outdate(struct danger *danger)
{
    danger->current = false;
}

static void update(struct danger *danger)
{
    const struct fleet *fleet = danger->fleet;
    if (danger->current)
        return;
    danger->current = true;
    danger->voters = 0;
    memset(danger->copies, 0, danger->setup->layout.shards * sizeof *danger->copies);
    const struct layout *layout = &danger->setup->layout;
    for (int host = 0; host < layout_members(layout); host++) {
        struct node_status status = fleet_status_on(fleet, host);
        struct node_status leader =
            status.primary == NOBODY ? status : fleet_node(fleet, status.primary);
        struct host_view *view = &danger->hosts[host];
        *view = (struct host_view){leader.shard, leader.shard == NOBODY ? NOBODY : leader.host,
                                   .works = !faults_cut_off(fleet->world, host)};
        view->votes = layout->sentinels ? host >= layout->hosts : view->leader == host;
        danger->voters += view->works && view->votes;
        if (view->works && view->shard != NOBODY)
            danger->copies[view->shard]++;
    }
}

int danger_class(struct danger *danger, const uint32_t *hosts, uint32_t count)
{
    if (count && (int)hosts[0] >= layout_members(&danger->setup->layout))
        return A_PRIMARY; /* A fault on clients, whose requests it harms as directly. */
    update(danger);
    int voters = 0, primaries = 0, majority = danger->setup->voters_needed;
    bool takes_last_copy = false;
    for (const uint32_t *host = hosts; host < hosts + count; host++) {
        const struct host_view *view = &danger->hosts[*host];
        voters += view->works && view->votes;
        if (view->works && view->shard != NOBODY) {
            primaries += view->leader == (int)*host;
            takes_last_copy |= --danger->copies[view->shard] == 0;
        }
    }
    for (const uint32_t *host = hosts; host < hosts + count; host++)
        if (danger->hosts[*host].works && danger->hosts[*host].shard != NOBODY)
            danger->copies[danger->hosts[*host].shard]++;
    /* A cluster stops without its majority, while sentinels are missed only when they are needed.
     */
    if ((danger->setup->sentinel ? primaries : danger->voters >= majority) &&
        danger->voters - voters < majority)
        return THE_MAJORITY;
    return takes_last_copy ? LAST_COPY : primaries ? A_PRIMARY : ONLY_REPLICAS;
}

bool danger_has_quorum(struct danger *danger)
{
    update(danger);
    return danger->voters >= danger->setup->voters_needed;
}

int danger_leader(struct danger *danger, uint32_t host)
{
    if ((int)host >= danger->setup->layout.hosts)
        return NOBODY;
    update(danger);
    int leader = danger->hosts[host].leader;
    return leader != (int)host && danger->setup->layout.no_failover[host] ? NOBODY : leader;
}

/* The mean of the longest waits, in timeouts. */
static double quorum_wait(struct danger *danger, int suspect)
{
    const struct fleet *fleet = danger->fleet;
    size_t count = 0, quorum = (size_t)danger->setup->accusers_needed;
    for (int host = 0; host < layout_members(&danger->setup->layout); host++) {
        if (host == suspect || !danger->hosts[host].votes)
            continue;
        struct peer_status peer =
            fleet_peer(fleet, fleet_node_on(fleet, host), fleet_node_on(fleet, suspect));
        double wait = (double)peer.silent_ns / (double)danger->setup->settings->node_timeout_ns;
        danger->waits[count++] = peer.pfail || peer.fail ? 1 : MIN(wait, 1);
    }
    gsl_sort(danger->waits, 1, count);
    double sum = 0;
    for (size_t i = count - MIN(quorum, count); i < count; i++)
        sum += danger->waits[i];
    return sum / (double)quorum;
}

int danger_level(struct danger *danger)
{
    update(danger);
    const struct world *world = danger->fleet->world;
    double worst = 0;
    for (int host = 0; host < danger->setup->layout.hosts; host++)
        if (danger->hosts[host].leader == host && danger->hosts[host].works &&
            (danger->setup->lossy || world->hosts[host].effects))
            worst = MAX(worst, quorum_wait(danger, host));
    return (int)(worst * (SPLITTING_LEVELS - 1));
}

bool danger_has_orphan_shard(struct danger *danger)
{
    update(danger);
    const struct layout *layout = &danger->setup->layout;
    g_autofree bool *excused = g_new0(bool, layout->shards);
    for (int host = 0; host < layout->hosts; host++) {
        const struct host_view *view = &danger->hosts[host];
        if (view->leader == host)
            excused[view->shard] = true;
        if (!view->works && layout->shard_of_host[host] != NOBODY)
            excused[layout->shard_of_host[host]] = true;
    }
    for (int shard = 0; shard < layout->shards; shard++)
        if (!excused[shard] && layout->slots_of_shard[shard])
            return true;
    return false;
}
