#include "models/memcached/observer/history.h"

enum { KEPT_RECORDS = 1 << 18, MOST_TOLD_RECORDS = 60 };

struct ring {
    uint64_t most_written; /* By any of the histories that share it. */
    struct record records[KEPT_RECORDS];
};

struct history {
    const struct deployment *deployment;
    struct batch *batch;
    bool told[CAUSE_COUNT];
    uint64_t count;
    struct ring *ring; /* Counts its references. */
};

static const struct {
    const char *name;
    bool of_key, by_server; /* The second says that the server acts, and not the client. */
    bool makes_version, of_view;
} happenings[] = {
    [HAPPENED_SET] = {"set", .of_key = true, .makes_version = true},
    [HAPPENED_DELETE] = {"delete", .of_key = true, .makes_version = true},
    [HAPPENED_LOAD] = {"load", .of_key = true},
    [HAPPENED_STORE] = {"store", .of_key = true, .by_server = true},
    [HAPPENED_REMOVAL] = {"drop", .of_key = true, .by_server = true},
    [HAPPENED_FAILURE] = {"failure", .of_key = true},
    [HAPPENED_DETOUR] = {"detour", .of_key = true},
    [HAPPENED_FAULT_BEGAN] = {"fault", .by_server = true},
    [HAPPENED_FAULT_ENDED] = {"fault-end", .by_server = true},
    [HAPPENED_EJECTION] = {"ejection", .of_view = true},
    [HAPPENED_RETURN] = {"return", .of_view = true},
    [HAPPENED_FLUSH] = {"flush", .by_server = true},
};

static const char *const cause_names[] = {NULL,     "a missed write", "a missed delete",
                                          "a flap", "a slow clock",   "a race"};
static const char *const cause_reasons[] = {
    NULL,
    "This copy missed the write, and no mirror with the new one answered.",
    "This copy missed the delete, and no mirror that took it answered.",
    "The key has moved between nodes, and this copy is left from an earlier stay.",
    "Another mirror answered with a newer version, but its writer's clock gave it an older "
    "timestamp.",
    "This version was stored after a newer one.",
};

struct history *history_new(const struct deployment *deployment, struct batch *batch)
{
    struct history *history = g_new0(struct history, 1);
    history->deployment = deployment;
    history->batch = batch;
    return history;
}

void history_free(struct history *history)
{
    if (history && history->ring)
        g_rc_box_release(history->ring);
    g_free(history);
}

void history_forget(struct history *history)
{
    history->ring = history->ring ? history->ring : g_rc_box_new(struct ring);
    history->count = history->ring->most_written = 0;
}

void history_branch(struct history *to, const struct history *from)
{
    if (to->ring)
        g_rc_box_release(to->ring);
    to->ring = g_rc_box_acquire(from->ring);
    to->count = from->count;
}

void history_add(struct history *history, struct record record)
{
    struct ring *ring = history->ring;
    ring->records[history->count++ % KEPT_RECORDS] = record;
    ring->most_written = MAX(ring->most_written, history->count);
}

static const char *host_name(const struct history *history, uint32_t host)
{
    return history->deployment->host_names->pdata[host];
}

static char *describe(const struct history *history, const struct record *record)
{
    const char *server = record->server == NO_SERVER ? NULL : host_name(history, record->server);
    switch (record->what) {
    case HAPPENED_SET:
        return g_strdup_printf("Sets the key to version %u.", record->version);
    case HAPPENED_DELETE:
        return g_strdup_printf("Updates the origin to version %u, and deletes the key.",
                               record->version);
    case HAPPENED_LOAD:
        return g_strdup_printf("Loads version %u from the origin, to fill the cache.",
                               record->version);
    case HAPPENED_STORE:
        return g_strdup_printf("Stores version %u.", record->version);
    case HAPPENED_REMOVAL:
        return g_strdup("Drops the key.");
    case HAPPENED_FAILURE:
        return g_strdup_printf("Its request to %s, for version %u, has failed.", server,
                               record->version);
    case HAPPENED_DETOUR:
        return g_strdup_printf("Sends version %u to %s, which is not the key's first home.",
                               record->version, server);
    case HAPPENED_EJECTION:
        return g_strdup_printf("Ejects %s.", server);
    case HAPPENED_RETURN:
        return g_strdup_printf("Takes %s back.", server);
    case HAPPENED_FLUSH:
        return g_strdup("Is empty.");
    default: {
        const struct fault_config *fault =
            history->deployment->plan->faults[record->version].config;
        return g_strdup_printf("The fault '%s' (%s) %s.", fault->name, fault->kind,
                               record->what == HAPPENED_FAULT_BEGAN ? "begins" : "ends");
    }
    }
}

