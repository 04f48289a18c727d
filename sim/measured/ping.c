#include "sim/measured/ping.h"

#include <string.h>

#define COUNT "(\\d{1,7})"
#define TIME "(\\d{1,7}(?:[.,]\\d+)?)"
#define STAMP "^(?:\\[[\\d.:]+\\] *)?"
#define FPING_HOST STAMP "(\\S+) +: "

enum { SEQUENCE_WRAP = 65536 };

/* One host's probes, up to their summary. */
struct run {
    char *host;
    double sent, received;
    size_t timed; /* Replies whose own time was read. */
    int sequence; /* The latest; -1 before the first. */
};

struct reading {
    struct measurements *measurements;
    GPtrArray *runs;     /* struct run, still open */
    GHashTable *by_host; /* The same. */
    const char *host;    /* Whom ping, which names it only at the top, is probing. */
    bool has_averages;
};

static void run_free(void *run)
{
    g_free(((struct run *)run)->host);
    g_free(run);
}

static struct run *run_of(struct reading *reading, const char *host)
{
    struct run *run = g_hash_table_lookup(reading->by_host, host);
    if (!run) {
        run = g_new(struct run, 1);
        *run = (struct run){g_strdup(host), .sequence = -1};
        g_ptr_array_add(reading->runs, run);
        g_hash_table_insert(reading->by_host, run->host, run);
    }
    return run;
}

static void close_run(struct reading *reading, struct run *run)
{
    if (run->received > 0) {
        reading->measurements->sent += MAX(run->sent, run->received);
        reading->measurements->received += run->received;
    } else if (run->sent > 0) {
        measurements_remark(reading->measurements,
                            "%s answered none of %.0f probes; it is taken to be down, and left out",
                            run->host, run->sent);
    }
    *run = (struct run){run->host, .sequence = -1};
}

static bool add_time(struct reading *reading, char *milliseconds)
{
    return measurements_add(reading->measurements, g_strdelimit(milliseconds, ",", '.'), "ms");
}

/* A loss may show only as a gap in the numbers. A late reply's number is behind, and adds none. */
static void count_probe(struct run *run, const char *number)
{
    int sequence = (int)(g_ascii_strtoll(number, NULL, 10) % SEQUENCE_WRAP);
    int ahead = run->sequence < 0 ? 1 : (sequence - run->sequence + SEQUENCE_WRAP) % SEQUENCE_WRAP;
    if (ahead < SEQUENCE_WRAP / 2) {
        run->sent += ahead;
        run->sequence = sequence;
    }
}

static bool add_reply(struct reading *reading, struct run *run, const char *sequence, char *time)
{
    count_probe(run, sequence);
    run->received++;
    run->timed++;
    return add_time(reading, time);
}

static bool set_totals(struct run *run, const char *sent, const char *received)
{
    run->sent = g_ascii_strtod(sent, NULL);
    run->received = g_ascii_strtod(received, NULL);
    return true;
}

/* Without the replies' own times, each counts as the average. */
static bool close_with_average(struct reading *reading, struct run *run, char *average)
{
    for (int i = 0; average && run->timed == 0 && i < run->received; i++) {
        reading->has_averages = true;
        if (!add_time(reading, average))
            return false;
    }
    close_run(reading, run);
    return true;
}

/* The readers of each kind of line, given its pattern's groups. */
static bool read_heading(struct reading *reading, char **groups)
{
    close_run(reading, run_of(reading, reading->host));
    reading->host = run_of(reading, groups[1])->host;
    return true;
}

static bool read_reply(struct reading *reading, char **groups)
{
    return add_reply(reading, run_of(reading, reading->host), groups[1], groups[2]);
}

static bool read_silence(struct reading *reading, char **groups)
{
    count_probe(run_of(reading, reading->host), groups[1]);
    return true;
}

static bool read_totals(struct reading *reading, char **groups)
{
    return set_totals(run_of(reading, reading->host), groups[1], groups[2]);
}

static bool read_average(struct reading *reading, char **groups)
{
    return close_with_average(reading, run_of(reading, reading->host), groups[2]);
}

static bool read_fping_reply(struct reading *reading, char **groups)
{
    return add_reply(reading, run_of(reading, groups[1]), groups[2], groups[3]);
}

