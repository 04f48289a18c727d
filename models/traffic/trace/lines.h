/* lines.h: a trace's lines, untouched and in place. A transcript tidies its own, which costs time.
 */
#pragma once
#include "sim/base/text_file.h"

struct lines {
    struct text_file file;
    char *next;      /* NULL before the first line. */
    char ending;     /* LF or CR. */
    uint64_t number; /* Of the latest line, from 1. */
};

/* Without the space around it, and followed by a NUL. The caller may write over it. */
struct line {
    char *start, *end;
};

/* The next line that is not blank, valid until the next call. Its start is NULL at the end or on an
 * error. */
struct line lines_next(struct lines *lines, GError **error);
