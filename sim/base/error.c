#include "sim/base/error.h"

bool fail_with(GError **error, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(CACHEQUAKE_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}