static bool read_fping_silence(struct reading *reading, char **groups)
{
    count_probe(run_of(reading, groups[1]), groups[2]);
    return true;
}

static bool read_fping_totals(struct reading *reading, char **groups)
{
    struct run *run = run_of(reading, groups[1]);
    return set_totals(run, groups[2], groups[3]) &&
           close_with_average(reading, run, groups[4] ? groups[5] : NULL);
}

static bool read_fping_row(struct reading *reading, char **groups)
{
    struct run *run = run_of(reading, groups[1]);
    g_auto(GStrv) cells = g_strsplit(groups[2], " ", -1);
    run->sent = run->received = 0;
    for (char **cell = cells; *cell; cell++) {
        bool answered = **cell && !g_str_equal(*cell, "-");
        run->sent += **cell != '\0';
        run->received += answered;
        if (answered && run->timed == 0 && !add_time(reading, *cell))
            return false;
    }
    close_run(reading, run);
    return true;
}

static const struct line_kind {
    const char *pattern;
    bool (*read)(struct reading *reading, char **groups); /* NULL: it says nothing new. */
} line_kinds[] = {
    {STAMP "\\d+ bytes from .*seq=" COUNT " .*time[=<]" TIME " ?ms$", read_reply},
    {FPING_HOST "\\[" COUNT "\\], \\d+ bytes, " TIME " ms", read_fping_reply},
    {FPING_HOST "\\[" COUNT "\\], timed out", read_fping_silence},
    {FPING_HOST "xmt/rcv/%loss = " COUNT "/" COUNT "/\\d+%(?:.*min/avg/max = " TIME "/" TIME ")?",
     read_fping_totals},
    {FPING_HOST "([-\\d. ]+)$", read_fping_row},
    {"^PING6? ?([^ (]*).* bytes", read_heading},
    {STAMP "(?:no answer yet for|Request timeout for|From .*) icmp_seq[= ]" COUNT, read_silence},
    {"^" COUNT " packets transmitted, " COUNT " (?:packets )?received", read_totals},
    {"^(?:rtt|round-trip) min/avg/max\\S* = " TIME "/" TIME, read_average},
    {"^(\\^C)?(--- .* statistics ---|pipe \\d+|\\[[\\d:]+\\])?$|\\(DUP!\\)$|: duplicate for \\[|"
     "^ICMP .* for ICMP Echo|^ping: send",
     NULL},
};

static const struct line_kind *kind_of(const char *line, char ***groups)
{
    for (size_t i = 0; i < G_N_ELEMENTS(line_kinds); i++) {
        *groups = line_match(line_kinds[i].pattern, line);
        if (*groups)
            return &line_kinds[i];
    }
    return NULL;
}

static bool looks_own(const char *line)
{
    g_auto(GStrv) groups = NULL;
    const struct line_kind *kind = kind_of(line, &groups);
    return kind && kind->read;
}

static bool recognises(struct transcript *lines)
{
    const char *line = transcript_next_filled(lines);
    return line && looks_own(line);
}

static bool read_probes(struct transcript *lines, struct measurements *measurements, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(run_free);
    g_autoptr(GHashTable) by_host = g_hash_table_new(g_str_hash, g_str_equal);
    struct reading reading = {measurements, runs, by_host, .host = "the host"};
    measurements->form = strstr(lines->next, " : ") ? "fping" : "ping";
    for (const char *line; (line = transcript_next_filled(lines));) {
        g_auto(GStrv) groups = NULL;
        const struct line_kind *kind = kind_of(line, &groups);
        if (!kind)
            return transcript_refuse(lines, error,
                                     "not a line of %s's output; remove it, or start it with #",
                                     measurements->form);
        if (kind->read && !kind->read(&reading, groups))
            return transcript_refuse(lines, error,
                                     "the time is not a number; correct or remove the line");
    }
    for (size_t i = 0; i < runs->len; i++)
        close_run(&reading, runs->pdata[i]);
    if (reading.has_averages)
        measurements_remark(measurements, "a summary gives only the average, so slow round trips "
                                          "are missed; keep every reply's line to include them");
    return measurements->received > 0 ||
           fail_with(error, ERROR_INPUT, "%s: no probe was answered; measure a host that is up",
                     lines->file.name);
}

const struct measurement_form ping_forms[] = {{looks_own, recognises, read_probes}, {0}};
