/* pattern.h: regular expressions on lines. A pattern is a literal, which is compiled once. Not for
 * threads. */
#pragma once
#include <stdbool.h>

/* The groups of the first match, from 0 for the whole; NULL if there is none. Free with g_strfreev.
 */
char **line_match(const char *pattern, const char *line);
bool line_matches(const char *pattern, const char *line);
/* The text with every match replaced. Free it. */
char *line_replace(const char *pattern, const char *text, const char *replacement);
