/* call_list.c: calls that wait for a step, in the order that they came, and may be woken sooner. */
#include "models/redis/clients/state.h"

static struct listed_call *item_at(const struct call_list *list, guint place)
{
    return &g_array_index(list->items, struct listed_call, place);
}

static bool still_waits(const struct application *application, struct deferral deferral)
{
    const struct call *call = POOL_AT(&application->calls, struct call, deferral.record);
    return call->waiting && call->step == deferral.step;
}

const struct listed_call *call_list_first(const struct application *application,
                                          struct call_list *list)
{
    for (; list->items && list->first < list->items->len; list->first++)
        if (still_waits(application, item_at(list, list->first)->deferral))
            return item_at(list, list->first);
    return NULL;
}

const struct listed_call *call_list_last(const struct application *application,
                                         struct call_list *list)
{
    for (; list->items && list->first < list->items->len;
         g_array_set_size(list->items, list->items->len - 1))
        if (still_waits(application, item_at(list, list->items->len - 1)->deferral))
            return item_at(list, list->items->len - 1);
    return NULL;
}

void call_list_add(const struct application *application, struct call_list *list,
                   struct deferral deferral)
{
    if (!list->items)
        list->items = g_array_new(FALSE, FALSE, sizeof(struct listed_call));
    call_list_first(application, list);
    if (list->first > list->items->len / 2) { /* So that each is moved about once. */
        g_array_remove_range(list->items, 0, list->first);
        list->first = 0;
    }
    struct listed_call listed = {deferral, application->world->now_ns};
    g_array_append_val(list->items, listed);
}

bool call_list_take(struct application *application, struct call_list *list, struct call *call)
{
    const struct listed_call *listed = call_list_first(application, list);
    if (!listed)
        return false;
    *call = call_wake(application, listed->deferral);
    return true;
}

struct call_list call_list_copy(struct call_list list)
{
    return (struct call_list){list.items ? g_array_copy(list.items) : NULL, list.first};
}

void call_list_clear(struct call_list *list)
{
    g_clear_pointer(&list->items, g_array_unref);
    list->first = 0;
}
