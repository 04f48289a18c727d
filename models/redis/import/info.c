#include "models/redis/import/info.h"

#include <string.h>

#include "sim/yaml/names.h"

/* What servers, sentinels and monitors send, whatever the application does. */
static const char housekeeping_pattern[] =
    "^(ping|info|auth|hello|select|replconf|p?sync|role|readonly|slowlog|latency|publish|subscribe|"
    "(cluster|config|client|command|memory|acl|debug)\\b.*|(slowlog|latency)\\|.*)$";

static const char write_pattern[] =
    "^(append|bitfield|bitop|copy|del|unlink|move|persist|rename(nx)?|restore.*|sort|swapdb|"
    "flush(all|db)|migrate|p?expire(at)?|[hmp]?set.*|hmset|get(del|ex|set)|h?(in|de)cr.*|"
    "h(del|getdel|getex|persist|p?expire(at)?)|l(insert|rem|set|trim)|[lr]pushx?|"
    "b?([lr]pop(lpush)?|lmove|[lz]mpop|zpop(min|max))|s(add|move|pop|rem)|z(add|incrby|rem.*)|"
    ".*store|geoadd|georadius(bymember)?|pf(add|merge|debug)|"
    "x(ack|add|autoclaim|claim|del|readgroup|setid|trim|group\\|(?!help).*)|"
    "function\\|(delete|flush|load|restore))$";

struct server_info info_unknown(void)
{
    struct server_info info = {0};
    for (int i = 0; i < INFO_NUMBERS; i++)
        info.numbers[i] = NAN;
    return info;
}

static double number_of(const char *text)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    return end > text && number >= 0 && number < 1e19 ? number : NAN;
}

static void add(double *total, double amount)
{
    *total = (isnan(*total) ? 0 : *total) + amount;
}

void info_count_calls(struct server_info *info, const char *command, double calls)
{
    add(&info->numbers[INFO_REQUESTS], line_matches(housekeeping_pattern, command) ? 0 : calls);
    add(&info->numbers[INFO_WRITES], line_matches(write_pattern, command) ? calls : 0);
}

static void take_text(char *field, size_t bytes, const char *prefix, const char *value)
{
    if (*value && g_str_is_ascii(value))
        g_snprintf(field, bytes, "%s%s", prefix, value);
}

void info_take(struct server_info *info, const char *name, const char *value)
{
    static const char *const modes[] = {"", "standalone", "cluster", "sentinel", NULL};
    static const struct {
        const char *name;
        enum info_number number;
        double unit;
    } numbers[] = {{"uptime_in_seconds", INFO_UPTIME_S, 1},
                   {"used_memory", INFO_MEMORY_BYTES, 1},
                   {"latest_fork_usec", INFO_FORK_S, 1e-6},
                   {"slave_priority", INFO_PRIORITY, 1},
                   {"master_repl_offset", INFO_STREAM_BYTES, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (g_str_equal(name, numbers[i].name))
            info->numbers[numbers[i].number] = number_of(value) * numbers[i].unit;
    /* Valkey also gives the Redis release that it is compatible with. */
    if (g_str_equal(name, "valkey_version"))
        take_text(info->release, sizeof info->release, "Valkey ", value);
    else if (g_str_equal(name, "redis_version") && !*info->release)
        take_text(info->release, sizeof info->release, "Redis ", value);
    else if (g_str_equal(name, "run_id"))
        take_text(info->run_id, sizeof info->run_id, "", value);
    else if (g_str_equal(name, "availability_zone"))
        take_text(info->zone, sizeof info->zone, "", value);
    else if (g_str_equal(name, "redis_mode") || g_str_equal(name, "server_mode"))
        info->mode = MAX(names_find(modes, value), MODE_UNKNOWN);
    else if (g_str_equal(name, "role"))
        info->is_replica = g_str_equal(value, "slave") || g_str_equal(value, "replica");
    else if (g_str_has_prefix(name, "cmdstat_") && g_str_has_prefix(value, "calls="))
        info_count_calls(info, name + strlen("cmdstat_"), number_of(value + strlen("calls=")));
    else if (g_str_has_prefix(name, "db") && g_str_has_prefix(value, "keys="))
        add(&info->numbers[INFO_KEYS], number_of(value + strlen("keys=")));
}

bool info_read(const char *file, const char *text, struct server_info *info, GError **error)
{
    *info = info_unknown();
    struct transcript lines;
    bool read = transcript_open(&lines, file, text, error);
    int servers = 0;
    double commands = NAN;
    for (const char *line; read && (line = transcript_next_filled(&lines));) {
        g_autofree char *name = g_strdup(line);
        char *value = strchr(name, ':');
        if (!value)
            continue;
        *value++ = '\0';
        g_strstrip(value);
        if (g_str_equal(name, "total_commands_processed"))
            commands = number_of(value);
        info_take(info, name, value);
        if (g_str_equal(name, "redis_version") && ++servers > 1)
            read = transcript_refuse(&lines, error, "a second reply to INFO; keep one primary's");
    }
    if (isnan(info->numbers[INFO_REQUESTS]))
        info->numbers[INFO_REQUESTS] = commands;
    return transcript_close(&lines, error) && read &&
           (*info->release || fail_with(error, ERROR_INPUT,
                                        "%s: no line gives redis_version; save the whole output of "
                                        "`redis-cli info all`",
                                        file));
}

const char *info_model_version(const char *release, bool *is_exact)
{
    static const struct {
        const char *releases, *version;
        bool is_exact;
    } known[] = {
        {"^Redis 7\\.0\\.", "redis-7.0", true},   {"^Redis 7\\.2\\.", "redis-7.2", true},
        {"^Redis 7\\.4\\.", "redis-7.4", true},   {"^Redis 8\\.", "redis-8", true},
        {"^Redis (9|\\d\\d)", "redis-8", false},  {"^Valkey 7\\.", "redis-7.2", true},
        {"^Valkey 8\\.0\\.", "valkey-8.0", true}, {"^Valkey 8\\.", "valkey-8.1", true},
        {"^Valkey 9\\.0\\.", "valkey-9.0", true}, {"^Valkey 9\\.1\\.", "valkey-9.1", true},
        {"^Valkey", "valkey-9.1", false},         {"", "redis-7.0", false},
    };
    size_t i = 0;
    while (!line_matches(known[i].releases, release))
        i++;
    *is_exact = known[i].is_exact;
    return known[i].version;
}
