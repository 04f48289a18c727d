#include "models/redis/study/story.h"

#include "models/redis/study/wording.h"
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

struct story {
    const struct setup *setup;
    const struct cluster *cluster;
    int64_t start_ns;
    uint64_t seen[STEP_KINDS];
    size_t step_count;
    struct step steps[STEP_KINDS * MOST_STEPS_OF_A_KIND];
};

struct story *story_new(const struct setup *setup, const struct cluster *cluster)
{
    struct story *story = g_new(struct story, 1);
    story->setup = setup;
    story->cluster = cluster;
    story_restart(story);
    return story;
}

void story_free(struct story *story)
{
    g_free(story);
}

void story_restart(struct story *story)
{
    story->start_ns = cluster_now_ns(story->cluster);
    story->step_count = 0;
    memset(story->seen, 0, sizeof story->seen);
}

void story_skip(struct story *story, int64_t duration_ns)
{
    story->start_ns -= duration_ns;
}

static void add_step(struct story *story, struct step step)
{
    step.at_ns = cluster_now_ns(story->cluster) - story->start_ns;
    if (story->seen[step.kind]++ < MOST_STEPS_OF_A_KIND)
        story->steps[story->step_count++] = step;
}

static int host_of(const struct story *story, int node)
{
    return node == NOBODY ? NOBODY : cluster_node(story->cluster, node).host;
}

void story_notice(struct story *story, const struct notice *notice)
{
    if (wording_kind(notice->kind))
        add_step(story, (struct step){notice->kind, host_of(story, notice->node), .notice = *notice,
                                      .peer_host = host_of(story, notice->peer)});
}

void story_fault(struct story *story, const struct world_event *event)
{
    const struct fault *fault = &story->setup->plan->faults[event->subject];
    int host = (int)event->host;
    if (fault->kind >= FAULT_ACTION || host == story->setup->layout.hosts)
        return;
    int shard = cluster_node(story->cluster, cluster_node_on(story->cluster, host)).shard;
    int kind = event->kind == WORLD_FAULT_BEGAN ? STEP_FAULT_BEGAN : STEP_FAULT_ENDED;
    add_step(story,
             (struct step){kind, host, .fault = fault, .change = event->change, .shard = shard});
}

void story_command(struct story *story, int host, enum command_outcome outcome)
{
    add_step(story, (struct step){STEP_COMMAND, host, .outcome = outcome});
}

static const char *name_of(const struct story *story, int host)
{
    return host == NOBODY ? "a node that is gone" : story->setup->layout.host_names[host];
}

static char *tell_fault(const struct story *story, const struct step *step)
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
    const struct layout *layout = &story->setup->layout;
    if (layout->zones > 1)
        g_string_append_printf(text, " in zone-%d", layout->zone_of_host[step->host]);
    g_string_append_printf(text, " (fault \"%s\")", step->fault->config->name);
    if (step->shard != NOBODY)
        g_string_append_printf(text, "; it is the primary of shard %d", step->shard);
    return g_string_free(text, FALSE);
}

static char *tell_text(const struct story *story, const struct step *step)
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
        return tell_fault(story, step);
    case STEP_FAULT_ENDED:
        return g_strdup_printf("%s (end of \"%s\")", ends[step->change], step->fault->config->name);
    case STEP_COMMAND:
        return g_strdup(outcomes[step->outcome]);
    default:
        return wording_text(&step->notice, name_of(story, step->peer_host));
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

static void tell_step(const struct story *story, const struct step *step, bool last_of_kind,
                      struct incident *incident)
{
    g_autofree char *text = tell_text(story, step);
    uint64_t untold = last_of_kind ? story->seen[step->kind] - MOST_STEPS_OF_A_KIND : 0;
    g_autofree char *noted =
        untold ? g_strdup_printf("%s [%" G_GUINT64_FORMAT " later steps of this kind are left out]",
                                 text, untold)
               : NULL;
    incident_step(incident, step->at_ns, kind_name(step->kind), name_of(story, step->host),
                  noted ? noted : text);
}

struct incident *story_to_incident(const struct story *story, int64_t number, struct ending ending)
{
    struct incident *incident = incident_new(number);
    incident->duration_ms = (double)ending.duration_ns / NS_PER_MS;
    incident->recovered = ending.recovered;
    int told[STEP_KINDS] = {0};
    bool ended = false;
    for (size_t i = 0; i < story->step_count; i++) {
        const struct step *step = &story->steps[i];
        if (!ended && step->at_ns > ending.duration_ns) {
            tell_ending(incident, ending);
            ended = true;
        }
        tell_step(story, step, ++told[step->kind] == MOST_STEPS_OF_A_KIND, incident);
    }
    if (!ended)
        tell_ending(incident, ending);
    return incident;
}
