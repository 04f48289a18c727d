/* ejection.h: a flag for each server that a client has given up on. NULL stands for none. */
#pragma once
#include <stdbool.h>
#include <string.h>

static inline bool is_ejected(const bool *ejected, size_t server)
{
    return ejected && ejected[server];
}

/* The first ejected server from `server` on, or `count` if there is none. */
static inline size_t next_ejected(const bool *ejected, size_t server, size_t count)
{
    const bool *found = memchr(ejected + server, true, count - server);
    return found ? (size_t)(found - ejected) : count;
}

static inline size_t count_live(const bool *ejected, size_t count)
{
    size_t live = count;
    for (size_t server = 0; ejected && (server = next_ejected(ejected, server, count)) < count;
         server++)
        live--;
    return live;
}
