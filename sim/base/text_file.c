#include "sim/base/text_file.h"

#include <errno.h>

#include "sim/base/span.h"

enum { CHUNK_BYTES = 64 << 10 };

static _Thread_local GChecksum *watcher;

void text_file_watch(GChecksum *checksum)
{
    watcher = checksum;
}

static bool refuse_errno(const struct text_file *file, GError **error)
{
    return fail_with(error, ERROR_INPUT, "%s: %s", file->name, g_strerror(errno));
}

bool text_file_open(struct text_file *file, const char *name, GError **error)
{
    *file = (struct text_file){.name = g_strdup(name), .held = g_string_new("")};
    file->stream = fopen(name, "rb");
    return file->stream || refuse_errno(file, error);
}

void text_file_hold(struct text_file *file, const char *name, const char *text)
{
    *file = (struct text_file){.name = g_strdup(name), .held = g_string_new(text), .ended = true};
}

void text_file_close(struct text_file *file)
{
    if (watcher)
        g_checksum_update(watcher, (const guchar *)&file->checksum, sizeof file->checksum);
    if (file->stream)
        (void)fclose(file->stream);
    g_string_free(file->held, TRUE);
    g_free(file->name);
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

bool text_file_fill(struct text_file *file, size_t bytes, GError **error)
{
    while (!file->ended && file->held->len <= bytes) {
        size_t before = file->held->len;
        char *fresh = g_string_set_size(file->held, before + CHUNK_BYTES)->str + before;
        size_t count = fread(fresh, 1, CHUNK_BYTES, file->stream);
        g_string_truncate(file->held, before + count);
        file->checksum = checksum_with(file->checksum, (struct span){fresh, count});
        file->ended = count < CHUNK_BYTES;
    }
    return !file->stream || !ferror(file->stream) || refuse_errno(file, error);
}

bool text_file_load(struct text_file *file, size_t limit_megabytes, GError **error)
{
    if (!text_file_fill(file, limit_megabytes << 20, error))
        return false;
    return file->held->len <= limit_megabytes << 20 ||
           fail_with(error, ERROR_INPUT, "%s: larger than the limit of %zu MB for its kind",
                     file->name, limit_megabytes);
}

bool text_file_advance(struct text_file *file, const char *line, uint64_t number, GError **error)
{
    const size_t longest_bytes = (size_t)TEXT_FILE_LONGEST_LINE_MB << 20;
    size_t kept = g_string_erase(file->held, 0, line - file->held->str)->len;
    if (kept > longest_bytes)
        return fail_with(error, ERROR_INPUT,
                         "%s:%" G_GUINT64_FORMAT ": the line is longer than %d MB", file->name,
                         number, TEXT_FILE_LONGEST_LINE_MB);
    /* The caller searches the line from its start each time, so it must double. */
    return text_file_fill(file, MIN(2 * kept, longest_bytes), error);
}

char *text_file_start(const struct text_file *file)
{
    static const char mark[] = "\ufeff";
    return file->held->str + (g_str_has_prefix(file->held->str, mark) ? strlen(mark) : 0);
}

char text_file_line_end(const struct text_file *file)
{
    size_t feeds = 0, returns = 0;
    const char *text = file->held->str;
    for (size_t i = 0; i < MIN(file->held->len, (size_t)CHUNK_BYTES); i++) {
        feeds += text[i] == '\n';
        /* Before a control character, it is a part of CRLF or redraws a terminal's line. */
        returns += text[i] == '\r' && !g_ascii_iscntrl(text[i + 1]);
    }
    return returns > feeds ? '\r' : '\n';
}
