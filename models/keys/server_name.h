/* server_name.h: a server's name as "host:port". */
#pragma once
#include <stddef.h>

#define DEFAULT_PORT_SUFFIX ":11211"

struct server_name {
    const char *host; /* Not terminated. */
    size_t host_length;
    const char *port_suffix; /* With its colon; the default if the text has none. */
};

/* The result points into `text`. */
struct server_name server_name_split(const char *text);
