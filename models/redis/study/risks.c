#include "models/redis/study/risks.h"

enum { MOST_NAMED = 4 };
#define UNEVEN_SHARE 0.1

/* Names for a sentence. Those past the first few are only counted. */
struct roll {
    const char *names[MOST_NAMED + 1];
    int count;
};

static void roll_add(struct roll *roll, const char *name)
{
    if (roll->count < MOST_NAMED)
        roll->names[roll->count] = name;
    roll->count++;
}

static char *roll_text(const struct roll *roll)
{
    g_autofree char *names = g_strjoinv(", ", (char **)roll->names);
    return roll->count > MOST_NAMED
               ? g_strdup_printf("%s and %d more", names, roll->count - MOST_NAMED)
               : g_steal_pointer(&names);
}

static void describe_replicas(const struct layout *layout, struct point_description *description)
{
    if (layout->hosts == layout->shards) {
        description_risk(description, SEVERITY_EXPOSED,
                         "there are no replicas: a primary's slots are down for as long as it is");
        return;
    }
    if (layout->shards < 3)
        description_risk(description, SEVERITY_EXPOSED,
                         "with fewer than 3 primaries, those that survive one's failure are "
                         "no majority: there is no automatic failover");
    g_autofree bool *replicated = g_new0(bool, layout->shards);
    for (int host = layout->shards; host < layout->hosts; host++)
        replicated[layout->shard_of_host[host]] |= !layout->no_failover[host];
    struct roll alone = {0};
    for (int shard = 0; shard < layout->shards; shard++)
        if (!replicated[shard])
            roll_add(&alone, layout->host_names[shard]);
    g_autofree char *names = roll_text(&alone);
    if (alone.count)
        description_risk(description, SEVERITY_EXPOSED,
                         "no usable replica for %s: such a primary's slots are down for as long as "
                         "it is",
                         names);
}

static void describe_slots(const struct layout *layout, const struct redis_settings *settings,
                           struct point_description *description)
{
    const int *slots = layout->slots_of_shard;
    int assigned = layout_assigned_slots(layout), least = 0, most = 0;
    if (assigned < SLOT_COUNT)
        description_risk(description, SEVERITY_BROKEN, "%d of the %d slots are uncovered: %s",
                         SLOT_COUNT - assigned, SLOT_COUNT,
                         settings->require_full_coverage
                             ? "with cluster-require-full-coverage, the real cluster serves no key"
                             : "their keys cannot be served");
    for (int shard = 0; shard < layout->shards; shard++) {
        least = slots[shard] < slots[least] ? shard : least;
        most = slots[shard] > slots[most] ? shard : most;
    }
    double even = (double)assigned / layout->shards;
    if (MAX(slots[most] - even, even - slots[least]) > MAX(1, UNEVEN_SHARE * even))
        description_risk(
            description, SEVERITY_MILD,
            "the slots are uneven: %s has %d and %s has %d, where an even share is %.0f",
            layout->host_names[most], slots[most], layout->host_names[least], slots[least], even);
}

/* Machines or zones: the things whose loss takes several nodes at once. */
struct places {
    const char *noun;
    int count;
    const int *of_host;
    const char *const *names;
};

static void describe_neighbours(const struct layout *layout, const struct places *places,
                                struct point_description *description)
{
    g_autofree int *beside = g_new0(int, layout->shards);
    g_autofree int *apart = g_new0(int, layout->shards);
    for (int host = layout->shards; host < layout->hosts; host++) {
        int shard = layout->shard_of_host[host];
        if (!layout->no_failover[host])
            (places->of_host[host] == places->of_host[shard] ? beside : apart)[shard]++;
    }
    struct roll exposed = {0}, covered = {0};
    for (int shard = 0; shard < layout->shards; shard++)
        if (beside[shard])
            roll_add(apart[shard] ? &covered : &exposed, layout->host_names[shard]);
    g_autofree char *exposed_names = roll_text(&exposed);
    g_autofree char *covered_names = roll_text(&covered);
    if (exposed.count)
        description_risk(description, SEVERITY_EXPOSED,
                         "every replica of %s shares its primary's %s, whose loss takes the whole "
                         "shard",
                         exposed_names, places->noun);
    if (covered.count)
        description_risk(description, SEVERITY_MILD,
                         "a replica of %s shares its primary's %s, though another does not",
                         covered_names, places->noun);
}

