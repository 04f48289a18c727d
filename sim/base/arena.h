/* arena.h: a scenario's memory, freed all at once. */
#pragma once
#include <glib.h>

static inline GPtrArray *arena_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static inline void *arena_keep(GPtrArray *arena, void *memory)
{
    g_ptr_array_add(arena, memory);
    return memory;
}

/* Zeroed. */
static inline void *arena_allocate(GPtrArray *arena, size_t count, size_t item_bytes)
{
    return arena_keep(arena, g_malloc0_n(count, item_bytes));
}

/* Takes an array's items, leaving it empty, and ends them with NULL. */
static inline void *arena_keep_list(GPtrArray *arena, GPtrArray *items)
{
    g_ptr_array_add(items, NULL);
    return arena_keep(arena, g_ptr_array_steal(items, NULL));
}

#define arena_printf(arena, ...) ((char *)arena_keep(arena, g_strdup_printf(__VA_ARGS__)))
