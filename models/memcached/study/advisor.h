/* advisor.h: what memcached adds to `tune`: each client library's names for its settings. */
#pragma once
#include "sim/tune/advisor.h"

extern const struct advisor memcached_advisor;
