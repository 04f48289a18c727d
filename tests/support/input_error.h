/* input_error.h: checks what a refusal tells the user. */
#pragma once
#include <string.h>

#include "sim/base/error.h"
#include "tests/support/check.h"

static inline void assert_input_error(const GError *error, const char *part)
{
    const char *message = error ? error->message : "no error";
    if (!strstr(message, part))
        fail_msg("\"%s\" lacks \"%s\"", message, part);
    assert_true(g_error_matches(error, CACHEQUAKE_ERROR, ERROR_INPUT));
}
