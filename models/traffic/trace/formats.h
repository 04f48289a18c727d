/* formats.h: the three forms in which a trace is written. */
#pragma once
#include "models/traffic/trace/lines.h"
#include "models/traffic/trace/recording.h"

/* Records every line, and settles the trace's format if that is TRACE_AUTO. */
bool formats_read(struct lines *lines, struct recording *recording, GError **error);

/* Reads seconds, with any fraction, and returns their length; 0 if there is no such number. */
size_t formats_read_time(const char *text, int64_t *at_ns);

/* The separator if the line is shaped like a request in Twitter's format, or else 0. */
char twitter_separator(struct line line);
bool twitter_record(struct line line, char separator, struct recording *recording, GError **error);

bool monitor_recognises(struct line line);
/* The table of commands for monitor_record. Unref it. */
GHashTable *monitor_commands_new(void);
bool monitor_record(struct line line, GHashTable *commands, struct recording *recording,
                    GError **error);
