/* shards.h: the reply to CLUSTER SHARDS, in any of redis-cli's formats. */
#pragma once
#include "sim/measured/transcript.h"

/* Whether this is the reply's first line. */
bool shards_recognises(const char *line);
/* Reads from that line to the end. Returns the nodes as lines of CLUSTER NODES, to free with
 * g_strfreev; or NULL on bad input. */
char **shards_read(struct transcript *lines, const char *first_line, GError **error);
