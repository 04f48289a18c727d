#include "sim/world/fault_plan.h"

#include <math.h>
#include <string.h>

#include "sim/measured/rate.h"
#include "sim/scenario/scenario.h"
#include "sim/yaml/names.h"

#define FIELD(member) .offset = offsetof(struct fault_config, member)
#define MAX_STEP_NS (86400.0 * NS_PER_S)

static const char *const kinds[] = {"crash", "pause", "blackhole",  "partition",
                                    "loss",  "delay", "clock-step", NULL};
static const char *const planned_kinds[] = {"shutdown", "rollout", NULL};
static const char *const readinesses[] = {"running", "synced", "warm", NULL};
static const char *const drawn_targets[] = {"primary", "replica", "node",     "client",
                                            "zone",    "machine", "sentinel", NULL};
static const char *const directions[] = {"both", "inbound", "outbound", NULL};
static const char *const client_sides[] = {"outside", "inside", "by-zone", NULL};
static const char *const comebacks[] = {"with-data", "saved",        "new-address", "fsynced",
                                        "empty",     "new-identity", NULL};

const struct param fault_params[] = {
    {"kind", PARAM_TEXT, FIELD(kind), .required = true,
     .help = "What happens: crash, shutdown, rollout, pause, blackhole, partition, loss, delay, "
             "clock-step, or one of the model's own kinds"},
    {"target", PARAM_NAMES, FIELD(target), .required = true,
     .help = "What is hit: a primary, replica, node, sentinel, client, machine or zone that is "
             "drawn at "
             "random, or named hosts, machines or zones"},
    {"count", PARAM_COUNT, FIELD(count), .min = 1,
     .help = "The number of targets that are hit each time; if absent, all for a rollout and "
             "otherwise 1"},
    {"share", PARAM_PROBABILITY, FIELD(share),
     .help = "The share of the possible targets that are hit each time, rounded to a whole number, "
             "in place of `count`"},
    {"at", PARAM_DURATION, FIELD(at_ns),
     .help = "When the fault happens, or with `period`, when it first happens"},
    {"every", PARAM_DURATION, FIELD(every_ns), .min = NS_PER_MS,
     .help = "The mean time between random hits on each possible target, in place of `at`"},
    {"seen", PARAM_COUNT, FIELD(seen), .min = 1, .max = 1e9,
     .help = "How many occurrences `every` was measured from, which says how sure that rate is"},
    {"period", PARAM_DURATION, FIELD(period_ns), .min = NS_PER_S, .max = 10 * NS_PER_YEAR,
     .help = "The fixed time between occurrences, in place of `every`"},
    {"for", PARAM_DISTRIBUTION, FIELD(duration), .of_events = true,
     .help = "How long the fault lasts; if absent, it never ends"},
    {"stagger", PARAM_DURATION, FIELD(stagger_ns),
     .help = "The time from hitting one target to hitting the next; all at once if absent. In a "
             "rollout, it is the pause after each target is ready"},
    {"grace", PARAM_DURATION, FIELD(grace_ns), .fallback = "30s", .max = MAX_STEP_NS,
     .help = "How long a shutdown or a rollout gives a process to stop, before it is killed"},
    {"handover", PARAM_FLAG, FIELD(hands_over), .fallback = "no",
     .help = "Whether a primary is failed over by hand before a shutdown or a rollout stops it"},
    {"wait-for", PARAM_CHOICE, FIELD(readiness), .fallback = "running", .choices = readinesses,
     .help = "What a rollout waits for before its next step"},
    {"returns", PARAM_CHOICE, FIELD(comeback), .fallback = "saved", .choices = comebacks,
     .help = "What a crashed process comes back with; `saved` is what its persistence settings "
             "kept, which for memcached is nothing"},
    {"direction", PARAM_CHOICE, FIELD(direction), .choices = directions,
     .help = "Which of the targets' packets a network fault hits; both if absent"},
    {"clients", PARAM_CHOICE, FIELD(clients), .choices = client_sides,
     .help = "Which side of a partition the clients are on: outside it, inside with its targets, "
             "or each with its own zone; outside if absent"},
    {"loss", PARAM_PROBABILITY, FIELD(loss), .help = "A loss fault's chance of dropping a packet"},
    {"delay", PARAM_DISTRIBUTION, FIELD(delay),
     .help = "The time that a delay fault adds to a message, in each direction"},
    {"by", PARAM_DURATION, FIELD(step_ns), .min = -MAX_STEP_NS, .max = MAX_STEP_NS,
     .help = "How far a clock-step moves the clock; negative for backward"},
    {0},
};

