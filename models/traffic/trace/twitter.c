/* Twitter's cache traces do not quote their keys, which may hold commas. So this is not CSV that a
 * library could read: the key is whatever lies between the first column and the last five. */
#include <string.h>

#include "models/traffic/trace/formats.h"
#include "sim/kernel/time.h"

enum column { TIME, KEY, KEY_SIZE, VALUE_SIZE, CLIENT, OPERATION, TTL, COLUMNS };

static const struct operation {
    const char *name;
    enum request_kind kind;
} operations[] = {
    {"get", REQUEST_GET},     {"gets", REQUEST_GET},    {"set", REQUEST_SET},
    {"add", REQUEST_SET},     {"cas", REQUEST_SET},     {"delete", REQUEST_DELETE},
    {"incr", REQUEST_SET},    {"decr", REQUEST_SET},    {"append", REQUEST_SET},
    {"prepend", REQUEST_SET}, {"replace", REQUEST_SET},
};

static inline struct line bare(char *start, char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    bool quoted = end - start >= 2 && *start == '"' && end[-1] == '"';
    return (struct line){start + quoted, end - quoted};
}

static struct span span_of(struct line cell)
{
    return (struct span){cell.start, (size_t)(cell.end - cell.start)};
}

/* Spreadsheets pad rows with empty cells. */
static struct line unpadded(struct line line, char separator)
{
    while (line.end > line.start && line.end[-1] == separator)
        line.end--;
    return line;
}

static bool split(struct line line, char separator, struct line cells[COLUMNS], int64_t *at_ns)
{
    char *time_end = memchr(line.start, separator, (size_t)(line.end - line.start));
    if (!time_end)
        return false;
    char *end = line.end;
    for (int column = TTL; column > KEY; column--) {
        char *start = end;
        while (start[-1] != separator)
            start--;
        if (start - 1 == time_end)
            return false;
        cells[column] = bare(start, end);
        end = start - 1;
    }
    cells[TIME] = bare(line.start, time_end);
    cells[KEY] = bare(time_end + 1, end);
    return formats_read_time(cells[TIME].start, at_ns) == cells[TIME].end;
}

char twitter_separator(struct line line)
{
    struct line cells[COLUMNS];
    int64_t at_ns;
    for (const char *separator = ",;\t"; *separator; separator++)
        if (split(unpadded(line, *separator), *separator, cells, &at_ns))
            return *separator;
    return 0;
}

static const struct operation *find_operation(struct span name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        const char *known = operations[i].name;
        size_t same = 0;
        while (same < name.length && (name.bytes[same] | ('a' - 'A')) == known[same])
            same++;
        if (same == name.length && !known[same])
            return &operations[i];
    }
    return NULL;
}

/* A number written as 1,200 moves the key's size into the key. */
static bool key_took_a_column(const struct line cells[COLUMNS], char separator)
{
    struct line key = cells[KEY];
    const char *digits = key.end;
    while (digits > key.start && g_ascii_isdigit(digits[-1]))
        digits--;
    return digits > key.start && digits < key.end && digits[-1] == separator &&
           g_ascii_strtoll(cells[KEY_SIZE].start, NULL, 10) != key.end - key.start;
}

bool twitter_record(struct line line, char separator, struct recording *recording, GError **error)
{
    struct line cells[COLUMNS];
    int64_t at_ns;
    line = unpadded(line, separator);
    if (line.start == line.end)
        return true;
    if (!split(line, separator, cells, &at_ns) || at_ns % NS_PER_S)
        return fail_with(error, ERROR_INPUT,
                         "expected Twitter's columns: time in whole seconds, key, key size, value "
                         "size, client, operation, TTL");
    struct span name = span_of(cells[OPERATION]);
    const struct operation *operation = find_operation(name);
    if (!operation)
        return fail_with(error, ERROR_INPUT,
                         "expected an operation such as get, set or delete in the last column but "
                         "one, not '%.*s'",
                         (int)MIN(name.length, 40), name.bytes);
    if (key_took_a_column(cells, separator))
        return fail_with(error, ERROR_INPUT, "more than seven columns; write 1200, not 1,200");
    return recording_stamp(recording, at_ns, span_of(cells[CLIENT]), error) &&
           recording_add(recording, operation->kind, span_of(cells[KEY]), error);
}
