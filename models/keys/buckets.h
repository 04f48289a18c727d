/* buckets.h: consistent hashes that know a server only by its place in the list. Adding a server
 * at the end moves keys to that server alone. Each returns a place below `count`. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* The jump hash (Lamping and Veach, 2014) of the key's XXH3, as in memcached's proxy. */
uint32_t bucket_by_jump(const char *key, size_t length, uint32_t count);
/* mcrouter's ch3. `count` is at most 16,384. */
uint32_t bucket_by_ch3(const char *key, size_t length, uint32_t count);
