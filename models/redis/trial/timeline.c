#include "models/redis/trial/timeline.h"

#include "models/redis/trial/wording.h"
#include "sim/world/world.h"

/* A step's kind is a notice's, or one of these. */
enum { STEP_FAULT_BEGAN = NOTICE_KINDS, STEP_FAULT_ENDED, STEP_COMMAND, STEP_REPAIR, STEP_KINDS };
enum { MOST_STEPS_OF_A_KIND = 32, MOST_HOSTS_TOLD_IN_FULL = 9 };

struct step {
    int kind, host;
    int64_t at_ns;
    int echoes; /* The same step, taken again soon after. */
    int64_t last_echo_ns;
    union {
        struct {
            struct notice notice;
            int peer_host;
        };
        struct {
            const struct fault *fault;
            enum process_change change;
            enum comeback comeback;
            int shard; /* That the host owned, or NOBODY. */
        };
        enum command_outcome outcome;
    };
};

struct timeline {
    const struct setup *setup;
    const struct fleet *fleet;
    int64_t start_ns;
    uint64_t seen[STEP_KINDS];
    size_t step_count;
    uint16_t places[STEP_KINDS][MOST_STEPS_OF_A_KIND]; /* In `steps`. */
    struct step steps[STEP_KINDS * MOST_STEPS_OF_A_KIND];
};

struct timeline *timeline_new(const struct setup *setup, const struct fleet *fleet)
{
    struct timeline *timeline = g_new(struct timeline, 1);
    timeline->setup = setup;
    timeline->fleet = fleet;
    timeline_restart(timeline);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    g_free(timeline);
}

void timeline_restart(struct timeline *timeline)
{
    timeline->start_ns = world_calendar_ns(timeline->fleet->world);
    timeline->step_count = 0;
    memset(timeline->seen, 0, sizeof timeline->seen);
}

void timeline_copy(struct timeline *to, const struct timeline *from)
{
    to->start_ns = from->start_ns;
    to->step_count = from->step_count;
    memcpy(to->seen, from->seen, sizeof to->seen);
    memcpy(to->places, from->places, sizeof to->places);
    memcpy(to->steps, from->steps, from->step_count * sizeof *from->steps);
}

static const struct vocabulary *words_of(const struct timeline *timeline)
{
    return timeline->setup->protocol->vocabulary;
}

static int64_t elapsed_ns(const struct timeline *timeline)
{
    return world_calendar_ns(timeline->fleet->world) - timeline->start_ns;
}

static void add_step(struct timeline *timeline, struct step step)
{
    uint64_t earlier = timeline->seen[step.kind]++;
    if (earlier >= MOST_STEPS_OF_A_KIND)
        return;
    step.at_ns = step.last_echo_ns = elapsed_ns(timeline);
    timeline->places[step.kind][earlier] = (uint16_t)timeline->step_count;
    timeline->steps[timeline->step_count++] = step;
}

static bool says_the_same(const struct notice *one, const struct notice *other)
{
    return one->peer == other->peer && one->reason == other->reason && one->epoch == other->epoch &&
           one->value == other->value && one->rank == other->rank;
}

/* The step that a notice repeats, or NULL. Opinions of a peer spread over as much as a timeout,
 * while a change of state sweeps the fleet at once. */
static struct step *find_echoed(struct timeline *timeline, const struct notice *notice)
{
    const struct redis_settings *settings = timeline->setup->settings;
    if (layout_members(&timeline->setup->layout) <= MOST_HOSTS_TOLD_IN_FULL)
        return NULL;
    int64_t gap_ns = notice->peer == NOBODY ? settings->tick_ns : settings->node_timeout_ns;
    for (uint64_t i = MIN(timeline->seen[notice->kind], MOST_STEPS_OF_A_KIND); i-- > 0;) {
        struct step *step = &timeline->steps[timeline->places[notice->kind][i]];
        if (says_the_same(&step->notice, notice))
            return elapsed_ns(timeline) - step->last_echo_ns <= gap_ns ? step : NULL;
    }
    return NULL;
}

static int host_of(const struct timeline *timeline, int node)
{
    return node == NOBODY ? NOBODY : fleet_node(timeline->fleet, node).host;
}

