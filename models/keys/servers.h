/* servers.h: a client's list of servers: their names, as "host:port", and which are ejected. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define DEFAULT_PORT_SUFFIX ":11211"

struct server_name {
    const char *host; /* Not terminated. */
    size_t host_length;
    const char *port_suffix; /* With its colon; the default if the text has none. */
};

/* The result points into `text`. */
static inline struct server_name server_name_split(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")])
        return (struct server_name){text, (size_t)(colon - text), colon};
    return (struct server_name){text, strlen(text), DEFAULT_PORT_SUFFIX};
}

/* `ejected` has a flag for each server that a client has given up on, or is NULL for none. */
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
