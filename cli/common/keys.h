/* keys.h: for the commands that print one line about each key. */
#pragma once
#include "sim/base/error.h"

typedef void key_printer(const char *key, size_t length, void *context);

/* Takes the operands or, if there are none, the lines of standard input. */
void print_for_each_key(char **operands, key_printer *print, void *context, GError **error);
