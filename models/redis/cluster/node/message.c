#include "models/redis/cluster/node/message.h"

void message_store_init(struct message_store *store, uint32_t most_entries)
{
    store->pool_count = 0;
    for (uint32_t room = MESSAGE_LEAST_ENTRIES;; room *= 2) {
        store->pools[store->pool_count++] =
            (struct pool){.item_bytes = message_bytes(room), .used = 1};
        if (room >= most_entries)
            return;
    }
}

void message_store_copy(struct message_store *to, const struct message_store *from)
{
    for (int i = 0; i < from->pool_count; i++)
        pool_copy(&to->pools[i], &from->pools[i]);
}

void message_store_free(struct message_store *store)
{
    for (int i = 0; i < store->pool_count; i++)
        pool_free(&store->pools[i]);
}
