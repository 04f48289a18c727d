/* ejection.h: a flag for each server that a client has given up on. NULL stands for none. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

static inline bool is_ejected(const bool *ejected, size_t server)
{
    return ejected && ejected[server];
}

static inline size_t count_live(const bool *ejected, size_t count)
{
    size_t live = count;
    for (size_t server = 0; ejected && server < count; server++)
        live -= ejected[server];
    return live;
}