void timeline_notice(struct timeline *timeline, const struct notice *notice)
{
    if (!wording_kind(words_of(timeline), notice->kind))
        return;
    struct step *echoed = find_echoed(timeline, notice);
    if (echoed) {
        echoed->echoes++;
        echoed->last_echo_ns = elapsed_ns(timeline);
        return;
    }
    add_step(timeline,
             (struct step){notice->kind, host_of(timeline, notice->node), .notice = *notice,
                           .peer_host = host_of(timeline, notice->peer)});
}

void timeline_fault(struct timeline *timeline, const struct world_event *event)
{
    const struct fault *fault = &timeline->setup->plan->faults[event->subject];
    int host = (int)event->host;
    if (fault_is_action(fault) || host >= layout_members(&timeline->setup->layout))
        return;
    int shard = fleet_status_on(timeline->fleet, host).shard;
    int kind = event->kind == WORLD_FAULT_BEGAN ? STEP_FAULT_BEGAN : STEP_FAULT_ENDED;
    add_step(timeline, (struct step){kind, host, .fault = fault, .change = event->change,
                                     .comeback = event->comeback, .shard = shard});
}

void timeline_command(struct timeline *timeline, int host, enum command_outcome outcome)
{
    add_step(timeline, (struct step){STEP_COMMAND, host, .outcome = outcome});
}

void timeline_repair(struct timeline *timeline)
{
    add_step(timeline, (struct step){.kind = STEP_REPAIR, .host = NOBODY});
}

static int place_of(const struct timeline *timeline, int host)
{
    return timeline->fleet->world->hosts[host].place;
}

static const char *name_of(const struct timeline *timeline, int host)
{
    return host == NOBODY ? "a node that is gone"
                          : timeline->setup->layout.host_names[place_of(timeline, host)];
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
    GString *text = g_string_new(step->fault->is_planned ? "stops" : beginnings[step->fault->kind]);
    const struct layout *layout = &timeline->setup->layout;
    if (layout->zones > 1)
        g_string_append_printf(
            text, " in %s",
            layout->zone_names[layout->zone_of_host[place_of(timeline, step->host)]]);
    g_string_append_printf(text, " (fault \"%s\")", step->fault->config->name);
    if (step->shard != NOBODY)
        g_string_append(text, "; it is the primary");
    if (step->shard != NOBODY && words_of(timeline)->has_slots)
        g_string_append_printf(text, " of shard %d", step->shard);
    return g_string_free(text, FALSE);
}

static char *tell_fault_end(const struct timeline *timeline, const struct step *step)
{
    static const char *const restarts[] = {
        [COMEBACK_WITH_DATA] = "restarts with its data",
        [COMEBACK_SAVED] = "restarts with whatever it had saved",
        [COMEBACK_NEW_ADDRESS] = "restarts at a new address, with whatever it had saved",
        [COMEBACK_FSYNCED] = "restarts with whatever had reached its disk",
        [COMEBACK_EMPTY] = "restarts with {config} but no data",
        [COMEBACK_NEW_IDENTITY] = "restarts with a new ID, knowing nobody",
    };
    const struct redis_settings *settings = timeline->setup->settings;
    bool restarted = step->change == CHANGE_RESTARTED && step->host < timeline->setup->layout.hosts;
    GString *text =
        g_string_new(restarted                          ? restarts[step->comeback]
                     : step->change == CHANGE_RESTARTED ? "restarts"
                     : step->change == CHANGE_RESUMED   ? "wakes up"
                                                        : "is no longer affected by this fault");
    g_string_replace(text, "{config}", words_of(timeline)->config_file, 1);
    int64_t load_ns = load_cost_ns(&settings->server);
    bool persists = settings->server.save.count || settings->server.append_only;
    bool from_disk = step->comeback >= COMEBACK_SAVED && step->comeback <= COMEBACK_FSYNCED;
    if (restarted && (step->comeback == COMEBACK_WITH_DATA || (from_disk && persists)) && load_ns)
        g_string_append_printf(text, ", which takes %.3f s to load", (double)load_ns / NS_PER_S);
    g_string_append_printf(text, " (end of \"%s\")", step->fault->config->name);
    return g_string_free(text, FALSE);
}

