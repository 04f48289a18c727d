#include "models/redis/sentinel/invariants.h"

const char *ballots_check(struct ballots *ballots, const struct notice *notice,
                          uint32_t current_epoch, const struct sentinel_settings *settings)
{
    if (notice->kind == NOTICE_VOTE_GRANTED) {
        if (notice->epoch <= ballots->of_host[notice->node].vote_epoch)
            return "a sentinel voted twice in one epoch, or in an earlier one";
        ballots->of_host[notice->node].vote_epoch = notice->epoch;
        ballots->of_host[notice->peer].votes_received++;
    }
    if (notice->kind != NOTICE_LEADER_ELECTED || notice->reason == REASON_MANUAL)
        return NULL;
    if (notice->value > ballots->of_host[notice->node].votes_received ||
        notice->value < settings->quorum || 2 * notice->value <= settings->sentinels)
        return "a sentinel leads without the votes of a quorum and a majority";
    /* N11: a candidate that has seen a later epoch counts the votes of that one. */
    if (notice->epoch != current_epoch)
        return NULL;
    for (size_t host = 0; host < G_N_ELEMENTS(ballots->of_host); host++)
        if (ballots->of_host[host].led_epoch == notice->epoch)
            return "an epoch has two leaders";
    ballots->of_host[notice->node].led_epoch = notice->epoch;
    return NULL;
}
