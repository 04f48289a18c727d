#include "models/redis/import/latency_log.h"

#include <math.h>
#include <string.h>

#include "sim/kernel/time.h"

/* The totals are the least, the greatest, the mean and the count; percentiles may follow. They are
 * bare, labelled or JSON, and the --csv form may have passed through a spreadsheet. */
#define GAP "[ \t,;\"]"
#define NUMBER "\\d+(?:\\.\\d*)?(?:[eE][+-]?\\d+)?"
static const char totals_pattern[] =
    "^(?|(\"?" NUMBER GAP "+(" NUMBER ")" GAP ")" GAP "*(" NUMBER ")" GAP "+(\\d+)(?:" GAP
    "+\\d+\\.\\d+)*" GAP "*(?: -- .*|\\^C)?$|"
    "(\\{?\"?min\"?: " NUMBER ", \"?max\"?: (" NUMBER "),) \"?avg\"?: (" NUMBER
    ")(?: \\(|, \"count\": )(\\d+))";
static const char range_pattern[] = "-- (\\d{1,9}\\.\\d+) seconds range" GAP "*$";
/* Without windows, only the exact form of a first or only line tells it from any other table. */
static const char exact_pattern[] = "^(\\{\"min\": |min: |\\d+[ ,]\\d+[ ,]\\d+\\.\\d\\d[ ,]\\d+$|"
                                    "(\\d+\\.\\d{3}[ ,]){3}\\d+([ ,]\\d+\\.\\d{3})*$)";
/* What redis-cli says as it gives up, and what a terminal, a spreadsheet or grep adds. */
static const char aside_pattern[] =
    "^(Error: |I/O error|Could not connect to )|^(\\^C|sep=.|--|" GAP "+)$";
/* redis-cli writes to a file in blocks, so stopping it leaves the start of a line. */
static const char cut_pattern[] = "^(\\d[\\d., ]*|-[- \\d.,a-z]*|(\\{|mi?n?\\b).*)$";

enum {
    /* Faster probes are the jitter of a round trip. As stalls they would swamp the real ones. */
    SHORTEST_STALL_MS = 10,
    BETWEEN_PROBES_MS = 10,
};

struct totals {
    double slowest_ms, mean_ms, probes;
    size_t extremes_length; /* Of the text that gives the least and the greatest. */
};

struct reading {
    struct measurements *measurements;
    struct totals window; /* All 0 before its first probe. */
    /* After a reconnection, the totals include the wait for it, which is no stall and hides all
     * shorter ones. This is their slowest probe then; infinite until they are seen; else 0. */
    double hidden_up_to_ms;
    size_t windows, reconnections;
    size_t cut_line; /* The number of a line that only the end of a run can explain, or 0. */
};

static bool parse_totals(const char *line, struct totals *totals)
{
    g_autofree char *text = g_strdup(line);
    if (strpbrk(text, ";\t"))
        g_strdelimit(text, ",", '.');
    g_auto(GStrv) groups = line_match(totals_pattern, text);
    if (!groups)
        return false;
    *totals = (struct totals){g_ascii_strtod(groups[2], NULL), g_ascii_strtod(groups[3], NULL),
                              g_ascii_strtod(groups[4], NULL), strlen(groups[1])};
    double slowest_ns;
    return totals->mean_ms <= totals->slowest_ms &&
           measurements_parse(groups[2], "ms", &slowest_ns);
}

bool latency_log_recognises(struct transcript *lines)
{
    bool has_title = lines->number > 0; /* It may be a table's headings. */
    const char *line = transcript_next_filled(lines);
    if (strstr(lines->file.held->str, " seconds range"))
        return true;
    struct totals totals;
    return line && line_matches(exact_pattern, line) && parse_totals(line, &totals) &&
           ((!has_title && totals.probes == 1) || !transcript_next_filled(lines));
}

static double elapsed_ms(struct totals totals)
{
    return totals.probes * (totals.mean_ms + BETWEEN_PROBES_MS);
}

static void add_stall(struct reading *reading)
{
    double stall_ns = round(reading->window.slowest_ms * NS_PER_MS);
    g_array_append_val(reading->measurements->samples_ns, stall_ns);
}

static void end_window(struct reading *reading, double length_ms)
{
    double slowest_ms = reading->window.slowest_ms;
    if (slowest_ms >= SHORTEST_STALL_MS && slowest_ms > reading->hidden_up_to_ms)
        add_stall(reading);
    if (reading->hidden_up_to_ms == 0)
        reading->measurements->watched_ns += length_ms * NS_PER_MS;
    reading->windows++;
    reading->window = (struct totals){0};
    reading->hidden_up_to_ms = 0;
}

static void take_totals(struct reading *reading, struct totals totals)
{
    /* The slowest probe of a window never gets faster, so this is another run of redis-cli. */
    if (totals.slowest_ms < reading->window.slowest_ms)
        end_window(reading, elapsed_ms(reading->window));
    if (isinf(reading->hidden_up_to_ms))
        reading->hidden_up_to_ms = totals.slowest_ms;
    totals.probes = MAX(totals.probes, reading->window.probes); /* It may have lost digits. */
    reading->window = totals;
}

static void take_reconnection(struct reading *reading)
{
    reading->reconnections += !isinf(reading->hidden_up_to_ms);
    end_window(reading, elapsed_ms(reading->window));
    reading->hidden_up_to_ms = INFINITY;
}

/* False if the line is not one of redis-cli's, or shows that an earlier one was not. */
static bool take_line(struct reading *reading, struct transcript *lines, const char *line)
{
    struct totals totals;
    bool has_totals = parse_totals(line, &totals);
    /* A run that is appended to a cut line shows first with its second probe. */
    if (reading->cut_line && !(has_totals && totals.probes <= 2)) {
        lines->number = reading->cut_line;
        return false;
    }
    reading->cut_line = 0;
    if (has_totals)
        take_totals(reading, totals);
    g_auto(GStrv) range = strstr(line, "--") ? line_match(range_pattern, line) : NULL;
    if (range) {
        bool had_probes = reading->window.probes > 0 || reading->hidden_up_to_ms > 0;
        end_window(reading, g_ascii_strtod(range[1], NULL) * 1000);
        return had_probes;
    }
    if (strstr(line, "Reconnecting"))
        take_reconnection(reading);
    else if (has_totals && *line != 'm') /* A labelled line may also end its window. */
        transcript_skip_alike(lines, totals.extremes_length);
    else if (has_totals || line_matches(aside_pattern, line))
        return true;
    else if (line_matches(cut_pattern, line))
        reading->cut_line = lines->number;
    else
        return false;
    return true;
}

bool latency_log_read(struct transcript *lines, struct measurements *measurements, GError **error)
{
    measurements->form = "redis-cli --latency-history";
    struct reading reading = {.measurements = measurements};
    for (const char *line; (line = transcript_next_filled(lines));)
        if (!take_line(&reading, lines, line))
            return transcript_refuse(lines, error,
                                     "not a line of redis-cli --latency-history; remove it");
    /* --latency has no windows, and gives one figure for a period that it does not state. */
    if (reading.windows == 0 && reading.window.slowest_ms >= 1)
        add_stall(&reading);
    else
        end_window(&reading, elapsed_ms(reading.window));
    if (reading.reconnections > 0)
        measurements_remark(measurements,
                            "lost connections, as in a restart: %zu; they are not stalls, so each "
                            "is left out with the rest of its window",
                            reading.reconnections);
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
