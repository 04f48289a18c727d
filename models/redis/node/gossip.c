#include "models/redis/node/gossip.h"

#include "models/redis/node/detection.h"
#include "models/redis/node/membership.h"
#include "models/redis/node/node_table.h"

enum {
    ENTRY_BYTES = 104,
    BAN_BYTES = 56,
    LEAST_ENTRIES = 3,
    DRAWS_PER_ENTRY = 3,
    BATCH_SPARE_ENTRIES = 2,
    MOST_CANDIDATES = 256,
    SPARE_CANDIDATES = 3, /* Drawn beyond the need, since some are wasted. */
    CLOCK_TOLERANCE_MS = 500,
};

/* R21 */
static int wanted_entries(const struct view *view)
{
    int known = view->node->known_count;
    int share = known * view->cluster->settings->gossip_percent / 100;
    return MAX(0, MIN(known - 2, MAX(LEAST_ENTRIES, share)));
}

uint32_t gossip_most_entries(const struct view *view)
{
    const struct process *process = &view->node->process;
    return wanted_entries(view) + process->pfails_to_gossip + process->ban_count;
}

static bool is_unfit_for_gossip(const struct view *view, int peer)
{
    return view->flags[peer] & (PEER_HANDSHAKE | PEER_NO_ADDRESS) ||
           (view->flags[peer] & PEER_UNLINKED && !view_is_voter(view, peer));
}

/* Where a message's candidates come from: separate draws (R22), or one stretch of the table (V15).
 */
struct lottery {
    struct node_table table;
    int draws_left;
    int position; /* NOBODY for separate draws. */
};

static struct lottery open_lottery(const struct view *view, int wanted)
{
    struct cluster *cluster = view->cluster;
    if (!cluster->rules->gossips_in_one_batch)
        return (struct lottery){node_table_of(view), wanted * DRAWS_PER_ENTRY, NOBODY};
    return (struct lottery){node_table_of(view), wanted + BATCH_SPARE_ENTRIES,
                            random_below(&cluster->random, view->node->known_count)};
}

/* May fill one place more than it is asked to. */
static void draw_candidates(const struct view *view, struct lottery *lottery, uint16_t *candidates,
                            int count)
{
    lottery->draws_left -= count;
    if (lottery->position != NOBODY) {
        for (int i = 0; i < count; i++) {
            candidates[i] = node_table_member(&lottery->table, lottery->position++);
            lottery->position *= lottery->position < view->node->known_count;
        }
        return;
    }
    struct random random = view->cluster->random;
    for (int i = 0; i < count; i += 2) {
        uint64_t bits = random_bits(&random);
        candidates[i] = node_table_pick(&lottery->table, bits);
        candidates[i + 1] = node_table_pick(&lottery->table, bits >> 32);
    }
    view->cluster->random = random;
}

/* R22. Drawing many and then sifting them lets the table's loads overlap. */
static int draw_entries(const struct view *view, struct gossip_entry *entries, int recipient)
{
    struct cluster *cluster = view->cluster;
    const uint16_t *flags = view->flags;
    const uint32_t *pongs_ms = view->pongs_ms;
    uint64_t *drawn_for = cluster->drawn_for, number = ++cluster->gossip_number;
    drawn_for[view->self] = number;
    if (cluster->rules->gossip_skips_recipient)
        drawn_for[recipient] = number;

    int count = 0, wanted = wanted_entries(view), allowance = view->node->known_count - 2;
    struct lottery lottery = open_lottery(view, wanted);
    while (count < wanted && lottery.draws_left) {
        uint16_t candidates[MOST_CANDIDATES];
        int drawn =
            MIN(MIN(wanted - count + SPARE_CANDIDATES, MOST_CANDIDATES), lottery.draws_left);
        draw_candidates(view, &lottery, candidates, drawn);
        for (int i = 0; i < drawn && count < wanted; i++) {
            uint32_t peer = candidates[i];
            if (drawn_for[peer] == number || flags[peer] & PEER_PFAIL)
                continue;
            if (G_UNLIKELY(flags[peer] & (PEER_HANDSHAKE | PEER_NO_ADDRESS | PEER_UNLINKED)) &&
                is_unfit_for_gossip(view, peer)) {
                allowance--;
                wanted = MIN(wanted, allowance);
                continue;
            }
            drawn_for[peer] = number;
            entries[count++] = (struct gossip_entry){peer, flags[peer], pongs_ms[peer]};
        }
    }
    return count;
}

