#include "models/redis/cluster/node/membership.h"

#include "models/redis/cluster/node/bus.h"
#include "models/redis/cluster/node/detection.h"
#include "models/redis/cluster/node/node_table.h"
#include "models/redis/cluster/node/pong_time.h"
#include "models/redis/cluster/node/roles.h"
#include "models/redis/cluster/node/slot_claims.h"

/* Older than any ping interval, and far from where pong times wrap round. */
enum { NEVER_HEARD_AGE_MS = 1000000000 };

static void blank_record(struct view *view, int peer, uint16_t flags)
{
    view_touch(view, peer);
    view->flags[peer] = flags;
    pong_set(view, peer, pong_stamp(view->now_ms - NEVER_HEARD_AGE_MS));
    view->peers[peer] = (struct peer){.primary = NOBODY, .shard = NOBODY};
}

void membership_reset(struct view *view)
{
    struct cluster *cluster = view->cluster;
    *view->node = (struct node){
        .id = random_bits(&cluster->random), .host = view->node->host, .known_count = 1};
    for (int peer = 0; peer < cluster->node_count; peer++)
        blank_record(view, peer, peer == view->self ? PEER_SELF : PEER_STRANGER | PEER_UNLINKED);
    pong_move_origin(view, pong_stamp(view->now_ms));
    for (int word = 0; word < cluster->claim_words; word++)
        slot_claims_of(cluster, view->self)[word] = 0;
    for (int shard = 0; shard < cluster->shard_count; shard++)
        view->shards[shard] = (struct shard_view){.owner = NOBODY};
}

static void lift_ban(struct view *view, int peer)
{
    view->node->process.ban_count -= (view->flags[peer] & PEER_BANNED) != 0;
    view->flags[peer] &= ~PEER_BANNED;
}

void membership_add(struct view *view, int peer, uint16_t flags)
{
    lift_ban(view, peer);
    blank_record(view, peer, flags | PEER_UNLINKED);
    view->peers[peer].address =
        view->cluster->world->hosts[view->cluster->nodes[peer].host].address;
    view->node->known_count++;
    node_table_invalidate(view);
    view_changed(view);
}

void membership_remove(struct view *view, int peer)
{
    lift_ban(view, peer);
    if (view->flags[peer] & PEER_STRANGER)
        return;
    bus_close(view, peer);
    detection_forget(view, peer);
    roles_forget(view, peer);
    blank_record(view, peer, PEER_STRANGER | PEER_UNLINKED);
    view->node->known_count--;
    node_table_invalidate(view);
}

void membership_start_handshake(struct view *view, int peer, bool send_meet)
{
    if (view->flags[peer] & PEER_STRANGER) {
        membership_add(view, peer, PEER_HANDSHAKE);
        view->peers[peer].handshake_ms = view->now_ms;
    }
    /* Meeting a known node again matters if that one has forgotten this one. */
    if (send_meet) {
        bus_close(view, peer);
        view->flags[peer] |= PEER_OWED_MEET;
        view_changed(view);
    }
}

static void notify_of_meeting(const struct view *view, int peer)
{
    view_notify(view, (struct notice){.kind = NOTICE_MET, .peer = peer});
}

/* R63, V7 */
static void lose_address(struct view *view, int peer)
{
    bus_close(view, peer);
    view_raise(view, peer, PEER_NO_ADDRESS);
    view_notify(view, (struct notice){.kind = NOTICE_ADDRESS_LOST, .peer = peer});
    if (view->config->rules->changed_id_fails && !(view->flags[peer] & PEER_FAIL))
        detection_declare_fail(view, peer, 1);
}

void membership_hear_identity(struct view *view, int peer, int sender)
{
    if (!(view->flags[peer] & PEER_HANDSHAKE)) {
        lose_address(view, peer);
    } else if (peer == sender) {
        view->flags[peer] &= ~PEER_HANDSHAKE;
        view_changed(view);
        notify_of_meeting(view, peer);
    } else {
        /* A handshake is with an address, whoever answers there. */
        membership_remove(view, peer);
        membership_hear_of(view, sender, 0);
    }
}

void membership_hear_address(struct view *view, int peer, uint8_t address)
{
    if (view->peers[peer].address == address)
        return;
    view->peers[peer].address = address;
    view->flags[peer] &= ~PEER_NO_ADDRESS;
    bus_close(view, peer);
    view_changed(view);
    view_notify(view, (struct notice){.kind = NOTICE_ADDRESS_UPDATED, .peer = peer});
    if (peer == view_primary(view))
        server_follow(&view->cluster->servers, view->node->host, view->cluster->nodes[peer].host,
                      address);
}

void membership_hear_of(struct view *view, int peer, uint16_t senders_flags)
{
    if (!(view->flags[peer] & PEER_STRANGER) || membership_is_banned(view, peer))
        return;
    membership_add(view, peer, senders_flags & (PEER_REPLICA | PEER_FAIL));
    notify_of_meeting(view, peer);
}

void membership_forget(struct view *view, int peer, int64_t ban_ms)
{
    bool was_known = !(view->flags[peer] & PEER_UNKNOWN);
    /* Only the command renews a ban; gossip would shorten it with every hop. */
    if (membership_is_banned(view, peer) && ban_ms < FORGET_BAN_MS)
        return;
    membership_remove(view, peer);
    view->flags[peer] |= PEER_BANNED;
    view->peers[peer].ban_ends_ms = view_calendar_ms(view) + ban_ms;
    view->node->process.ban_count++;
    if (was_known)
        view_notify(view, (struct notice){.kind = NOTICE_FORGOT, .peer = peer});
}

bool membership_is_banned(struct view *view, int peer)
{
    if (view->flags[peer] & PEER_BANNED && view_calendar_ms(view) >= view->peers[peer].ban_ends_ms)
        lift_ban(view, peer);
    return view->flags[peer] & PEER_BANNED;
}