enum { FAULT_SHUTDOWN = FAULT_ACTION + 1, FAULT_ROLLOUT };
#define KIND(name) (1U << FAULT_##name)
#define PLANNED_KINDS (KIND(SHUTDOWN) | KIND(ROLLOUT))

/* The settings that mean something for some kinds only. */
static const struct {
    const char *name;
    unsigned kinds;
    const char *example; /* Given if those kinds need the setting. */
} particular_settings[] = {
    {"for", ~KIND(ACTION), NULL},
    {"returns", KIND(CRASH) | PLANNED_KINDS, NULL},
    {"grace", PLANNED_KINDS, NULL},
    {"handover", PLANNED_KINDS, NULL},
    {"wait-for", KIND(ROLLOUT), NULL},
    {"direction", KIND(BLACKHOLE) | KIND(PARTITION) | KIND(LOSS) | KIND(DELAY), NULL},
    {"clients", KIND(PARTITION), NULL},
    {"loss", KIND(LOSS), "20%"},
    {"delay", KIND(DELAY), "50ms"},
    {"by", KIND(CLOCK_STEP), "-2s"},
};

/* One entry being checked. */
struct reading {
    struct fault *fault;
    const struct fault_plan *plan;
    const struct point *point;
    GError **error;
};

static char *path_of(const struct reading *reading, const char *setting)
{
    return g_strdup_printf("faults.%s.%s", reading->fault->config->name, setting);
}

static bool gives(const struct reading *reading, const char *setting)
{
    g_autofree char *path = path_of(reading, setting);
    return point_gives(reading->point, path);
}

G_GNUC_PRINTF(3, 4)
static bool refuse(const struct reading *reading, const char *setting, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = path_of(reading, setting);
    point_refuse(reading->point, path, reading->error, "%s", message);
    return false;
}

static bool read_kind(const struct reading *reading)
{
    struct fault *fault = reading->fault;
    const char *const *actions = reading->plan->targets.actions;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; kinds[i]; i++)
        g_ptr_array_add(known, (char *)kinds[i]);
    for (size_t i = 0; actions && actions[i]; i++)
        g_ptr_array_add(known, (char *)actions[i]);
    for (size_t i = 0; planned_kinds[i]; i++)
        g_ptr_array_add(known, (char *)planned_kinds[i]);
    g_ptr_array_add(known, NULL);
    int planned = names_find(planned_kinds, fault->config->kind);
    fault->is_planned = planned >= 0;
    fault->rolls = FAULT_SHUTDOWN + planned == FAULT_ROLLOUT;
    fault->kind = fault->is_planned
                      ? FAULT_CRASH
                      : names_find((const char *const *)known->pdata, fault->config->kind);
    if (fault->kind >= 0)
        return true;
    g_autofree char *hint = names_hint((const char *const *)known->pdata, fault->config->kind);
    return refuse(reading, "kind", "unknown kind '%s'; %s", fault->config->kind, hint);
}

static unsigned kind_bit(const struct fault *fault)
{
    if (fault->is_planned)
        return fault->rolls ? KIND(ROLLOUT) : KIND(SHUTDOWN);
    return fault_is_action(fault) ? KIND(ACTION) : 1U << fault->kind;
}