/* R23 */
static void append_pfails(const struct view *view, struct message *message)
{
    int left = view->node->process.pfails_to_gossip;
    for (int peer = 0; left && peer < view->cluster->node_count; peer++) {
        if ((view->flags[peer] & (PEER_PFAIL | PEER_NO_ADDRESS)) != PEER_PFAIL)
            continue;
        message->entries[message->entry_count++] =
            (struct gossip_entry){peer, view->flags[peer], view->pongs_ms[peer]};
        left--;
    }
}

/* V1. Returns how many. */
static uint32_t append_bans(struct view *view, struct message *message)
{
    uint32_t before = message->entry_count;
    for (int peer = 0; view->node->process.ban_count && peer < view->cluster->node_count; peer++)
        if (membership_is_banned(view, peer))
            message->entries[message->entry_count++] = (struct gossip_entry){
                peer, view->flags[peer],
                (view->peers[peer].ban_ends_ms - view->now_ms) / MS_PER_S * MS_PER_S};
    return message->entry_count - before;
}

uint32_t gossip_write(struct view *view, struct message *message, int recipient)
{
    const struct version_rules *rules = view->cluster->rules;
    message->entry_count = draw_entries(view, message->entries, recipient);
    append_pfails(view, message);
    uint32_t bytes = message->entry_count * ENTRY_BYTES + rules->shard_id_bytes;
    return rules->forget_spreads ? bytes + append_bans(view, message) * BAN_BYTES : bytes;
}

/* Turns wrapping pong times into distances from a whole second that is long past. */
struct pong_scale {
    uint32_t origin_ms, latest_ms;
};

static struct pong_scale pong_scale_at(int64_t now_ms)
{
    const uint32_t reach_ms = 2000000 * MS_PER_S;
    uint32_t into_second_ms = (uint64_t)now_ms % MS_PER_S;
    return (struct pong_scale){.origin_ms = (uint32_t)now_ms - into_second_ms - reach_ms,
                               .latest_ms = reach_ms + into_second_ms + CLOCK_TOLERANCE_MS};
}

/* R24. The wire holds whole seconds; the milliseconds are dropped here. */
static inline void adopt_pong(uint32_t *own_ms, uint32_t heard_ms, struct pong_scale scale)
{
    uint32_t heard = (heard_ms - scale.origin_ms) / MS_PER_S * MS_PER_S;
    uint32_t own = *own_ms - scale.origin_ms;
    heard = heard <= scale.latest_ms ? heard : 0;
    *own_ms = scale.origin_ms + MAX(own, heard);
}

/* An entry that is about more than a pong time. Returns whether that time may be adopted. */
static G_GNUC_NO_INLINE bool read_news(struct view *view, int sender, struct gossip_entry entry)
{
    int peer = entry.node;
    if (peer == view->self)
        return false;
    if (entry.flags & PEER_BANNED) {
        if (peer != view_primary(view))
            membership_forget(view, peer, entry.time_ms);
        return false;
    }
    if (view->flags[peer] & PEER_UNKNOWN) {
        membership_hear_of(view, peer, entry.flags);
        return false;
    }
    bool accuses = entry.flags & PEER_SUSPECTED;
    detection_hear_opinion(view, sender, peer, accuses);
    return !accuses && !(view->flags[peer] & PEER_PINGED) && !detection_is_reported(view, peer);
}

void gossip_read(struct view *view, const struct message *message)
{
    const uint16_t *flags = view->flags;
    uint32_t *pongs_ms = view->pongs_ms;
    struct pong_scale scale = pong_scale_at(view->now_ms);
    const struct gossip_entry *end = message->entries + message->entry_count;
    for (const struct gossip_entry *entry = message->entries; entry < end; entry++) {
        /* A node's pong time for itself is never read, so it needs no exception. */
        uint16_t news = (entry->flags & (PEER_SUSPECTED | PEER_BANNED)) |
                        (flags[entry->node] & (PEER_UNKNOWN | PEER_PINGED | PEER_REPORTED));
        if (G_LIKELY(!news) || read_news(view, message->sender, *entry))
            adopt_pong(&pongs_ms[entry->node], entry->time_ms, scale);
    }
}
