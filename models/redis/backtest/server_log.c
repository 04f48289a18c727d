#include "models/redis/backtest/server_log.h"

#include <string.h>

#include "sim/kernel/time.h"
#include "sim/measured/transcript.h"

struct log_phrase {
    const char *words;
    enum sighting sighting;
};

static const struct log_phrase server_phrases[] = {
    {"Connection with master lost", SAW_LINK_LOST},
    {"Connection with primary lost", SAW_LINK_LOST},
    {"replied to PING", SAW_SYNC},
    {"as failing (quorum reached)", SAW_FAIL},
    {"FAIL message received", SAW_FAIL},
    {"Cluster state changed: fail", SAW_DOWN},
    {"Cluster state changed: ok", SAW_OK},
    {"Failover auth granted", SAW_VOTE},
    {"Failover election won", SAW_VICTORY},
    {"Clear FAIL state", SAW_RESET},
    {"failover user request accepted", SAW_RESET},
    {"Taking over the", SAW_RESET},
    {"Server initialized", SAW_RESET},
    {0},
};

static const struct log_phrase sentinel_phrases[] = {
    {"+sdown master ", SAW_SDOWN},
    {"+odown master ", SAW_ODOWN},
    {"+elected-leader master ", SAW_LEADERSHIP},
    {"+promoted-slave ", SAW_PROMOTION},
    {"+switch-master ", SAW_SWITCH},
    {"-sdown master ", SAW_RESET},
    {"+monitor master ", SAW_RESET},
    {"+reset-master master ", SAW_RESET},
    {"user requested FAILOVER of ", SAW_RESET},
    {0},
};

/* A sentinel may watch many primaries, and names the one that each line is about. */
static struct stopwatch *stopwatch_for(GHashTable *stopwatches, const char *line, bool of_sentinel)
{
    g_auto(GStrv) fields =
        of_sentinel
            ? line_match("(?:[-+][a-z-]+ master|switch-master| @|FAILOVER of) '?([^\\s']+)", line)
            : NULL;
    const char *name = fields ? fields[1] : "";
    if (!g_hash_table_contains(stopwatches, name))
        g_hash_table_insert(stopwatches, g_strdup(name), g_new0(struct stopwatch, 1));
    return g_hash_table_lookup(stopwatches, name);
}

/* Finds the server's own stamp, behind whatever a log collector has put in front. */
static bool read_time(const char *line, int64_t *at_ns)
{
    static const char months[] = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";
    enum { DAY = 1, MONTH, YEAR, HOUR, MINUTE, SECOND, MILLISECOND, FIELDS };
    g_auto(GStrv) fields = line_match("\\b(\\d\\d?)\\s+([A-Z][a-z]{2})\\s+(2[01]\\d\\d)\\s+"
                                      "(\\d\\d):(\\d\\d):(\\d\\d)[.,](\\d{3})\\b",
                                      line);
    const char *month = fields ? strstr(months, fields[MONTH]) : NULL;
    if (!month)
        return false;
    int numbers[FIELDS];
    for (int field = DAY; field < FIELDS; field++)
        numbers[field] = (int)g_ascii_strtoll(fields[field], NULL, 10);
    g_autoptr(GDateTime) time =
        g_date_time_new_utc(numbers[YEAR], 1 + (int)(month - months) / 4, numbers[DAY],
                            numbers[HOUR], numbers[MINUTE], numbers[SECOND]);
    if (time)
        *at_ns = g_date_time_to_unix(time) * NS_PER_S + numbers[MILLISECOND] * NS_PER_MS;
    return time;
}

static bool read_line(const struct transcript *lines, const char *line, bool of_sentinel,
                      GHashTable *stopwatches, GArray *timings, GError **error)
{
    const struct log_phrase *phrase = of_sentinel ? sentinel_phrases : server_phrases;
    while (!strstr(line, phrase->words))
        if (!(++phrase)->words)
            return true;
    int64_t at_ns;
    if (!read_time(line, &at_ns))
        return transcript_refuse(lines, error,
                                 "expected the server's own time, as in 02 Jan 2027 07:10:10.115; "
                                 "give its logfile, in the default format");
    guint known = timings->len;
    stopwatch_see(stopwatch_for(stopwatches, line, of_sentinel), phrase->sighting, at_ns,
                  lines->number, timings);
    for (guint i = known; i < timings->len; i++) {
        const struct timing *timing = &g_array_index(timings, struct timing, i);
        if (timing->duration_ns < 0)
            return transcript_refuse(lines, error,
                                     "this is earlier than line %zu; give one server's log, oldest "
                                     "line first",
                                     timing->first_line);
    }
    return true;
}

GArray *server_log_read(const char *file, bool of_sentinel, GError **error)
{
    g_autoptr(GArray) timings = g_array_new(FALSE, FALSE, sizeof(struct timing));
    g_autoptr(GHashTable) stopwatches =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct transcript lines;
    bool read = transcript_open_log(&lines, file, error);
    transcript_stream(&lines);
    for (const char *line; read && (line = transcript_next_filled(&lines));)
        read = read_line(&lines, line, of_sentinel, stopwatches, timings, error);
    read = transcript_close(&lines, error) && read;
    if (read && !timings->len)
        read = fail_with(
            error, ERROR_INPUT,
            "%s: shows no automatic failover; give the log of %s, at loglevel notice or finer",
            file,
            of_sentinel ? "a sentinel" : "the replica that took over, or of a primary that voted");
    return read ? g_steal_pointer(&timings) : NULL;
}
