/* folder.h: room for a file that is about to be written. */
#pragma once
#include "sim/base/error.h"

/* Makes the folders that lead to `file`, if they are missing. */
bool make_folder_for(const char *file, GError **error);
