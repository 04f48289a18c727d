#include "tests/support/watched_group.h"

#include "models/redis/study/setup.h"
#include "models/registry.h"
#include "sim/world/faults.h"
#include "tests/support/check.h"

static void record(void *context, const struct notice *notice)
{
    g_array_append_vals(context, notice, 1);
}

struct watched_group *watched_group_new(const char *text, const char *const *overrides,
                                        uint64_t seed)
{
    GError *error = NULL;
    struct watched_group *group = g_new(struct watched_group, 1);
    group->scenario = scenario_parse(text, "test.yaml", overrides, all_models, &error);
    g_assert_no_error(error);
    struct point_description description = description_new();
    group->setup = setup_new(group->scenario->points, false, &description, &error);
    description_clear(&description);
    g_assert_no_error(error);
    group->fleet = fleet_new(group->setup, seed, 0, NULL);
    group->notices = g_array_new(FALSE, FALSE, sizeof(struct notice));
    group_observe(group->fleet->self, (struct node_observer){record, .context = group->notices});
    return group;
}

void watched_group_free(struct watched_group *group)
{
    g_array_unref(group->notices);
    fleet_free(group->fleet);
    setup_free(group->setup);
    scenario_free(group->scenario);
    g_free(group);
}

void watched_group_inject(struct watched_group *group, const char *fault, const int *hosts,
                          double length_s)
{
    const struct fault_plan *plan = group->setup->plan;
    uint32_t number = 0, count = 0;
    while (!g_str_equal(plan->faults[number].config->name, fault))
        g_assert(++number < plan->count);
    while (hosts[count] != NOBODY)
        count++;
    faults_inject_targets(group->fleet->world, number, (const uint32_t *)hosts, count,
                          length_s > 0 ? (int64_t)(length_s * NS_PER_S) : TIME_NEVER);
}

void watched_group_run(struct watched_group *group, double duration_s)
{
    fleet_run(group->fleet, group->fleet->world->now_ns + (int64_t)(duration_s * NS_PER_S));
}

static bool matches(const struct notice *notice, enum notice_kind kind, int node, int peer)
{
    return notice->kind == kind && (node == ANY_HOST || notice->node == node) &&
           (peer == ANY_HOST || notice->peer == peer);
}

const struct notice *watched_group_find(const struct watched_group *group, enum notice_kind kind,
                                        int node, int peer)
{
    for (guint i = 0; i < group->notices->len; i++)
        if (matches(&g_array_index(group->notices, struct notice, i), kind, node, peer))
            return &g_array_index(group->notices, struct notice, i);
    return NULL;
}

int watched_group_count(const struct watched_group *group, enum notice_kind kind, int node,
                        int peer)
{
    int count = 0;
    for (guint i = 0; i < group->notices->len; i++)
        count += matches(&g_array_index(group->notices, struct notice, i), kind, node, peer);
    return count;
}

double watched_group_when_s(const struct watched_group *group, enum notice_kind kind, int node,
                            int peer)
{
    const struct notice *notice = watched_group_find(group, kind, node, peer);
    assert_non_null(notice);
    return notice ? (double)notice->at_ns / NS_PER_S : 0;
}

bool watched_group_follows(const struct watched_group *group, int primary)
{
    const struct fleet *fleet = group->fleet;
    const struct layout *layout = &group->setup->layout;
    bool follows = primary != NOBODY && fleet_status_on(fleet, primary).primary == NOBODY;
    for (int host = 0; host < layout_members(layout); host++)
        if (host >= layout->hosts)
            follows &= group_monitored_primary(fleet->self, host) == primary;
        else if (host != primary)
            follows &= fleet_status_on(fleet, host).primary == primary &&
                       server_is_synced(fleet_servers(fleet), host);
    return follows;
}
