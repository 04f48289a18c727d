#include "sim/prometheus/exporter.h"

#include <math.h>

/* The fewest scrapes in a row that must be missing to make a gap. */
#define GAP_SCRAPES 2.5
#define UPTIME_STEP_S 1.0

/* For five minutes, Prometheus answers with a series' last sample in place of those that it lacks.
 * An uptime that stands still gives that away. */
static GArray *fresh_uptimes(const GArray *uptimes, size_t *clashes)
{
    GArray *fresh = g_array_new(FALSE, FALSE, sizeof(struct sample));
    const struct sample *sample = (const struct sample *)uptimes->data;
    for (size_t i = 0; i < uptimes->len; i++) {
        bool clashes_with_last = i > 0 && sample[i].at_s == sample[i - 1].at_s;
        *clashes += clashes_with_last;
        if (!clashes_with_last && sample[i].value >= 0 &&
            (i == 0 || sample[i].value != sample[i - 1].value))
            g_array_append_val(fresh, sample[i]);
    }
    return fresh;
}

/* The failed scrapes between two times. *next is the first sample that is not yet passed. */
static double count_failures(const GArray *ups, size_t *next, double from_s, double to_s)
{
    double failures = 0;
    for (; *next < ups->len && g_array_index(ups, struct sample, *next).at_s < to_s; ++*next) {
        struct sample up = g_array_index(ups, struct sample, *next);
        failures += up.at_s > from_s && up.value == 0;
    }
    return failures;
}

static bool others_were_scraped(const struct exporter *exporter, const struct metrics *metrics,
                                double at_s)
{
    for (size_t i = 0; i < metrics->instances->len; i++) {
        const struct series *uptime =
            instance_latest(metrics->instances->pdata[i], exporter->uptime);
        if (uptime && !isnan(series_at(uptime, at_s, 2 * metrics->step_s)))
            return true;
    }
    return false;
}

static void add_intervals(const struct exporter *exporter, const struct metrics *metrics,
                          const GArray *uptimes, const GArray *ups, struct watched_node *node,
                          struct history *history)
{
    const struct sample *sample = (const struct sample *)uptimes->data;
    double scrape_s = samples_spacing_s(uptimes);
    history->outage_blur_s = fmax(history->outage_blur_s, scrape_s);
    node->first_seen_s = sample->at_s;
    node->uptime_then_s = sample->value;
    size_t next_up = 0;
    for (size_t i = 1; i < uptimes->len; i++) {
        struct sample before = sample[i - 1], after = sample[i];
        double interval_s = after.at_s - before.at_s;
        double down_s = metrics->step_s * count_failures(ups, &next_up, before.at_s, after.at_s);
        bool is_gap = interval_s - down_s > GAP_SCRAPES * scrape_s;
        bool has_restarted =
            after.value < before.value || after.value + scrape_s + UPTIME_STEP_S < interval_s;
        /* An exporter beside its server goes down with it. If all are missing, Prometheus was down.
         */
        bool is_known =
            !is_gap ||
            (has_restarted && others_were_scraped(exporter, metrics, after.at_s - interval_s / 2));
        node->watched_s += is_known ? interval_s : down_s + scrape_s;
        struct node_event event = {EVENT_UNREACHABLE, node, before.at_s + scrape_s / 2, down_s};
        if (has_restarted) {
            event.kind = EVENT_RESTART;
            /* It stopped at some moment between two scrapes, and its uptime tells when it started.
             */
            event.length_s =
                is_known ? fmax(interval_s - after.value - scrape_s / 2, fmax(down_s, scrape_s / 2))
                         : NAN;
        }
        if (has_restarted || down_s > 0)
            history_record(history, event);
    }
}

bool exporter_add_node(const struct exporter *exporter, const struct metrics *metrics,
                       const struct instance *instance, struct history *history, GError **error)
{
    g_autoptr(GArray) all_uptimes = instance_samples(instance, exporter->uptime);
    g_autoptr(GArray) ups = instance_samples(instance, exporter->up);
    size_t clashes = 0;
    g_autoptr(GArray) uptimes = fresh_uptimes(all_uptimes, &clashes);
    if (clashes > all_uptimes->len / 4)
        return fail_with(error, ERROR_INPUT,
                         "%s: several series of %s describe '%s' at once; add labels to --selector "
                         "until one is left",
                         metrics->about, exporter->uptime, instance->name);
    struct watched_node *node = history_node(history, instance->name);
    if (uptimes->len > 0)
        add_intervals(exporter, metrics, uptimes, ups, node, history);
    for (size_t i = 0; uptimes->len == 0 && i < instance->series->len; i++) {
        const struct series *series = instance->series->pdata[i];
        if (!g_str_equal(series->name, exporter->up))
            node->watched_s =
                fmax(node->watched_s, series->samples->len * samples_spacing_s(series->samples));
    }
    return true;
}

void exporter_finish(const struct metrics *metrics, struct history *history)
{
    history_tidy(history);
    double scrape_s = fmax(history->outage_blur_s, metrics->step_s);
    if (history->outage_blur_s == 0)
        history_remark(history, "without a series of uptimes, restarts cannot be seen");
    else
        history_remark(history,
                       "the samples are %.3g s apart, so the length of a restart or a silence is "
                       "known only to "
                       "within that; a shorter silence is mostly missed, and two restarts in "
                       "between count as one",
                       scrape_s);
}
