/* vectors.h: tab-separated test vectors. */
#pragma once
#include <glib.h>

/* The rows after the header of a file under tests/data, each a `char **` of its fields. */
GPtrArray *vectors_read(const char *name);
guint64 vectors_number(const char *field);
