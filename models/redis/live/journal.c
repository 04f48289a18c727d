#include "models/redis/live/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sys/file.h>
#include <unistd.h>

#include "sim/base/folder.h"
#include "sim/yaml/names.h"

enum { LONGEST_LINE_BYTES = 4096 };
#define LONGEST_LENGTH_S 1e9
/* Probes go out together, so the starts of one shared stall differ by a period at most. */
#define STALL_BLUR_S 0.15
#define OUTAGE_BLUR_S 1.0

static const char *const kind_names[] = {"stall", "unreachable", "restart",  "failover",  "start",
                                         "alive", "own-pause",   "watching", "unwatched", "gone",
                                         "moved", "info",        "note",     NULL};
static const char *const number_names[] = {"uptime_s", "memory_bytes", "keys",   "fork_s",
                                           "priority", "requests",     "writes", "stream_bytes"};
G_STATIC_ASSERT(G_N_ELEMENTS(kind_names) == ENTRY_KINDS + 1 &&
                G_N_ELEMENTS(number_names) == INFO_NUMBERS);

static bool refuse_errno(const struct journal *journal, GError **error)
{
    return fail_with(error, ERROR_ENVIRONMENT, "cannot write %s: %s; what it holds so far is kept",
                     journal->path, g_strerror(errno));
}

/* A crash of the host can leave a part of a line, and after it any number of NULs. */
static bool cut_to_whole_lines(struct journal *journal)
{
    journal->bytes = lseek(journal->descriptor, 0, SEEK_END);
    for (char last; journal->bytes > 0; journal->bytes--) {
        if (pread(journal->descriptor, &last, 1, journal->bytes - 1) != 1)
            return false;
        if (last == '\n')
            break;
    }
    return ftruncate(journal->descriptor, journal->bytes) == 0;
}

