#include "models/redis/import/stalls.h"

#include "models/redis/import/latency_log.h"
#include "models/redis/import/reply.h"
#include "sim/kernel/time.h"

#define JSON_START "\\[($|\\[\\d)"
#define CSV_SLOW_LOG_START "\\d+,\\d{10},\\d+,\""

static bool looks_own(const char *line)
{
    return line_matches("^(\"?\\d[\\d.eE+ \t,;\"]*$|\\d+\\) |(\\{\")?min\"?: |sep=|" JSON_START
                        "|" CSV_SLOW_LOG_START ")|seconds range|Reconnecting",
                        line);
}

/* A reply's numbers and strings in order. Each has a line, except with --csv and --json. */
struct items {
    struct transcript *lines;
    bool share_lines;
    char *rest; /* Of the line in hand. */
};

/* Only under no headings, and with more than a pair on a line, is CSV a reply and not a table. */
static struct items items_of(struct transcript *lines)
{
    bool has_title = lines->number > 0;
    char *line = (char *)transcript_next_filled(lines);
    bool is_json = line && line_matches("^" JSON_START, line);
    bool is_csv =
        line && !has_title &&
        line_matches("^(\\d{10},\\d+(,\\d{10},\\d+)++|" CSV_SLOW_LOG_START ".*\",\"[^\"]*\")$",
                     line);
    return (struct items){lines, is_json || is_csv, line};
}

/* Cuts the first item off the line in hand; NULL if it has no more. */
static const char *cut_item(struct items *items)
{
    static const char punctuation[] = "[], \t";
    char *item = items->rest + strspn(items->rest, punctuation), *end = item;
    if (*item == '"')
        for (end++; *end && *end != '"'; end++)
            end += end[0] == '\\' && end[1];
    end += strcspn(end, punctuation);
    items->rest = end + (*end != '\0');
    *end = '\0';
    return *item ? item : NULL;
}

static const char *next_item(struct items *items)
{
    while (items->rest || (items->rest = (char *)transcript_next_filled(items->lines))) {
        if (!items->share_lines)
            return reply_item(g_steal_pointer(&items->rest));
        const char *item = cut_item(items);
        if (item)
            return item;
        items->rest = NULL;
    }
    return NULL;
}

/* The next item if it is a whole number, else -1. False at the end. */
static bool next_integer(struct items *items, gint64 *number, const char **item)
{
    *item = next_item(items);
    if (!*item || !g_ascii_isdigit(**item) ||
        !g_ascii_string_to_signed(*item, 10, 0, G_MAXINT64, number, NULL))
        *number = -1;
    return *item;
}

static void first_integers(struct transcript *lines, gint64 numbers[4])
{
    struct items items = items_of(lines);
    const char *item;
    for (int i = 0; i < 4; i++)
        next_integer(&items, &numbers[i], &item);
}

static bool is_event_history(struct transcript *lines)
{
    gint64 numbers[4];
    first_integers(lines, numbers);
    return is_unix_time((double)numbers[0]) && numbers[1] >= 0 && !is_unix_time((double)numbers[1]);
}

/* Dumps that were appended to one file overlap, so an entry may have been seen before. */
static bool is_new(GHashTable *seen, gint64 at_s, gint64 detail)
{
    return g_hash_table_add(
        seen, g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, at_s, detail));
}

/* Where entries were dropped, the period is the time that the rest take at their own mean interval:
 * `intervals` between entries took `elapsed_s`. */
static void cover_own_period(struct measurements *measurements, double intervals, double elapsed_s)
{
    measurements->watched_ns =
        measurements->samples_ns->len * elapsed_s / MAX(intervals, 1) * NS_PER_S;
}

