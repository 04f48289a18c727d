#include "models/redis/import/stalls.h"

#include "models/redis/import/latency_log.h"
#include "models/redis/import/reply.h"
#include "sim/kernel/time.h"

static bool looks_own(const char *line)
{
    return line_matches(
        "^(\"?\\d[\\d.eE+ \t,;\"]*$|\\d+\\) |(\\{\")?min\"?: |sep=)|seconds range|Reconnecting",
        line);
}

/* A reply's next item if it is a whole number, else -1. False at the end. */
static bool next_integer(struct transcript *lines, gint64 *number, const char **item)
{
    const char *line = transcript_next_filled(lines);
    *item = line ? reply_item(line) : "";
    if (!g_ascii_isdigit(**item) ||
        !g_ascii_string_to_signed(*item, 10, 0, G_MAXINT64, number, NULL))
        *number = -1;
    return line;
}

static void first_integers(struct transcript *lines, gint64 numbers[4])
{
    const char *item;
    for (int i = 0; i < 4; i++)
        next_integer(lines, &numbers[i], &item);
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
    measurements->is_excerpt = true;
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
    const char *item;
    for (gint64 at_s, milliseconds; next_integer(lines, &at_s, &item); listed++) {
        if (!is_unix_time((double)at_s) || !next_integer(lines, &milliseconds, &item) ||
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
    const char *item;
    for (; next_integer(lines, &last[2], &item); last[0] = last[1], last[1] = last[2]) {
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
