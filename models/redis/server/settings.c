#include "models/redis/server/settings.h"

#include "sim/kernel/time.h"
#include "sim/settings/quantity.h"
#include "sim/yaml/names.h"

#define LARGEST_LIMIT_BYTES 1e18
#define MOST_SECONDS_OR_CHANGES G_MAXINT32

const char *const append_fsync_names[] = {"always", "everysec", "no", NULL};
const char *const diskless_load_names[] = {"disabled",          "on-empty-db", "swapdb",
                                           "flush-before-load", "flushdb",     NULL};

static char **split_words(const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    return g_regex_split_simple("\\s+", trimmed, 0, 0);
}

static bool read_whole(const char *word, int64_t *number)
{
    return word && g_ascii_string_to_signed(word, 10, 0, MOST_SECONDS_OR_CHANGES, number, NULL);
}

static bool read_seconds(const char *word, int64_t *duration_ns)
{
    int64_t seconds = 0;
    bool read = read_whole(word, &seconds);
    *duration_ns = seconds * NS_PER_S;
    return read;
}

static bool read_bytes(const char *word, int64_t *bytes)
{
    double value = 0;
    if (!word || !quantity_parse(PARAM_SIZE, word, NULL, &value) || !(value >= 0))
        return false;
    *bytes = (int64_t)MIN(value, LARGEST_LIMIT_BYTES);
    return true;
}

const char *save_points_parse(const char *text, struct save_points *save)
{
    g_auto(GStrv) words = split_words(text);
    save->count = 0;
    for (char **pair = words; *pair; pair += 2) {
        if (save->count == MOST_SAVE_POINTS)
            return "at most 16 pairs of seconds and changes can be given; remove some";
        struct save_point *point = &save->points[save->count++];
        if (!read_seconds(pair[0], &point->after_ns) || !point->after_ns ||
            !read_whole(pair[1], &point->changes))
            return "expected pairs of seconds and changes, as in \"" DEFAULT_SAVE
                   "\", or \"\" for no snapshots";
    }
    return NULL;
}

const char *buffer_limit_parse(const char *text, struct buffer_limit *limit)
{
    static const char *const classes[] = {"replica", "slave", "normal", "pubsub", NULL};
    enum { NORMAL_CLASS = 2 };
    bool limits_clients = false;
    g_autofree char *after_default = g_strconcat(DEFAULT_BUFFER_LIMIT " ", text, NULL);
    g_auto(GStrv) words = split_words(after_default);
    for (char **group = words; *group; group += 4) {
        int class = names_find(classes, group[0]);
        struct buffer_limit read = {0};
        if (!*text || class < 0 || !read_bytes(group[1], &read.hard_bytes) ||
            !read_bytes(group[2], &read.soft_bytes) || !read_seconds(group[3], &read.soft_ns))
            return "expected a class, a hard limit, a soft limit and its seconds, as in "
                   "\"" DEFAULT_BUFFER_LIMIT "\", or \"replica 0 0 0\" for no limit";
        if (class < NORMAL_CLASS)
            *limit = read;
        else if (class == NORMAL_CLASS)
            limits_clients = read.hard_bytes || read.soft_bytes;
    }
    limit->limits_clients = limits_clients;
    return NULL;
}

const char *shutdown_flags_parse(const char *text, unsigned *flags)
{
    static const char *const names[] = {"default", "save", "nosave",   "now",
                                        "force",   "safe", "failover", NULL};
    g_auto(GStrv) words = g_strsplit_set(text, " \t", -1);
    *flags = 0;
    for (char **word = words; *word; word++) {
        int flag = **word ? names_find(names, *word) : 0;
        if (flag < 0)
            return "expected default, or any of save, nosave, now, force, safe and failover";
        *flags |= 1U << flag;
    }
    return *flags & SHUTDOWN_SAVE && *flags & SHUTDOWN_NO_SAVE ? "give either save or nosave"
                                                               : NULL;
}
