#include "sim/base/aligned.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* Large blocks that are no longer in use, the oldest first. */
struct spare {
    void *block;
    size_t bytes;
};
static GArray *spares;
G_LOCK_DEFINE_STATIC(spares);

void aligned_recycle(void *block, size_t bytes)
{
    if (bytes < HUGE_PAGE_BYTES) {
        free(block);
        return;
    }
    G_LOCK(spares);
    spares = spares ? spares : g_array_new(FALSE, FALSE, sizeof(struct spare));
    g_array_append_vals(spares, &(struct spare){block, bytes}, 1);
    G_UNLOCK(spares);
}

/* If none fits, it frees as much as is wanted, so that spares never raise the peak. */
static void *take_spare(size_t bytes)
{
    void *block = NULL;
    G_LOCK(spares);
    for (guint i = 0; spares && i < spares->len && !block; i++)
        if (g_array_index(spares, struct spare, i).bytes == bytes) {
            block = g_array_index(spares, struct spare, i).block;
            g_array_remove_index(spares, i);
        }
    for (size_t freed = 0; !block && spares && spares->len && freed < bytes;
         g_array_remove_index(spares, 0)) {
        free(g_array_index(spares, struct spare, 0).block);
        freed += g_array_index(spares, struct spare, 0).bytes;
    }
    G_UNLOCK(spares);
    return block;
}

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
    void *block = bytes < HUGE_PAGE_BYTES ? NULL : take_spare(bytes);
    if (!block && posix_memalign(&block, alignment, bytes) != 0)
        g_error("failed to allocate %zu bytes", bytes);
    prefer_huge_pages(block, bytes);
    if (old)
        memcpy(block, old, kept_bytes);
    free(old);
    return block;
}
