#include "models/memcached/observer/suspects.h"

/* Severities. */
#define DELAYED_HOST 0.25
#define LOSSY_HOST 0.5
#define LOST_COPY SEVERITY_OF_HARM
#define LOST_KEY 2.0

/* Mirrors that place keys alike lose one only on the same node, and others on any. */
static bool loses_keys(const struct deployment *deployment, const bool *down)
{
    const struct server_list *first = deployment->lists;
    for (uint32_t node = 0; node < first->nodes; node++) {
        bool all = true;
        for (const struct server_list *list = first; all && list < first + deployment->mirrors;
             list++)
            all = list->maps[0] == first->maps[0]
                      ? down[list->first_server + node]
                      : memchr(down + list->first_server, true, list->nodes) != NULL;
        if (all)
            return true;
    }
    return false;
}

static double judge(void *context, const GArray *effects)
{
    const struct deployment *deployment = ((const struct suspects *)context)->deployment;
    g_autofree bool *down = g_new0(bool, deployment->server_count);
    double severity = 0;
    for (guint i = 0; i < effects->len; i++) {
        const struct fault_effect *effect = &g_array_index(effects, struct fault_effect, i);
        const struct fault *fault = &deployment->plan->faults[effect->fault];
        if (!fault_cuts_off(fault))
            severity = MAX(severity, fault->kind == FAULT_LOSS ? LOSSY_HOST : DELAYED_HOST);
        else if (effect->host < deployment->server_count)
            down[effect->host] = true;
        else /* A client that is down sends nothing, but one that is cut off fails. */
            severity = MAX(severity, fault->kind == FAULT_CRASH ? LOST_COPY : LOST_KEY);
    }
    if (!memchr(down, true, deployment->server_count))
        return severity;
    return loses_keys(deployment, down) ? LOST_KEY : MAX(severity, LOST_COPY);
}

static struct culprits find_culprits(struct suspects *suspects, const struct world *world)
{
    if (!faults_in_force(world))
        return (struct culprits){0};
    g_autoptr(GArray) effects = blame_suspects(world);
    return blame_find(effects, judge, suspects);
}

void suspects_note(struct suspects *suspects, const struct world *world,
                   const struct world_event *event)
{
    bool cuts_off = fault_cuts_off(&suspects->deployment->plan->faults[event->subject]);
    if (!cuts_off && suspects->is_recovering)
        return;
    suspects->is_recovering = cuts_off;
    blame_on_fault(&suspects->blame, world, event, find_culprits(suspects, world), false);
    suspects->event_count *= !suspects->is_over;
    suspects->is_over = false;
    if (suspects->event_count < MOST_TOLD_EVENTS)
        suspects->events[suspects->event_count++] =
            (struct told_event){world_calendar_ns(world), event->subject, event->host,
                                event->kind == WORLD_FAULT_BEGAN};
}

void suspects_settle(struct suspects *suspects, const struct world *world)
{
    suspects->blame.standing = find_culprits(suspects, world);
    suspects->is_recovering = false;
    suspects->is_over = !faults_in_force(world) || suspects->event_count == MOST_TOLD_EVENTS;
}

bool suspects_lose_keys(const struct suspects *suspects)
{
    return suspects->blame.standing.severity >= LOST_KEY;
}

struct incident *suspects_tell(const struct suspects *suspects, int64_t number)
{
    if (!suspects->event_count)
        return NULL;
    const struct deployment *deployment = suspects->deployment;
    struct incident *incident = incident_new(number);
    incident->recovered = !suspects_lose_keys(suspects);
    for (int i = 0; i < suspects->event_count; i++) {
        const struct told_event *event = &suspects->events[i];
        const struct fault_config *fault = deployment->plan->faults[event->fault].config;
        g_autofree char *text = g_strdup_printf("%s %s (fault \"%s\")", fault->kind,
                                                event->begins ? "begins" : "ends", fault->name);
        int64_t at_ns = event->at_ns - suspects->events[0].at_ns;
        incident_step(incident, at_ns, "fault", deployment->host_names->pdata[event->host], text);
        incident->duration_ms = (double)at_ns / NS_PER_MS;
    }
    return incident;
}
