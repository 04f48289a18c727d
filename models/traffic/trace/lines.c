#include "models/traffic/trace/lines.h"

#include <errno.h>
#include <string.h>

#include "models/traffic/trace/span.h"

/* MONITOR prints whole values, so its lines can be long. */
enum { CHUNK_BYTES = 128 << 10, LONGEST_LINE_MB = 64 };
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct lines lines_open(FILE *stream)
{
    return (struct lines){.stream = stream, .buffer = g_malloc(1)};
}

void lines_close(struct lines *lines)
{
    (void)fclose(lines->stream);
    g_free(lines->buffer);
}

/* SHA-256 would take longer than the parsing. The lanes' multiplications overlap. */
static uint64_t checksum_with(uint64_t checksum, struct span chunk)
{
    enum { LANES = 4, ROW_BYTES = LANES * WORD_BYTES };
    uint64_t lanes[LANES] = {checksum, chunk.length};
    for (; chunk.length >= ROW_BYTES; chunk.bytes += ROW_BYTES, chunk.length -= ROW_BYTES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] = hash_fold(lanes[lane] ^ span_word(chunk, lane * WORD_BYTES));
    return span_hash((struct span){(const char *)lanes, sizeof lanes}) + span_hash(chunk);
}

/* Adds to the unfinished line, and ends the last one if the file does not. */
static bool read_more(struct lines *lines, GError **error)
{
    if (feof(lines->stream))
        return false;
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;
    if (lines->end >= LONGEST_LINE_MB << 20)
        return fail_with(error, ERROR_INPUT, "the line is longer than %d MB", LONGEST_LINE_MB);
    size_t wanted = MAX(CHUNK_BYTES, lines->end);
    lines->buffer = g_realloc(lines->buffer, 2 * wanted + 1);
    char *fresh = lines->buffer + lines->end;
    size_t count = fread(fresh, 1, wanted, lines->stream);
    if (ferror(lines->stream))
        return fail_with(error, ERROR_INPUT, "%s", g_strerror(errno));
    if (memchr(fresh, '\0', count))
        return fail_with(error, ERROR_INPUT,
                         "this is not plain text; decompress the file, or save it as UTF-8");
    lines->checksum = checksum_with(lines->checksum, (struct span){fresh, count});
    lines->end += count;
    if (feof(lines->stream))
        lines->buffer[lines->end++] = '\n';
    return true;
}

static struct line trimmed(char *start, char *end)
{
    while (start < end && g_ascii_isspace(end[-1]))
        end--;
    *end = '\0';
    while (g_ascii_isspace(*start))
        start++;
    return (struct line){start, end};
}

bool lines_next(struct lines *lines, struct line *line, GError **error)
{
    do {
        lines->number++;
        char *end;
        while (!(end = memchr(lines->buffer + lines->start, '\n', lines->end - lines->start)))
            if (!read_more(lines, error))
                return false;
        *line = trimmed(lines->buffer + lines->start, end);
        if (lines->number == 1 && g_str_has_prefix(line->start, BYTE_ORDER_MARK))
            *line = trimmed(line->start + strlen(BYTE_ORDER_MARK), line->end);
        lines->start = (size_t)(end + 1 - lines->buffer);
    } while (line->start == line->end);
    return true;
}
