#include "models/redis/import/config.h"

#include <glob.h>

#include "models/redis/import/reply.h"
#include "models/redis/server/settings.h"
#include "sim/base/pattern.h"
#include "sim/measured/transcript.h"
#include "sim/yaml/names.h"
#include "sim/yaml/tree.h"

enum { MOST_FILES = 64 };

/* Names that first appear in a version, oldest first. */
static const struct {
    const char *name, *version;
} version_marks[] = {
    {"cluster-announce-human-nodename", "redis-7.2"},
    {"max-new-connections-per-cycle", "redis-7.4"},
    {"cluster-compatibility-sample-ratio", "redis-8"},
    {"cluster-blacklist-ttl", "valkey-8.0"},
    {"dual-channel-replication-enabled", "valkey-8.0"},
    {"extended-redis-compatibility", "valkey-8.0"},
    {"primaryauth", "valkey-8.0"},
    {"cluster-manual-failover-timeout", "valkey-8.1"},
    {"commandlog-execution-slower-than", "valkey-8.1"},
    {"log-format", "valkey-8.1"},
    {"cluster-databases", "valkey-9.0"},
    {"cluster-slot-migration-log-max-len", "valkey-9.0"},
    {"cluster-config-save-behavior", "valkey-9.1"},
    {"cluster-message-gossip-perc", "valkey-9.1"},
};

struct reading {
    struct param_file *file;
    GTree *unmodelled; /* From each name to its value if that matters, and else to NULL. */
    GPtrArray *remarks;
    size_t version_marks_met, files;
    bool misses_files, names_cluster_setting, names_own_address;
    const char *cluster_switch; /* The place of the last cluster-enabled, as FILE:LINE. */
    bool cluster_enabled;
    GError **error;
};

static bool read_file(struct reading *reading, const char *name, const char *text);

#define WHOLE(pattern) "^(?i)(?:" pattern ")$"

/* Settings that the model leaves out, although they can change availability or loss.
 * docs/reference/redis-server.md says what each can do. */
static const struct {
    const char *name, *assumed;
} left_out[] = {
    {WHOLE("maxmemory|maxmemory-clients"), WHOLE("0")},
    {WHOLE("(replica|slave)-ignore-maxmemory"), WHOLE("yes")},
    {WHOLE("maxclients"), WHOLE("\\d{5,}")},
    {WHOLE("client-query-buffer-limit"), WHOLE("1gb|1073741824")},
    {WHOLE("timeout"), WHOLE("0")},
    {WHOLE("tcp-keepalive"), WHOLE("300")},
    {WHOLE("hz"), WHOLE("10")},
    {WHOLE("busy-reply-threshold|lua-time-limit"), WHOLE("5000")},
    {WHOLE("stop-writes-on-bgsave-error"), WHOLE("no")},
    {WHOLE("no-appendfsync-on-rewrite"), WHOLE("no")},
    {WHOLE("aof-load-truncated|aof-use-rdb-preamble|rdbcompression"), WHOLE("yes")},
    {WHOLE("rdb-key-save-delay|key-load-delay"), WHOLE("0")},
    {WHOLE("(replica|slave)-(serve-stale-data|read-only)"), WHOLE("yes")},
    {WHOLE("replica-ignore-disk-write-errors|repl-disable-tcp-nodelay|tls-replication"),
     WHOLE("no")},
    {WHOLE("propagation-error-behavior"), WHOLE("ignore")},
    {WHOLE("auto-failover-on-shutdown"), WHOLE("no")},
    {WHOLE("cluster-link-sendbuf-limit"), WHOLE("0")},
    {WHOLE("cluster-slot-migration-write-pause-timeout"), WHOLE("10000")},
    {WHOLE("cluster-slot-migration-handoff-max-lag-bytes"), WHOLE("1mb|1048576")},
    {WHOLE("cluster-blacklist-ttl"), WHOLE("60")},
    {WHOLE("cluster-config-save-behavior"), WHOLE("sync")},
};

/* Whether `name` is one of those, and `value` is not the one that the model takes it to have. */
static bool unmodelled_matters(const char *name, const char *value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(left_out); i++)
        if (line_matches(left_out[i].name, name))
            return !line_matches(left_out[i].assumed, value);
    return false;
}

static bool is_name(const char *word)
{
    return line_matches("^(?i)(?!yes$|no$)[a-z][-a-z0-9._]*$", word);
}

static char *unquoted(GPtrArray *arena, const char *text)
{
    size_t length = strlen(text);
    bool quoted = length > 1 && strchr("\"'", *text) && text[length - 1] == *text;
    return arena_keep(arena, quoted ? g_strndup(text + 1, length - 2) : g_strdup(text));
}

