#include "models/traffic/trace/formats.h"

#include <string.h>

#include "sim/kernel/time.h"

enum { MOST_HEADING_LINES = 10 };

struct reader {
    const char *file;
    struct recording *recording;
    char separator;       /* Twitter's, once known. */
    GHashTable *commands; /* MONITOR's */
    bool keys_may_be_odd; /* The user has said that the file is a list of keys. */
};

size_t formats_read_time(const char *text, int64_t *at_ns)
{
    int64_t seconds = 0, fraction_ns = 0;
    size_t length = 0;
    for (unsigned digit; (digit = (unsigned)text[length] - '0') < 10; length++) {
        seconds = 10 * seconds + digit;
        if (seconds >= TIME_NEVER / NS_PER_S)
            return 0;
    }
    if (length && text[length] == '.')
        for (int64_t place_ns = NS_PER_S / 10; g_ascii_isdigit(text[++length]); place_ns /= 10)
            fraction_ns += place_ns * (text[length] - '0');
    *at_ns = seconds * NS_PER_S + fraction_ns;
    return length;
}

static enum trace_format format_of(struct line line)
{
    if (monitor_recognises(line))
        return TRACE_MONITOR;
    return twitter_separator(line) ? TRACE_TWITTER : TRACE_KEYS;
}

static bool record_key(struct reader *reader, struct line line, GError **error)
{
    /* A table in some other form must not pass for a list of long keys. */
    if (!reader->keys_may_be_odd && strpbrk(line.start, " \t\r\n,;\""))
        return fail_with(error, ERROR_INPUT,
                         "expected one key a line, Twitter's seven columns, or MONITOR's output; "
                         "if the whole line is a key, set `workload.trace-format: keys`");
    struct span key = {line.start, (size_t)(line.end - line.start)};
    return recording_add(reader->recording, REQUEST_GET, key, error);
}

static bool record_in_format(struct reader *reader, struct line line, GError **error)
{
    switch (reader->recording->trace->format) {
    case TRACE_TWITTER:
        if (!reader->separator)
            reader->separator = twitter_separator(line);
        return twitter_record(line, reader->separator, reader->recording, error);
    case TRACE_MONITOR:
        return monitor_record(line, reader->commands, reader->recording, error);
    default:
        return record_key(reader, line, error);
    }
}

static bool record_line(struct reader *reader, struct line line, uint64_t number, GError **error)
{
    if (record_in_format(reader, line, error))
        return true;
    g_prefix_error(error, "%s:%" G_GUINT64_FORMAT ": ", reader->file, number);
    return false;
}

/* So that a damaged first request is not skipped as a heading. */
static bool resembles_request(struct line line)
{
    return g_regex_match_simple("^\"?\\d+[.,;\\t\"]|\\] \"|[,;\\t]\\d+[,;\\t].*\\d$", line.start,
                                G_REGEX_RAW, 0);
}

struct held_line {
    char *text;
    uint64_t number;
};

/* The lines before the first timed request, which are headings if there is one and else keys. */
static bool record_held(struct reader *reader, const struct held_line *held, size_t count,
                        GError **error)
{
    struct trace *trace = reader->recording->trace;
    for (size_t i = 0; i < count; i++) {
        struct line line = {held[i].text, strchr(held[i].text, '\0')};
        bool is_heading = trace->format != TRACE_KEYS && !resembles_request(line);
        if (!is_heading && !record_line(reader, line, held[i].number, error))
            return false;
    }
    return true;
}

static bool read_beginning(struct reader *reader, struct lines *lines, GError **error)
{
    struct held_line held[MOST_HEADING_LINES];
    size_t count = 0;
    enum trace_format seen = TRACE_KEYS;
    struct line line;
    while (seen == TRACE_KEYS && count < MOST_HEADING_LINES &&
           (line = lines_next(lines, error)).start) {
        held[count++] = (struct held_line){g_strdup(line.start), lines->number};
        seen = format_of(line);
    }
    if (reader->recording->trace->format == TRACE_AUTO)
        reader->recording->trace->format = seen;
    bool read = !*error && record_held(reader, held, count, error);
    while (count)
        g_free(held[--count].text);
    return read;
}

bool formats_read(struct lines *lines, struct recording *recording, GError **error)
{
    g_autoptr(GHashTable) commands = monitor_commands_new();
    struct reader reader = {lines->file.name, recording, 0, commands,
                            recording->trace->format == TRACE_KEYS};
    GError *failure = NULL;
    for (bool going = read_beginning(&reader, lines, &failure); going;) {
        struct line line = lines_next(lines, &failure);
        going = line.start && record_line(&reader, line, lines->number, &failure);
    }
    if (!failure)
        return true;
    g_propagate_error(error, failure);
    return false;
}
