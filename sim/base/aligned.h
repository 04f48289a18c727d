/* aligned.h: memory for hot arrays. It starts on a cache line, and a large block asks for huge
 * pages, without which each random access would also miss the address translation cache. */
#pragma once
#include <stddef.h>

enum { CACHE_LINE_BYTES = 64 };

/* Returns a block of `bytes` that begins with the first kept_bytes of `old`, which it frees. The
 * rest is not initialised. `old` may be NULL. Aborts if memory runs out. Release with free(). */
void *aligned_grow(void *old, size_t kept_bytes, size_t bytes);
/* As free, for a block whose size will be wanted again. Clearing fresh pages costs more than a
 * large system takes to clone. */
void aligned_recycle(void *block, size_t bytes);
/* For a large block from malloc that is used at random. */
void prefer_huge_pages(void *block, size_t bytes);
