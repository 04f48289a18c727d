#include "models/redis/cluster/node/watch_list.h"

#include "models/redis/cluster/node/pong_time.h"

enum { NOT_QUIET = PEER_SELF | PEER_UNLINKED | PEER_REFUSED | PEER_PINGED | PEER_HANDSHAKE };

enum { HORIZON_MS = 2000 }; /* Some tick runs in every second, so a later deadline can wait. */

struct search {
    uint32_t due;   /* A pong before this stamp calls for a ping. */
    int32_t margin; /* The least lead over `due` among the quiet peers. */
    int count;
};

/* Whether a run of peers would change nothing. The loop has no branch, so it is vectorised. */
static bool can_pass_over(const struct view *view, const struct search *search, int first)
{
    uint16_t flags = 0;
    int32_t leads = 0;
    for (int peer = first; peer < first + GLANCE_PEERS; peer++) {
        flags |= view->flags[peer];
        leads |= pong_stamp_lead(view->pongs[peer], search->due + search->margin);
    }
    return !(flags & NOT_QUIET) && leads >= 0;
}

static inline void list_one_by_one(const struct view *view, struct search *search, int first,
                                   int end)
{
    for (int peer = first; peer < end; peer++) {
        int32_t lead = pong_stamp_lead(view->pongs[peer], search->due);
        if (!(view->flags[peer] & NOT_QUIET) && lead >= 0) {
            search->margin = MIN(search->margin, lead);
        } else if (!(view->flags[peer] & (PEER_SELF | PEER_STRANGER | PEER_NO_ADDRESS))) {
            view->cluster->watched[search->count++] = peer;
            __builtin_prefetch(&view->peers[peer]);
        }
    }
}

struct watch_list watch_list_of(const struct view *view)
{
    const struct cluster *cluster = view->cluster;
    int64_t due_ms = view->now_ms - view->config->ping_interval_ms;
    struct search search = {.due = pong_stamp(due_ms), .margin = pong_stamp(HORIZON_MS)};
    int first = 0;
    for (; first + GLANCE_PEERS <= cluster->node_count; first += GLANCE_PEERS)
        if (!can_pass_over(view, &search, first))
            list_one_by_one(view, &search, first, first + GLANCE_PEERS);
    list_one_by_one(view, &search, first, cluster->node_count);
    int64_t oldest_ms = pong_stamp_ms(search.due + search.margin, due_ms);
    return (struct watch_list){cluster->watched, search.count,
                               oldest_ms + view->config->ping_interval_ms};
}
