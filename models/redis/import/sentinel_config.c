#include "models/redis/import/sentinel_config.h"

#include "sim/measured/transcript.h"
#include "sim/yaml/names.h"
#include "sim/yaml/tree.h"

enum { MOST_MEMBERS = 1000 };

const char *const sentinel_setting_names[] = {"down-after-milliseconds", "failover-timeout",
                                              "parallel-syncs", "master-reboot-down-after-period",
                                              NULL};

struct reading {
    GPtrArray *arena;
    struct transcript lines;
    struct imported_group *group;
    GArray *replicas, *sentinels; /* struct group_member */
    GPtrArray *names;             /* Of all the primaries that are monitored. */
    GError **error;
};

static const char directive_pattern[] = "^(?i)sentinel\\s+[a-z-]+\\s+\\S+";

bool sentinel_config_recognises(const char *file)
{
    struct transcript lines;
    bool found = false;
    if (transcript_open(&lines, file, NULL, NULL))
        for (const char *line; !found && (line = transcript_next_filled(&lines));)
            found = line_matches("^(?i)sentinel\\s+(monitor|myid)\\s", line);
    transcript_close(&lines, NULL);
    return found;
}

static bool read_member(struct reading *reading, char **words, struct group_member *member)
{
    guint64 port;
    if (!words[0] || !words[1] || !g_ascii_string_to_unsigned(words[1], 10, 1, 65535, &port, NULL))
        return transcript_refuse(&reading->lines, reading->error,
                                 "expected a host and a port after the primary's name");
    *member = (struct group_member){arena_printf(reading->arena, "%s", words[0]), (int)port};
    return true;
}

static bool add_member(struct reading *reading, char **words, GArray *members)
{
    if (members->len == MOST_MEMBERS)
        return transcript_refuse(&reading->lines, reading->error,
                                 "more than the limit of %d replicas or sentinels", MOST_MEMBERS);
    struct group_member member = {.host = ""};
    if (!read_member(reading, words, &member))
        return false;
    for (const struct group_member *known = (void *)members->data; known->host; known++)
        if (known->port == member.port && g_str_equal(known->host, member.host))
            return true;
    g_array_append_val(members, member);
    return true;
}

static bool set(struct reading *reading, const char *name, const char *value)
{
    if (!value || !line_matches("^\\d{1,18}$", value))
        return transcript_refuse(&reading->lines, reading->error, "expected a whole number for %s",
                                 name);
    struct tree *settings = reading->group->settings;
    struct tree setting = {TREE_SCALAR, name, .text = arena_printf(reading->arena, "%s", value)};
    struct tree *earlier = tree_child(settings, name);
    if (earlier)
        *earlier = setting;
    else
        reading->group->settings =
            tree_with(reading->arena, settings, tree_renamed(reading->arena, &setting, name));
    return true;
}

/* `words` are those after the primary's name. */
static bool take(struct reading *reading, const char *directive, char **words)
{
    int setting = names_find(sentinel_setting_names, directive);
    if (setting >= 0)
        return set(reading, sentinel_setting_names[setting], words[0]);
    if (names_match(directive, "monitor"))
        return read_member(reading, words, &reading->group->primary) &&
               set(reading, "quorum", words[2]);
    if (names_match(directive, "known-replica") || names_match(directive, "known-slave"))
        return add_member(reading, words, reading->replicas);
    return !names_match(directive, "known-sentinel") ||
           add_member(reading, words, reading->sentinels);
}

static bool read_line(struct reading *reading, const char *line)
{
    g_auto(GStrv) words = NULL;
    int count;
    /* A password may have a lone quote, and its line is of no use here. */
    if (!line_matches(directive_pattern, line) || !g_shell_parse_argv(line, &count, &words, NULL) ||
        count < 3)
        return true;
    struct imported_group *group = reading->group;
    if (names_match(words[1], "announce-ip") && *words[2])
        group->own_host = arena_printf(reading->arena, "%s", words[2]);
    if (names_match(words[1], "monitor")) {
        g_ptr_array_add(reading->names, arena_printf(reading->arena, "%s", words[2]));
        group->name = group->name ? group->name : reading->names->pdata[0];
    }
    return !group->name || !g_str_equal(group->name, words[2]) ||
           take(reading, words[1], words + 3);
}

static bool check_choice(struct reading *reading, const char *file, const char *name)
{
    if (reading->names->len == 0)
        return fail_with(reading->error, ERROR_INPUT,
                         "%s: no line begins with 'sentinel monitor'; give a sentinel.conf", file);
    if (reading->group->primary.host && (name || reading->names->len == 1))
        return true;
    g_autofree char *list = g_strjoinv(", ", arena_keep_list(reading->arena, reading->names));
    return fail_with(reading->error, ERROR_INPUT, "%s: it monitors %s; choose one with --master",
                     file, list);
}

const struct imported_group *sentinel_config_import(const struct param_file *file, const char *name,
                                                    GError **error)
{
    struct imported_group *group = arena_allocate(file->arena, 1, sizeof *group);
    group->name = name;
    g_autoptr(GArray) replicas = g_array_new(TRUE, FALSE, sizeof(struct group_member));
    g_autoptr(GArray) sentinels = g_array_new(TRUE, FALSE, sizeof(struct group_member));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    struct reading reading = {file->arena, .group = group, replicas, sentinels, names, error};
    bool read = transcript_open(&reading.lines, file->name, file->text, error);
    for (const char *line; read && (line = transcript_next_filled(&reading.lines));)
        read = read_line(&reading, line);
    if (!transcript_close(&reading.lines, error) || !read ||
        !check_choice(&reading, file->name, name))
        return NULL;
    group->replica_count = (int)replicas->len;
    group->other_sentinel_count = (int)sentinels->len;
    group->replicas = arena_keep(file->arena, g_array_steal(replicas, NULL));
    group->other_sentinels = arena_keep(file->arena, g_array_steal(sentinels, NULL));
    return group;
}
