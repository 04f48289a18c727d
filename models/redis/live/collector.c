#include "models/redis/live/collector.h"

#include "models/redis/live/discovery.h"
#include "models/redis/live/probe.h"
#include "sim/base/folder.h"

enum { PROBES_PER_TICK = 20, MOST_TICKS_PER_PROBE = 5 }; /* From every 20 ms to every 100 ms. */
#define FIRST_TIMEOUT_S 10.0
#define LATER_TIMEOUT_S 2.0
#define LAYOUT_PERIOD_S 10.0
#define SHORTEST_LAYOUT_PERIOD_S 1.0
#define LONGEST_ALIVE_GAP_S 60.0

struct collector {
    struct collection *collection;
    struct journal journal;
    struct observer observer;
    enum server_mode mode;
    struct live_layout *layout;
    GPtrArray *probes; /* One for each of the layout's servers, in its order. */
    struct remote *guide;
    size_t guides_tried;
    unsigned ticks;
    double started_s, alive_due_s;
    bool stops;
};

static gboolean on_tick(void *context)
{
    struct collector *collector = context;
    double now_s = observer_now_s(&collector->observer);
    unsigned period =
        MIN(1 + (MAX(collector->probes->len, 1) - 1) / PROBES_PER_TICK, MOST_TICKS_PER_PROBE);
    for (size_t i = 0; collector->ticks % period == 0 && i < collector->probes->len; i++)
        probe_tick(collector->probes->pdata[i]);
    collector->ticks++;
    if (now_s >= collector->alive_due_s) {
        journal_add(&collector->journal, (struct entry){ENTRY_ALIVE, .at_s = now_s});
        collector->alive_due_s =
            now_s + CLAMP((now_s - collector->started_s) / 4, 1, LONGEST_ALIVE_GAP_S);
    }
    return G_SOURCE_CONTINUE;
}

static bool save(const struct collector *collector, const char *name, const char *text,
                 GError **error)
{
    g_autofree char *path = g_build_filename(collector->collection->folder, name, NULL);
    return write_whole_file(path, text, strlen(text), error);
}

static const struct member *server_of(const struct live_layout *layout, size_t index)
{
    return &g_array_index(layout->servers, struct member, index);
}

/* Takes the probe of the server that has the same name, or the same ID, out of the old list. */
static struct probe *take_probe(struct collector *collector, const struct member *server,
                                bool by_id)
{
    for (size_t i = 0; i < collector->probes->len; i++) {
        const struct member *old = server_of(collector->layout, i);
        if (collector->probes->pdata[i] &&
            g_str_equal(by_id ? old->id : old->name, by_id ? server->id : server->name))
            return g_steal_pointer(&collector->probes->pdata[i]);
    }
    return NULL;
}

static void follow_layout(struct collector *collector, struct live_layout *layout)
{
    GPtrArray *probes = g_ptr_array_new();
    for (size_t i = 0; i < layout->servers->len; i++)
        g_ptr_array_add(probes, take_probe(collector, server_of(layout, i), false));
    for (size_t i = 0; i < probes->len; i++) {
        const struct member *server = server_of(layout, i);
        if (!probes->pdata[i] && (probes->pdata[i] = take_probe(collector, server, true)))
            probe_move(probes->pdata[i], server->name, server->address);
        else if (!probes->pdata[i])
            probes->pdata[i] = probe_new(&collector->observer, server->name, server->address);
        /* A node's own word settles its role, since another's view may be stale. */
        const struct server_info *info = probe_info(probes->pdata[i]);
        if (info && info->is_replica != server->is_replica)
            probe_request_info(probes->pdata[i]);
    }
    for (size_t i = 0; i < collector->probes->len; i++)
        if (collector->probes->pdata[i])
            probe_free(collector->probes->pdata[i], true);
    g_ptr_array_unref(collector->probes);
    collector->probes = probes;
    layout_free(collector->layout);
    collector->layout = layout;
}

