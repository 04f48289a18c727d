#include "models/redis/timeline.h"

#include "models/redis/wording.h"
#include "sim/world/world.h"

/* A step's kind is a notice's, or one of these. */
enum { STEP_FAULT_BEGAN = NOTICE_KINDS, STEP_FAULT_ENDED, STEP_COMMAND, STEP_KINDS };
enum { MOST_STEPS_OF_A_KIND = 16 };

struct step {
    int kind, host;
    int64_t at_ns;
    union {
        struct {
            struct notice notice;
            int peer_host;
        };
        struct {
            const struct fault *fault;
            enum process_change change;
            int shard; /* That the host owned, or NOBODY. */
        };
        enum command_outcome outcome;
    };
};

struct timeline {
    const struct setup *setup;
    const struct cluster *cluster;
    int64_t start_ns;
    uint64_t seen[STEP_KINDS];
    size_t step_count;
    struct step steps[STEP_KINDS * MOST_STEPS_OF_A_KIND];
};

struct timeline *timeline_new(const struct setup *setup, const struct cluster *cluster)
{
    struct timeline *timeline = g_new(struct timeline, 1);
    timeline->setup = setup;
    timeline->cluster = cluster;
    timeline_restart(timeline);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    g_free(timeline);
}

void timeline_restart(struct timeline *timeline)
{
    timeline->start_ns = cluster_now_ns(timeline->cluster);
    timeline->step_count = 0;
    memset(timeline->seen, 0, sizeof timeline->seen);
}

static void add_step(struct timeline *timeline, struct step step)
{
    step.at_ns = cluster_now_ns(timeline->cluster) - timeline->start_ns;
    if (timeline->seen[step.kind]++ < MOST_STEPS_OF_A_KIND)
        timeline->steps[timeline->step_count++] = step;
}

static int host_of(const struct timeline *timeline, int node)
{
    return node == NOBODY ? NOBODY : cluster_node(timeline->cluster, node).host;
}

void timeline_notice(struct timeline *timeline, const struct notice *notice)
{
    if (wording_kind(notice->kind))
        add_step(timeline,
                 (struct step){notice->kind, host_of(timeline, notice->node), .notice = *notice,
                               .peer_host = host_of(timeline, notice->peer)});
}

void timeline_fault(struct timeline *timeline, const struct world_event *event)
{
    const struct fault *fault = &timeline->setup->plan->faults[event->subject];
    int host = (int)event->host;
    if (fault->kind >= FAULT_ACTION || host == timeline->setup->layout.hosts)
        return;
    int shard = cluster_node(timeline->cluster, cluster_node_on(timeline->cluster, host)).shard;
    int kind = event->kind == WORLD_FAULT_BEGAN ? STEP_FAULT_BEGAN : STEP_FAULT_ENDED;
    add_step(timeline,
             (struct step){kind, host, .fault = fault, .change = event->change, .shard = shard});
}

void timeline_command(struct timeline *timeline, int host, enum command_outcome outcome)
{
    add_step(timeline, (struct step){STEP_COMMAND, host, .outcome = outcome});
}

static const char *name_of(const struct timeline *timeline, int host)
{
    return host == NOBODY ? "a node that is gone" : timeline->setup->layout.host_names[host];
}

static char *tell_fault(const struct timeline *timeline, const struct step *step)
{
    static const char *const beginnings[FAULT_ACTION] = {
        [FAULT_CRASH] = "crashes",
        [FAULT_PAUSE] = "freezes",
        [FAULT_BLACKHOLE] = "goes silent",
        [FAULT_PARTITION] = "is cut off",
        [FAULT_LOSS] = "starts losing packets",
        [FAULT_DELAY] = "gets a slow network",
        [FAULT_CLOCK_STEP] = "has its clock stepped",
    };
    GString *text = g_string_new(beginnings[step->fault->kind]);
    const struct layout *layout = &timeline->setup->layout;
    if (layout->zones > 1)
        g_string_append_printf(text, " in zone-%d", layout->zone_of_host[step->host]);
    g_string_append_printf(text, " (fault \"%s\")", step->fault->config->name);
    if (step->shard != NOBODY)
        g_string_append_printf(text, "; it is the primary of shard %d", step->shard);
    return g_string_free(text, FALSE);
}

static char *tell_text(const struct timeline *timeline, const struct step *step)
{
    static const char *const ends[] = {
        [CHANGE_NONE] = "is rid of one fault",
        [CHANGE_RESUMED] = "wakes up",
        [CHANGE_RESTARTED_WITH_DATA] = "restarts with its data",
        [CHANGE_RESTARTED_EMPTY] = "restarts with nodes.conf but no data",
        [CHANGE_RESTARTED_NEW_IDENTITY] = "restarts with a new ID, knowing nobody",
    };
    static const char *const outcomes[] = {
        [COMMAND_FAILOVER_ACCEPTED] = "accepts an operator's CLUSTER FAILOVER",
        [COMMAND_FAILOVER_REFUSED] = "does not accept an operator's CLUSTER FAILOVER",
        [COMMAND_REJOINED] = "is brought back as a replica by an operator",
    };
    switch (step->kind) {
    case STEP_FAULT_BEGAN:
        return tell_fault(timeline, step);
    case STEP_FAULT_ENDED:
        return g_strdup_printf("%s (end of \"%s\")", ends[step->change], step->fault->config->name);
    case STEP_COMMAND:
        return g_strdup(outcomes[step->outcome]);
    default:
        return wording_text(&step->notice, name_of(timeline, step->peer_host));
    }
}

static const char *kind_name(int kind)
{
    static const char *const own[] = {"fault", "fault-ended", "command"};
    return kind < NOTICE_KINDS ? wording_kind(kind) : own[kind - NOTICE_KINDS];
}

static void tell_ending(struct incident *incident, struct ending ending)
{
    if (ending.recovered) {
        incident_step(incident, ending.duration_ns, "recovered", "cluster",
                      ending.duration_ns ? "serves every slot again" : "keeps serving every slot");
        return;
    }
    g_autofree char *text = g_strdup_printf("has not recovered: %.3g%% of the slots are not served",
                                            100 * ending.unserved_share);
    incident_step(incident, ending.duration_ns, "unrecovered", "cluster", text);
}

static void tell_step(const struct timeline *timeline, const struct step *step, bool last_of_kind,
                      struct incident *incident)
{
    g_autofree char *text = tell_text(timeline, step);
    uint64_t untold = last_of_kind ? timeline->seen[step->kind] - MOST_STEPS_OF_A_KIND : 0;
    g_autofree char *noted =
        untold ? g_strdup_printf("%s [%" G_GUINT64_FORMAT " later steps of this kind are left out]",
                                 text, untold)
               : NULL;
    incident_step(incident, step->at_ns, kind_name(step->kind), name_of(timeline, step->host),
                  noted ? noted : text);
}

struct incident *timeline_told(const struct timeline *timeline, int64_t number,
                               struct ending ending)
{
    struct incident *incident = incident_new(number);
    incident->duration_ms = (double)ending.duration_ns / NS_PER_MS;
    incident->recovered = ending.recovered;
    int told[STEP_KINDS] = {0};
    bool ended = false;
    for (size_t i = 0; i < timeline->step_count; i++) {
        const struct step *step = &timeline->steps[i];
        if (!ended && step->at_ns > ending.duration_ns) {
            tell_ending(incident, ending);
            ended = true;
        }
        tell_step(timeline, step, ++told[step->kind] == MOST_STEPS_OF_A_KIND, incident);
    }
    if (!ended)
        tell_ending(incident, ending);
    return incident;
}
