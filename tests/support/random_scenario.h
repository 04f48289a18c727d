/* random_scenario.h: small scenarios of both models, with every feature and kind of fault. Trouble
 * is common in them, so that --exact sees it too within a second. */
#pragma once
#include <stdint.h>

/* Scenario n is of the family n modulo FAMILIES. */
enum family { MEMCACHED_STEADY, REDIS_STEADY, MEMCACHED_TIMED, REDIS_TIMED, FAMILIES };

/* The YAML text, which follows from the number alone. The caller frees it. */
char *random_scenario(uint64_t number);
