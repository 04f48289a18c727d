#include "sim/draft/patterns.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

#include "sim/kernel/time.h"
#include "sim/measured/measurements.h"

enum {
    MOST_SINGLED_OUT = 3,
    FEWEST_HITS = 3,     /* A node that has just restarted has one in a very short uptime. */
    FAR_WORSE = 3,       /* Times the rate of the rest. */
    SIZE_BINS = 32,      /* 2 nodes at once, 3 to 4, 5 to 8 and so on. */
    ROLLOUT_GAP_S = 900, /* The longest pause between two restarts of one rollout. */
};
#define FALSE_ALARM_CHANCE 0.005 /* For each of the two tests of a worse unit. */
#define LONG_SHARE 0.1
#define ALIKE_SHARE 0.7 /* Of the longest, for events to be one occurrence. */

/* A node, machine or zone. */
struct unit {
    const char *name, *target;
    int nodes;
    double node_s; /* The time for which they were watched, added up. */
    bool is_singled_out;
    int hits, long_hits;
};

struct occurrence {
    struct unit *unit; /* NULL if it hit nodes at random. */
    int nodes;
    double length_s;
};

/* The occurrences of one reach, and for REACH_NODES of about one size. */
struct bin {
    GHashTable *units; /* By name. */
    GArray *occurrences;
};

static const char *unit_name(const struct watched_node *node, enum pattern_reach reach)
{
    return reach == REACH_MACHINE ? node->machine
           : reach == REACH_ZONE  ? node->zone
           : reach == REACH_NODE  ? node->name
                                  : NULL;
}

static struct bin bin_new(const struct history *history, enum pattern_reach reach)
{
    struct bin bin = {g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                      g_array_new(FALSE, FALSE, sizeof(struct occurrence))};
    for (size_t i = 0; i < history->nodes->len; i++) {
        const struct watched_node *node = history->nodes->pdata[i];
        const char *name = unit_name(node, reach);
        if (!name)
            continue;
        struct unit *unit = g_hash_table_lookup(bin.units, name);
        if (!unit) {
            unit = g_new(struct unit, 1);
            *unit = (struct unit){name, .target = reach == REACH_NODE ? node->target : name};
            g_hash_table_insert(bin.units, (char *)name, unit);
        }
        unit->nodes++;
        unit->node_s += node->watched_s;
    }
    return bin;
}

/* Events that merely overlap are left apart, since the simulation makes such overlaps itself. */
static size_t count_together(const struct node_event *events, size_t most, double blur_s)
{
    size_t count = 1;
    for (; count < most && events[count].at_s - events->at_s <= blur_s; count++)
        for (size_t earlier = 0; earlier < count; earlier++)
            if (events[earlier].node == events[count].node)
                return count;
    return count;
}

/* The unit of which these are all the nodes, or NULL. */
static struct unit *unit_hit(const struct bin *bin, enum pattern_reach reach,
                             const struct node_event *events, size_t count)
{
    const char *name = unit_name(events->node, reach);
    for (size_t i = 1; i < count; i++)
        if (g_strcmp0(name, unit_name(events[i].node, reach)) != 0)
            return NULL;
    struct unit *unit = name ? g_hash_table_lookup(bin->units, name) : NULL;
    bool is_one_of_several = reach == REACH_NODE || g_hash_table_size(bin->units) > 1;
    return unit && unit->nodes == (int)count && is_one_of_several ? unit : NULL;
}

static double mean_length_s(const struct node_event *events, size_t count)
{
    double sum_s = 0, known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(events[i].length_s)) {
            sum_s += events[i].length_s;
            known++;
        }
    return known > 0 ? sum_s / known : NAN;
}

static const enum pattern_reach unit_reaches[] = {REACH_NODE, REACH_MACHINE, REACH_ZONE};
enum { UNIT_BINS = G_N_ELEMENTS(unit_reaches), BINS = UNIT_BINS + SIZE_BINS };

static void classify(struct bin *bins, const struct node_event *events, size_t count)
{
    struct occurrence occurrence = {NULL, (int)count, mean_length_s(events, count)};
    size_t index = 0;
    while (index < UNIT_BINS &&
           !(occurrence.unit = unit_hit(&bins[index], unit_reaches[index], events, count)))
        index++;
    if (!occurrence.unit)
        index += g_bit_storage(count - 1) - 1;
    g_array_append_val(bins[index].occurrences, occurrence);
}

/* The longest first, and last those that are not known. */
static int compare_lengths(const void *a, const void *b)
{
    double one = fmax(((const struct node_event *)a)->length_s, 0),
           other = fmax(((const struct node_event *)b)->length_s, 0);
    return (one < other) - (one > other);
}

