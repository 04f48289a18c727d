/* transcript.h: a tool's output, line by line, however it was saved or pasted. */
#pragma once
#include "sim/base/pattern.h"
#include "sim/base/text_file.h"

/* A small file is held whole. Of a log only this much is, until transcript_stream. */
enum { TRANSCRIPT_HEAD_MB = 16 };

struct transcript {
    struct text_file file;
    const char *next;
    /* Of the line last given, from 1, as an editor counts. A CR always parts the text, but among
     * LFs it only redraws a terminal's line, and what follows has the same number. */
    size_t number;
    char ending;    /* LF or CR. */
    bool continues; /* The next text has the same number. */
    GString *line;
    bool streams;
    GError *failure;
};

/* Opens a file that fits in the head; or `text` under its name, if that is not NULL. Close it
 * whether that succeeds or not. */
bool transcript_open(struct transcript *lines, const char *file, const char *text, GError **error);
/* The same for a file of any size. */
bool transcript_open_log(struct transcript *lines, const char *file, GError **error);
/* Lets the lines go on past the head. There is no rewinding after this. */
void transcript_stream(struct transcript *lines);
/* A failure to read on looks like the end. Then this returns false, and replaces any error. */
bool transcript_close(struct transcript *lines, GError **error);
/* In place of the lines: all the text, as valid UTF-8 without colour codes, or NULL past the limit.
 * Free it. */
char *transcript_whole(struct transcript *lines, size_t limit_megabytes, GError **error);
/* Rewinds, and passes over a title: the few lines above the first that looks like the tool's own,
 * even damaged. Returns a remark that names them, or NULL if there are none. Free it. */
char *transcript_pass_title(struct transcript *lines, bool (*looks_own)(const char *line));
/* The next line as a terminal would show it, without the space around it; "" past the end. It
 * lasts until the next call. */
const char *transcript_next_verbatim(struct transcript *lines);
/* The same, but passing over empty lines, prompts, code fences and # comments; NULL at the end. */
const char *transcript_next_filled(struct transcript *lines);
/* Passes quickly over lines that begin with the first `length` bytes of the line last given,
 * stopping short of the last two of them, since the very last may be cut short. */
void transcript_skip_alike(struct transcript *lines, size_t length);
/* An input error at the line last given. The line is never quoted, since it may hold a password. */
bool transcript_refuse(const struct transcript *lines, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The start of the line after this one, which may end in LF, CRLF or CR. */
const char *line_after(const char *line);