static void describe_majority(const struct layout *layout, const struct places *places,
                              bool restores, struct point_description *description)
{
    int quorum = layout->shards / 2 + 1;
    int fatal = layout->shards - quorum + 1; /* The fewest primaries whose loss leaves no quorum. */
    g_autofree int *primaries = g_new0(int, places->count);
    for (int shard = 0; shard < layout->shards; shard++)
        primaries[places->of_host[shard]]++;
    for (int place = 0; place < places->count; place++)
        if (primaries[place] >= fatal)
            description_risk(description, SEVERITY_EXPOSED,
                             "%s holds %d of the %d primaries, and a failover needs a majority of "
                             "%d: the cluster cannot recover while that %s is down",
                             places->names[place], primaries[place], layout->shards, quorum,
                             places->noun);

    g_autofree bool *one_short = g_new0(bool, places->count);
    int example = 0;
    for (int host = layout->hosts - 1; host >= layout->shards; host--) {
        int place = places->of_host[host];
        if (primaries[place] == fatal - 1 &&
            place != places->of_host[layout->shard_of_host[host]]) {
            one_short[place] = true;
            example = host;
        }
    }
    struct roll close = {0};
    for (int place = 0; place < places->count; place++)
        if (one_short[place])
            roll_add(&close, places->names[place]);
    g_autofree char *names = roll_text(&close);
    if (close.count)
        description_risk(
            description, SEVERITY_LATENT,
            "after one failover, as from %s to %s, a %s can hold %d of the %d "
            "primaries, and its loss would leave no majority (%s); %s",
            layout->host_names[layout->shard_of_host[example]], layout->host_names[example],
            places->noun, fatal, layout->shards, names,
            restores ? "that lasts until redis.restore-primaries-after moves the primary back"
                     : "only CLUSTER FAILOVER moves a primary back, as with "
                       "redis.restore-primaries-after");
}

static void describe_places(const struct layout *layout, struct places places, bool restores,
                            struct point_description *description)
{
    describe_neighbours(layout, &places, description);
    if (layout->shards >= 3) /* With fewer, one node's loss is already too much. */
        describe_majority(layout, &places, restores, description);
}

/* Those of the two kinds that say something about the layout. Returns their number. */
static int list_places(const struct layout *layout, bool has_zones_file, struct places *places)
{
    int count = 0;
    if (layout->machines < layout_members(layout))
        places[count++] = (struct places){"machine", layout->machines, layout->machine_of_host,
                                          (const char *const *)layout->machine_names};
    /* One zone is the default, which says nothing of the user's own unless a file does. */
    if (layout->zones > 1 || has_zones_file)
        places[count++] = (struct places){"zone", layout->zones, layout->zone_of_host,
                                          (const char *const *)layout->zone_names};
    return count;
}

void risks_describe(const struct layout *layout, const struct redis_section *section,
                    struct point_description *description)
{
    struct places places[2];
    describe_replicas(layout, description);
    describe_slots(layout, &section->cluster, description);
    for (int i = 0, count = list_places(layout, section->zones, places); i < count; i++)
        describe_places(layout, places[i], section->cluster.restore_after_ns, description);
}

static void describe_sentinel_count(const struct setup *setup,
                                    struct point_description *description)
{
    int sentinels = setup->layout.sentinels;
    if (sentinels == setup->voters_needed && sentinels <= 2)
        description_risk(description, SEVERITY_LATENT, "%s; run three, on three machines",
                         sentinels == 2
                             ? "with two sentinels there is no failover while either is "
                               "down, since a leader needs a majority whatever the quorum"
                             : "with one sentinel there is no failover while it is down");
    else if (sentinels == setup->voters_needed)
        description_risk(
            description, SEVERITY_LATENT,
            "the quorum is all %d sentinels, so there is no failover while one of them is "
            "down; lower it to %d",
            sentinels, sentinels / 2 + 1);
}

