#include "sim/harm/blame.h"

GArray *blame_suspects(const struct world *world)
{
    GArray *suspects = g_array_new(FALSE, FALSE, sizeof(struct fault_effect));
    for (struct fault_effect effect = {0}; faults_next_effect(world, &effect);)
        if (!effect.waits)
            g_array_append_val(suspects, effect);
    return suspects;
}

/* Replaces `others` with the suspects that are of any other fault. */
static void leave_out(const GArray *suspects, uint32_t fault, GArray *others)
{
    g_array_set_size(others, 0);
    for (guint i = 0; i < suspects->len; i++)
        if (g_array_index(suspects, struct fault_effect, i).fault != fault)
            g_array_append_val(others, g_array_index(suspects, struct fault_effect, i));
}

/* The lowest fault from `first` on that is among the suspects, or UINT32_MAX. */
static uint32_t next_fault(const GArray *suspects, uint32_t first)
{
    uint32_t next = UINT32_MAX;
    for (guint i = 0; i < suspects->len; i++) {
        uint32_t fault = g_array_index(suspects, struct fault_effect, i).fault;
        next = fault >= first ? MIN(next, fault) : next;
    }
    return next;
}

struct culprits blame_find(GArray *suspects, severity_judge *judge, void *context)
{
    struct culprits found = {CAUSE_BACKGROUND, suspects->len ? judge(context, suspects) : 0};
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(struct fault_effect));
    for (uint32_t fault = 0;
         found.severity > 0 && (fault = next_fault(suspects, fault)) != UINT32_MAX; fault++) {
        leave_out(suspects, fault, others);
        if (others->len && judge(context, others) >= found.severity)
            g_array_append_vals(g_array_set_size(suspects, 0), others->data, others->len);
        else
            found.cause = cause_with(found.cause, fault);
    }
    return found;
}

void blame_on_fault(struct blame *blame, const struct world *world, const struct world_event *event,
                    struct culprits found, bool harmed)
{
    if (!harmed) {
        /* What follows, such as a resync, is more likely its doing than that of a slow network. */
        bool takes_over = !fault_degrades(&world->plan->faults[event->subject]) || !found.cause;
        *blame = (struct blame){found, CAUSE_BACKGROUND};
        if (found.severity < SEVERITY_OF_HARM && takes_over)
            blame->standing = (struct culprits){cause_with(CAUSE_BACKGROUND, event->subject), 0};
    } else if (found.severity > blame->standing.severity) {
        *blame = (struct blame){found, CAUSE_BACKGROUND};
    } else if (event->kind == WORLD_FAULT_ENDED &&
               cause_has(blame->standing.cause, event->subject)) {
        blame_on_progress(blame, found);
    }
}

void blame_on_progress(struct blame *blame, struct culprits found)
{
    if (found.severity >= SEVERITY_OF_HARM)
        *blame = (struct blame){found, CAUSE_BACKGROUND};
}
