#include "sim/base/aligned.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE_BYTES = 64, HUGE_PAGE_BYTES = 2 << 20 };

void *aligned_grow(void *old, size_t kept_bytes, size_t bytes)
{
    size_t alignment = bytes < HUGE_PAGE_BYTES ? CACHE_LINE_BYTES : HUGE_PAGE_BYTES;
    void *block;
    if (posix_memalign(&block, alignment, bytes) != 0)
        g_error("failed to allocate %zu bytes", bytes);
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE_BYTES)
        madvise(block, bytes, MADV_HUGEPAGE);
#endif
    if (old)
        memcpy(block, old, kept_bytes);
    free(old);
    return block;
}