static bool read_event_history(struct transcript *lines, struct measurements *measurements,
                               GError **error)
{
    enum { EVENTS_KEPT = 160 };
    measurements->form = "LATENCY HISTORY";
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t listed = 0;
    double gaps = 0, gaps_s = 0; /* Between full dumps that do not overlap. */
    struct items items = items_of(lines);
    const char *item;
    for (gint64 at_s, milliseconds; next_integer(&items, &at_s, &item); listed++) {
        if (!is_unix_time((double)at_s) || !next_integer(&items, &milliseconds, &item) ||
            milliseconds < 0 ||
            (is_new(seen, at_s, milliseconds) && !measurements_add(measurements, item, "ms")))
            return transcript_refuse(
                lines, error, "expected LATENCY HISTORY's pairs of a Unix time and milliseconds");
        if (listed > 0 && listed % EVENTS_KEPT == 0 && (double)at_s > measurements->last_s) {
            gaps++;
            gaps_s += (double)at_s - measurements->last_s;
        }
        measurements_stamp(measurements, (double)at_s);
    }
    if (measurements->samples_ns->len >= EVENTS_KEPT) {
        cover_own_period(measurements, measurements->samples_ns->len - 1 - gaps,
                         measurements->last_s - measurements->first_s - gaps_s);
        measurements_remark(measurements,
                            "the history is full, so events before its last %d are lost; append "
                            "it to a file more often",
                            EVENTS_KEPT);
    }
    measurements_remark(measurements,
                        "LATENCY HISTORY keeps one kind of event; it misses host pauses, which "
                        "redis-cli --latency-history from another host sees");
    return true;
}

/* An entry's ID, Unix time and microseconds. */
static bool starts_entry(const gint64 numbers[3])
{
    return numbers[0] >= 0 && is_unix_time((double)numbers[1]) && numbers[2] >= 0;
}

static bool is_slow_log(struct transcript *lines)
{
    gint64 numbers[4];
    first_integers(lines, numbers);
    return starts_entry(numbers) && numbers[3] < 0;
}

struct slow_entry {
    gint64 at_s, id;
};

static int compare_entries(const void *a, const void *b)
{
    const struct slow_entry *one = a, *other = b;
    return one->at_s != other->at_s ? (one->at_s > other->at_s) - (one->at_s < other->at_s)
                                    : (one->id > other->id) - (one->id < other->id);
}

/* IDs count up from 0 at each start of the server, so they tell how many entries are missing. */
static void count_missing_entries(GArray *entries, struct measurements *measurements)
{
    g_array_sort(entries, compare_entries);
    const struct slow_entry *entry = (const struct slow_entry *)entries->data;
    double intervals = 0;
    for (size_t i = 1; i < entries->len; i++)
        intervals += entry[i].id > entry[i - 1].id ? (double)(entry[i].id - entry[i - 1].id)
                                                   : (double)entry[i].id + 1;
    double logged = entries->len > 0 ? (double)entry[0].id + 1 + intervals : 0;
    if (logged == entries->len)
        return;
    measurements->logged = logged;
    cover_own_period(measurements, intervals, measurements->last_s - measurements->first_s);
    measurements_remark(measurements,
                        "it holds %u of the %.0f entries that its IDs count; raise "
                        "slowlog-max-len, and read them all with SLOWLOG GET -1",
                        entries->len, logged);
}

/* In a pipe nothing parts the entries, and a command's arguments may be any lines at all. So three
 * numbers start an entry only if its ID is the next, or if a client's address came just before. */
static bool read_slow_log(struct transcript *lines, struct measurements *measurements,
                          GError **error)
{
    enum { ADDRESS_TO_DURATION = 4 }; /* The client's name, the ID, the time, the duration. */
    measurements->form = "SLOWLOG";
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct slow_entry));
    gint64 last[3] = {-1, -1, -1}, next_id = -1;
    size_t since_address = 0;
    struct items items = items_of(lines);
    const char *item;
    for (; next_integer(&items, &last[2], &item); last[0] = last[1], last[1] = last[2]) {
        since_address = strchr(item, ':') && line_matches("(\\.\\d+|\\]):\\d+\"?$", item)
                            ? 0
                            : since_address + 1;
        if (!starts_entry(last) || (last[0] != next_id && since_address > ADDRESS_TO_DURATION))
            continue;
        next_id = last[0] - 1;
        if (!is_new(seen, last[1], last[0]))
            continue;
        if (!measurements_add(measurements, item, "us"))
            return transcript_refuse(lines, error, "too long for a command's microseconds");
        g_array_append_vals(entries, &(struct slow_entry){last[1], last[0]}, 1);
        measurements_stamp(measurements, (double)last[1]);
    }
    count_missing_entries(entries, measurements);
    measurements_remark(measurements,
                        "SLOWLOG times only commands: it misses host pauses, forks and swapping, "
                        "which redis-cli --latency-history from another host sees");
    return true;
}

const struct measurement_form redis_stall_forms[] = {
    {looks_own, latency_log_recognises, latency_log_read},
    {looks_own, is_event_history, read_event_history},
    {looks_own, is_slow_log, read_slow_log},
    {0},
};
