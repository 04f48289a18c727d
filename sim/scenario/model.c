/* What models hand to the engine: facts and incident timelines. */
#include "sim/scenario/model.h"

#include "sim/scenario/scenario.h"

enum { MOST_PREPARED_MEGABYTES = 4000 };

static struct patterns patterns_new(void)
{
    return (struct patterns){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             g_ptr_array_new_with_free_func(g_free)};
}

static void patterns_clear(struct patterns *patterns)
{
    g_hash_table_unref(patterns->whole);
    g_ptr_array_unref(patterns->starred);
}

void patterns_add(struct patterns *patterns, ...)
{
    va_list arguments;
    va_start(arguments, patterns);
    for (char *pattern; (pattern = va_arg(arguments, char *));)
        if (strchr(pattern, '*'))
            g_ptr_array_add(patterns->starred, g_strdup(pattern));
        else
            g_hash_table_add(patterns->whole, g_strdup(pattern));
    va_end(arguments);
}

bool patterns_match(const struct patterns *patterns, const char *path)
{
    return g_hash_table_contains(patterns->whole, path) ||
           g_ptr_array_find_with_equal_func(patterns->starred, path,
                                            (GEqualFunc)g_pattern_match_simple, NULL);
}

struct point_description description_new(void)
{
    return (struct point_description){.facts = facts_new(),
                                      .findings = g_ptr_array_new_with_free_func(g_free),
                                      .severities = g_byte_array_new(),
                                      .unused = patterns_new(),
                                      .minor = patterns_new(),
                                      .point_count = 1};
}

void description_clear(struct point_description *description)
{
    g_array_unref(description->facts);
    g_clear_error(&description->impediment);
    g_ptr_array_unref(description->findings);
    g_byte_array_unref(description->severities);
    patterns_clear(&description->unused);
    patterns_clear(&description->minor);
}

void description_fact(struct point_description *description, const char *name, double number)
{
    struct fact fact = {g_strdup(name), number, NULL};
    g_array_append_val(description->facts, fact);
}

void description_text(struct point_description *description, const char *name, const char *text)
{
    struct fact fact = {g_strdup(name), 0, g_strdup(text)};
    g_array_append_val(description->facts, fact);
}

void description_risk(struct point_description *description, enum severity severity,
                      const char *format, ...)
{
    g_byte_array_append(description->severities, &(guint8){severity}, 1);
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(description->findings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool description_reserve(struct point_description *description, double bytes,
                         const struct point *point, const char *path, GError **error)
{
    description->reserved_bytes += bytes;
    double megabytes = description->reserved_bytes / 1e6;
    return megabytes * (double)description->point_count <= MOST_PREPARED_MEGABYTES ||
           point_refuse(point, path, error,
                        "this needs %.4g MB of tables for a point, and the limit is %d MB for all "
                        "%zu; lower it, or sweep fewer at a time",
                        megabytes, MOST_PREPARED_MEGABYTES, description->point_count);
}

static void clear_fact(void *element)
{
    struct fact *fact = element;
    g_free(fact->name);
    g_free(fact->text);
}

GArray *facts_new(void)
{
    GArray *facts = g_array_new(FALSE, FALSE, sizeof(struct fact));
    g_array_set_clear_func(facts, clear_fact);
    return facts;
}

static void clear_step(void *element)
{
    struct incident_step *step = element;
    g_free(step->kind);
    g_free(step->actor);
    g_free(step->text);
}

struct incident *incident_new(int64_t number)
{
    struct incident *incident = g_new0(struct incident, 1);
    incident->number = number;
    incident->steps = g_array_new(FALSE, FALSE, sizeof(struct incident_step));
    g_array_set_clear_func(incident->steps, clear_step);
    return incident;
}

void incident_step(struct incident *incident, int64_t at_ns, const char *kind, const char *actor,
                   const char *text)
{
    struct incident_step step = {at_ns, g_strdup(kind), g_strdup(actor), g_strdup(text)};
    g_array_append_val(incident->steps, step);
}

void incident_free(struct incident *incident)
{
    if (!incident)
        return;
    g_array_unref(incident->steps);
    g_free(incident->outcome);
    g_free(incident);
}

GPtrArray *incident_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)incident_free);
}

void batch_blame(struct batch *batch, size_t metric, const char *cause, double x, double y)
{
    guint i = 0;
    for (const struct cause_sums *sums = (const struct cause_sums *)batch->causes->data;
         i < batch->causes->len && (sums[i].metric != metric || sums[i].cause != cause);)
        i++;
    if (i == batch->causes->len)
        g_array_append_vals(batch->causes, &(struct cause_sums){metric, cause, 0, 0, 0}, 1);
    struct cause_sums *sums = &g_array_index(batch->causes, struct cause_sums, i);
    sums->x += x;
    sums->xx += x * x;
    sums->xy += x * y;
}

uint64_t point_chosen_metrics(const struct point *point, const struct metric *metrics,
                              uint64_t measured)
{
    uint64_t chosen = 0, unavailability = slo_bit(metrics, SLO_UNAVAILABILITY);
    if (measured & unavailability)
        measured |= slo_bit(metrics, SLO_AVAILABILITY);
    for (size_t i = 0; metrics[i].name; i++)
        if (point->run.metrics ? g_strv_contains(point->run.metrics, metrics[i].name)
                               : metrics[i].headline)
            chosen |= UINT64_C(1) << i;
    /* Over one scripted incident it says more of the run's length than of the cache, and without
     * faults no more than the rate of errors does. */
    if (chosen & unavailability && !point->run.metrics && !point_gives(point, "slo") &&
        (point->run.duration_ns || !point_gives(point, "faults")))
        chosen &= ~unavailability;
    if (chosen & slo_bit(metrics, SLO_AVAILABILITY))
        chosen |= unavailability;
    return chosen & measured;
}
