#include "models/redis/trial/wording.h"

#include <glib.h>

/* For the notices that both protocols word alike. */
static const struct phrase shared_phrases[NOTICE_KINDS] = {
    [NOTICE_ELECTION_EXPIRED] = {"election-lost",
                                 "gives up the election of epoch {epoch}; votes received: {value}"},
    [NOTICE_VOTE_GRANTED] = {"vote", "votes for {peer} in epoch {epoch}"},
    [NOTICE_DEMOTED] = {"demotion", "learns that it was replaced, and becomes a replica of {peer}"},
    [NOTICE_FOLLOWED] = {"follow", "now replicates {peer}"},
    [NOTICE_SHUTDOWN_WAITS] = {"shutdown-waits",
                               "pauses writes, and waits for its replicas before it shuts down"},
    [NOTICE_FINAL_SAVE] = {"final-save", "is blocked for {value} ms by its final save"},
    [NOTICE_WRITES_REFUSED] =
        {"writes-refused",
         "refuses writes (NOREPLICAS): it has fewer good replicas than min-replicas-to-write"},
    [NOTICE_WRITES_ALLOWED] = {"writes-allowed", "has enough good replicas to accept writes"},
    [NOTICE_REPLICATION_LOST] = {"replication-lost", "loses its replication link to {peer}"},
    [NOTICE_PARTIAL_SYNC] = {"partial-sync", "catches up with {peer} from its backlog"},
    [NOTICE_BUFFER_OVERFLOWED] = {"buffer-overflow",
                                  "is dropped by {peer}, which holds more writes for it than "
                                  "client-output-buffer-limit allows"},
    [NOTICE_SNAPSHOT_UNREADABLE] =
        {"snapshot-unreadable", "cannot read the snapshot of {peer}, which runs a later version"},
    [NOTICE_FULL_SYNC_STARTED] = {"full-sync", "needs a full copy of the data of {peer}"},
    [NOTICE_FULL_SYNC_DONE] = {"full-sync-done", "has replaced its data with that of {peer}"},
};

static const char *const reasons[] = {
    [REASON_MINORITY] = "it cannot reach a majority of the primaries",
    [REASON_SLOTS_UNCOVERED] = "some slots have no working owner",
    [REASON_NO_FAILOVER_SETTING] = "cluster-replica-no-failover is on",
    [REASON_NEVER_SYNCED] = "it has not completed a sync since it became a replica or started",
    [REASON_DATA_TOO_OLD] = "its data is older than cluster-replica-validity-factor allows",
    [REASON_AWAITING_RETRY] = "its last election is too recent to try again",
    [REASON_OLD_EPOCH] = "it has already seen a later epoch",
    [REASON_ALREADY_VOTED] = "it has already voted in that epoch",
    [REASON_NOT_A_REPLICA] = "it does not know the candidate as a replica",
    [REASON_PRIMARY_NOT_FAILED] = "it does not hold the candidate's primary as failed",
    [REASON_VOTE_HOLD] = "it voted to replace the same primary under two timeouts ago",
    [REASON_STALE_CLAIM] = "it knows a newer owner of those slots",
    [REASON_VOTER_STARTING] = "it has only just started",
    [REASON_UNREACHABLE] = "it cannot be reached",
    [REASON_NO_LONGER_PRIMARY] = "it is no longer a primary",
    [REASON_MIGRATE_TIMED_OUT] = "its MIGRATE timed out, and both ends may hold the keys",
    [REASON_CLUSTER_DOWN] = "it refused the keys with CLUSTERDOWN",
    [REASON_UNFIT_PRIMARY] = "it has been a replica, or been loading since a restart, for too long",
    [REASON_NO_GOOD_REPLICA] = "no replica is reachable, recent enough and of a priority above 0",
    [REASON_PROMOTION_TIMED_OUT] = "the replica has not become a primary within failover-timeout",
    [REASON_MISCONFIGURED] = "it has been a primary, or followed another, for too long",
    [REASON_MANUAL] = "an operator asked for it",
    [REASON_TAKEOVER] = "an operator ordered a takeover, which needs none",
};

static const struct phrase *phrase_of(const struct vocabulary *vocabulary, enum notice_kind kind)
{
    return vocabulary->phrases[kind].kind ? &vocabulary->phrases[kind] : &shared_phrases[kind];
}

const char *wording_kind(const struct vocabulary *vocabulary, enum notice_kind kind)
{
    return phrase_of(vocabulary, kind)->kind;
}

static void fill_number(GString *text, const char *blank, int64_t number)
{
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, number);
    g_string_replace(text, blank, digits, 1);
}

char *wording_text(const struct vocabulary *vocabulary, const struct notice *notice,
                   const char *peer_name)
{
    GString *text = g_string_new(phrase_of(vocabulary, notice->kind)->text);
    g_string_replace(text, "{peer}", peer_name, 1);
    fill_number(text, "{value}", notice->value);
    fill_number(text, "{rank}", notice->rank);
    fill_number(text, "{epoch}", notice->epoch);
    fill_number(text, "{shard}", notice->shard);
    if (notice->reason != REASON_NONE)
        g_string_append_printf(text, ": %s", reasons[notice->reason]);
    return g_string_free(text, FALSE);
}
