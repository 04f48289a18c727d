/* http.h: GET requests, by libcurl. It is loaded on first use, since linking it would nearly triple
 * the time that every other command takes to start. */
#pragma once
#include "sim/base/error.h"

struct http_request {
    const char *url;
    const char *shown_as;            /* In messages, in place of a URL that may hold a password. */
    const char *token, *authorities; /* A bearer token, and a file of certificates; may be NULL. */
    size_t most_megabytes;
};

/* Appends the body, whatever the status. It follows no redirect, so the token goes nowhere else. */
bool http_get(const struct http_request *request, long *status, GString *body, GError **error);
