#include "models/redis/cluster/node/gossip.h"

#include "models/redis/cluster/node/detection.h"
#include "models/redis/cluster/node/membership.h"
#include "models/redis/cluster/node/node_table.h"
#include "models/redis/cluster/node/pong_time.h"

enum {
    ENTRY_BYTES = 104,
    BAN_BYTES = 56,
    LEAST_ENTRIES = 3,
    DRAWS_PER_ENTRY = 3,
    BATCH_SPARE_ENTRIES = 2,

    CLOCK_TOLERANCE_MS = 500,
    NEEDS_A_LOOK = PEER_SELF | PEER_PFAIL | PEER_HANDSHAKE | PEER_NO_ADDRESS | PEER_UNLINKED,
    /* An entry is about more than a pong time if it has the first, or its reader the second. */
    TELLS_NEWS = PEER_SUSPECTED | PEER_BANNED,
    AWAITS_NEWS = PEER_UNKNOWN | PEER_REPORTED | PEER_SUSPECTED,
};

/* R24. The wire holds whole seconds; the milliseconds are dropped here. */
static inline void adopt_pong(uint32_t *own, uint32_t heard, uint16_t own_flags, uint32_t latest)
{
    heard &= ~STAMP_MS_MASK;
    if (G_UNLIKELY(pong_stamp_lead(heard, latest) > 0))
        return;
    /* Neither which peers are pinged nor which time is newer follows a pattern, so no branch. */
    int32_t gain = pong_stamp_lead(heard, *own) & -!(own_flags & PEER_PINGED);
    *own += MAX(gain, 0);
}

static uint32_t latest_credible_pong(const struct view *view)
{
    return pong_stamp(view->now_ms + CLOCK_TOLERANCE_MS);
}

