#include "models/redis/sentinel/settings.h"

#include "sim/kernel/time.h"

#define FIELD(member) .offset = offsetof(struct sentinel_settings, member)

static const char *const placements[] = {"apart", "beside", NULL};

static const char *majority(const void *section)
{
    static const char *const numbers[] = {"1", "2", "3", "4", "5", "6", "7", "8"};
    _Static_assert(G_N_ELEMENTS(numbers) > MOST_SENTINELS / 2, "a text for each majority");
    return numbers[((const struct sentinel_settings *)section)->sentinels / 2];
}

const struct param sentinel_params[] = {
    {"sentinels", PARAM_COUNT, FIELD(sentinels), .fallback = "3", .min = 1, .max = MOST_SENTINELS,
     .help = "The number of sentinels that watch the primary"},
    {"placement", PARAM_CHOICE, FIELD(placement), .fallback = "apart", .choices = placements,
     .help = "Whether each sentinel has a machine of its own, or shares one with a server while "
             "there are such machines left"},
    {"machines", PARAM_NAMES, FIELD(machine_names),
     .help = "Each sentinel's machine, in place of `placement`: a server's, such as machine-0, or "
             "any other name for a further one"},
    {"zones", PARAM_NAMES, FIELD(zone_names),
     .help = "Each sentinel's zone, as in [zone-0, zone-2, zone-2]; if absent, a further machine "
             "goes to the zone with the fewest sentinels"},
    {"replica-priorities", PARAM_NAMES, FIELD(priority_texts),
     .help = "Each server's replica-priority, the first primary's first. The lowest is promoted, "
             "but 0 never is; all 100 if absent"},
    /* From here on, the settings are sentinel.conf's own, and advice words them as such. */
    {"quorum", PARAM_COUNT, FIELD(quorum), .implied = majority, .min = 1, .max = MOST_SENTINELS,
     .help =
         "The number of sentinels that must agree that the primary is down; a majority if absent"},
    {"down-after-milliseconds", PARAM_DURATION, FIELD(down_after_ns), .fallback = "30s",
     .bare_unit = "ms", .min = NS_PER_MS, .max = NS_PER_DAY,
     .help = "How long a server or a sentinel may leave a ping unanswered before a sentinel holds "
             "it as down"},
    {"failover-timeout", PARAM_DURATION, FIELD(failover_timeout_ns), .fallback = "3min",
     .bare_unit = "ms", .min = NS_PER_MS, .max = NS_PER_DAY,
     .help = "The limit of each step of a failover. A failed one is tried again after twice this"},
    {"parallel-syncs", PARAM_COUNT, FIELD(parallel_syncs), .fallback = "1", .min = 1,
     .max = G_MAXINT32,
     .help = "The number of replicas that are moved to a new primary at one time"},
    {"master-reboot-down-after-period", PARAM_DURATION, FIELD(reboot_down_after_ns),
     .fallback = "0", .bare_unit = "ms", .max = NS_PER_DAY,
     .help = "How long a primary that has restarted may load its data before it is held as down; "
             "0 for any time"},
    {0},
};
