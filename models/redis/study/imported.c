#include "models/redis/study/imported.h"

#include "models/redis/import/config.h"
#include "models/redis/import/zones.h"
#include "sim/measured/tail.h"
#include "sim/scenario/scenario.h"
#include "sim/yaml/names.h"

bool imported_check(const struct redis_section *section, const struct point *point, GError **error)
{
    static const char *const counts[] = {"redis.shards", "redis.replicas", "redis.machines"};
    for (size_t i = 0; section->nodes && i < G_N_ELEMENTS(counts); i++)
        if (point_gives(point, counts[i]))
            return point_refuse(point, counts[i], error,
                                "nodes-file already gives the cluster; keep one of the two");
    if (!section->nodes && section->machines_listed)
        return point_refuse(point, "redis.machines-file", error,
                            "needs nodes-file, whose nodes it lists");
    return section->nodes || !section->zones ||
           point_refuse(point, "redis.zones-file", error, "needs nodes-file, whose hosts it lists");
}

static bool assign_machines(struct setup *setup, const struct point *point, GError **error)
{
    struct layout *layout = &setup->layout;
    g_autoptr(GError) cause = NULL;
    char **names = zones_assign(setup->section->machines_listed, setup->section->nodes, NULL,
                                layout->machine_of_host, &cause);
    if (!names)
        return point_refuse(point, "redis.machines-file", error, "%s", cause->message);
    g_strfreev(layout->machine_names);
    layout->machine_names = names;
    layout->machines = (int)g_strv_length(names);
    return true;
}

static bool assign_zones(struct setup *setup, const struct point *point,
                         struct point_description *description, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree const char **machines = g_new(const char *, setup->layout.hosts);
    for (int host = 0; host < setup->layout.hosts; host++)
        machines[host] = setup->layout.machine_names[setup->layout.machine_of_host[host]];
    g_auto(GStrv) names = zones_assign(setup->section->zones, setup->section->nodes, machines,
                                       setup->layout.zone_of_host, &cause);
    if (!names)
        return point_refuse(point, "redis.zones-file", error, "%s", cause->message);
    int count = (int)g_strv_length(names);
    if (count != setup->layout.zones)
        return point_refuse(point, "network.zones", error,
                            "set it to %d, the number of zones that zones-file puts nodes in",
                            count);
    g_autofree char *list = g_strjoinv(", ", names);
    description_text(description, "zone_names", list);
    g_strfreev(setup->layout.zone_names);
    setup->layout.zone_names = g_steal_pointer(&names);
    return true;
}

static void describe_remarks(struct point_description *description, const char *file,
                             const char *const *remarks)
{
    for (const char *const *remark = remarks; *remark; remark++)
        description_finding(description, "%s: %s", file, *remark);
}

static void describe_nodes(const struct setup *setup, struct point_description *description)
{
    const struct layout *layout = &setup->layout;
    describe_remarks(description, "nodes-file", setup->section->nodes->remarks);
    if (!setup->section->zones && layout->zones > 1)
        description_finding(description,
                            "without zones-file, the nodes are assumed to be spread evenly, "
                            "with each replica outside its primary's zone");
}

static void describe_config(const struct imported_config *config,
                            struct point_description *description)
{
    describe_remarks(description, "config-file", config->remarks);
    g_autofree char *names = g_strjoinv(", ", (char **)config->unmodelled);
    if (*names)
        description_finding(description,
                            "config-file: not modelled: %s, which can change availability or loss",
                            names);
    if (config->other_count)
        description_finding(description, "config-file: other settings that are left out: %d",
                            config->other_count);
}

/* Over all files of pauses, each counted once however many faults draw from it. */
static void count_measured_stalls(const struct param_entries *entries,
                                  struct point_description *description)
{
    const struct fault_config *faults = entries->items;
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    size_t count = 0;
    double longest_ns = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const struct distribution *lengths = &faults[i].duration;
        if (lengths->kind == DISTRIBUTION_SAMPLES && names_match("pause", faults[i].kind) &&
            g_hash_table_add(counted, (void *)lengths->samples_ns)) {
            count += lengths->sample_count;
            longest_ns = MAX(longest_ns, lengths->samples_ns[lengths->sample_count - 1]);
        }
    }
    if (count == 0)
        return;
    description_fact(description, "stalls", (double)count);
    description_fact(description, "longest_stall_ms", longest_ns / NS_PER_MS);
}

/* A stall begins to matter when it outlasts the timeout. */
static void describe_stalls(const struct setup *setup, const struct point *point,
                            struct point_description *description)
{
    const struct param_entries *entries = &((const struct redis_config *)point->config)->faults;
    const struct fault_config *faults = entries->items;
    count_measured_stalls(entries, description);
    for (size_t i = 0; i < entries->count; i++) {
        g_autofree char *verdict =
            tail_judge(&faults[i].duration, (double)setup->settings->node_timeout_ns);
        if (verdict && !names_match("crash", faults[i].kind))
            description_finding(description, "faults.%s: %s", faults[i].name, verdict);
    }
}

bool imported_apply(struct setup *setup, const struct point *point,
                    struct point_description *description, GError **error)
{
    const struct redis_section *section = setup->section;
    if (section->machines_listed && !assign_machines(setup, point, error))
        return false;
    if (section->zones && !assign_zones(setup, point, description, error))
        return false;
    if (section->nodes)
        describe_nodes(setup, description);
    if (section->config)
        describe_config(section->config, description);
    describe_stalls(setup, point, description);
    return true;
}