static const struct access *guide_access(const struct collection *collection)
{
    return collection->sentinel_access ? collection->sentinel_access : collection->access;
}

/* Goes round those that know the layout, and then the address that was given. */
static void change_guide(struct collector *collector)
{
    const GArray *guides = collector->layout->guides;
    size_t index = collector->guides_tried++ % (guides->len + 1);
    remote_free(collector->guide);
    collector->guide =
        remote_new(guide_access(collector->collection),
                   index < guides->len ? g_array_index(guides, struct member, index).address
                                       : collector->collection->seed,
                   NULL, NULL);
    collector->observer.doubts_layout = true;
}

static bool refresh_layout(struct collector *collector, GError **error)
{
    collector->observer.doubts_layout = false;
    struct live_layout *layout = discover_layout(collector->guide, collector->mode,
                                                 collector->layout->master, LATER_TIMEOUT_S, NULL);
    /* The address may have passed to a node of another cluster. */
    if (!layout || !layouts_are_akin(layout, collector->layout)) {
        layout_free(layout);
        change_guide(collector);
        return true;
    }
    bool has_changed = !g_str_equal(layout->text, collector->layout->text);
    follow_layout(collector, layout);
    return !has_changed || save(collector, layout->file, layout->text, error);
}

static void await_infos(struct collector *collector, double timeout_s)
{
    /* In ticks, so that the time which this process spends on handshakes does not count. */
    unsigned start = collector->ticks, most_ticks = (unsigned)(1000 * timeout_s / OBSERVER_TICK_MS);
    for (size_t i = 0; i < collector->probes->len; i++)
        while (probe_owes_info(collector->probes->pdata[i]) &&
               collector->ticks - start < most_ticks)
            g_main_context_iteration(NULL, TRUE);
}

static int count_watched(const struct collector *collector)
{
    int count = 0;
    for (size_t i = 0; i < collector->probes->len; i++)
        count += probe_info(collector->probes->pdata[i]) != NULL;
    return count;
}

static bool check_reach(const struct collector *collector, GError **error)
{
    const GError *cause =
        collector->probes->len ? probe_failure(collector->probes->pdata[0]) : NULL;
    return count_watched(collector) > 0 ||
           fail_with(error,
                     g_error_matches(cause, REMOTE_ERROR, REMOTE_DENIED) ? ERROR_INPUT
                                                                         : ERROR_ENVIRONMENT,
                     "none of the servers that %s announces can be watched from here, so only the "
                     "layout is in %s",
                     remote_name(collector->guide), collector->collection->folder);
}

/* From the node that was given; a sentinel's settings are not its servers'. */
static bool save_settings(struct collector *collector, GError **error)
{
    struct remote *primary = collector->mode == MODE_SENTINEL
                                 ? remote_new(collector->collection->access,
                                              server_of(collector->layout, 0)->address, NULL, NULL)
                                 : NULL;
    g_autoptr(GError) cause = NULL;
    g_autofree char *text =
        discover_settings(primary ? primary : collector->guide, FIRST_TIMEOUT_S, &cause);
    remote_free(primary);
    if (!text)
        observer_note(&collector->observer,
                      "the settings were not read, so give them to `init --config`: %s",
                      cause->message);
    return !text || !*text || save(collector, CONFIG_FILE, text, error);
}

static bool watch(struct collector *collector, GError **error)
{
    const struct observer *observer = &collector->observer;
    double start_s = observer->awake_s, refreshed_s = start_s;
    while (observer->awake_s < start_s + collector->collection->duration_s && !collector->stops &&
           !collector->journal.failure) {
        g_main_context_iteration(NULL, TRUE);
        if (observer->awake_s <
            refreshed_s + (observer->doubts_layout ? SHORTEST_LAYOUT_PERIOD_S : LAYOUT_PERIOD_S))
            continue;
        if (!refresh_layout(collector, error))
            return false;
        refreshed_s = observer->awake_s;
    }
    collector->collection->elapsed_s = observer->awake_s - start_s;
    if (!refresh_layout(collector, error))
        return false;
    for (size_t i = 0; i < collector->probes->len; i++)
        probe_request_info(collector->probes->pdata[i]);
    await_infos(collector, LATER_TIMEOUT_S);
    return true;
}

