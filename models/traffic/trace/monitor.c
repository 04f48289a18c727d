/* A line of Redis's MONITOR: 1700000000.123456 [0 192.0.2.1:50000] "SET" "key" "value" */
#include <string.h>

#include "models/traffic/trace/formats.h"

enum key_places { NO_KEY, FIRST_ARGUMENT, EVERY_ARGUMENT, EVERY_OTHER_ARGUMENT };
enum { LONGEST_COMMAND = 31 };

static const struct family {
    enum request_kind kind;
    enum key_places places;
    const char *commands;
} families[] = {
    {REQUEST_GET, FIRST_ARGUMENT,
     "get getex getrange getbit strlen bitcount bitpos bitfield_ro ttl pttl expiretime "
     "pexpiretime type dump hget hmget hgetall hexists hkeys hvals hlen hstrlen hrandfield hscan "
     "lindex llen lpos lrange scard sismember smismember smembers srandmember sscan zcard zcount "
     "zlexcount zrange zrangebylex zrangebyscore zrank zrevrange zrevrangebylex zrevrangebyscore "
     "zrevrank zscore zmscore zrandmember zscan geodist geohash geopos geosearch xlen xrange "
     "xrevrange xpending sort_ro"},
    {REQUEST_GET, EVERY_ARGUMENT, "mget exists touch pfcount sdiff sinter sunion watch"},
    {REQUEST_SET, FIRST_ARGUMENT,
     "set setex psetex setnx getset setrange setbit append incr incrby incrbyfloat decr decrby "
     "bitfield expire pexpire expireat pexpireat persist restore hset hsetnx hmset hdel hincrby "
     "hincrbyfloat lpush lpushx rpush rpushx lpop rpop lset linsert lrem ltrim lmove rpoplpush "
     "sadd srem spop smove zadd zincrby zrem zremrangebylex zremrangebyrank zremrangebyscore "
     "zpopmin zpopmax geoadd pfadd xadd xdel xtrim xack"},
    {REQUEST_SET, EVERY_OTHER_ARGUMENT, "mset msetnx"},
    {REQUEST_DELETE, FIRST_ARGUMENT, "getdel"},
    {REQUEST_DELETE, EVERY_ARGUMENT, "del unlink"},
    /* What a script or a transaction does has lines of its own. */
    {REQUEST_GET, NO_KEY,
     "eval evalsha eval_ro evalsha_ro fcall fcall_ro script function multi exec discard unwatch "
     "ping echo auth hello select quit reset client cluster command config info asking readonly "
     "readwrite replconf wait time dbsize scan keys slowlog latency memory role publish spublish "
     "subscribe ssubscribe psubscribe unsubscribe sunsubscribe punsubscribe"},
};

GHashTable *monitor_commands_new(void)
{
    GHashTable *commands = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        g_autofree char **names = g_strsplit(families[i].commands, " ", 0);
        for (char **name = names; *name; name++)
            g_hash_table_insert(commands, *name, (void *)&families[i]);
    }
    return commands;
}

/* Returns the command's opening quote, or NULL. */
static char *read_stamp(struct line line, int64_t *at_ns, struct span *client)
{
    char *text = line.start + formats_read_time(line.start, at_ns);
    if (text == line.start || strncmp(text, " [", 2) != 0)
        return NULL;
    char *address = strchr(text + 2, ' ');
    char *quote = address ? strchr(address, '"') : NULL;
    if (!quote || quote - address < 3 || quote[-2] != ']')
        return NULL;
    /* A host's connections differ only in their ports, and are one client. */
    size_t length = (size_t)(quote - 2 - ++address);
    char *port = memrchr(address, ':', length);
    *client = (struct span){address, port ? (size_t)(port - address) : length};
    return quote;
}

bool monitor_recognises(struct line line)
{
    int64_t at_ns;
    struct span client;
    return read_stamp(line, &at_ns, &client) != NULL;
}

/* *text is at a backslash, and moves to the escape's last character. */
static char unescape(char **text)
{
    static const char letters[] = "nrtab", meanings[] = "\n\r\t\a\b";
    char *letter = ++*text;
    if (*letter == 'x' && g_ascii_isxdigit(letter[1]) && g_ascii_isxdigit(letter[2])) {
        *text += 2;
        return (char)(g_ascii_xdigit_value(letter[1]) << 4 | g_ascii_xdigit_value(letter[2]));
    }
    const char *known = strchr(letters, *letter);
    return *(known ? &meanings[known - letters] : letter);
}

/* Decodes a quoted word in place, and moves *text to the next one. */
static bool read_word(char **text, struct span *word)
{
    if (**text != '"')
        return false;
    char *start = *text + 1, *from = start + strcspn(start, "\"\\"), *to = from;
    for (; *from != '"'; from++, to++) {
        if (!from[0] || !from[1])
            return false;
        if (*from == '\\')
            *to = unescape(&from);
        else
            *to = *from;
    }
    *word = (struct span){start, (size_t)(to - start)};
    *text = from + 1 + (from[1] == ' ');
    return true;
}

static const struct family *find_family(GHashTable *commands, struct span word, struct trace *trace)
{
    char name[LONGEST_COMMAND + 1] = {0};
    for (size_t i = 0; i < MIN(word.length, LONGEST_COMMAND); i++)
        name[i] = g_ascii_tolower(word.bytes[i]);
    const struct family *family = g_hash_table_lookup(commands, name);
    if (!family && !trace->left_out++)
        trace->first_left_out = g_strescape(name, NULL);
    return family;
}

static bool malformed(GError **error)
{
    return fail_with(error, ERROR_INPUT,
                     "expected a whole line of MONITOR, such as 1700000000.123456 [0 "
                     "192.0.2.1:50000] \"GET\" \"key\"; if the capture was cut off, delete it");
}

bool monitor_record(struct line line, GHashTable *commands, struct recording *recording,
                    GError **error)
{
    int64_t at_ns;
    struct span client, word;
    char *text = read_stamp(line, &at_ns, &client);
    if (!text || !read_word(&text, &word))
        return g_str_equal(line.start, "OK") || malformed(error);
    const struct family *family = find_family(commands, word, recording->trace);
    if (!family || family->places == NO_KEY)
        return true;
    if (!recording_stamp(recording, at_ns, client, error))
        return false;
    size_t argument = 0;
    do {
        if (!read_word(&text, &word))
            return malformed(error);
        bool is_value = family->places == EVERY_OTHER_ARGUMENT && argument++ % 2;
        if (!is_value && !recording_add(recording, family->kind, word, error))
            return false;
    } while (*text && family->places != FIRST_ARGUMENT);
    return true;
}