static bool check_timing(const struct reading *reading)
{
    const struct fault_config *config = reading->fault->config;
    if ((gives(reading, "at") || config->period_ns) == gives(reading, "every"))
        return refuse(reading, "at",
                      "give either 'at' (once) or 'every' (recurring at random); 'period' recurs "
                      "on a schedule");
    if (config->seen && !config->every_ns)
        return refuse(reading, "seen",
                      "it says how 'every' was measured; add 'every', or remove this");
    reading->fault->has_random_phase = config->period_ns && !gives(reading, "at");
    if (config->period_ns && gives(reading, "at") && !reading->point->run.duration_ns)
        return refuse(reading, "at",
                      "a steady state has no first occurrence; remove 'at', or set run.duration");
    return true;
}

static bool check_settings(const struct reading *reading)
{
    const struct fault_config *config = reading->fault->config;
    unsigned kind = kind_bit(reading->fault);
    for (size_t i = 0; i < G_N_ELEMENTS(particular_settings); i++) {
        const char *name = particular_settings[i].name, *example = particular_settings[i].example;
        bool applies = particular_settings[i].kinds & kind;
        if (!applies && gives(reading, name))
            return refuse(reading, name, "a %s fault has no '%s'; remove it", config->kind, name);
        if (applies && example && !gives(reading, name))
            return refuse(reading, name, "a %s fault needs '%s', as in '%s: %s'", config->kind,
                          name, name, example);
    }
    if (reading->fault->rolls && !gives(reading, "for"))
        return refuse(reading, "for",
                      "a rollout needs the time that each target is down, as in 'for: 10s'");
    if (gives(reading, "returns") && !gives(reading, "for"))
        return refuse(reading, "returns", "this %s never ends; add 'for' to end it", config->kind);
    return check_timing(reading);
}

/* N for zone-N, if the network has that many zones; else -1. */
static int zone_numbered(const struct fault_plan *plan, const char *name)
{
    g_autofree char *folded = name_fold(name);
    guint64 zone;
    return g_str_has_prefix(folded, "zone-") &&
                   g_ascii_string_to_unsigned(folded + strlen("zone-"), 10, 0, plan->zones - 1,
                                              &zone, NULL)
               ? (int)zone
               : -1;
}

/* -1 unless the name is that of one of the network's zones. Named zones still answer to their
 * numbers, unless those could be taken for their names, as with zone-1 to zone-3. */
static int zone_named(const struct fault_plan *plan, const char *name)
{
    const char *const *names = plan->targets.zone_names;
    int zone = names ? names_find(names, name) : -1;
    for (; zone < 0 && names && *names; names++)
        if (zone_numbered(plan, *names) >= 0)
            return -1;
    return zone >= 0 ? zone : zone_numbered(plan, name);
}

static bool refuse_target(const struct reading *reading, const char *name)
{
    const struct fault_targets *targets = &reading->plan->targets;
    const char *const *hosts = targets->host_names;
    uint32_t last = reading->plan->zones - 1;
    g_autofree char *zones =
        targets->zone_names
            ? g_strdup_printf("%s to %s", targets->zone_names[0], targets->zone_names[last])
            : g_strdup_printf("zone-0 to zone-%u", last);
    g_autofree char *or_hosts =
        hosts && hosts[0] ? g_strdup_printf(", hosts such as %s", hosts[0]) : g_strdup("");
    g_autofree char *or_machines =
        targets->machine_names ? g_strdup_printf(", machines such as %s", targets->machine_names[0])
                               : g_strdup("");
    return refuse(
        reading, "target",
        "cannot target '%s'; expected primary, replica, node, %sclient%s or zone, or else "
        "names of one kind: zones from %s%s%s",
        name, targets->monitors ? "sentinel, " : "", targets->machine_names ? ", machine" : "",
        zones, or_hosts, or_machines);
}

