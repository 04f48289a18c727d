#include "sim/scenario/text_file.h"

#include <errno.h>
#include <stdio.h>

char *text_file_read(const char *file, size_t limit_megabytes, size_t *length, GError **error)
{
    FILE *stream = fopen(file, "rb");
    if (!stream) {
        fail_with(error, ERROR_INPUT, "%s: %s", file, g_strerror(errno));
        return NULL;
    }
    size_t limit_bytes = limit_megabytes << 20;
    g_autoptr(GString) text = g_string_new("");
    while (text->len <= limit_bytes && !feof(stream) && !ferror(stream)) {
        char block[1 << 16];
        g_string_append_len(text, block, (gssize)fread(block, 1, sizeof block, stream));
    }
    *length = text->len;
    int failure = ferror(stream) ? errno : 0;
    (void)fclose(stream);
    if (failure) {
        fail_with(error, ERROR_INPUT, "%s: %s", file, g_strerror(failure));
        return NULL;
    }
    if (*length > limit_bytes) {
        fail_with(error, ERROR_INPUT, "%s: larger than the limit of %zu MB", file, limit_megabytes);
        return NULL;
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}