static void describe_sentinels_in(const struct setup *setup, const struct places *places, int place,
                                  struct point_description *description)
{
    const struct layout *layout = &setup->layout;
    int sentinels = 0, servers = 0;
    for (int host = 0; host < layout_members(layout); host++)
        if (places->of_host[host] == place)
            *(host < layout->hosts ? &servers : &sentinels) +=
                host >= layout->hosts || !layout->no_failover[host];
    bool has_primary = places->of_host[0] == place;
    const char *name = places->names[place], *noun = places->noun;
    if (sentinels && layout->sentinels - sentinels < setup->voters_needed &&
        (servers || sentinels > 1))
        description_risk(
            description, has_primary ? SEVERITY_EXPOSED : SEVERITY_LATENT,
            "%s holds %s%d of the %d sentinels, and a failover needs %d: there is none "
            "while that %s is down%s",
            name, has_primary ? "the primary and " : "", sentinels, layout->sentinels,
            setup->voters_needed, noun,
            !has_primary && servers ? ", and one failover can put the primary there" : "");
    if (sentinels >= setup->voters_needed && layout->sentinels > 1)
        description_risk(
            description, SEVERITY_LATENT, "%s holds a majority of the sentinels: %s", name,
            servers && !has_primary ? "if it is cut off they promote the replica there, "
                                      "while the primary goes on taking writes"
                                    : "a stall or a cut of it alone can decide a failover");
    else if (sentinels >= setup->accusers_needed && sentinels > 1)
        description_risk(
            description, SEVERITY_MILD,
            "%s holds a quorum of the sentinels: a bad link from that one %s is enough to "
            "declare the primary down",
            name, noun);
}

/* N22 */
static void describe_empty_restarts(const struct setup *setup,
                                    struct point_description *description)
{
    const struct server_settings *server = &setup->settings->server;
    double timeout_s = (double)setup->settings->node_timeout_ns / NS_PER_S;
    bool persists = server->append_only || server->save.count;
    struct roll quick = {0};
    for (const struct fault *fault = setup->plan->faults;
         fault < setup->plan->faults + setup->plan->count; fault++) {
        const struct fault_config *config = fault->config;
        if (fault->kind == FAULT_CRASH && !fault_is_for_good(fault) && !config->hands_over &&
            fault->target != TARGET_REPLICA && fault->target != TARGET_MONITOR &&
            config->comeback > (persists ? COMEBACK_FSYNCED : COMEBACK_WITH_DATA) &&
            distribution_share_up_to(&config->duration, timeout_s * NS_PER_S) > 0)
            roll_add(&quick, config->name);
    }
    g_autofree char *names = roll_text(&quick);
    g_autofree char *as_in =
        quick.count ? g_strdup_printf(", as after the fault %s,", names) : g_strdup("");
    if (!persists || quick.count)
        description_risk(
            description, SEVERITY_EXPOSED,
            "%sa primary that restarts empty within down-after-milliseconds (%g s)%s is "
            "not replaced, and "
            "its replicas copy its empty dataset; %sdelay its restart by more than that",
            persists ? "" : "persistence is off: ", timeout_s, as_in,
            persists ? "" : "turn on save or appendonly, or ");
}

void risks_describe_sentinels(const struct setup *setup, struct point_description *description)
{
    const struct layout *layout = &setup->layout;
    int successors = 0;
    for (int host = 1; host < layout->hosts; host++)
        successors += !layout->no_failover[host];
    if (!successors) {
        description_risk(
            description, SEVERITY_EXPOSED,
            "there is no replica that may be promoted: the data is down for as long as the "
            "primary is");
        return;
    }
    describe_sentinel_count(setup, description);
    describe_empty_restarts(setup, description);
    struct places places[2];
    for (int i = 0, count = list_places(layout, false, places); i < count; i++) {
        describe_neighbours(layout, &places[i], description);
        for (int place = 0; place < places[i].count; place++)
            describe_sentinels_in(setup, &places[i], place, description);
    }
}