static void supply(struct param_file *file, const struct transcript *lines, const char *name,
                   const char *value)
{
    struct tree_origin *origin = arena_allocate(file->arena, 1, sizeof *origin);
    *origin =
        (struct tree_origin){arena_keep(file->arena, g_strdup(lines->file.name)), .is_file = true};
    struct tree setting = {TREE_SCALAR, name, value, .origin = origin, .line = lines->number};
    struct tree *earlier = tree_child(file->supplied, name);
    if (earlier)
        *earlier = setting;
    else
        file->supplied =
            tree_with(file->arena, file->supplied, tree_renamed(file->arena, &setting, name));
}

/* Each line adds to those before it, except that `save ""` clears them. */
static bool take_list(struct reading *reading, const struct transcript *lines, const char *name,
                      const char *value)
{
    struct param_file *file = reading->file;
    const struct tree *earlier = tree_child(file->supplied, name);
    if (earlier && *earlier->text && *value)
        value = arena_printf(file->arena, "%s %s", earlier->text, value);
    const char *complaint = names_match(name, "save")
                                ? save_points_parse(value, &(struct save_points){0})
                                : buffer_limit_parse(value, &(struct buffer_limit){0});
    if (complaint)
        return transcript_refuse(lines, reading->error, "%s: %s", name, complaint);
    supply(file, lines, name, value);
    return true;
}

static void note_mode(struct reading *reading, const struct transcript *lines, const char *name,
                      const char *value)
{
    reading->names_cluster_setting |= line_matches("^(?i)cluster-", name);
    reading->names_own_address |= line_matches("^(?i)(port|bind|replicaof|slaveof)$", name);
    if (!names_match(name, "cluster-enabled"))
        return;
    reading->cluster_enabled = names_match(value, "yes");
    reading->cluster_switch =
        arena_printf(reading->file->arena, "%s:%zu", lines->file.name, lines->number);
}

static bool take(struct reading *reading, const struct transcript *lines, const char *name,
                 const char *quoted_value)
{
    GPtrArray *arena = reading->file->arena;
    const char *value = unquoted(arena, quoted_value);
    if (names_match(name, "sentinel"))
        return transcript_refuse(
            lines, reading->error,
            "this is a sentinel.conf, and not a server's settings; give it to `init --sentinel`");
    note_mode(reading, lines, name, value);
    for (size_t i = reading->version_marks_met; i < G_N_ELEMENTS(version_marks); i++)
        if (names_match(name, version_marks[i].name)) {
            reading->version_marks_met = i + 1;
            supply(reading->file, lines, "version", version_marks[i].version);
        }
    const struct param *param = param_find(reading->file->section, name);
    if (param && (names_match(name, "save") || names_match(name, "client-output-buffer-limit")))
        return take_list(reading, lines, param->name, value);
    if (param && (param_is_quantity(param->type) || param->type == PARAM_FLAG ||
                  param->type == PARAM_CHOICE || param->type == PARAM_TEXT))
        supply(reading->file, lines, param->name, value);
    else
        g_tree_insert(reading->unmodelled, arena_keep(arena, g_ascii_strdown(name, -1)),
                      unmodelled_matters(name, value) ? (char *)value : NULL);
    return true;
}

/* The file may be a copy, away from the server and from what it includes. */
static bool include(struct reading *reading, const struct transcript *lines, const char *pattern)
{
    g_autofree char *folder = g_path_get_dirname(lines->file.name);
    g_autofree char *absolute_folder = g_canonicalize_filename(folder, NULL);
    g_autofree char *whole = g_canonicalize_filename(pattern, absolute_folder);
    glob_t found = {0};
    if (glob(whole, 0, NULL, &found) != 0)
        g_ptr_array_add(reading->remarks,
                        arena_printf(reading->file->arena,
                                     "line %zu includes %s, which is not here, so its settings are "
                                     "missed; CONFIG GET '*' shows them all",
                                     lines->number, pattern));
    reading->misses_files |= !found.gl_pathc;
    bool read = true;
    for (size_t i = 0; read && i < found.gl_pathc; i++)
        read = reading->files < MOST_FILES
                   ? read_file(reading, found.gl_pathv[i], NULL)
                   : transcript_refuse(lines, reading->error,
                                       "more than %d files are included; does one include itself?",
                                       MOST_FILES);
    globfree(&found);
    return read;
}

/* A line of redis.conf, or of a RESP3 map. */
static bool read_pair(struct reading *reading, const struct transcript *lines, const char *line)
{
    g_auto(GStrv) pair = line_match("^(?|\\d+# \"(.*?)\" => (.*)|(\\S+)\\s+(.*))$", line);
    if (!pair || !is_name(pair[1]))
        return transcript_refuse(
            lines, reading->error,
            "expected a setting's name and its value, as in redis.conf; remove "
            "the line, or start it with #");
    if (names_match(pair[1], "include"))
        return include(reading, lines, unquoted(reading->file->arena, pair[2]));
    return take(reading, lines, pair[1], pair[2]);
}