/* R21 */
static int wanted_entries(const struct view *view)
{
    int known = view->node->known_count;
    int share = known * view->config->settings->gossip_percent / 100;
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

/* The entries of a message, as they are chosen. */
struct choice {
    struct gossip_entry *entries;
    const struct view *reader; /* See gossip_write. */
    int count, passed;         /* Those in `entries`, and those that went straight to the reader. */
    int wanted;                /* Less those that were passed. */
    int allowance; /* R22: each draw of an unfit node lowers it, and `wanted` with it. */
    int recipient; /* NOBODY if it may be told of itself. */
};

/* Returns whether the peer was taken. */
static inline bool consider(const struct view *view, struct choice *choice, int peer)
{
    uint16_t flags = view->flags[peer];
    if (peer == choice->recipient)
        return false;
    if (G_UNLIKELY(flags & NEEDS_A_LOOK)) {
        if (flags & (PEER_SELF | PEER_PFAIL))
            return false;
        if (is_unfit_for_gossip(view, peer)) {
            choice->allowance--;
            choice->wanted = MIN(choice->wanted, choice->allowance);
            return false;
        }
    }
    choice->entries[choice->count++] = (struct gossip_entry){peer, flags, {view->pongs[peer]}};
    return true;
}

/* R22 */
static inline void choose_by_draws(const struct view *view, struct choice *choice,
                                   const struct node_table *table)
{
    struct cluster *cluster = view->cluster;
    uint64_t *drawn_for = cluster->drawn_for, number = ++cluster->draw_number;
    struct random random = cluster->random;
    for (int left = choice->wanted * DRAWS_PER_ENTRY; left && choice->count < choice->wanted;
         left--) {
        int peer = node_table_pick(table, random_bits(&random));
        if (drawn_for[peer] != number && consider(view, choice, peer))
            drawn_for[peer] = number;
    }
    cluster->random = random;
}

/* Takes members up to the first that needs a closer look, and returns how many. This is the hottest
 * loop, and in a function of its own it keeps everything in registers. */
static G_GNUC_NO_INLINE int take_plain(const struct view *view, const struct choice *choice,
                                       struct node_table table, struct gossip_sample sample)
{
    const uint16_t *flags = view->flags;
    const uint32_t *pongs = view->pongs;
    struct gossip_entry *entries = choice->entries + choice->count;
    uint32_t recipient = choice->recipient;
    int taken = 0, most = MIN(sample.count, choice->wanted - choice->count);
    for (; taken < most; taken++) {
        uint32_t peer = node_table_shifted(&table, sample.members[taken]);
        if (flags[peer] & NEEDS_A_LOOK || peer == recipient)
            break;
        entries[taken].node = peer;
        entries[taken].flags = flags[peer];
        entries[taken].pong = pongs[peer];
    }
    return taken;
}

/* The same, but their pong times go straight to the reader. */
static G_GNUC_NO_INLINE int pass_plain(const struct view *view, const struct choice *choice,
                                       struct node_table table, struct gossip_sample sample)
{
    const uint16_t *flags = view->flags, *readers_flags = choice->reader->flags;
    const uint32_t *pongs = view->pongs;
    uint32_t *readers_pongs = choice->reader->pongs, latest = latest_credible_pong(choice->reader);
    const uint16_t *member = sample.members;
    for (const uint16_t *end = member + MIN(sample.count, choice->wanted - choice->count);
         member < end; member++) {
        uint32_t peer = node_table_shifted(&table, *member);
        if (flags[peer] & (NEEDS_A_LOOK | TELLS_NEWS) ||
            readers_flags[peer] & (AWAITS_NEWS | PEER_SELF))
            break;
        adopt_pong(&readers_pongs[peer], pongs[peer], readers_flags[peer], latest);
    }
    return (int)(member - sample.members);
}

static inline void choose_from_sample(const struct view *view, struct choice *choice,
                                      const struct node_table *table, struct gossip_sample sample)
{
    for (;;) {
        int taken = 0;
        if (choice->reader) {
            taken = pass_plain(view, choice, *table, sample);
            choice->passed += taken;
            choice->wanted -= taken;
            choice->allowance -= taken;
        } else {
            taken = take_plain(view, choice, *table, sample);
            choice->count += taken;
        }
        if (taken == sample.count || choice->count >= choice->wanted)
            return;
        consider(view, choice, node_table_shifted(table, sample.members[taken]));
        sample = (struct gossip_sample){sample.members + taken + 1, sample.count - taken - 1};
    }
}

/* V15: one segment of the table, which may wrap round its end. */
static inline void choose_from_segment(const struct view *view, struct choice *choice,
                                       const struct node_table *table)
{
    int known = view->node->known_count, length = MIN(choice->wanted + BATCH_SPARE_ENTRIES, known);
    int start = random_below(&view->cluster->random, known), to_end = MIN(length, known - start);
    choose_from_sample(view, choice, table, (struct gossip_sample){table->members + start, to_end});
    choose_from_sample(view, choice, table,
                       (struct gossip_sample){table->members, length - to_end});
}

static struct choice draw_entries(const struct view *view, struct gossip_entry *entries,
                                  int recipient, const struct view *reader)
{
    const struct version_rules *rules = view->config->rules;
    struct node_table table = node_table_of(view);
    struct choice choice = {.entries = entries,
                            .reader = reader,
                            .wanted = wanted_entries(view),
                            .allowance = view->node->known_count - 2,
                            .recipient = rules->gossip_skips_recipient ? recipient : NOBODY};
    if (rules->gossips_in_one_batch)
        choose_from_segment(view, &choice, &table);
    else if (node_table_is_shared(view))
        choose_from_sample(view, &choice, &table,
                           node_table_draw(view, choice.wanted * DRAWS_PER_ENTRY));
    else
        choose_by_draws(view, &choice, &table);
    return choice;
}

/* R23 */
static void append_pfails(const struct view *view, struct message *message)
{
    int left = view->node->process.pfails_to_gossip;
    for (int peer = 0;
         left && (peer = view_next_flagged(view, peer, PEER_PFAIL)) < view->cluster->node_count;
         peer++) {
        if (view->flags[peer] & PEER_NO_ADDRESS)
            continue;
        message->entries[message->entry_count++] =
            (struct gossip_entry){peer, view->flags[peer], {view->pongs[peer]}};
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
                .ban_left_ms =
                    (view->peers[peer].ban_ends_ms - view_calendar_ms(view)) / MS_PER_S * MS_PER_S};
    return message->entry_count - before;
}

uint32_t gossip_write(struct view *view, struct message *message, int recipient,
                      const struct view *reader)
{
    const struct version_rules *rules = view->config->rules;
    struct choice choice = draw_entries(view, message->entries, recipient, reader);
    message->entry_count = choice.count;
    append_pfails(view, message);
    uint32_t bytes = (message->entry_count + choice.passed) * ENTRY_BYTES + rules->shard_id_bytes;
    return rules->forget_spreads ? bytes + append_bans(view, message) * BAN_BYTES : bytes;
}

/* An entry that is about more than a pong time. Returns whether that time may be adopted. */
static bool read_news(struct view *view, int sender, struct gossip_entry entry)
{
    int peer = entry.node;
    if (peer == view->self)
        return false;
    if (entry.flags & PEER_BANNED) {
        if (peer != view_primary(view))
            membership_forget(view, peer, entry.ban_left_ms);
        return false;
    }
    if (view->flags[peer] & PEER_UNKNOWN) {
        membership_hear_of(view, peer, entry.flags);
        return false;
    }
    bool accuses = entry.flags & PEER_SUSPECTED;
    detection_hear_opinion(view, sender, peer, accuses);
    /* R80. To keep entries small, the address is read from the sender's own record. */
    if (!accuses && view->flags[peer] & PEER_SUSPECTED)
        membership_hear_address(view, peer, view_of(view->cluster, sender).peers[peer].address);
    return !accuses && !detection_is_reported(view, peer);
}

/* Adopts pong times up to the first entry that holds news, and returns that one or `end`. */
static G_GNUC_NO_INLINE const struct gossip_entry *read_plain(const struct view *view,
                                                              const struct gossip_entry *entry,
                                                              const struct gossip_entry *end,
                                                              uint32_t latest)
{
    const uint16_t *flags = view->flags;
    uint32_t *pongs = view->pongs;
    for (; entry < end; entry++) {
        uint16_t own_flags = flags[entry->node];
        if (entry->flags & TELLS_NEWS || own_flags & AWAITS_NEWS)
            break;
        /* A node's pong time for itself is never read, so it needs no exception. */
        adopt_pong(&pongs[entry->node], entry->pong, own_flags, latest);
    }
    return entry;
}

void gossip_read(struct view *view, const struct message *message)
{
    uint32_t latest = latest_credible_pong(view);
    const struct gossip_entry *entry = message->entries, *end = entry + message->entry_count;
    for (; (entry = read_plain(view, entry, end, latest)) < end; entry++)
        if (read_news(view, message->sender, *entry))
            adopt_pong(&view->pongs[entry->node], entry->pong, view->flags[entry->node], latest);
}