static bool read_named_targets(const struct reading *reading)
{
    struct fault *fault = reading->fault;
    const char *const *names = fault->config->target;
    const char *const *machines = reading->plan->targets.machine_names;
    bool are_zones = zone_named(reading->plan, names[0]) >= 0;
    bool are_machines = machines && names_find(machines, names[0]) >= 0;
    const char *const *hosts = are_machines ? machines : reading->plan->targets.host_names;
    fault->target = are_zones      ? TARGET_NAMED_ZONES
                    : are_machines ? TARGET_NAMED_MACHINES
                                   : TARGET_NAMED_HOSTS;
    fault->count = fault->possible = g_strv_length((char **)names);
    fault->named = g_new(uint32_t, fault->count);
    for (int i = 0; names[i]; i++) {
        int host = hosts ? names_find(hosts, names[i]) : -1;
        int index = are_zones ? zone_named(reading->plan, names[i]) : host;
        if (index < 0)
            return refuse_target(reading, names[i]);
        for (int earlier = 0; earlier < i; earlier++)
            if (fault->named[earlier] == (uint32_t)index)
                return refuse(reading, "target", "'%s' is listed twice; remove one", names[i]);
        fault->named[i] = (uint32_t)index;
    }
    if (gives(reading, "count") || gives(reading, "share"))
        return refuse(reading, "target", "named targets are all hit; remove 'count' or 'share'");
    return true;
}

static bool read_drawn_targets(const struct reading *reading, enum fault_target target)
{
    struct fault *fault = reading->fault;
    const struct fault_targets *targets = &reading->plan->targets;
    const uint32_t possible[] = {
        targets->primaries, targets->replicas,    targets->servers - targets->monitors,
        targets->clients,   reading->plan->zones, targets->machines,
        targets->monitors};
    fault->target = target;
    fault->possible = possible[target];
    if (fault->possible == 0)
        return refuse(reading, "target", "this scenario has no %s; choose another target",
                      drawn_targets[target]);
    bool by_share = gives(reading, "share");
    if (by_share && gives(reading, "count"))
        return refuse(reading, "share", "give either 'count' or 'share', not both");
    int64_t count = fault->rolls ? fault->possible : 1;
    if (by_share || fault->config->count)
        count = by_share ? llround(fault->config->share * fault->possible) : fault->config->count;
    if (count == 0)
        return refuse(reading, "share", "that share of %u targets rounds to none; raise it",
                      fault->possible);
    if (count > fault->possible)
        return refuse(reading, "count",
                      "%" G_GINT64_FORMAT " targets are more than the %u of type '%s'; lower it",
                      count, fault->possible, drawn_targets[target]);
    fault->count = (uint32_t)count;
    return true;
}

static bool read_targets(const struct reading *reading)
{
    const char *const *names = reading->fault->config->target;
    if (!names[0])
        return refuse(reading, "target", "the list is empty; name a target");
    int drawn = names[1] ? -1 : names_find(drawn_targets, names[0]);
    return drawn >= 0 ? read_drawn_targets(reading, (enum fault_target)drawn)
                      : read_named_targets(reading);
}

static bool check_targets(const struct reading *reading)
{
    const struct fault *fault = reading->fault;
    if (fault->config->clients != CLIENTS_OUTSIDE && fault->target == TARGET_CLIENT)
        return refuse(reading, "clients", "the targets are clients already; remove 'clients'");
    if (fault->config->clients == CLIENTS_BY_ZONE && fault->target != TARGET_ZONE &&
        fault->target != TARGET_NAMED_ZONES)
        return refuse(reading, "clients",
                      "by-zone needs targets that are zones, as in 'target: zone'");
    if (fault->is_planned && fault->target == TARGET_CLIENT)
        return refuse(reading, "target", "a %s stops servers; choose another target",
                      fault->config->kind);
    const char *graceful = gives(reading, "grace") ? "grace" : "handover";
    if (!reading->plan->targets.stops_gracefully && gives(reading, graceful))
        return refuse(reading, graceful, "these servers stop at once when told to; remove '%s'",
                      graceful);
    /* A sweep over `count` may well include 1. */
    if (fault->config->stagger_ns && fault->count == 1 && !gives(reading, "count") &&
        !gives(reading, "share"))
        return refuse(reading, "stagger", "there is only one target; add 'count' or 'share'");
    return true;
}

