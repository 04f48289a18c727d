/* pool.h: equal-sized records named by index, so that a copy needs no pointers mended.
 * Index 0 is never given out and means "none". Taking a record may move all of them. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct pool {
    void *items;
    uint32_t item_bytes; /* At least 4: a free record's first four bytes link it to the next. */
    uint32_t used, capacity, first_free;
};

#define POOL_OF(type) ((struct pool){.item_bytes = sizeof(type), .used = 1})
#define POOL_AT(pool, type, index) ((type *)(pool)->items + (index))

void pool_reserve(struct pool *pool, uint32_t capacity);
void pool_copy(struct pool *to, const struct pool *from);
void pool_free(struct pool *pool);

/* Gives back every record. */
static inline void pool_clear(struct pool *pool)
{
    pool->used = 1;
    pool->first_free = 0;
}

/* The record's contents are undefined. */
static inline uint32_t pool_take(struct pool *pool)
{
    uint32_t index = pool->first_free;
    if (index) {
        pool->first_free = *(uint32_t *)((char *)pool->items + (size_t)index * pool->item_bytes);
        return index;
    }
    if (pool->used >= pool->capacity)
        pool_reserve(pool, 2 * pool->used);
    return pool->used++;
}

static inline void pool_give_back(struct pool *pool, uint32_t index)
{
    *(uint32_t *)((char *)pool->items + (size_t)index * pool->item_bytes) = pool->first_free;
    pool->first_free = index;
}