static void add_step(const struct history *history, struct incident *incident,
                     const struct record *record, int64_t start_ns)
{
    g_autofree char *text = describe(history, record);
    incident_step(
        incident, record->at_ns - start_ns, happenings[record->what].name,
        host_name(history, happenings[record->what].by_server ? record->server : record->client),
        text);
}

static const struct record *record_at(const struct history *history, uint64_t number)
{
    return &history->ring->records[number % KEPT_RECORDS];
}

static bool is_of_key(const struct record *record)
{
    return happenings[record->what].of_key;
}

/* Goes back to the making of the stale version, marks the hosts that have handled the key since,
 * and returns the number of that first record. */
static uint64_t trace_back(const struct history *history, const struct stale_read *stale,
                           bool *involved)
{
    uint64_t oldest = MAX(history->ring->most_written, KEPT_RECORDS) - KEPT_RECORDS;
    uint64_t number = history->count;
    for (uint32_t told = 0; number > oldest && told < MOST_TOLD_RECORDS;) {
        const struct record *record = record_at(history, --number);
        if (!is_of_key(record) || record->key != stale->read.key)
            continue;
        told++;
        involved[record->client] = true;
        if (record->server != NO_SERVER)
            involved[record->server] = true;
        if (happenings[record->what].makes_version && record->version <= stale->read.version)
            break;
    }
    return number;
}

/* The records of the key, newest first, with what befell its servers and clients, and those
 * clients' views of those servers. */
static GPtrArray *gather(const struct history *history, const struct stale_read *stale)
{
    g_autofree bool *involved = g_new0(bool, history->deployment->host_names->len);
    uint16_t homes[MOST_MIRRORS];
    deployment_homes(history->deployment, stale->key_number, homes);
    for (uint32_t mirror = 0; mirror < history->deployment->mirrors; mirror++)
        involved[homes[mirror]] = true;
    involved[stale->read.server] = involved[stale->read.client] = true;
    uint64_t first = trace_back(history, stale, involved);

    GPtrArray *records = g_ptr_array_new();
    uint32_t others = 0; /* Counted apart, so that they cannot crowd out the key's own. */
    for (uint64_t number = history->count; number > first; number--) {
        const struct record *record = record_at(history, number - 1);
        bool bears = !is_of_key(record) && involved[record->server] &&
                     (!happenings[record->what].of_view || involved[record->client]);
        if (is_of_key(record) ? record->key == stale->read.key
                              : bears && others++ < MOST_TOLD_RECORDS)
            g_ptr_array_add(records, (void *)record);
    }
    return records;
}

static char *describe_read(const struct history *history, const struct stale_read *stale)
{
    char name[KEY_NAME_BYTES];
    size_t length = traffic_key_name(&history->deployment->traffic, stale->key_number, name);
    g_autofree char *key = g_utf8_make_valid(name, (gssize)length);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Reads %s and gets version %u from %s, though version %u is due.", key,
                    stale->read.version, host_name(history, stale->read.server),
                    stale->due_version);
    for (uint32_t mirror = 0; mirror < history->deployment->mirrors; mirror++)
        if (stale->failed_mirrors >> mirror & 1)
            g_string_append_printf(text, " Mirror %u did not answer.", mirror + 1);
    g_string_append_printf(text, " %s", cause_reasons[stale->staleness.cause]);
    return g_string_free(text, FALSE);
}

void history_tell(struct history *history, const struct stale_read *stale)
{
    if (history->told[stale->staleness.cause])
        return;
    history->told[stale->staleness.cause] = true;
    struct batch *batch = history->batch;
    for (guint i = 0; i < batch->incidents->len; i++) /* Another history may have told of one. */
        if (g_str_has_suffix(((struct incident *)batch->incidents->pdata[i])->outcome,
                             cause_names[stale->staleness.cause]))
            return;
    struct incident *incident =
        incident_new((int64_t)batch->index * (CAUSE_COUNT - 1) + batch->incidents->len + 1);
    incident->duration_ms = stale->staleness.age_ms;
    incident->recovered = true;
    incident->outcome =
        g_strdup_printf("a read %.3f s out of date, caused by %s", stale->staleness.age_ms / 1000,
                        cause_names[stale->staleness.cause]);

    g_autoptr(GPtrArray) records = gather(history, stale);
    const struct record *oldest = records->len ? records->pdata[records->len - 1] : &stale->read;
    for (guint i = records->len; i > 0; i--)
        add_step(history, incident, records->pdata[i - 1], oldest->at_ns);
    g_autofree char *text = describe_read(history, stale);
    incident_step(incident, stale->read.at_ns - oldest->at_ns, "stale-read",
                  host_name(history, stale->read.client), text);
    g_ptr_array_add(batch->incidents, incident);
}
