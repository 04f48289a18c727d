/* error.h: expected failures travel as GError; bugs abort through g_assert. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define CACHEQUAKE_ERROR (g_quark_from_static_string("cachequake"))

/* The codes are the program's exit statuses. */
enum error_code { ERROR_INPUT = 2, ERROR_ENVIRONMENT = 3 };

/* Sets *error and returns false, for `return fail_with(...)`. */
bool fail_with(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