/* A long event must not be averaged away with a short one that began beside it. */
static void classify_by_length(struct bin *bins, struct node_event *events, size_t count,
                               double blur_s)
{
    qsort(events, count, sizeof *events, compare_lengths);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && !(events[end].length_s + blur_s <
                                               ALIKE_SHARE * events[first].length_s);)
            end++;
        classify(bins, events + first, end - first);
    }
}

static double unit_exposure_s(const struct unit *unit)
{
    return unit->node_s / unit->nodes;
}

static double pooled_exposure_s(const struct bin *bin)
{
    g_autoptr(GList) units = g_hash_table_get_values(bin->units);
    double exposure_s = 0;
    for (const GList *item = units; item; item = item->next)
        exposure_s += ((struct unit *)item->data)->is_singled_out ? 0 : unit_exposure_s(item->data);
    return exposure_s;
}

/* Of `unit`'s occurrences, or if that is NULL of those that no unit has taken away. */
static struct pattern gather(const struct bin *bin, const struct unit *unit)
{
    struct pattern pattern = {.lengths_ns = g_array_new(FALSE, FALSE, sizeof(double))};
    double nodes = 0;
    for (size_t i = 0; i < bin->occurrences->len; i++) {
        const struct occurrence *one = &g_array_index(bin->occurrences, struct occurrence, i);
        if (unit ? one->unit != unit : one->unit && one->unit->is_singled_out)
            continue;
        pattern.occurrences++;
        nodes += one->nodes;
        double length_ns = round(one->length_s * NS_PER_S);
        if (!isnan(length_ns))
            g_array_append_val(pattern.lengths_ns, length_ns);
    }
    measurements_sort(pattern.lengths_ns);
    pattern.count = (int)lround(nodes / MAX(pattern.occurrences, 1));
    return pattern;
}

/* The chance of so many hits or more if all units were alike; 1 unless they are also far more. */
static double chance_of(int hits, int all_hits, double share)
{
    if (hits < FEWEST_HITS || share >= 1 ||
        hits * (1 - share) < FAR_WORSE * share * (all_hits - hits))
        return 1;
    return gsl_cdf_binomial_Q(hits - 1, share, all_hits);
}

/* A unit may be worse in the number of its occurrences, or in that of the longest. */
static struct unit *worst_unit(const struct bin *bin)
{
    struct pattern pool = gather(bin, NULL);
    g_autoptr(GArray) lengths_ns = pool.lengths_ns;
    double long_ns = lengths_ns->len ? g_array_index(lengths_ns, double,
                                                     (size_t)((1 - LONG_SHARE) * lengths_ns->len))
                                     : INFINITY;
    g_autoptr(GList) units = g_hash_table_get_values(bin->units);
    for (GList *item = units; item; item = item->next)
        ((struct unit *)item->data)->hits = ((struct unit *)item->data)->long_hits = 0;
    int long_hits = 0;
    for (size_t i = 0; i < bin->occurrences->len; i++) {
        const struct occurrence *one = &g_array_index(bin->occurrences, struct occurrence, i);
        bool is_long = round(one->length_s * NS_PER_S) >= long_ns;
        one->unit->hits++;
        one->unit->long_hits += is_long;
        long_hits += is_long && !one->unit->is_singled_out;
    }
    struct unit *worst = NULL;
    double least = FALSE_ALARM_CHANCE / g_list_length(units), pooled_s = pooled_exposure_s(bin);
    for (GList *item = units; item; item = item->next) {
        struct unit *unit = item->data;
        if (unit->is_singled_out || !unit->target || unit->node_s <= 0)
            continue;
        double share = unit_exposure_s(unit) / pooled_s;
        double chance = fmin(chance_of(unit->hits, pool.occurrences, share),
                             chance_of(unit->long_hits, long_hits, share));
        worst = chance < least ? unit : worst;
        least = fmin(least, chance);
    }
    return worst;
}

static void keep(GArray *patterns, struct pattern pattern)
{
    if (pattern.occurrences > 0 && pattern.exposure_s > 0)
        g_array_append_val(patterns, pattern);
    else
        g_array_unref(pattern.lengths_ns);
}

static void add_unit_patterns(GArray *patterns, const struct bin *bin, enum pattern_reach reach)
{
    struct unit *worst[MOST_SINGLED_OUT];
    int count = 0;
    while (count < MOST_SINGLED_OUT && (worst[count] = worst_unit(bin)))
        worst[count++]->is_singled_out = true;
    for (int i = -1; i < count; i++) {
        const struct unit *unit = i < 0 ? NULL : worst[i];
        struct pattern pattern = gather(bin, unit);
        pattern.reach = reach;
        pattern.name = unit ? unit->name : NULL;
        pattern.target = unit ? unit->target : NULL;
        pattern.exposure_s = unit ? unit_exposure_s(unit) : pooled_exposure_s(bin);
        keep(patterns, pattern);
    }
}

