#include "sim/base/shared.h"

struct holding {
    char *identity;
    void *thing;
    GDestroyNotify free_thing;
    unsigned users;
};

static GHashTable *by_identity, *by_thing;

void *shared_find(const char *identity)
{
    struct holding *holding = by_identity ? g_hash_table_lookup(by_identity, identity) : NULL;
    if (!holding)
        return NULL;
    holding->users++;
    return holding->thing;
}

void *shared_add(const char *identity, void *thing, GDestroyNotify free_thing)
{
    if (!by_identity) {
        by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        by_thing = g_hash_table_new(NULL, NULL);
    }
    struct holding *holding = g_new(struct holding, 1);
    *holding = (struct holding){g_strdup(identity), thing, free_thing, 1};
    g_hash_table_insert(by_identity, holding->identity, holding);
    g_hash_table_insert(by_thing, thing, holding);
    return thing;
}

void shared_release(const void *thing)
{
    struct holding *holding = thing ? g_hash_table_lookup(by_thing, thing) : NULL;
    if (!holding || --holding->users > 0)
        return;
    g_hash_table_remove(by_thing, thing);
    holding->free_thing(holding->thing);
    g_hash_table_remove(by_identity, holding->identity);
}
