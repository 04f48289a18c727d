#include "sim/base/aligned.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

void prefer_huge_pages(G_GNUC_UNUSED void *block, G_GNUC_UNUSED size_t bytes)
{
#ifdef MADV_HUGEPAGE
    /* From the start of its page, so that the mapping stays whole and realloc need not copy it. */
    size_t lead_bytes = (uintptr_t)block % (size_t)getpagesize();
    if (bytes >= HUGE_PAGE_BYTES)
        madvise((char *)block - lead_bytes, lead_bytes + bytes, MADV_HUGEPAGE);
#endif
}

void *aligned_grow(void *old, size_t kept_bytes, size_t bytes)
{
    size_t alignment = bytes < HUGE_PAGE_BYTES ? CACHE_LINE_BYTES : HUGE_PAGE_BYTES;
    void *block;
    if (posix_memalign(&block, alignment, bytes) != 0)
        g_error("failed to allocate %zu bytes", bytes);
    prefer_huge_pages(block, bytes);
    if (old)
        memcpy(block, old, kept_bytes);
    free(old);
    return block;
}
