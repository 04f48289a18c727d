/* request.h: the kinds and limits of requests, whether they are recorded or drawn. */
#pragma once

enum request_kind { REQUEST_GET, REQUEST_SET, REQUEST_DELETE };

enum trace_format { TRACE_AUTO, TRACE_KEYS, TRACE_TWITTER, TRACE_MONITOR };
enum { MOST_KEYS = 100000000 };
enum { KEY_NAME_BYTES = 250 }; /* memcached's limit */
