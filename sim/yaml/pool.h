/* pool.h: a scenario's memory, freed all at once. */
#pragma once
#include <glib.h>

static inline GPtrArray *pool_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static inline void *pool_keep(GPtrArray *pool, void *memory)
{
    g_ptr_array_add(pool, memory);
    return memory;
}

/* Zeroed. */
static inline void *pool_allocate(GPtrArray *pool, size_t count, size_t item_bytes)
{
    return pool_keep(pool, g_malloc0_n(count, item_bytes));
}

/* Takes an array's items, leaving it empty, and ends them with NULL. */
static inline void *pool_keep_list(GPtrArray *pool, GPtrArray *items)
{
    g_ptr_array_add(items, NULL);
    return pool_keep(pool, g_ptr_array_steal(items, NULL));
}

#define pool_printf(pool, ...) ((char *)pool_keep(pool, g_strdup_printf(__VA_ARGS__)))
