/* text_file.h: reads a user's file, or pipe, without trusting it to end. */
#pragma once
#include "sim/base/error.h"

/* The contents with a NUL added, or NULL and an input error. Free it. */
char *text_file_read(const char *file, size_t limit_megabytes, size_t *length, GError **error);
