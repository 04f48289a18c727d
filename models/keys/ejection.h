/* ejection.h: a flag for each server that a client has given up on. NULL stands for none. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool is_ejected(const bool *ejected, size_t server)
{
    return ejected && ejected[server];
}

static inline size_t count_live(const bool *ejected, size_t count)
{
    uint16_t out = 0; /* Wide enough for any list, and narrow enough to add many at a time. */
    for (size_t server = 0; ejected && server < count; server++)
        out += ((const uint8_t *)ejected)[server];
    return count - out;
}
