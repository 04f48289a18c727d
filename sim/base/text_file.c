#include "sim/base/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static _Thread_local GChecksum *watcher;

void text_file_watch(GChecksum *checksum)
{
    watcher = checksum;
}

/* Spares the memory and time of reading up to the limit, except from a pipe. */
static bool is_known_to_exceed(FILE *stream, size_t limit_bytes)
{
    struct stat status;
    return fstat(fileno(stream), &status) == 0 && (size_t)status.st_size > limit_bytes;
}

char *text_file_read(const char *file, size_t limit_megabytes, size_t *length, GError **error)
{
    FILE *stream = fopen(file, "rb");
    if (!stream) {
        fail_with(error, ERROR_INPUT, "%s: %s", file, g_strerror(errno));
        return NULL;
    }
    size_t limit_bytes = limit_megabytes << 20;
    g_autoptr(GString) text = g_string_new("");
    bool too_large = is_known_to_exceed(stream, limit_bytes);
    while (!too_large && !feof(stream) && !ferror(stream)) {
        char block[1 << 16];
        g_string_append_len(text, block, (gssize)fread(block, 1, sizeof block, stream));
        too_large = text->len > limit_bytes;
    }
    *length = text->len;
    int failure = ferror(stream) ? errno : 0;
    (void)fclose(stream);
    if (failure) {
        fail_with(error, ERROR_INPUT, "%s: %s", file, g_strerror(failure));
        return NULL;
    }
    if (too_large) {
        fail_with(error, ERROR_INPUT, "%s: larger than the limit of %zu MB", file, limit_megabytes);
        return NULL;
    }
    if (watcher)
        g_checksum_update(watcher, (const guchar *)text->str, (gssize)text->len + 1);
    return g_string_free(g_steal_pointer(&text), FALSE);
}
