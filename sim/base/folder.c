#include "sim/base/folder.h"

#include <errno.h>
#include <glib/gstdio.h>

bool make_folder_for(const char *file, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file);
    return g_mkdir_with_parents(folder, 0777) == 0 ||
           fail_with(error, ERROR_ENVIRONMENT, "cannot make the folder %s: %s", folder,
                     g_strerror(errno));
}

bool write_whole_file(const char *path, const void *bytes, size_t length, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(path, bytes, (gssize)length, &cause) ||
           fail_with(error, ERROR_ENVIRONMENT, "cannot write %s: %s", path, cause->message);
}

bool is_same_file(const char *one, const char *other)
{
    GStatBuf first, second;
    return g_stat(one, &first) == 0 && g_stat(other, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
