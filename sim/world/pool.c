#include "sim/world/pool.h"

#include <glib.h>
#include <string.h>

#include "sim/base/aligned.h"

void pool_reserve(struct pool *pool, uint32_t capacity)
{
    if (capacity <= pool->capacity)
        return;
    size_t item_bytes = pool->item_bytes;
    pool->items = aligned_grow(pool->items, MIN(pool->used, pool->capacity) * item_bytes,
                               capacity * item_bytes);
    pool->capacity = capacity;
}

void pool_copy(struct pool *to, const struct pool *from)
{
    g_assert(to->item_bytes == from->item_bytes);
    if (from->items) {
        pool_reserve(to, from->used);
        memcpy(to->items, from->items, (size_t)from->used * from->item_bytes);
    }
    to->used = from->used;
    to->first_free = from->first_free;
}

void pool_free(struct pool *pool)
{
    aligned_recycle(pool->items, (size_t)pool->capacity * pool->item_bytes);
}
