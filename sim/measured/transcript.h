/* transcript.h: a tool's output, line by line, however it was saved or pasted. */
#pragma once
#include "sim/base/error.h"

struct transcript {
    char *file;
    char *text; /* All of it, as valid UTF-8 without a byte-order mark. */
    const char *next;
    size_t number; /* Of the line last given, from 1. */
    GString *line;
};

bool transcript_open(struct transcript *lines, const char *file, GError **error);
void transcript_close(struct transcript *lines); /* Accepts a zeroed one. */
void transcript_rewind(struct transcript *lines);
/* Rewinds, and passes over a title: the few lines above the first that looks like the tool's own,
 * even damaged. Returns a remark that names them, or NULL if there are none. Free it. */
char *transcript_pass_title(struct transcript *lines, bool (*looks_own)(const char *line));
/* The next line as a terminal would show it, without the space around it; "" past the end. It
 * lasts until the next call. */
const char *transcript_next_verbatim(struct transcript *lines);
/* The same, but passing over empty lines, prompts, code fences and # comments; NULL at the end. */
const char *transcript_next_filled(struct transcript *lines);
/* An input error at the line last given. The line is never quoted, since it may hold a password. */
bool transcript_refuse(const struct transcript *lines, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The start of the line after this one, which may end in LF, CRLF or CR. */
const char *line_after(const char *line);

/* The groups of the first match, from 0 for the whole; NULL if there is none. Free with g_strfreev.
 * The pattern is a literal, which is compiled once. Not for threads. */
char **line_match(const char *pattern, const char *line);
bool line_matches(const char *pattern, const char *line);
