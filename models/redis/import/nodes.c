#include "models/redis/import/nodes.h"

#include <string.h>

#include "models/redis/common/settings.h"
#include "models/redis/import/shards.h"
#include "sim/measured/transcript.h"
#include "sim/yaml/tree.h"

enum { NO_SHARD = -1, MOST_LISTED = 10000 /* Room for those that are left out. */ };

struct member {
    struct imported_node node;
    const char *primary_id;
    const char *line;  /* Without what changes from one moment to the next. */
    const char *flags; /* With a comma before and after each. */
};

struct reading {
    GPtrArray *arena;
    GPtrArray *members, *remarks;
    GHashTable *by_id;
    struct member **owner_of_slot;
};

#define remark(reading, ...)                                                                       \
    g_ptr_array_add((reading)->remarks, arena_printf((reading)->arena, __VA_ARGS__))

static bool has_flag(const struct member *member, const char *flag)
{
    g_autofree char *enclosed = g_strconcat(",", flag, ",", NULL);
    return strstr(member->flags, enclosed);
}

static bool is_replica(const struct member *member)
{
    return !g_str_equal(member->primary_id, "-");
}

static bool read_slots(struct reading *reading, const struct transcript *lines,
                       struct member *member, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t", -1);
    for (char **word = words; *word; word++) {
        /* A slot on the move belongs to its old owner, who also lists it plainly. */
        if (!**word || line_matches("^\\[\\d+-[<>]-\\w+\\]$", *word))
            continue;
        g_auto(GStrv) range = line_match("^(\\d{1,5})(?:-(\\d{1,5}))?$", *word);
        gint64 first = range ? g_ascii_strtoll(range[1], NULL, 10) : SLOT_COUNT;
        gint64 last = range && range[2] ? g_ascii_strtoll(range[2], NULL, 10) : first;
        if (first > last || last >= SLOT_COUNT || is_replica(member))
            return transcript_refuse(lines, error,
                                     "expected a primary's slots, such as 0-5460, up to %d",
                                     SLOT_COUNT - 1);
        for (gint64 slot = first; slot <= last; slot++) {
            if (reading->owner_of_slot[slot])
                return transcript_refuse(lines, error, "slot %d already belongs to %s", (int)slot,
                                         reading->owner_of_slot[slot]->node.name);
            reading->owner_of_slot[slot] = member;
        }
    }
    return true;
}

static bool read_member(struct reading *reading, const struct transcript *lines, const char *line,
                        GError **error)
{
    enum { ID = 1, ADDRESS, PORT, HOSTNAME, FLAGS, PRIMARY, SLOTS };
    g_auto(GStrv) fields = line_match(
        "^([[:xdigit:]]{40})\\s+([^\\s@,]*):(\\d+)(?:@\\d+)?(?:,([^\\s,=]*)(?=[\\s,]))?\\S*\\s+"
        "([a-z,?]+)\\s+(-|[[:xdigit:]]{40})(?:\\s+\\d+){3}\\s+(?:dis)?connected(.*)$",
        line);
    if (!fields)
        return transcript_refuse(
            lines, error,
            "expected a line of CLUSTER NODES (ID, address, flags, primary, ping, "
            "pong, epoch, link, slots); remove it, or start it with #");
    if (reading->members->len == MOST_LISTED)
        return transcript_refuse(lines, error,
                                 "more than the limit of %d nodes; give the output of one node",
                                 MOST_LISTED);
    GPtrArray *arena = reading->arena;
    struct member *member = arena_allocate(arena, 1, sizeof *member);
    *member = (struct member){
        .node = {*fields[ADDRESS] ? arena_printf(arena, "%s:%s", fields[ADDRESS], fields[PORT])
                                  : arena_printf(arena, "%.8s", fields[ID]),
                 arena_printf(arena, "%s", fields[*fields[ADDRESS] ? ADDRESS : ID]),
                 arena_printf(arena, "%s", fields[HOSTNAME]), .shard = NO_SHARD,
                 .id = arena_printf(arena, "%s", fields[ID])},
        .primary_id = arena_printf(arena, "%s", fields[PRIMARY]),
        .flags = arena_printf(arena, ",%s,", fields[FLAGS])};
    if (!g_hash_table_insert(reading->by_id, (void *)member->node.id, member))
        return transcript_refuse(lines, error, "%s is listed twice; keep the output of one node",
                                 member->node.name);
    member->node.no_failover = has_flag(member, "nofailover");
    member->node.is_replica = is_replica(member);
    guint64 port;
    if (*fields[ADDRESS] && !has_flag(member, "handshake") && !has_flag(member, "noaddr") &&
        g_ascii_string_to_unsigned(fields[PORT], 10, 1, UINT16_MAX, &port, NULL))
        member->node.port = (int)port;
    g_autofree char *flags = line_replace("myself,", fields[FLAGS], "");
    member->line =
        arena_printf(arena, "%s %s:%s%s%s %s %s 0 0 0 connected%s\n", fields[ID], fields[ADDRESS],
                     fields[PORT], *fields[HOSTNAME] ? "," : "", fields[HOSTNAME],
                     *flags ? flags : "noflags", fields[PRIMARY], fields[SLOTS]);
    g_ptr_array_add(reading->members, member);
    return read_slots(reading, lines, member, fields[SLOTS], error);
}

static bool looks_own(const char *line)
{
    return line_matches("[[:xdigit:]]{20}|:\\d+@\\d|\\d (dis)?connected|^vars ", line) ||
           shards_recognises(line);
}

