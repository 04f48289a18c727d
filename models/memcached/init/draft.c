#include "models/memcached/init/draft.h"

#include <math.h>

#include "sim/draft/faults.h"

#define format(...) page_format(page, __VA_ARGS__)

#define COMMANDS "memcached_commands_total"
#define VERSION "memcached_version"
#define LIMIT "memcached_limit_bytes"
#define BYTES "memcached_current_bytes"
#define ITEMS "memcached_current_items"

#define FEWEST_KEYS 1000.0
#define MOST_KEYS 1e6 /* More would slow the study, and hardly change its availability. */

const struct exporter memcached_exporter = {
    "memcached_",
    "memcached_up",
    "memcached_uptime_seconds",
    (const char *const[]){NULL},
    (const char *const[]){COMMANDS, NULL},
    (const char *const[]){VERSION, LIMIT, BYTES, ITEMS, NULL},
};

enum operation { GET, SET, DELETE, OPERATIONS };

/* Of the servers that are still scraped, added up. */
struct pool {
    int nodes;
    const char *version;
    double limit_bytes, bytes, items;
    double per_s[OPERATIONS];
};

/* A counter that fell was reset, at a moment that is not known, so that interval is left out. */
static double counter_rate_per_s(const struct series *counter)
{
    const struct sample *sample = (const struct sample *)counter->samples->data;
    double increase = 0, period_s = 0;
    for (size_t i = 1; i < counter->samples->len; i++)
        if (sample[i].value >= sample[i - 1].value) {
            increase += sample[i].value - sample[i - 1].value;
            period_s += sample[i].at_s - sample[i - 1].at_s;
        }
    return period_s > 0 ? increase / period_s : 0;
}

static void add_server(struct pool *pool, const struct instance *instance,
                       const struct metrics *metrics)
{
    const struct series *version = instance_latest(instance, VERSION);
    pool->nodes++;
    pool->version = version ? series_label(version, "version") : pool->version;
    pool->limit_bytes += fmax(instance_value(instance, LIMIT), 0);
    pool->bytes += fmax(instance_value(instance, BYTES), 0);
    pool->items += fmax(instance_value(instance, ITEMS), 0);
    for (size_t i = 0; i < instance->series->len; i++) {
        const struct series *series = instance->series->pdata[i];
        const char *command = series_label(series, "command");
        /* A pod that got a new address has left series behind. */
        if (g_str_equal(series->name, COMMANDS) && !g_str_equal(command, "flush") &&
            series_last(series).at_s >=
                metrics->end_s - 3 * fmax(samples_spacing_s(series->samples), metrics->step_s))
            pool->per_s[g_str_equal(command, "get")      ? GET
                        : g_str_equal(command, "delete") ? DELETE
                                                         : SET] += counter_rate_per_s(series);
    }
}

static void draft_pool(struct page *page, const struct pool *pool)
{
    page_lines(page, "model: memcached\n\nmemcached:\n");
    page_setting(page, "  mirrors: 1", "assumed; only your clients know");
    page_setting(page, format("  nodes: %d", pool->nodes),
                 pool->version ? format("measured: memcached %s", pool->version) : "measured");
    page_setting(page, "  client: ideal", "assumed; name your library");
    if (pool->limit_bytes > 0)
        page_comment(page, 2,
                     format("Measured: a node holds %.0f items in %s, of the %s that it may use. "
                            "Set `memory` and "
                            "`item-size` to simulate eviction.",
                            pool->items / pool->nodes,
                            page_quantity(page, PARAM_SIZE, pool->bytes / pool->nodes),
                            page_quantity(page, PARAM_SIZE, pool->limit_bytes / pool->nodes)));
    page_lines(page, "\nnetwork:\n");
    page_setting(page, "  zones: 1", "assumed");
    page_setting(page, "  rtt: {dist: lognormal, median: 300us, p99: 2ms}", "assumed");
}

static void draft_workload(struct page *page, const struct pool *pool)
{
    double total_per_s = pool->per_s[GET] + pool->per_s[SET] + pool->per_s[DELETE];
    page_lines(page, "\nworkload:\n");
    if (total_per_s >= 1) {
        double set = round(100 * pool->per_s[SET] / total_per_s);
        double delete = fmin(round(100 * pool->per_s[DELETE] / total_per_s), 100 - set);
        page_setting(page, format("  rate: %s", page_quantity(page, PARAM_RATE, total_per_s)),
                     "measured");
        page_setting(page,
                     format("  mix: {get: %.0f%%, set: %.0f%%, delete: %.0f%%}", 100 - set - delete,
                            set, delete),
                     "measured");
    } else {
        page_setting(page, "  rate: 1000/s", "assumed: under one request a second was seen");
    }
    double keys = CLAMP(pool->items, FEWEST_KEYS, MOST_KEYS);
    page_setting(page, format("  keys: %.0f", keys),
                 keys == pool->items
                     ? "measured: the items that are held"
                     : format("assumed, in place of the %.0f items that are held", pool->items));
}

static bool draft_all(struct page *page, const struct metrics *metrics, struct history *history)
{
    struct pool pool = {0};
    for (size_t i = 0; i < metrics->instances->len; i++) {
        const struct instance *instance = metrics->instances->pdata[i];
        if (!exporter_add_node(&memcached_exporter, metrics, instance, history, page->error))
            return false;
        if (instance_is_current(instance, metrics)) {
            add_server(&pool, instance, metrics);
            history_node(history, instance->name)->target = format("m1-n%d", pool.nodes);
        }
    }
    exporter_finish(metrics, history);
    page_lines(
        page,
        "# How available is this pool?\n"
        "# Each value is measured or assumed. Correct what is assumed, and then give this file to\n"
        "# `cachequake check` or `run`.\n");
    draft_pool(page, &pool);
    draft_workload(page, &pool);
    struct fault_basis basis = {history, metrics->about, .servers = pool.nodes};
    page_lines(page, "\nfaults:\n");
    draft_stalls(page, &basis, "memcached does not report its stalls");
    draft_outages(page, &basis);
    draft_objective(page);
    page_lines(page, "\nrun:\n  precision: 25%\n  metrics: [unavailability]\n  max-time: 5min\n");
    return true;
}

char *memcached_draft_scenario(const struct metrics *metrics, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) arena = arena_new();
    g_autoptr(GString) text = g_string_new(NULL);
    struct history history;
    history_init(&history);
    bool is_whole = draft_all(&(struct page){text, arena, warnings, error}, metrics, &history);
    history_clear(&history);
    return is_whole ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}
