/* pong_time.h: when a node last knew a peer to be answering.
 * Gossip cuts these times to whole seconds (R24) for every entry that it reads, so they are kept as
 * *stamps*: the seconds, above ten bits of milliseconds. Stamps are in the order of their times,
 * and wrap round every 48 days, so only their differences mean anything.
 *
 * Gossip and ticks go through whole rows of these, so each peer also has a *code* of one byte, with
 * which a large cluster stays in the cache. A peer is *plain* if its pong is from the last minute
 * or two, and nothing else is going on with it. Its code is then twice the seconds since the node's
 * origin, plus 1 if there are milliseconds too. An even one overrides the stamp, so that gossip
 * need only raise the code. */
#pragma once
#include "models/redis/cluster/node/state.h"

enum { STAMP_MS_BITS = 10, STAMP_MS_MASK = (1 << STAMP_MS_BITS) - 1 };
/* The codes of the peers that are not plain, which a tick looks at always and never. */
enum { CODE_WATCHED = 0, CODE_UNWATCHED = UINT8_MAX };
/* Fills up a row. It is plain and in the future, so no search finds it. */
enum { CODE_SPARE = CODE_UNWATCHED - 1 };
/* A node moves its origin so as to keep the code of the present between these. */
enum { LEAST_PRESENT_CODE = 180, MOST_PRESENT_CODE = 246 };

static inline uint64_t pong_stamp(uint64_t at_ms)
{
    return at_ms / MS_PER_S << STAMP_MS_BITS | at_ms % MS_PER_S;
}

/* Above 0 if the first is the later. */
static inline int32_t pong_stamp_lead(uint32_t stamp, uint32_t other)
{
    return (int32_t)(stamp - other);
}

/* The time of a stamp, taking it to be within 24 days of near_ms. */
static inline int64_t pong_stamp_ms(uint32_t stamp, int64_t near_ms)
{
    uint64_t near = pong_stamp(near_ms), whole = near + pong_stamp_lead(stamp, near);
    return (whole >> STAMP_MS_BITS) * MS_PER_S + (whole & STAMP_MS_MASK);
}

/* The even code of a stamp's second, which may lie outside a byte. */
static inline int pong_code_since(uint32_t origin, uint32_t stamp)
{
    return 2 * (pong_stamp_lead(stamp, origin) >> STAMP_MS_BITS);
}

/* The stamp of a code's whole second. */
static inline uint32_t pong_code_stamp(uint32_t origin, uint8_t code)
{
    return origin + (code / 2 << STAMP_MS_BITS);
}

static inline bool pong_code_is_plain(uint8_t code)
{
    return code != CODE_WATCHED && code != CODE_UNWATCHED;
}

static inline uint32_t pong_of(const struct view *view, int peer)
{
    uint8_t code = view->codes[peer];
    /* Which of the two holds it follows no pattern, so there is no branch. */
    bool in_stamp = (code % 2) | (code == CODE_WATCHED);
    const uint32_t *bases[] = {&view->node->pong_origin, &view->pongs[peer]};
    return *bases[in_stamp] + ((code / 2 << STAMP_MS_BITS) & (in_stamp - 1));
}

/* For tests of PEER_EVENTFUL and PEER_UNWATCHED. A plain peer's flags are seldom in the cache. */
static inline uint16_t view_events(const struct view *view, int peer)
{
    return pong_code_is_plain(view->codes[peer]) ? 0 : view->flags[peer];
}

static inline void pong_set(const struct view *view, int peer, uint32_t stamp)
{
    unsigned code =
        pong_code_since(view->node->pong_origin, stamp) + ((stamp & STAMP_MS_MASK) != 0);
    uint16_t flags = view->flags[peer];
    if (flags & PEER_EVENTFUL || code >= CODE_UNWATCHED)
        code = CODE_WATCHED;
    view->pongs[peer] = stamp;
    view->codes[peer] = flags & PEER_UNWATCHED ? CODE_UNWATCHED : code;
}

/* The way to raise any flag of PEER_EVENTFUL or PEER_UNWATCHED. */
static inline void view_raise(const struct view *view, int peer, uint16_t flags)
{
    view->pongs[peer] = pong_of(view, peer);
    view->flags[peer] |= flags;
    view->codes[peer] = view->flags[peer] & PEER_UNWATCHED ? CODE_UNWATCHED : CODE_WATCHED;
}

void pong_move_origin(const struct view *view, uint32_t present);

/* As pong_code_since, for a stamp of about the present. Its code lies within a byte. */
static inline int pong_present_code(const struct view *view, uint32_t present)
{
    int code = pong_code_since(view->node->pong_origin, present);
    if (G_LIKELY(code >= LEAST_PRESENT_CODE && code <= MOST_PRESENT_CODE))
        return code;
    pong_move_origin(view, present);
    return pong_code_since(view->node->pong_origin, present);
}

/* The peers that a tick has to look at. The rest are plain, and no ping to them is due. */
struct watch_list {
    const uint16_t *peers; /* In order. The next list overwrites them. */
    int count;
    int64_t next_ping_ms; /* None of the rest will be due before this. */
};

struct watch_list pong_watch_list(const struct view *view);
/* Lists the peers whose code is CODE_WATCHED, and returns how many. */
int pong_list_watched(const struct view *view, uint16_t *peers);

/* Some peers: those whose byte has the bit. It is as long as a row of codes. */
struct peer_set {
    const uint8_t *bytes;
    uint8_t bit;
};

/* R24 for a whole set at once: raises the codes of a reader with the same origin to the sender's,
 * where those are at most `latest`. Lists the peers that are not plain to both, and returns how
 * many. */
int pong_pass_codes(const struct view *sender, const struct view *reader, struct peer_set set,
                    uint8_t latest, uint16_t *others);
