/* text_file.h: reads a user's file, or pipe, without trusting it to end. */
#pragma once
#include "sim/base/error.h"

/* The contents with a NUL added, or NULL and an input error. Free it. */
char *text_file_read(const char *file, size_t limit_megabytes, size_t *length, GError **error);
/* From now on, adds each file that this thread reads to the checksum; NULL stops that. It sees what
 * opening the names again could not: pipes, and files that other files include. */
void text_file_watch(GChecksum *checksum);
