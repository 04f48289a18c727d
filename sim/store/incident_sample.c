#include "sim/store/incident_sample.h"

#include "sim/store/store.h"

static struct incident *bounded_copy(const struct incident *incident)
{
    struct incident *copy = incident_new(incident->number);
    copy->duration_ms = incident->duration_ms;
    copy->recovered = incident->recovered;
    copy->outcome = g_strdup(incident->outcome);
    guint count = incident->steps->len;
    for (guint i = 0; i < count; i++) {
        const struct incident_step *step = &g_array_index(incident->steps, struct incident_step, i);
        if (count > INCIDENT_MAX_STEPS && i == INCIDENT_MAX_STEPS / 2) {
            guint omitted = count - INCIDENT_MAX_STEPS + 1;
            g_autofree char *text = g_strdup_printf("(%u steps are left out here)", omitted);
            incident_step(copy, step->at_ns, "omitted", "", text);
            i += omitted - 1;
        } else {
            incident_step(copy, step->at_ns, step->kind, step->actor, step->text);
        }
    }
    return copy;
}

static bool offer_one(GPtrArray *kept, const struct incident *incident)
{
    for (guint i = 0; i < kept->len; i++)
        if (((const struct incident *)kept->pdata[i])->number == incident->number)
            return false; /* A batch's first may also be its slowest. */

    guint place = kept->len;
    while (place > INCIDENTS_FIRST && incident_is_slower(incident, kept->pdata[place - 1]))
        place--;
    if (place == INCIDENTS_FIRST + INCIDENTS_SLOWEST)
        return false;
    if (kept->len == INCIDENTS_FIRST + INCIDENTS_SLOWEST)
        g_ptr_array_remove_index(kept, kept->len - 1);
    g_ptr_array_insert(kept, (int)place, bounded_copy(incident));
    return true;
}

bool incident_sample_offer(GPtrArray *kept, const GPtrArray *incidents)
{
    bool changed = false;
    for (guint i = 0; i < incidents->len; i++)
        changed |= offer_one(kept, incidents->pdata[i]);
    return changed;
}
