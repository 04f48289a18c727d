/* lines.h: the lines of a file or pipe of any size, in bounded memory. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "sim/base/error.h"

struct lines {
    FILE *stream;
    char *buffer;
    size_t start, end;
    uint64_t number;   /* Of the latest line, from 1. */
    uint64_t checksum; /* Of all that was read. */
};

/* Without the space around it, and followed by a NUL. The caller may write over it. */
struct line {
    char *start, *end;
};

/* Takes over the stream. */
struct lines lines_open(FILE *stream);
void lines_close(struct lines *lines);
/* The next line that is not blank, valid until the next call. False at the end or on an error. */
bool lines_next(struct lines *lines, struct line *line, GError **error);
