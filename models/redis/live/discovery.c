#include "models/redis/live/discovery.h"

#include "models/redis/import/config.h"
#include "models/redis/import/nodes.h"
#include "models/redis/import/sentinel_config.h"
#include "models/redis/live/journal.h"
#include "models/redis/study/settings.h"
#include "sim/base/arena.h"

/* Not '*', so that no password so much as crosses the network. No pattern matches a hidden
 * setting, so the last two are named. */
static const char *const setting_patterns[] = {"cluster-*",
                                               "repl*",
                                               "min-*",
                                               "save",
                                               "append*",
                                               "aof-*",
                                               "auto-*",
                                               "rdb*",
                                               "dual-*",
                                               "shutdown-*",
                                               "max*",
                                               "client-*",
                                               "busy-reply-*",
                                               "stop-*",
                                               "no-append*",
                                               "timeout",
                                               "tcp-keepalive",
                                               "hz",
                                               "key-load-delay",
                                               "propagation-*",
                                               "tls-replication",
                                               "cluster-ping-interval",
                                               "cluster-message-gossip-perc"};

/* NULL unless the reply is of that type. */
static redisReply *ask(struct remote *remote, const char **words, int type, double timeout_s,
                       GError **error)
{
    g_autoptr(redisReply) reply = remote_ask(remote, words, timeout_s, error);
    if (!reply || reply->type == type)
        return g_steal_pointer(&reply);
    g_autofree char *command = g_strjoin(" ", words[0], words[1], NULL);
    g_autofree char *said =
        reply->type == REDIS_REPLY_ERROR ? line_replace("[^ -~]", reply->str, "?") : NULL;
    if (said)
        fail_with(error, ERROR_ENVIRONMENT, "%s refuses %s (%.100s)", remote_name(remote), command,
                  said);
    else
        fail_with(error, ERROR_ENVIRONMENT,
                  "%s: its reply to %s is empty, or of another kind than Redis gives",
                  remote_name(remote), command);
    return NULL;
}

enum server_mode discover_mode(struct remote *remote, double timeout_s, GError **error)
{
    g_autoptr(redisReply) reply =
        ask(remote, COMMAND("INFO", "server"), REDIS_REPLY_STRING, timeout_s, error);
    struct server_info info;
    if (!reply)
        return MODE_UNKNOWN;
    if (!info_read(remote_name(remote), reply->str, &info, NULL))
        fail_with(error, ERROR_ENVIRONMENT,
                  "%s: its reply to INFO is empty, or names no version; is it Redis or Valkey?",
                  remote_name(remote));
    else if (info.mode != MODE_CLUSTER && info.mode != MODE_SENTINEL)
        fail_with(
            error, ERROR_INPUT,
            "%s is in no cluster; if Sentinel watches it, give a sentinel's address. A primary "
            "that something else fails over is not modelled",
            remote_name(remote));
    else
        return info.mode;
    return MODE_UNKNOWN;
}

static struct live_layout *layout_new(const char *file)
{
    struct live_layout *layout = g_new(struct live_layout, 1);
    *layout = (struct live_layout){arena_new(), file,
                                   .servers = g_array_new(FALSE, FALSE, sizeof(struct member)),
                                   g_array_new(FALSE, FALSE, sizeof(struct member))};
    return layout;
}

void layout_free(struct live_layout *layout)
{
    if (!layout)
        return;
    g_ptr_array_unref(layout->arena);
    g_array_unref(layout->servers);
    g_array_unref(layout->guides);
    g_free(layout);
}

static bool read_cluster(struct live_layout *layout, struct param_file *file, GError **error)
{
    const struct imported_nodes *cluster = nodes_import(file, error);
    if (!cluster)
        return false;
    layout->text = cluster->text;
    for (const struct imported_node *const *node = cluster->listed; *node; node++) {
        struct member member = {(*node)->name,
                                (*node)->id,
                                {(*node)->address, (*node)->port, (*node)->hostname},
                                (*node)->is_replica};
        if (member.address.port) {
            g_array_append_val(layout->servers, member);
            g_array_append_val(layout->guides, member);
        }
    }
    return true;
}

static void add_member(struct live_layout *layout, GArray *members, struct group_member listed,
                       bool is_replica)
{
    const char *name = arena_printf(layout->arena, "%s:%d", listed.host, listed.port);
    struct member member = {name, name, {listed.host, .port = listed.port}, is_replica};
    g_array_append_val(members, member);
}

static bool read_group(struct live_layout *layout, const struct param_file *file, GError **error)
{
    const struct imported_group *group = sentinel_config_import(file, NULL, error);
    if (!group)
        return false;
    layout->text = file->text ? arena_printf(layout->arena, "%s", file->text) : "";
    layout->master = group->name;
    add_member(layout, layout->servers, group->primary, false);
    for (int i = 0; i < group->replica_count; i++)
        add_member(layout, layout->servers, group->replicas[i], true);
    for (int i = 0; i < group->other_sentinel_count; i++)
        add_member(layout, layout->guides, group->other_sentinels[i], false);
    return true;
}

static struct live_layout *layout_read(const char *saved_as, const char *name, const char *text,
                                       GError **error)
{
    struct live_layout *layout = layout_new(saved_as);
    struct param_file file = {name, layout->arena, .text = text};
    if ((g_str_equal(saved_as, NODES_FILE) ? read_cluster(layout, &file, error)
                                           : read_group(layout, &file, error)) &&
        (layout->servers->len <= DISCOVERY_MOST_SERVERS ||
         fail_with(error, ERROR_INPUT, "%s: more than the limit of %d nodes", name,
                   DISCOVERY_MOST_SERVERS)))
        return layout;
    layout_free(layout);
    return NULL;
}