struct fault_plan *fault_plan_new(const struct param_entries *entries,
                                  const struct fault_targets *targets,
                                  const struct network_config *network, const struct point *point,
                                  GError **error)
{
    struct fault_plan *plan = g_malloc0(sizeof *plan + entries->count * sizeof plan->faults[0]);
    plan->targets = *targets;
    plan->zones = (uint32_t)network->zones;
    plan->count = (uint32_t)entries->count;
    for (uint32_t i = 0; i < plan->count; i++) {
        plan->faults[i].config = (const struct fault_config *)entries->items + i;
        struct reading reading = {&plan->faults[i], plan, point, error};
        if (!read_kind(&reading) || !check_settings(&reading) || !read_targets(&reading) ||
            !check_targets(&reading)) {
            fault_plan_free(plan);
            return NULL;
        }
    }
    return plan;
}

struct fault_plan *fault_plan_add_pause(struct fault_plan *plan, const struct fault_config *config)
{
    plan = g_realloc(plan, sizeof *plan + (plan->count + 1) * sizeof plan->faults[0]);
    plan->faults[plan->count++] =
        (struct fault){.config = config,
                       .kind = FAULT_PAUSE,
                       .target = TARGET_NODE,
                       .count = 1,
                       .possible = plan->targets.servers - plan->targets.monitors};
    return plan;
}

/* From this many on, the 95% interval of a rate is within about a fifth of it. */
enum { ENOUGH_SEEN = 100 };

static void describe_doubt(const struct fault_config *config, struct point_description *description)
{
    double seen = (double)config->seen;
    if (seen > 0 && seen < ENOUGH_SEEN)
        description_finding(
            description,
            "faults.%s: its rate was measured from only %.0f, so it may be %.2g to %.2g times "
            "as high; only the intervals of `tune` take that in",
            config->name, seen, events_at_least(seen) / seen, events_at_most(seen) / seen);
}

void fault_plan_describe(const struct fault_plan *plan, struct point_description *description)
{
    for (uint32_t i = 0; plan && i < plan->count; i++) {
        const struct fault *fault = &plan->faults[i];
        describe_doubt(fault->config, description);
        bool is_graceful = fault->is_planned && plan->targets.stops_gracefully;
        const struct {
            const char *name;
            bool is_used;
        } defaults[] = {
            {"returns",
             fault->kind == FAULT_CRASH && fault->config->duration.kind != DISTRIBUTION_ABSENT},
            {"grace", is_graceful},
            {"handover", is_graceful},
            {"wait-for", fault->rolls},
        };
        for (size_t j = 0; j < G_N_ELEMENTS(defaults); j++) {
            g_autofree char *path =
                g_strdup_printf("faults.%s.%s", fault->config->name, defaults[j].name);
            if (!defaults[j].is_used)
                description_unused(description, path, NULL);
        }
    }
}

void fault_plan_free(struct fault_plan *plan)
{
    for (uint32_t i = 0; plan && i < plan->count; i++)
        g_free(plan->faults[i].named);
    g_free(plan);
}

bool fault_may_hit_monitors(const struct fault_plan *plan, const struct fault *fault)
{
    return plan->targets.monitors && fault->target > TARGET_CLIENT;
}

bool fault_plan_has_rollout(const struct fault_plan *plan)
{
    for (uint32_t i = 0; plan && i < plan->count; i++)
        if (plan->faults[i].rolls)
            return true;
    return false;
}

int fault_plan_scheduled_count(const struct fault_plan *plan)
{
    int count = 0;
    for (uint32_t i = 0; i < plan->count; i++)
        count += !plan->faults[i].config->every_ns;
    return count;
}

int64_t fault_plan_longest_period_ns(const struct fault_plan *plan)
{
    int64_t longest_ns = 0;
    for (uint32_t i = 0; plan && i < plan->count; i++)
        longest_ns = MAX(longest_ns, plan->faults[i].config->period_ns);
    return longest_ns;
}

double fault_rate_per_s(const struct fault *fault)
{
    if (fault->config->every_ns == 0)
        return 0;
    return (double)fault->possible / fault->count * (double)NS_PER_S /
           (double)fault->config->every_ns;
}
