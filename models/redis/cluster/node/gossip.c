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

static uint32_t latest_credible_pong(const struct view *view)
{
    return pong_stamp(view->now_ms + CLOCK_TOLERANCE_MS);
}

/* R24. The wire holds whole seconds; the milliseconds are dropped here. */
static void adopt_pong(const struct view *view, int peer, uint32_t heard)
{
    heard &= ~STAMP_MS_MASK;
    if (!(view->flags[peer] & PEER_PINGED) && pong_stamp_lead(heard, pong_of(view, peer)) > 0 &&
        pong_stamp_lead(heard, latest_credible_pong(view)) <= 0)
        pong_set(view, peer, heard);
}

/* The same for a plain peer, in the reader's even codes. */
static inline void adopt_code(uint8_t *own, int heard, int latest)
{
    if (G_LIKELY(heard <= latest))
        *own = MAX(*own, heard);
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
    uint16_t flags = peer == view->self ? PEER_SELF : view_events(view, peer);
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
    choice->entries[choice->count++] = (struct gossip_entry){peer, flags, {pong_of(view, peer)}};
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
    const uint8_t *codes = view->codes;
    uint32_t origin = view->node->pong_origin;
    struct gossip_entry *entries = choice->entries + choice->count;
    uint32_t recipient = choice->recipient;
    int taken = 0, most = MIN(sample.count, choice->wanted - choice->count);
    for (; taken < most; taken++) {
        uint32_t peer = node_table_shifted(&table, sample.members[taken]);
        if (!pong_code_is_plain(codes[peer]) || peer == recipient)
            break;
        entries[taken] = (struct gossip_entry){peer, 0, {pong_code_stamp(origin, codes[peer])}};
    }
    return taken;
}

/* The same, but their pong times go straight to the reader. */
static G_GNUC_NO_INLINE int pass_plain(const struct view *view, const struct choice *choice,
                                       struct node_table table, struct gossip_sample sample)
{
    const struct view *reader = choice->reader;
    const uint8_t *codes = view->codes;
    uint8_t *readers_codes = reader->codes;
    int latest = pong_present_code(reader, latest_credible_pong(reader));
    int rise = pong_code_since(reader->node->pong_origin, view->node->pong_origin);
    const uint16_t *member = sample.members;
    for (const uint16_t *end = member + MIN(sample.count, choice->wanted - choice->count);
         member < end; member++) {
        uint32_t peer = node_table_shifted(&table, *member);
        if (!pong_code_is_plain(codes[peer]) || !pong_code_is_plain(readers_codes[peer]))
            break;
        adopt_code(&readers_codes[peer], (codes[peer] & ~1) + rise, latest);
    }
    return (int)(member - sample.members);
}

static inline void count_passed(struct choice *choice, int passed)
{
    choice->passed += passed;
    choice->wanted -= passed;
    choice->allowance -= passed;
}

static inline struct gossip_sample sample_after(struct gossip_sample sample, int taken)
{
    return (struct gossip_sample){sample.members + taken, .count = sample.count - taken};
}

static inline void choose_from_sample(const struct view *view, struct choice *choice,
                                      const struct node_table *table, struct gossip_sample sample)
{
    while (sample.count && choice->count < choice->wanted) {
        int taken = 0;
        if (choice->reader) {
            taken = pass_plain(view, choice, *table, sample);
            count_passed(choice, taken);
        } else {
            taken = take_plain(view, choice, *table, sample);
            choice->count += taken;
        }
        if (taken == sample.count || choice->count >= choice->wanted)
            return;
        consider(view, choice, node_table_shifted(table, sample.members[taken]));
        sample = sample_after(sample, taken + 1);
    }
}

/* The members that are wanted can be passed as one set. The rest only replace those that were not
 * taken. */
static inline void choose_from_shared(const struct view *view, struct choice *choice,
                                      const struct node_table *table)
{
    const struct view *reader = choice->reader;
    struct gossip_sample sample =
        node_table_draw(view, choice->wanted, choice->wanted * DRAWS_PER_ENTRY);
    int latest = reader ? pong_present_code(reader, latest_credible_pong(reader)) : 0;
    if (reader && reader->node->pong_origin == view->node->pong_origin) {
        uint16_t *others = view->cluster->listed;
        int first = MIN(sample.count, choice->wanted);
        int count = pong_pass_codes(view, reader, sample.first, latest, others);
        count_passed(choice, first - count);
        for (int i = 0; i < count; i++)
            consider(view, choice, others[i]);
        sample = sample_after(sample, first);
    }
    choose_from_sample(view, choice, table, sample);
}

/* V15: one segment of the table, which may wrap round its end. */
static inline void choose_from_segment(const struct view *view, struct choice *choice,
                                       const struct node_table *table)
{
    int known = view->node->known_count, length = MIN(choice->wanted + BATCH_SPARE_ENTRIES, known);
    int start = random_below(&view->cluster->random, known), to_end = MIN(length, known - start);
    choose_from_sample(view, choice, table,
                       (struct gossip_sample){table->members + start, .count = to_end});
    choose_from_sample(view, choice, table,
                       (struct gossip_sample){table->members, .count = length - to_end});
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
        choose_from_shared(view, &choice, &table);
    else
        choose_by_draws(view, &choice, &table);
    return choice;
}

/* R23 */
static void append_pfails(const struct view *view, struct message *message)
{
    int left = view->node->process.pfails_to_gossip;
    int count = left ? pong_list_watched(view, view->cluster->listed) : 0;
    for (int i = 0; i < count && left; i++) {
        int peer = view->cluster->listed[i];
        if (!(view->flags[peer] & PEER_PFAIL))
            continue;
        message->entries[message->entry_count++] =
            (struct gossip_entry){peer, view->flags[peer], {pong_of(view, peer)}};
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
    /* To keep entries small, the role and the address are read from the sender's own record. */
    if (view->flags[peer] & PEER_UNKNOWN) {
        uint16_t role = view_of(view->cluster, sender).flags[peer] & PEER_REPLICA;
        membership_hear_of(view, peer, role | (entry.flags & PEER_FAIL));
        return false;
    }
    bool accuses = entry.flags & PEER_SUSPECTED;
    detection_hear_opinion(view, sender, peer, accuses);
    if (!accuses && view->flags[peer] & PEER_SUSPECTED) /* R80 */
        membership_hear_address(view, peer, view_of(view->cluster, sender).peers[peer].address);
    return !accuses && !detection_is_reported(view, peer);
}

static void read_entry(struct view *view, int sender, struct gossip_entry entry)
{
    bool has_news = entry.flags & TELLS_NEWS || view->flags[entry.node] & AWAITS_NEWS;
    if (!has_news || read_news(view, sender, entry))
        adopt_pong(view, entry.node, entry.pong);
}

void gossip_read(struct view *view, const struct message *message)
{
    if (!message->entry_count)
        return;
    int latest = pong_present_code(view, latest_credible_pong(view));
    uint8_t *codes = view->codes;
    uint32_t origin = view->node->pong_origin, self = view->self;
    for (const struct gossip_entry *entry = message->entries, *end = entry + message->entry_count;
         entry < end; entry++) {
        uint8_t *code = &codes[entry->node];
        /* Its code for itself is the highest, so that needs no exception. */
        if (entry->flags & TELLS_NEWS || !(pong_code_is_plain(*code) | (entry->node == self)))
            read_entry(view, message->sender, *entry);
        else
            adopt_code(code, pong_code_since(origin, entry->pong), latest);
    }
}
