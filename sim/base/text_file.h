/* text_file.h: reads a user's file, or pipe, without trusting it to end. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "sim/base/error.h"

/* MONITOR prints whole values, and redis-cli on a terminal a whole window, on one line. */
enum { TEXT_FILE_LONGEST_LINE_MB = 64 };

struct text_file {
    char *name;
    FILE *stream;
    GString *held; /* What has been read and not yet dropped. */
    bool ended;
    uint64_t checksum; /* Of all that was read. */
};

/* Every failure is an input error. Close the file whether it opens or not. */
bool text_file_open(struct text_file *file, const char *name, GError **error);
/* In place of that: a text that reads as a file of this name would. */
void text_file_hold(struct text_file *file, const char *name, const char *text);
void text_file_close(struct text_file *file);
/* Reads on until the file ends or more than that is held. */
bool text_file_fill(struct text_file *file, size_t bytes, GError **error);
/* Reads to the end, unless that would hold more than the limit. */
bool text_file_load(struct text_file *file, size_t limit_megabytes, GError **error);
/* Drops what precedes an unfinished line, which has that number, and reads more. */
bool text_file_advance(struct text_file *file, const char *line, uint64_t number, GError **error);
/* Past any byte order mark, before anything is dropped. */
char *text_file_start(const struct text_file *file);
/* What ends its lines: LF, or CR if that is commoner in what is held. */
char text_file_line_end(const struct text_file *file);

/* From now on, adds each file that this thread closes to the checksum; NULL stops that. It sees
 * what opening the names again could not: pipes, and files that other files include. */
void text_file_watch(GChecksum *checksum);