bool journal_open(struct journal *journal, const char *folder, GError **error)
{
    *journal = (struct journal){g_build_filename(folder, JOURNAL_FILE, NULL), .descriptor = -1};
    if (!make_folder_for(journal->path, error))
        return false;
    journal->descriptor = open(journal->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (journal->descriptor < 0)
        return refuse_errno(journal, error);
    if (flock(journal->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail_with(
            error, ERROR_INPUT,
            "%s: another `collect` is writing there; stop it, or choose another --output", folder);
    return cut_to_whole_lines(journal) || refuse_errno(journal, error);
}

void journal_close(struct journal *journal)
{
    if (journal->path && journal->descriptor >= 0)
        close(journal->descriptor);
    g_free(journal->path);
    g_clear_error(&journal->failure);
}

static void set_text(json_t *object, const char *name, const char *text)
{
    g_autofree char *start = text && *text ? g_strndup(text, LONGEST_LINE_BYTES / 16) : NULL;
    g_autofree char *valid = start ? g_utf8_make_valid(start, -1) : NULL;
    if (valid)
        json_object_set_new(object, name, json_string(valid));
}

static void set_info(json_t *object, const struct server_info *info)
{
    set_text(object, "role", info->is_replica ? "replica" : "primary");
    set_text(object, "release", info->release);
    set_text(object, "run_id", info->run_id);
    set_text(object, "zone", info->zone);
    for (int i = 0; i < INFO_NUMBERS; i++)
        if (!isnan(info->numbers[i]))
            json_object_set_new(object, number_names[i], json_real(info->numbers[i]));
}

static char *entry_line(const struct entry *entry)
{
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc((gint64)entry->at_s);
    g_autofree char *date = g_date_time_format(second, "%FT%T");
    g_autofree char *at = g_strdup_printf("%s.%03dZ", date, (int)(1000 * fmod(entry->at_s, 1)));
    json_auto_t *object = json_pack("{ss ss}", "at", at, "event", kind_names[entry->kind]);
    set_text(object, "node", entry->node);
    if (entry->length_s > 0)
        json_object_set_new(object, "ms", json_integer(llround(1000 * entry->length_s)));
    if (entry->is_unfinished)
        json_object_set_new(object, "unfinished", json_true());
    set_text(object, "text", entry->text);
    if (entry->info)
        set_info(object, entry->info);
    g_autofree char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(15));
    return g_strconcat(text, "\n", NULL);
}

void journal_add(struct journal *journal, struct entry entry)
{
    if (journal->failure)
        return;
    g_autofree char *line = entry_line(&entry);
    size_t length = strlen(line);
    for (size_t done = 0; done < length;) {
        ssize_t count = write(journal->descriptor, line + done, length - done);
        if (count < 0) {
            refuse_errno(journal, &journal->failure);
            cut_to_whole_lines(journal);
            return;
        }
        done += (size_t)count;
    }
    journal->counts[entry.kind]++;
}

struct node_state {
    bool is_watched;
    double since_s; /* In watching time. */
    size_t stall;   /* The place of its latest event from 1, if that was a stall since its latest
                       INFO. */
};

struct reading {
    struct history *history;
    struct usage *usage;
    GHashTable *states; /* From each struct watched_node to its struct node_state. */
    double latest_s, paused_s;
    GHashTable *notes;
    int forks, unfinished;
};

static struct node_state *state_of(struct reading *reading, struct watched_node *node)
{
    if (!g_hash_table_contains(reading->states, node))
        g_hash_table_insert(reading->states, node, g_new0(struct node_state, 1));
    return g_hash_table_lookup(reading->states, node);
}

static void set_watched(struct reading *reading, struct watched_node *node, bool is_watched)
{
    struct node_state *state = state_of(reading, node);
    double now_s = reading->latest_s - reading->paused_s;
    if (state->is_watched)
        node->watched_s += fmax(now_s - state->since_s, 0);
    *state = (struct node_state){is_watched, .since_s = now_s};
}

static void end_run(struct reading *reading)
{
    for (size_t i = 0; i < reading->history->nodes->len; i++)
        set_watched(reading, reading->history->nodes->pdata[i], false);
    reading->latest_s = 0;
}

static const char *text_of(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

/* The simulation makes its own forks, so their stalls would count twice. */
static void discount_fork(struct reading *reading, struct watched_node *node, double fork_s)
{
    const struct server_info *before = usage_latest(reading->usage, node->name);
    size_t place = state_of(reading, node)->stall;
    state_of(reading, node)->stall = 0;
    if (!place || !before || before->numbers[INFO_FORK_S] == fork_s)
        return;
    struct node_event *stall =
        &g_array_index(reading->history->events, struct node_event, place - 1);
    if (fork_s > stall->length_s / 2 && reading->latest_s < stall->at_s + stall->length_s + 1) {
        stall->node = NULL;
        reading->forks++;
    }
}

static void take_info(struct reading *reading, struct watched_node *node, double at_s,
                      const json_t *object)
{
    struct server_info info = info_unknown();
    info.is_replica = g_str_equal(text_of(object, "role"), "replica");
    g_strlcpy(info.release, text_of(object, "release"), sizeof info.release);
    g_strlcpy(info.run_id, text_of(object, "run_id"), sizeof info.run_id);
    info_take(&info, "availability_zone", text_of(object, "zone"));
    for (int i = 0; i < INFO_NUMBERS; i++) {
        const json_t *number = json_object_get(object, number_names[i]);
        if (json_is_number(number) && json_number_value(number) >= 0 &&
            json_number_value(number) < 1e19)
            info.numbers[i] = json_number_value(number);
    }
    if (node->first_seen_s == 0) {
        node->first_seen_s = at_s;
        node->uptime_then_s = fmax(info.numbers[INFO_UPTIME_S], 0);
    }
    discount_fork(reading, node, info.numbers[INFO_FORK_S]);
    usage_add(reading->usage, node->name, at_s, &info);
}

static void take_of_node(struct reading *reading, const struct entry *entry, const json_t *object)
{
    struct history *history = reading->history;
    struct watched_node *node = history_node(history, entry->node);
    if (entry->kind <= ENTRY_RESTART) {
        history_record(history, (struct node_event){(enum event_kind)entry->kind, node, entry->at_s,
                                                    entry->length_s});
        state_of(reading, node)->stall = entry->kind == ENTRY_STALL ? history->events->len : 0;
        reading->unfinished += json_is_true(json_object_get(object, "unfinished"));
    } else if (entry->kind == ENTRY_INFO) {
        take_info(reading, node, entry->at_s, object);
    } else if (entry->kind == ENTRY_FAILOVER) {
        history->failovers++;
    } else if (entry->kind == ENTRY_MOVED) {
        usage_forget(reading->usage, node->name);
        history_rename(history, node, text_of(object, "text"));
    } else {
        set_watched(reading, node, entry->kind == ENTRY_WATCHING);
    }
    if (entry->kind == ENTRY_GONE)
        usage_forget(reading->usage, node->name);
}

static bool has_numbers_as_text(const json_t *object)
{
    bool found = json_is_string(json_object_get(object, "ms"));
    for (int i = 0; i < INFO_NUMBERS; i++)
        found |= json_is_string(json_object_get(object, number_names[i]));
    return found;
}

static bool take_line(struct reading *reading, const char *line)
{
    json_auto_t *object = json_loads(line, 0, NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) at = g_date_time_new_from_iso8601(text_of(object, "at"), utc);
    int kind = names_find(kind_names, text_of(object, "event"));
    double length_s = json_number_value(json_object_get(object, "ms")) / 1000;
    if (!at || kind < 0 || length_s < 0 || length_s > LONGEST_LENGTH_S ||
        has_numbers_as_text(object))
        return false;
    struct entry entry = {kind,
                          (double)g_date_time_to_unix(at) + g_date_time_get_microsecond(at) / 1e6,
                          text_of(object, "node"), .length_s = length_s};
    if (kind == ENTRY_START) {
        end_run(reading);
        g_hash_table_remove_all(reading->notes);
    }
    reading->latest_s = fmax(reading->latest_s, entry.at_s + length_s);
    reading->paused_s += kind == ENTRY_OWN_PAUSE ? length_s : 0;
    if (kind == ENTRY_NOTE)
        g_hash_table_add(reading->notes, g_strdup(text_of(object, "text")));
    else if (*entry.node)
        take_of_node(reading, &entry, object);
    return true;
}

static bool take_lines(struct reading *reading, struct transcript *lines, GError **error)
{
    transcript_stream(lines);
    for (const char *line; (line = transcript_next_filled(lines));) {
        /* The last line may be half written. */
        if (!take_line(reading, line) && (*lines->next || g_str_has_suffix(line, "}")))
            return transcript_refuse(lines, error,
                                     "not an entry as `collect` writes them; remove the line");
        if (reading->history->nodes->len > HISTORY_MOST_NODES ||
            reading->history->events->len > HISTORY_MOST_EVENTS)
            return transcript_refuse(
                lines, error, "more than the limit of %d nodes or %d events; use a part of it",
                HISTORY_MOST_NODES, HISTORY_MOST_EVENTS);
    }
    return true;
}

static void finish_reading(struct reading *reading)
{
    enum { MOST_NOTES = 10 };
    struct history *history = reading->history;
    end_run(reading);
    history->sees_stalls = true;
    history->stall_blur_s = STALL_BLUR_S;
    history->outage_blur_s = OUTAGE_BLUR_S;
    history_tidy(history);
    g_autoptr(GList) notes =
        g_list_sort(g_hash_table_get_keys(reading->notes), (GCompareFunc)strcmp);
    for (const GList *note = notes; note && history->remarks->len < MOST_NOTES; note = note->next)
        history_remark(history, "%s", (const char *)note->data);
    if (reading->forks)
        history_remark(
            history, "%d stalls were forks, and are left out because the simulation makes its own",
            reading->forks);
    if (reading->unfinished)
        history_remark(history,
                       "%d of the events outlasted the watch, and so lasted longer than is listed",
                       reading->unfinished);
}

bool journal_read(const char *file, struct history *history, struct usage *usage, GError **error)
{
    g_autoptr(GHashTable) states = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct reading reading = {history, usage, states, .notes = notes};
    struct transcript lines;
    bool read = transcript_open_log(&lines, file, error) && take_lines(&reading, &lines, error);
    if (!transcript_close(&lines, error) || !read)
        return false;
    finish_reading(&reading);
    return true;
}
