/* The input as a scenario. What follows a line that starts with "--set " is an override. */
#include "fuzz/harness.h"

void fuzz(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "\n--set ", -1);
    if (*parts)
        try_scenario(*parts, (const char *const *)parts + 1);
}