static void clear_pattern(void *pattern)
{
    g_array_unref(((struct pattern *)pattern)->lengths_ns);
}

GArray *patterns_find(const struct history *history, enum event_kind kind, int servers)
{
    struct bin bins[BINS];
    for (size_t i = 0; i < BINS; i++)
        bins[i] = bin_new(history, i < UNIT_BINS ? unit_reaches[i] : REACH_NODES);
    g_autoptr(GArray) events = history_events(history, kind);
    double blur_s = kind == EVENT_STALL ? history->stall_blur_s : history->outage_blur_s;
    for (size_t first = 0, count; first < events->len; first += count) {
        struct node_event *event = &g_array_index(events, struct node_event, first);
        count = count_together(event, MIN(events->len - first, (size_t)servers), blur_s);
        classify_by_length(bins, event, count, blur_s);
    }
    GArray *patterns = g_array_new(FALSE, FALSE, sizeof(struct pattern));
    g_array_set_clear_func(patterns, clear_pattern);
    for (size_t i = 0; i < BINS; i++) {
        if (i < UNIT_BINS) {
            add_unit_patterns(patterns, &bins[i], unit_reaches[i]);
        } else {
            struct pattern pattern = gather(&bins[i], NULL);
            pattern.reach = REACH_NODES;
            pattern.exposure_s = history_node_seconds(history) / MAX(pattern.count, 1);
            keep(patterns, pattern);
        }
        g_hash_table_unref(bins[i].units);
        g_array_unref(bins[i].occurrences);
    }
    return patterns;
}

/* How many events follow each other closely, from the first. */
static size_t count_in_a_row(const GArray *events, size_t first)
{
    const struct node_event *event = &g_array_index(events, struct node_event, first);
    size_t count = 1;
    while (first + count < events->len &&
           event[count].at_s - event[count - 1].at_s <= ROLLOUT_GAP_S)
        count++;
    return count;
}

static bool is_rollout(const struct node_event *events, size_t count, const struct history *history)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(nodes, events[i].node);
    return g_hash_table_size(nodes) >= 3 && g_hash_table_size(nodes) > history_size(history) / 2;
}

static void add_crashes(struct history *crashes, const struct node_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct node_event crash = events[i];
        crash.node = history_node(crashes, crash.node->name);
        history_record(crashes, crash);
    }
}

/* Looking back from when it was first seen, a node went without a crash until its start. That was
 * a crash unless it was the first of all, others started about then too, or it joined during the
 * watch. */
static void look_back(const struct history *history, struct history *crashes)
{
    double watch_began_s = INFINITY;
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(struct node_event));
    for (size_t i = 0; i < history->nodes->len; i++) {
        struct watched_node *node = history->nodes->pdata[i],
                            *copy = history_node(crashes, node->name);
        char *name = copy->name;
        *copy = *node;
        copy->name = name;
        copy->watched_s += node->uptime_then_s;
        struct node_event start = {EVENT_RESTART, node, node->first_seen_s - node->uptime_then_s,
                                   NAN};
        if (node->uptime_then_s > 0) {
            g_array_append_val(listed, start);
            watch_began_s = fmin(watch_began_s, node->first_seen_s);
        }
    }
    g_autoptr(GArray) starts = history_events(&(struct history){.events = listed}, EVENT_RESTART);
    for (size_t first = 0, count; first < starts->len; first += count) {
        count = count_in_a_row(starts, first);
        const struct node_event *start = &g_array_index(starts, struct node_event, first);
        if (first > 0 && count == 1 && start->at_s < watch_began_s)
            add_crashes(crashes, start, 1);
    }
}

void history_of_crashes(const struct history *history, struct history *crashes, int *planned)
{
    history_init(crashes);
    crashes->outage_blur_s = history->outage_blur_s;
    look_back(history, crashes);
    g_autoptr(GArray) restarts = history_events(history, EVENT_RESTART);
    *planned = 0;
    for (size_t first = 0, count; first < restarts->len; first += count) {
        const struct node_event *events = &g_array_index(restarts, struct node_event, first);
        count = count_in_a_row(restarts, first);
        if (is_rollout(events, count, history))
            *planned += (int)count;
        else
            add_crashes(crashes, events, count);
    }
}
