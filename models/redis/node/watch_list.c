#include "models/redis/node/watch_list.h"

#include "models/redis/node/pong_time.h"

enum { NOT_QUIET = PEER_SELF | PEER_UNLINKED | PEER_REFUSED | PEER_PINGED | PEER_HANDSHAKE };

struct search {
    uint32_t due;   /* A pong before this stamp calls for a ping. */
    int32_t margin; /* The least lead over `due` among the quiet peers. */
    int count;
};

/* Passes over a run of peers if all are quiet. The loop has no branch, so it is vectorised. */
static inline bool pass_over(const struct view *view, struct search *search, int first, int count)
{
    uint16_t flags = 0;
    int32_t margin = search->margin;
    for (int peer = first; peer < first + count; peer++) {
        flags |= view->flags[peer];
        margin = MIN(margin, pong_stamp_lead(view->pongs[peer], search->due));
    }
    if (flags & NOT_QUIET || margin < 0)
        return false;
    search->margin = margin;
    return true;
}

static inline void list_one_by_one(const struct view *view, struct search *search, int first,
                                   int end)
{
    for (int peer = first; peer < end; peer++) {
        if (pass_over(view, search, peer, 1) ||
            view->flags[peer] & (PEER_SELF | PEER_STRANGER | PEER_NO_ADDRESS))
            continue;
        view->cluster->watched[search->count++] = peer;
        __builtin_prefetch(&view->peers[peer]);
    }
}

struct watch_list watch_list_of(const struct view *view)
{
    const struct cluster *cluster = view->cluster;
    int64_t due_ms = view->now_ms - cluster->ping_interval_ms;
    struct search search = {.due = pong_stamp(due_ms), .margin = INT32_MAX};
    int first = 0;
    for (; first + GLANCE_PEERS <= cluster->node_count; first += GLANCE_PEERS)
        if (!pass_over(view, &search, first, GLANCE_PEERS))
            list_one_by_one(view, &search, first, first + GLANCE_PEERS);
    list_one_by_one(view, &search, first, cluster->node_count);
    int64_t oldest_ms = pong_stamp_ms(search.due + search.margin, due_ms);
    return (struct watch_list){cluster->watched, search.count,
                               oldest_ms + cluster->ping_interval_ms};
}
