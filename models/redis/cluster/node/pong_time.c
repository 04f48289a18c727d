#include "models/redis/cluster/node/pong_time.h"

#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12
#define WITH_WIDE_VECTORS __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#elif defined(__x86_64__) && defined(__GLIBC__)
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif

/* Two seconds. Some tick runs in every second, so a deadline beyond that need not be exact. */
enum { HORIZON_CODES = 4 };
enum { ORIGIN_STEP_S = 32, GLANCE_WORDS = GLANCE_PEERS / sizeof(uint64_t) };
/* Multiplying eight bytes of 0 or 1 by this gathers them as the bits of the highest. */
#define BYTES_TO_BITS UINT64_C(0x0102040810204080)

/* Origins are round, so that nodes whose clocks agree have the same one. It leaves a second to
 * spare, since gossip asks about a time that is a little ahead. */
void pong_move_origin(const struct view *view, uint32_t present)
{
    uint32_t origin = present - ((LEAST_PRESENT_CODE / 2 + 1) << STAMP_MS_BITS);
    origin -= origin % (ORIGIN_STEP_S << STAMP_MS_BITS);
    int fall = pong_code_since(view->node->pong_origin, origin);
    for (int peer = 0; peer < view->cluster->node_count; peer++) {
        uint8_t code = view->codes[peer];
        if (!pong_code_is_plain(code))
            continue;
        bool fits = code - fall > CODE_WATCHED && code - fall < CODE_UNWATCHED;
        if (!fits)
            view->pongs[peer] = pong_of(view, peer);
        view->codes[peer] = fits ? code - fall : CODE_WATCHED;
    }
    view->node->pong_origin = origin;
}

/* Lists the peers whose mark is 1 rather than 0, and returns how many. */
static int list_marked(const struct cluster *cluster, uint16_t *peers)
{
    const uint64_t *words = (const uint64_t *)cluster->marks;
    int count = 0;
    for (int first = 0; first < cluster->node_count; first += GLANCE_PEERS, words += GLANCE_WORDS) {
        uint64_t any = 0, bits = 0;
        for (int i = 0; i < GLANCE_WORDS; i++)
            any |= words[i];
        for (int i = 0; any && i < GLANCE_WORDS; i++)
            bits |= GUINT64_FROM_LE(words[i]) * BYTES_TO_BITS >> 56 << 8 * i;
        for (; bits; bits &= bits - 1)
            peers[count++] = first + __builtin_ctzll(bits);
    }
    return count;
}

struct due_marks {
    bool any;
    uint8_t least_other; /* Of the codes that were not marked. */
};

/* Marks the peers whose ping is due, or is near at a time that the code does not tell. It has no
 * branch, so it is vectorised. */
WITH_WIDE_VECTORS static struct due_marks mark_due(const uint8_t *codes, size_t length, uint8_t due,
                                                   uint8_t near, uint8_t *restrict marks)
{
    uint8_t any = 0, least = CODE_UNWATCHED;
    for (size_t i = 0; i < length / GLANCE_PEERS * GLANCE_PEERS; i++) {
        uint8_t code = codes[i], mark = (code <= due) | (code & (code <= near));
        marks[i] = mark;
        any |= mark;
        least = MIN(least, (uint8_t)(code | -mark));
    }
    return (struct due_marks){any, least};
}

struct watch_list pong_watch_list(const struct view *view)
{
    const struct cluster *cluster = view->cluster;
    int64_t interval_ms = view->config->ping_interval_ms;
    pong_present_code(view, pong_stamp(view->now_ms));
    uint32_t origin = view->node->pong_origin;
    int due = pong_code_since(origin, pong_stamp(view->now_ms - interval_ms));
    struct due_marks marked = mark_due(view->codes, row_length(cluster->node_count), MAX(due, 0),
                                       MAX(due + HORIZON_CODES, 0), cluster->marks);
    return (struct watch_list){
        cluster->watched, marked.any ? list_marked(cluster, cluster->watched) : 0,
        pong_stamp_ms(pong_code_stamp(origin, marked.least_other), view->now_ms) + interval_ms};
}

int pong_list_watched(const struct view *view, uint16_t *peers)
{
    const struct cluster *cluster = view->cluster;
    mark_due(view->codes, row_length(cluster->node_count), CODE_WATCHED, 0, cluster->marks);
    return list_marked(cluster, peers);
}

/* Returns whether it marked any peer. This too is vectorised. */
WITH_WIDE_VECTORS static bool raise_codes(uint8_t *restrict own, const uint8_t *told, size_t length,
                                          const uint8_t *set, uint8_t bit, uint8_t latest,
                                          uint8_t *restrict marks)
{
    uint8_t any = 0;
    for (size_t i = 0; i < length / GLANCE_PEERS * GLANCE_PEERS; i++) {
        uint8_t is_out = -((set[i] & bit) == 0), heard = told[i] & ~1;
        uint8_t is_special = -(MIN((uint8_t)(told[i] + 1), (uint8_t)(own[i] + 1)) <= 1);
        heard &= ~(is_out | is_special) & -(heard <= latest);
        own[i] = MAX(own[i], heard);
        marks[i] = is_special & ~is_out & 1;
        any |= marks[i];
    }
    return any;
}

int pong_pass_codes(const struct view *sender, const struct view *reader, struct peer_set set,
                    uint8_t latest, uint16_t *others)
{
    const struct cluster *cluster = sender->cluster;
    return raise_codes(reader->codes, sender->codes, row_length(cluster->node_count), set.bytes,
                       set.bit, latest, cluster->marks)
               ? list_marked(cluster, others)
               : 0;
}