/* Nothing of the user's own is overwritten, and two deployments are never mixed. */
static bool check_folder(const char *folder, const struct live_layout *layout, GError **error)
{
    g_autofree char *journal = g_build_filename(folder, JOURNAL_FILE, NULL);
    for (const char **name = (const char *[]){NODES_FILE, SENTINEL_FILE, CONFIG_FILE, NULL}; *name;
         name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(journal, G_FILE_TEST_EXISTS))
            return fail_with(
                error, ERROR_INPUT,
                "%s is not from `collect`, and would be overwritten; choose another --output",
                path);
    }
    struct live_layout *earlier = layout_load(folder, error);
    bool is_foreign = earlier && !layouts_are_akin(earlier, layout);
    layout_free(earlier);
    return !*error &&
           (!is_foreign ||
            fail_with(
                error, ERROR_INPUT,
                "%s holds another deployment, with none of these nodes; choose another --output",
                folder));
}

static bool collect(struct collector *collector, GError **error)
{
    struct collection *collection = collector->collection;
    collector->mode = discover_mode(collector->guide, FIRST_TIMEOUT_S, error);
    if (collector->mode == MODE_CLUSTER && (collection->master || collection->sentinel_access))
        return fail_with(error, ERROR_INPUT,
                         "%s is a cluster's node; --master and SENTINEL_AUTH are for a sentinel",
                         remote_name(collector->guide));
    struct live_layout *layout = collector->mode
                                     ? discover_layout(collector->guide, collector->mode,
                                                       collection->master, FIRST_TIMEOUT_S, error)
                                     : NULL;
    if (!layout || !check_folder(collection->folder, layout, error) ||
        !journal_open(&collector->journal, collection->folder, error) ||
        !save(collector, layout->file, layout->text, error)) {
        layout_free(layout);
        return false;
    }
    observer_start(&collector->observer);
    collector->started_s = collector->observer.awake_s;
    follow_layout(collector, layout);
    guint timer = g_timeout_add(OBSERVER_TICK_MS, on_tick, collector);
    bool is_done = save_settings(collector, error);
    if (is_done) {
        await_infos(collector, FIRST_TIMEOUT_S / 2);
        is_done = check_reach(collector, error);
    }
    if (is_done) {
        collection->on_start(count_watched(collector), &collector->stops);
        is_done = watch(collector, error);
    }
    g_source_remove(timer);
    return is_done;
}

bool collector_run(struct collection *collection, GError **error)
{
    struct collector collector = {
        collection, .probes = g_ptr_array_new(),
        .guide = remote_new(guide_access(collection), collection->seed, NULL, NULL)};
    collector.observer =
        (struct observer){&collector.journal, collection->access, .say = collection->say};
    g_autoptr(GError) cause = NULL;
    collect(&collector, &cause);
    collection->watched = count_watched(&collector);
    for (size_t i = 0; i < collector.probes->len; i++)
        probe_free(collector.probes->pdata[i], false);
    memcpy(collection->counts, collector.journal.counts, sizeof collection->counts);
    if (collector.journal.failure && !cause)
        cause = g_error_copy(collector.journal.failure);
    g_ptr_array_unref(collector.probes);
    layout_free(collector.layout);
    remote_free(collector.guide);
    journal_close(&collector.journal);
    if (!cause)
        return true;
    int status = cause->domain != REMOTE_ERROR  ? cause->code
                 : cause->code == REMOTE_DENIED ? ERROR_INPUT
                                                : ERROR_ENVIRONMENT;
    return fail_with(error, status, "%s", cause->message);
}