/* CONFIG GET's name, with the value on the very next line, which may be empty or start with #. */
static bool read_two_lines(struct reading *reading, struct transcript *lines, const char *line)
{
    const char *name = unquoted(reading->file->arena, reply_item(line));
    if (!is_name(name))
        return transcript_refuse(lines, reading->error,
                                 "expected a setting's name; CONFIG GET gives names and values on "
                                 "alternate lines, so keep its empty lines and add none");
    return take(reading, lines, name, reply_item(transcript_next_verbatim(lines)));
}

/* A name may be in capitals, but a plain word in them that names nothing starts a title. */
static bool looks_own(const char *line)
{
    g_autofree char *word = g_strndup(line, strcspn(line, " \t"));
    return line_matches(
        "^(\\d+[)#]|[a-z][-a-z0-9._]*|(?i)include|save|appendonly|appendfsync|[a-z]+(-[a-z]+)+)$",
        word);
}

static bool read_lines(struct reading *reading, struct transcript *lines)
{
    char *title = transcript_pass_title(lines, looks_own);
    if (title)
        g_ptr_array_add(reading->remarks, arena_keep(reading->file->arena, title));
    const char *line = transcript_next_filled(lines);
    if (!line && reading->files == 1)
        return fail_with(reading->error, ERROR_INPUT, "%s: holds no settings", lines->file.name);
    bool alternates = line && !strpbrk(reply_item(line), " \t");
    for (; line; line = transcript_next_filled(lines))
        if (!(alternates ? read_two_lines(reading, lines, line) : read_pair(reading, lines, line)))
            return false;
    return true;
}

static bool read_file(struct reading *reading, const char *name, const char *text)
{
    reading->files++;
    struct transcript lines;
    bool read = transcript_open(&lines, name, text, reading->error) && read_lines(reading, &lines);
    return transcript_close(&lines, reading->error) && read;
}

/* Cluster mode is off unless it is switched on, which the command line may do. So a file without
 * the switch is refused only if it is a server's whole configuration, with no sign of a cluster. */
static const char *why_no_cluster(const struct reading *reading)
{
    const char *why = "no result for Redis Cluster would hold for such a server, and one under "
                      "Sentinel needs `model: redis-sentinel` (init --sentinel)";
    GPtrArray *arena = reading->file->arena;
    if (reading->cluster_switch)
        return reading->cluster_enabled
                   ? NULL
                   : arena_printf(
                         arena,
                         "%s: cluster mode is off; %s; give the settings of a cluster's node",
                         reading->cluster_switch, why);
    return reading->names_cluster_setting || reading->misses_files || !reading->names_own_address
               ? NULL
               : arena_printf(arena,
                              "%s: nothing turns cluster mode on; %s; if the command line does, "
                              "add the line 'cluster-enabled yes'",
                              reading->file->name, why);
}

void config_append(GString *text, const char *name, const char *value)
{
    if (name && value && line_matches("^(?!include\\z|sentinel\\z)[a-z][-a-z0-9._]*\\z", name) &&
        is_name(name) && !strpbrk(value, "\r\n"))
        g_string_append_printf(text, "%s %s\n", name, *value ? value : "\"\"");
}

static const char *kept_text(const struct reading *reading)
{
    const struct tree *modelled = reading->file->supplied;
    GString *text = g_string_new(NULL);
    for (size_t i = 0; modelled && i < modelled->count; i++)
        if (!g_str_equal(modelled->children[i]->key, "version"))
            config_append(text, modelled->children[i]->key, modelled->children[i]->text);
    for (GTreeNode *node = g_tree_node_first(reading->unmodelled); node;
         node = g_tree_node_next(node))
        if (g_tree_node_value(node))
            config_append(text, g_tree_node_key(node), g_tree_node_value(node));
    return arena_keep(reading->file->arena, g_string_free(text, FALSE));
}

const void *server_config_import(struct param_file *file, GError **error)
{
    g_autoptr(GTree) unmodelled = g_tree_new((GCompareFunc)strcmp);
    g_autoptr(GPtrArray) remarks = g_ptr_array_new();
    struct reading reading = {file, unmodelled, remarks, .error = error};
    if (!read_file(&reading, file->name, file->text))
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(unmodelled); node; node = g_tree_node_next(node))
        if (g_tree_node_value(node))
            g_ptr_array_add(names, g_tree_node_key(node));
    struct imported_config *config = arena_allocate(file->arena, 1, sizeof *config);
    config->modelled = file->supplied;
    config->other_count = g_tree_nnodes(unmodelled) - (int)names->len;
    config->unmodelled = arena_keep_list(file->arena, names);
    config->remarks = arena_keep_list(file->arena, remarks);
    if (reading.version_marks_met > 0)
        config->version = version_marks[reading.version_marks_met - 1].version;
    config->why_no_cluster = why_no_cluster(&reading);
    config->text = kept_text(&reading);
    return config;
}

const void *config_import(struct param_file *file, GError **error)
{
    const struct imported_config *config = server_config_import(file, error);
    if (!config || !config->why_no_cluster)
        return config;
    fail_with(error, ERROR_INPUT, "%s", config->why_no_cluster);
    return NULL;
}
