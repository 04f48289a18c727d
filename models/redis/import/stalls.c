#include "models/redis/import/stalls.h"

#include "models/redis/import/reply.h"
#include "sim/kernel/time.h"

/* A window's running totals are the least, the greatest, the mean and the count. The --csv form may
 * have passed through a spreadsheet. */
#define GAP "[ \t,;\"]"
/* All but one in a thousand lines are soon replaced, so those of these characters get a glance. */
#define BARE_TOTALS "0123456789., "
#define NUMBER "\\d[\\d.eE+-]*"
static const char totals_pattern[] =
    "^(?|min: \\d+, max: (\\d+), avg: [\\d.]+ \\(\\d+ samples\\)|"
    "\"?" NUMBER GAP "+(" NUMBER ")(?:" GAP "+" NUMBER "){2,3}" GAP "*)(?: *-- .*)?(?:\\^C)?$";
static const char range_pattern[] = "-- (\\d{1,9}\\.\\d+) seconds range" GAP "*$";
/* Without windows, only the exact form of a first or only line tells it from any other table. */
static const char sole_pattern[] = "^(min: .* samples\\)|\\d+[ ,]\\d+[ ,]\\d+\\.\\d\\d[ ,]\\d+)$";

/* Faster probes are the jitter of a round trip. As stalls they would swamp the real ones. */
enum { SHORTEST_STALL_MS = 10 };

static bool looks_own(const char *line)
{
    return line_matches("^(\"?\\d[\\d.eE+ \t,;\"]*$|\\d+\\) |min: |sep=)|seconds range", line);
}

static bool is_probe_log(struct transcript *lines)
{
    bool has_title = lines->number > 0; /* It may be a table's headings. */
    const char *line = transcript_next_filled(lines);
    if (strstr(lines->file.held->str, " seconds range"))
        return true;
    return line && line_matches(sole_pattern, line) &&
           ((!has_title && (g_str_has_suffix(line, " 1") || g_str_has_suffix(line, ",1"))) ||
            !transcript_next_filled(lines));
}

/* A window's slowest probe is its one stall, if it is slow enough. */
static bool add_window(struct measurements *measurements, GString *totals, int shortest_ms)
{
    g_auto(GStrv) groups = line_match(totals_pattern, totals->str);
    g_string_truncate(totals, 0);
    return groups && (g_ascii_strtod(groups[1], NULL) < shortest_ms ||
                      measurements_add(measurements, groups[1], "ms"));
}

static bool read_probe_log(struct transcript *lines, struct measurements *measurements,
                           GError **error)
{
    static const char problem[] = "not a line of redis-cli --latency-history; remove it";
    measurements->form = "redis-cli --latency-history";
    g_autoptr(GString) totals = g_string_new("");
    for (const char *line; (line = transcript_next_filled(lines));
         transcript_skip(lines, BARE_TOTALS "\r\n")) {
        g_auto(GStrv) range = strstr(line, "--") ? line_match(range_pattern, line) : NULL;
        if (!line[strspn(line, BARE_TOTALS)] || line_matches(totals_pattern, line))
            g_string_assign(totals, line);
        else if (!range && !line_matches("^(\\^C|sep=.|" GAP "+)$", line))
            return transcript_refuse(lines, error, problem);
        if (range && !add_window(measurements, totals, SHORTEST_STALL_MS))
            return transcript_refuse(lines, error, problem);
        if (range)
            measurements->watched_ns += g_ascii_strtod(range[1], NULL) * NS_PER_S;
    }
    g_auto(GStrv) unfinished = line_match(totals_pattern, totals->str);
    if (measurements->watched_ns == 0)
        add_window(measurements, totals, 1);
    else if (unfinished)
        measurements_remark(measurements,
                            "the last window is unfinished, and is left out; its "
                            "slowest probe took %s ms",
                            unfinished[1]);
    measurements_remark(
        measurements,
        "only the longest stall of each window is seen, and one under %d ms is taken for jitter",
        SHORTEST_STALL_MS);
    return measurements->samples_ns->len > 0 ||
           fail_with(error, ERROR_INPUT,
                     "%s: shows no stall of %d ms or more; watch for longer, or assume some in the "
                     "scenario",
                     lines->file.name, SHORTEST_STALL_MS);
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

static bool read_event_history(struct transcript *lines, struct measurements *measurements,
                               GError **error)
{
    measurements->form = "LATENCY HISTORY";
    const char *item;
    for (gint64 at_s, milliseconds; next_integer(lines, &at_s, &item);) {
        if (!is_unix_time((double)at_s) || !next_integer(lines, &milliseconds, &item) ||
            milliseconds < 0 || !measurements_add(measurements, item, "ms"))
            return transcript_refuse(
                lines, error, "expected LATENCY HISTORY's pairs of a Unix time and milliseconds");
        measurements_stamp(measurements, (double)at_s);
    }
    measurements_remark(measurements,
                        "LATENCY HISTORY keeps one kind of event, and only its last 160; it misses "
                        "host pauses, which redis-cli --latency-history from another host sees");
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

/* In a pipe nothing parts the entries, and a command's arguments may be any lines at all. So three
 * numbers start an entry only if its ID is the next, or if a client's address came just before. */
static bool read_slow_log(struct transcript *lines, struct measurements *measurements,
                          GError **error)
{
    enum { ADDRESS_TO_DURATION = 4 }; /* The client's name, the ID, the time, the duration. */
    measurements->form = "SLOWLOG";
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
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
        /* Dumps that were appended to one file overlap. */
        char *entry = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, last[0], last[1]);
        if (g_hash_table_add(seen, entry) && !measurements_add(measurements, item, "us"))
            return transcript_refuse(lines, error, "too long for a command's microseconds");
        measurements_stamp(measurements, (double)last[1]);
    }
    measurements_remark(measurements,
                        "SLOWLOG times only commands: it misses host pauses, forks and swapping, "
                        "which redis-cli --latency-history from another host sees");
    return true;
}

const struct measurement_form redis_stall_forms[] = {
    {looks_own, is_probe_log, read_probe_log},
    {looks_own, is_event_history, read_event_history},
    {looks_own, is_slow_log, read_slow_log},
    {0},
};
