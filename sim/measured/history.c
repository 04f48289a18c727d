#include "sim/measured/history.h"

static void free_node(void *node)
{
    g_free(((struct watched_node *)node)->name);
    g_free(node);
}

void history_init(struct history *history)
{
    *history = (struct history){.nodes = g_ptr_array_new_with_free_func(free_node),
                                .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                                .events = g_array_new(FALSE, FALSE, sizeof(struct node_event)),
                                .remarks = g_ptr_array_new_with_free_func(g_free)};
}

void history_clear(struct history *history)
{
    g_hash_table_unref(history->by_name);
    g_ptr_array_unref(history->nodes);
    g_array_unref(history->events);
    g_ptr_array_unref(history->remarks);
}

struct watched_node *history_node(struct history *history, const char *name)
{
    struct watched_node *node = g_hash_table_lookup(history->by_name, name);
    if (!node) {
        node = g_new0(struct watched_node, 1);
        node->name = g_strdup(name);
        g_ptr_array_add(history->nodes, node);
        g_hash_table_insert(history->by_name, node->name, node);
    }
    return node;
}

void history_rename(struct history *history, struct watched_node *node, const char *name)
{
    struct watched_node *former = g_hash_table_lookup(history->by_name, name);
    if (former && former != node) {
        g_autofree char *other = g_strdup_printf("%s (%u)", name, history->renamings++);
        history_rename(history, former, other);
    }
    g_hash_table_remove(history->by_name, node->name);
    g_free(node->name);
    node->name = g_strdup(name);
    g_hash_table_insert(history->by_name, node->name, node);
}

void history_record(struct history *history, struct node_event event)
{
    g_array_append_val(history->events, event);
}

double history_node_seconds(const struct history *history)
{
    double total_s = 0;
    for (size_t i = 0; i < history->nodes->len; i++)
        total_s += ((const struct watched_node *)history->nodes->pdata[i])->watched_s;
    return total_s;
}

double history_period_s(const struct history *history)
{
    double longest_s = 0;
    for (size_t i = 0; i < history->nodes->len; i++)
        longest_s =
            MAX(longest_s, ((const struct watched_node *)history->nodes->pdata[i])->watched_s);
    return longest_s;
}

double history_size(const struct history *history)
{
    return history_node_seconds(history) / history_period_s(history);
}

static int compare_starts(const void *a, const void *b)
{
    const struct node_event *one = a, *other = b;
    return (one->at_s > other->at_s) - (one->at_s < other->at_s);
}

GArray *history_events(const struct history *history, enum event_kind kind)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(struct node_event));
    for (size_t i = 0; i < history->events->len; i++) {
        const struct node_event *event = &g_array_index(history->events, struct node_event, i);
        if (event->kind == kind && event->node)
            g_array_append_vals(events, event, 1);
    }
    g_array_sort(events, compare_starts);
    return events;
}

static void drop_own_outages(struct history *history, GArray *silences)
{
    struct node_event *events = (struct node_event *)silences->data;
    double all_nodes = MAX(2, 0.9 * history_size(history));
    size_t kept = 0, outages = 0;
    for (size_t first = 0, end; first < silences->len; first = end) {
        for (end = first + 1; end < silences->len &&
                              events[end].at_s - events[first].at_s <= history->outage_blur_s;)
            end++;
        bool is_own = (double)(end - first) >= all_nodes;
        outages += is_own;
        for (size_t i = first; i < end; i++)
            if (is_own)
                events[i].node->watched_s = MAX(events[i].node->watched_s - events[i].length_s, 0);
            else
                events[kept++] = events[i];
    }
    g_array_set_size(silences, kept);
    if (outages)
        history_remark(
            history,
            "%zu times no node at all could be reached, which is put down to the observer's "
            "own network and left out",
            outages);
}

void history_tidy(struct history *history)
{
    GArray *tidied = g_array_new(FALSE, FALSE, sizeof(struct node_event));
    for (int kind = EVENT_STALL; kind <= EVENT_RESTART; kind++) {
        g_autoptr(GArray) events = history_events(history, kind);
        if (kind == EVENT_UNREACHABLE)
            drop_own_outages(history, events);
        g_array_append_vals(tidied, events->data, events->len);
    }
    g_array_unref(history->events);
    history->events = tidied;
}
