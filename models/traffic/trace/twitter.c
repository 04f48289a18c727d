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

static inline struct span bare(struct line cell)
{
    while (cell.start < cell.end && *cell.start == ' ')
        cell.start++;
    while (cell.start < cell.end && cell.end[-1] == ' ')
        cell.end--;
    size_t length = (size_t)(cell.end - cell.start);
    if (length >= 2 && *cell.start == '"' && cell.end[-1] == '"')
        return (struct span){cell.start + 1, length - 2};
    return (struct span){cell.start, length};
}

/* Spreadsheets pad rows with empty cells. */
static struct line unpadded(struct line line, char separator)
{
    while (line.end > line.start && line.end[-1] == separator)
        line.end--;
    return line;
}

static inline bool split(struct line line, char separator, struct line cells[COLUMNS],
                         int64_t *at_ns)
{
    char *time_end = memchr(line.start, separator, (size_t)(line.end - line.start));
    if (!time_end)
        return false;
    char *end = line.end;
    for (int column = TTL; column > KEY; column--) {
        cells[column].end = end;
        while (*--end != separator)
            continue;
        if (end == time_end)
            return false;
        cells[column].start = end + 1;
    }
    cells[KEY] = (struct line){time_end + 1, end};
    struct span time = bare((struct line){line.start, time_end});
    return formats_read_time(time.bytes, at_ns) == time.length && time.length;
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
static bool key_took_a_column(struct span key, struct line key_size, char separator)
{
    const char *last = memrchr(key.bytes, separator, key.length);
    size_t digits = last ? strspn(last + 1, "0123456789") : 0;
    return digits && last + 1 + digits == key.bytes + key.length &&
           g_ascii_strtoull(bare(key_size).bytes, NULL, 10) != key.length;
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
    struct span name = bare(cells[OPERATION]), key = bare(cells[KEY]);
    const struct operation *operation = find_operation(name);
    if (!operation)
        return fail_with(error, ERROR_INPUT,
                         "expected an operation such as get, set or delete in the last column but "
                         "one, not '%.*s'",
                         (int)MIN(name.length, 40), name.bytes);
    if (key_took_a_column(key, cells[KEY_SIZE], separator))
        return fail_with(error, ERROR_INPUT, "more than seven columns; write 1200, not 1,200");
    return recording_stamp(recording, at_ns, bare(cells[CLIENT]), error) &&
           recording_add(recording, operation->kind, key, error);
}
