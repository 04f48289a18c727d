/* folder.h: room for a file that is about to be written. */
#pragma once
#include "sim/base/error.h"

/* Whether both names lead to one file that exists. */
bool is_same_file(const char *one, const char *other);

/* Makes the folders that lead to `file`, if they are missing. */
bool make_folder_for(const char *file, GError **error);
/* Replaces a file whole or not at all. A failure is an ERROR_ENVIRONMENT. */
bool write_whole_file(const char *path, const void *bytes, size_t length, GError **error);
