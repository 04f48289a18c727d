#include "sim/base/folder.h"

#include <errno.h>

bool make_folder_for(const char *file, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file);
    return g_mkdir_with_parents(folder, 0777) == 0 ||
           fail_with(error, ERROR_ENVIRONMENT, "cannot make the folder %s: %s", folder,
                     g_strerror(errno));
}