struct live_layout *layout_load(const char *folder, GError **error)
{
    for (const char **name = (const char *[]){NODES_FILE, SENTINEL_FILE, NULL}; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return layout_read(*name, path, NULL, error);
    }
    return NULL;
}

bool layouts_are_akin(const struct live_layout *one, const struct live_layout *other)
{
    for (size_t i = 0; g_strcmp0(one->master, other->master) == 0 && i < one->servers->len; i++)
        for (size_t j = 0; j < other->servers->len; j++)
            if (g_str_equal(g_array_index(one->servers, struct member, i).id,
                            g_array_index(other->servers, struct member, j).id))
                return true;
    return false;
}

/* From names and values in turn. Only a plain word is taken, so that it cannot add to a line. */
static const char *field(const redisReply *pairs, const char *name)
{
    for (size_t i = 0; i + 1 < pairs->elements; i += 2) {
        const char *key = pairs->element[i]->str, *value = pairs->element[i + 1]->str;
        if (key && value && g_str_equal(key, name) && line_matches("^[^\\s\"'\\\\#]+\\z", value))
            return value;
    }
    return "?";
}

static const redisReply *choose_master(struct remote *remote, const redisReply *masters,
                                       const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < masters->elements; i++) {
        const char *listed = field(masters->element[i], "name");
        if (name ? g_str_equal(name, listed) : masters->elements == 1)
            return masters->element[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", listed);
    }
    fail_with(error, ERROR_INPUT, "%s monitors %s%s", remote_name(remote),
              names->len ? names->str : "no primary",
              names->len ? "; choose one with --master" : "");
    return NULL;
}

static bool append_members(GString *text, struct remote *remote, const char *name,
                           const char *command, const char *directive, double timeout_s,
                           GError **error)
{
    g_autoptr(redisReply) members =
        ask(remote, COMMAND("SENTINEL", command, name), REDIS_REPLY_ARRAY, timeout_s, error);
    for (size_t i = 0; members && i < members->elements; i++)
        g_string_append_printf(text, "sentinel %s %s %s %s\n", directive, name,
                               field(members->element[i], "ip"),
                               field(members->element[i], "port"));
    return members;
}

/* As the sentinel's own file would have it, less any password. */
static char *ask_sentinel(struct remote *remote, const char *wanted, double timeout_s,
                          GError **error)
{
    g_autoptr(redisReply) masters =
        ask(remote, COMMAND("SENTINEL", "MASTERS"), REDIS_REPLY_ARRAY, timeout_s, error);
    const redisReply *master = masters ? choose_master(remote, masters, wanted, error) : NULL;
    if (!master)
        return NULL;
    const char *name = field(master, "name");
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *own_host = remote_peer_host(remote);
    if (own_host)
        g_string_printf(text, "sentinel announce-ip %s\n", own_host);
    g_string_append_printf(text, "sentinel monitor %s %s %s %s\n", name, field(master, "ip"),
                           field(master, "port"), field(master, "quorum"));
    for (const char *const *setting = sentinel_setting_names; *setting; setting++)
        if (*field(master, *setting) != '?')
            g_string_append_printf(text, "sentinel %s %s %s\n", *setting, name,
                                   field(master, *setting));
    bool is_whole =
        append_members(text, remote, name, "REPLICAS", "known-replica", timeout_s, error) &&
        append_members(text, remote, name, "SENTINELS", "known-sentinel", timeout_s, error);
    return is_whole ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}

struct live_layout *discover_layout(struct remote *remote, enum server_mode mode,
                                    const char *master, double timeout_s, GError **error)
{
    g_autofree char *name = g_strdup_printf("the reply of %s", remote_name(remote));
    if (mode == MODE_SENTINEL) {
        g_autofree char *text = ask_sentinel(remote, master, timeout_s, error);
        return text ? layout_read(SENTINEL_FILE, name, text, error) : NULL;
    }
    g_autoptr(redisReply) nodes =
        ask(remote, COMMAND("CLUSTER", "NODES"), REDIS_REPLY_STRING, timeout_s, error);
    if (!nodes)
        return NULL;
    /* A node learns its own address only from another. */
    g_autofree char *host = remote_peer_host(remote);
    g_autofree char *text =
        line_replace("(?<= )(?=:\\d+\\S* myself)", nodes->str, host ? host : "");
    return layout_read(NODES_FILE, name, text, error);
}

char *discover_settings(struct remote *remote, double timeout_s, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(setting_patterns); i++) {
        g_autoptr(redisReply) pairs = ask(remote, COMMAND("CONFIG", "GET", setting_patterns[i]),
                                          REDIS_REPLY_ARRAY, timeout_s, error);
        if (!pairs)
            return NULL;
        for (size_t j = 0; j + 1 < pairs->elements; j += 2)
            config_append(text, pairs->element[j]->str, pairs->element[j + 1]->str);
    }
    g_autoptr(GPtrArray) arena = arena_new();
    struct param_file file = {remote_name(remote), arena, redis_params, .text = text->str};
    const struct imported_config *config = server_config_import(&file, error);
    return config ? g_strdup(config->text) : NULL;
}