static bool read_shards(struct reading *reading, struct transcript *lines, const char *first_line,
                        GError **error)
{
    g_auto(GStrv) members = shards_read(lines, first_line, error);
    for (char **member = members; member && *member; member++)
        if (!read_member(reading, lines, *member, error))
            return false;
    return members;
}

static bool read_members(struct reading *reading, const struct param_file *file, GError **error)
{
    struct transcript lines;
    bool read = transcript_open(&lines, file->name, file->text, error);
    g_autofree char *title = read ? transcript_pass_title(&lines, looks_own) : NULL;
    if (title)
        remark(reading, "%s", title);
    for (const char *line; read && (line = transcript_next_filled(&lines));)
        read = shards_recognises(line)
                   ? read_shards(reading, &lines, line, error)
                   : g_str_has_prefix(line, "vars ") || read_member(reading, &lines, line, error);
    return transcript_close(&lines, error) && read;
}

static void add_primaries(struct reading *reading, struct imported_nodes *cluster, GArray *nodes)
{
    int unowned = 0;
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        struct member *owner = reading->owner_of_slot[slot];
        if (owner && owner->node.shard == NO_SHARD) {
            owner->node.shard = cluster->shards++;
            g_array_append_val(nodes, owner->node);
            if (has_flag(owner, "fail") || has_flag(owner, "fail?"))
                remark(reading, "%s is flagged as failing but still owns slots; it starts healthy",
                       owner->node.name);
        }
        cluster->shard_of_slot[slot] = (int16_t)(owner ? owner->node.shard : NO_SHARD);
        unowned += !owner;
    }
    if (unowned > 0)
        remark(reading, "the simulation counts no downtime for the %d slots without an owner",
               unowned);
}

/* The primary at the top of a chain of replicas; NULL if the file lacks it. */
static const struct member *primary_of(const struct reading *reading, const struct member *member)
{
    enum { LONGEST_CHAIN = 16 };
    for (int step = 0; member && is_replica(member) && step < LONGEST_CHAIN; step++)
        member = g_hash_table_lookup(reading->by_id, member->primary_id);
    return member && !is_replica(member) ? member : NULL;
}

/* Of a node without slots; NULL for a working replica. */
static const char *reason_to_leave_out(const struct member *member, const struct member *primary)
{
    if (has_flag(member, "handshake"))
        return "it is still in its handshake";
    if (has_flag(member, "fail") || has_flag(member, "noaddr"))
        return "it has failed";
    if (!is_replica(member))
        return "it owns no slots, and so has no vote";
    if (!primary || primary->node.shard == NO_SHARD)
        return "its primary is not listed, or owns no slots";
    return NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp((*(const struct member *const *)a)->node.name,
                      (*(const struct member *const *)b)->node.name);
}

static void add_replicas(struct reading *reading, GArray *nodes)
{
    g_ptr_array_sort(reading->members, compare_names); /* The order of the lines means nothing. */
    for (size_t i = 0; i < reading->members->len; i++) {
        const struct member *member = reading->members->pdata[i];
        if (member->node.shard != NO_SHARD)
            continue;
        const struct member *primary = primary_of(reading, member);
        const char *reason = reason_to_leave_out(member, primary);
        if (reason) {
            remark(reading, "%s is left out: %s", member->node.name, reason);
            continue;
        }
        if (member->node.no_failover)
            remark(reading,
                   "%s is flagged nofailover: it replicates, but only CLUSTER FAILOVER promotes it",
                   member->node.name);
        struct imported_node replica = member->node;
        replica.shard = primary->node.shard;
        g_array_append_val(nodes, replica);
    }
}

static int most_replicas(const struct imported_nodes *cluster)
{
    g_autofree int *replicas = g_new0(int, cluster->shards);
    int most = 0;
    for (int node = cluster->shards; node < cluster->count; node++) {
        int count = ++replicas[cluster->nodes[node].shard];
        most = MAX(most, count);
    }
    return MIN(most, MOST_REPLICAS);
}

const void *nodes_import(struct param_file *file, GError **error)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    g_autoptr(GPtrArray) remarks = g_ptr_array_new();
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree struct member **owner_of_slot = g_new0(struct member *, SLOT_COUNT);
    struct reading reading = {file->arena, members, remarks, by_id, owner_of_slot};
    if (!read_members(&reading, file, error))
        return NULL;
    struct imported_nodes *cluster = arena_allocate(file->arena, 1, sizeof *cluster);
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(struct imported_node));
    add_primaries(&reading, cluster, nodes);
    add_replicas(&reading, nodes);
    if (cluster->shards == 0) {
        fail_with(error, ERROR_INPUT,
                  "%s: no node owns a slot; give the output of CLUSTER NODES or SHARDS",
                  file->name);
        return NULL;
    }
    cluster->count = (int)nodes->len;
    cluster->nodes = arena_keep(file->arena, g_array_steal(nodes, NULL));
    cluster->remarks = arena_keep_list(file->arena, remarks);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < members->len; i++)
        g_string_append(text, ((const struct member *)members->pdata[i])->line);
    cluster->text = arena_keep(file->arena, g_string_free(text, FALSE));
    cluster->listed = arena_keep_list(file->arena, members); /* Each begins with its node. */
    const char *supplied = arena_printf(file->arena, "{shards: %d, replicas: %d}", cluster->shards,
                                        most_replicas(cluster));
    file->supplied = tree_parse(file->arena, supplied, strlen(supplied),
                                (struct tree_origin){.name = file->name}, NULL);
    return cluster;
}
