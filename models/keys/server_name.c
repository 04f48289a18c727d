#include "models/keys/server_name.h"

#include <string.h>

struct server_name server_name_split(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")])
        return (struct server_name){text, (size_t)(colon - text), colon};
    return (struct server_name){text, strlen(text), DEFAULT_PORT_SUFFIX};
}
