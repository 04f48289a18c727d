/* The input as a scenario. */
#include "fuzz/harness.h"

void fuzz(const char *text)
{
    try_scenario(text);
}
