#include "sim/world/pool.h"

#include <glib.h>
#include <string.h>

void pool_reserve(struct pool *pool, uint32_t capacity)
{
    if (capacity <= pool->capacity)
        return;
    pool->items = g_realloc_n(pool->items, capacity, pool->item_bytes);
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
    g_free(pool->items);
}
