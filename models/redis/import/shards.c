#include "models/redis/import/shards.h"

#include <string.h>

#include "sim/base/arena.h"
#include "sim/yaml/names.h"

enum field { ID, PORT, TLS_PORT, IP, ENDPOINT, HOSTNAME, ROLE, HEALTH, FIELDS };

static const char *const field_names[] = {"id",       "port", "tls-port", "ip", "endpoint",
                                          "hostname", "role", "health",   NULL};

struct node {
    const char *fields[FIELDS];
};

/* Every format gives the same words in the same order, so the nesting need not be followed. */
struct reading {
    struct transcript *lines;
    GPtrArray *arena, *result;
    GArray *slots; /* Of the shard in hand: the first and the last of each range. */
    GArray *nodes; /* Likewise; struct node. */
    bool in_slots;
    int awaited; /* The field whose name was the last word, or -1. */
    GError **error;
};

bool shards_recognises(const char *line)
{
    return line_matches("^(\\d+[)#] +|[[{\" ])*slots\\b[^a-z]*($|nodes)", line);
}

static const char *field(const struct node *node, enum field which, const char *otherwise)
{
    return node->fields[which] ? node->fields[which] : otherwise;
}

static bool is_primary(const struct node *node)
{
    return line_matches("^(master|primary)$", field(node, ROLE, ""));
}

static bool has_failed(const struct node *node)
{
    return g_str_has_prefix(field(node, HEALTH, ""), "fail");
}

/* After a failover the shard lists its failed primary too. */
static int slot_owner(const GArray *nodes)
{
    const struct node *node = (const struct node *)nodes->data;
    int owner = -1;
    for (int i = 0; i < (int)nodes->len; i++)
        if (is_primary(&node[i]) && (owner < 0 || has_failed(&node[owner])))
            owner = i;
    return owner;
}

static char *node_line(const struct node *nodes, int index, int owner, const GArray *slots)
{
    const struct node *node = &nodes[index];
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s %s:%s,%s %s%s %s 0 0 0 connected", field(node, ID, "?"),
                    field(node, IP, field(node, ENDPOINT, "")),
                    field(node, PORT, field(node, TLS_PORT, "0")), field(node, HOSTNAME, ""),
                    is_primary(node) ? "master" : "slave", has_failed(node) ? ",fail" : "",
                    is_primary(node) || owner < 0 ? "-" : field(&nodes[owner], ID, "?"));
    for (size_t i = 0; index == owner && i < slots->len; i++)
        g_string_append_printf(line, "%c%s", i % 2 ? '-' : ' ',
                               g_array_index(slots, const char *, i));
    return g_string_free(line, FALSE);
}

static bool end_shard(struct reading *reading)
{
    int owner = slot_owner(reading->nodes);
    bool is_whole = reading->slots->len % 2 == 0 && (owner >= 0 || reading->slots->len == 0);
    for (size_t i = 0; is_whole && i < reading->nodes->len; i++) {
        const struct node *node = &g_array_index(reading->nodes, struct node, i);
        /* Valkey ends a shard with an ID of its own. */
        if (!node->fields[PORT] && !node->fields[TLS_PORT] && !node->fields[IP])
            continue;
        is_whole = node->fields[ROLE] && node->fields[HEALTH];
        g_ptr_array_add(reading->result, node_line((const struct node *)reading->nodes->data,
                                                   (int)i, owner, reading->slots));
    }
    g_array_set_size(reading->slots, 0);
    g_array_set_size(reading->nodes, 0);
    return is_whole || transcript_refuse(reading->lines, reading->error,
                                         "a shard that ends here lacks a part of its slots or "
                                         "nodes; give the whole reply to CLUSTER SHARDS");
}

static bool take_word(struct reading *reading, const char *word)
{
    int named = names_find(field_names, word);
    /* An empty value, such as a host name, leaves no word. */
    if (reading->awaited >= 0 && named < 0 && !g_str_equal(word, "slots")) {
        g_array_index(reading->nodes, struct node, reading->nodes->len - 1)
            .fields[reading->awaited] = word;
        reading->awaited = -1;
        return true;
    }
    if (reading->in_slots && g_ascii_isdigit(*word)) {
        g_array_append_val(reading->slots, word);
        return true;
    }
    if (named == ID)
        g_array_set_size(reading->nodes, reading->nodes->len + 1);
    reading->awaited = reading->nodes->len ? named : -1;
    reading->in_slots = g_str_equal(word, "slots");
    return !reading->in_slots || end_shard(reading);
}

static bool take_line(struct reading *reading, const char *line)
{
    static const char punctuation[] =
        "(?<!\\S)\\d+[)#](?!\\S)|\\((integer|empty array)\\)|=>|\":(?=[ [\"]|\\d+[,}])|[][{}\",]";
    char *rest = arena_keep(reading->arena, line_replace(punctuation, line, " "));
    for (const char *word; (word = strtok_r(rest, " \t", &rest));)
        if (!take_word(reading, word))
            return false;
    return true;
}

char **shards_read(struct transcript *lines, const char *first_line, GError **error)
{
    g_autoptr(GPtrArray) arena = arena_new(), result = arena_new();
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(const char *));
    g_autoptr(GArray) nodes = g_array_new(FALSE, TRUE, sizeof(struct node));
    struct reading reading = {lines, arena, result, slots, nodes, .awaited = -1, error};
    for (const char *line = first_line; line; line = transcript_next_filled(lines))
        if (!take_line(&reading, line))
            return NULL;
    if (!end_shard(&reading))
        return NULL;
    g_ptr_array_add(result, NULL);
    return (char **)g_ptr_array_steal(result, NULL);
}
