#include "sim/store/incident_sample.h"

#include "sim/scenario/examples.h"
#include "sim/store/store.h"

struct incident_sample incident_sample_new(void)
{
    return (struct incident_sample){incident_list_new(), incident_list_new()};
}

void incident_sample_clear(struct incident_sample *sample)
{
    g_ptr_array_unref(sample->incidents);
    g_ptr_array_unref(sample->examples);
}

static struct incident *bounded_copy(const struct incident *incident)
{
    struct incident *copy = incident_new(incident->number);
    copy->duration_ms = incident->duration_ms;
    copy->recovered = incident->recovered;
    copy->outcome = g_strdup(incident->outcome);
    copy->cause = incident->cause;
    copy->harm_s = incident->harm_s;
    copy->draw = incident->draw;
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

static bool offer_example(GPtrArray *kept, const struct incident *incident)
{
    bool wanted = examples_want(kept, incident, EXAMPLES_SAMPLED);
    if (wanted)
        examples_keep(kept, bounded_copy(incident), EXAMPLES_SAMPLED);
    return wanted;
}

bool incident_sample_offer(struct incident_sample *sample, const GPtrArray *incidents)
{
    bool changed = false;
    for (guint i = 0; i < incidents->len; i++) {
        const struct incident *incident = incidents->pdata[i];
        changed |= incident->cause ? offer_example(sample->examples, incident)
                                   : offer_one(sample->incidents, incident);
    }
    return changed;
}
