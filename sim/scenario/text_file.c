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
    g_autofree char *text = g_malloc(limit_bytes + 1);
    *length = fread(text, 1, limit_bytes + 1, stream);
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
    text[*length] = '\0';
    return g_steal_pointer(&text);
}