static char *tell_text(const struct timeline *timeline, const struct step *step)
{
    static const char *const outcomes[] = {
        [COMMAND_FAILOVER_ACCEPTED] = "accepts an operator's ",
        [COMMAND_FAILOVER_REFUSED] = "does not accept an operator's ",
        [COMMAND_REJOINED] = "is brought back as a replica by an operator",
        [COMMAND_TERMINATED] = "is sent SIGTERM",
        [COMMAND_KILLED] = "has not stopped within the grace period, and is sent SIGKILL",
        [COMMAND_STALLED] = "has not become ready, which stalls the rollout",
    };
    switch (step->kind) {
    case STEP_FAULT_BEGAN:
        return tell_fault(timeline, step);
    case STEP_FAULT_ENDED:
        return tell_fault_end(timeline, step);
    case STEP_COMMAND:
        return g_strconcat(
            outcomes[step->outcome],
            step->outcome <= COMMAND_FAILOVER_REFUSED ? words_of(timeline)->failover_command : NULL,
            NULL);
    case STEP_REPAIR:
        return g_strdup(
            "cannot recover by itself, so an operator mends it after redis.repair-after");
    default:
        return wording_text(words_of(timeline), &step->notice, name_of(timeline, step->peer_host));
    }
}

static const char *kind_name(const struct timeline *timeline, int kind)
{
    static const char *const own[] = {"fault", "fault-ended", "command", "repair"};
    return kind < NOTICE_KINDS ? wording_kind(words_of(timeline), kind) : own[kind - NOTICE_KINDS];
}

static void tell_ending(const struct timeline *timeline, struct incident *incident,
                        struct ending ending)
{
    const struct vocabulary *words = words_of(timeline);
    g_autoptr(GString) text = g_string_new(NULL);
    if (ending.recovered && words->has_slots)
        g_string_assign(text, ending.duration_ns ? "serves every slot again"
                                                 : "keeps serving every slot");
    else if (ending.recovered)
        g_string_assign(text, ending.duration_ns
                                  ? "has a working primary again, which its sentinels agree on"
                                  : "keeps its primary");
    else if (words->has_slots)
        g_string_printf(text, "has not recovered: %.3g%% of the slots are not served",
                        100 * ending.unserved_share);
    else
        g_string_printf(text, "has not recovered: %s",
                        ending.unserved_share > 0 ? "no primary can be reached"
                                                  : "some sentinels have yet to switch");
    if (ending.hindrance)
        g_string_append_printf(text, "; %s", ending.hindrance);
    incident_step(incident, ending.duration_ns, ending.recovered ? "recovered" : "unrecovered",
                  words->whole, text->str);
}

static void tell_step(const struct timeline *timeline, const struct step *step, bool last_of_kind,
                      struct incident *incident)
{
    g_autofree char *plain = tell_text(timeline, step);
    g_autoptr(GString) text = g_string_new(plain);
    if (step->echoes)
        g_string_append_printf(text, " [and %d more like it within %.3f s]", step->echoes,
                               (double)(step->last_echo_ns - step->at_ns) / NS_PER_S);
    uint64_t untold = last_of_kind ? timeline->seen[step->kind] - MOST_STEPS_OF_A_KIND : 0;
    if (untold)
        g_string_append_printf(
            text, " [%" G_GUINT64_FORMAT " later steps of this kind are left out]", untold);
    const char *actor =
        step->kind == STEP_REPAIR ? words_of(timeline)->whole : name_of(timeline, step->host);
    incident_step(incident, step->at_ns, kind_name(timeline, step->kind), actor, text->str);
}

struct incident *timeline_to_incident(const struct timeline *timeline, int64_t number,
                                      struct ending ending)
{
    struct incident *incident = incident_new(number);
    incident->duration_ms = (double)ending.duration_ns / NS_PER_MS;
    incident->recovered = ending.recovered;
    if (timeline->seen[STEP_REPAIR])
        incident->outcome = g_strdup_printf("repaired by an operator after %.3f s",
                                            (double)elapsed_ns(timeline) / NS_PER_S);
    int told[STEP_KINDS] = {0};
    bool ended = false;
    for (size_t i = 0; i < timeline->step_count; i++) {
        const struct step *step = &timeline->steps[i];
        if (!ended && (step->at_ns > ending.duration_ns || step->kind == STEP_REPAIR)) {
            tell_ending(timeline, incident, ending);
            ended = true;
        }
        tell_step(timeline, step, ++told[step->kind] == MOST_STEPS_OF_A_KIND, incident);
    }
    if (!ended)
        tell_ending(timeline, incident, ending);
    return incident;
}
