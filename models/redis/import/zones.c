#include "models/redis/import/zones.h"

#include <stdlib.h>
#include <string.h>

#include "sim/base/arena.h"
#include "sim/measured/table.h"
#include "sim/measured/transcript.h"
#include "sim/yaml/names.h"

struct listing {
    const char *host, *zone;
    size_t line;
};

/* What a file puts hosts in. */
struct grouping {
    const char *noun, *example, *heading_pattern;
};

static const struct grouping by_zone = {"zone", "zone-a",
                                        "(?i)^(.*/|availability.?)?(zone|az|rack)(.?(id|name))?$"};
static const struct grouping by_machine = {"machine", "worker-1", "(?i)^(machine|node)(.?name)?$"};

struct imported_zones {
    const struct grouping *grouping;
    const char *file;
    const struct listing *listings; /* In the order of their hosts. */
    size_t count;
};

/* The text with commas in place of blanks, colons or equals signs, if those are what part it. */
static char *as_table(const char *text)
{
    /* kubectl parts its columns by three blanks or more. Its cells may hold single ones, and
     * commas.
     */
    g_autofree char *spaced = line_replace("\u00a0", text, " ");
    if (line_matches("(?m)^ *(NAMESPACE +)?NAME {3,}[A-Z]", spaced)) {
        g_autofree char *plain = line_replace("[,;]", spaced, "+");
        return line_replace("(?<=\\S) {2,}(?=\\S)", plain, ",");
    }
    if (line_matches("(^|[\\r\\n])[^#\\s][^\\r\\n]*[,;\\t]", text))
        return g_strdup(text);
    return line_replace("(?<=\\S)(?: *= *|:? +)", text, ",");
}

/* The column under a zone's heading, or the row's width if it has none. */
static size_t find_heading(const struct grouping *grouping, const struct table *table, size_t row)
{
    size_t column = 0;
    while (column < table_row(table, row)->width &&
           !line_matches(grouping->heading_pattern, table_cell(table, row, column)))
        column++;
    return column;
}

/* The last row that has a zone's heading, since a title may speak of zones too; else the count. */
static size_t find_headings(const struct grouping *grouping, const struct table *table)
{
    for (size_t row = table->rows->len; row-- > 0;)
        if (table_row(table, row)->width > MAX(1, find_heading(grouping, table, row)))
            return row;
    return table->rows->len;
}

/* Every other cell of a row may be what the cluster calls that host. */
static bool read_listings(const struct grouping *grouping, struct param_file *file,
                          const struct table *table, GArray *listings, GError **error)
{
    size_t headings = find_headings(grouping, table);
    bool has_headings = headings < table->rows->len;
    size_t first_row = has_headings ? headings + 1 : 0;
    size_t zone_column = has_headings ? find_heading(grouping, table, headings) : 1;
    for (size_t row = first_row; row < table->rows->len; row++) {
        const struct table_row *place = table_row(table, row);
        const char *zone = arena_printf(file->arena, "%s", table_cell(table, row, zone_column));
        if (!*zone || (!has_headings && place->width != 2))
            return fail_with(error, ERROR_INPUT,
                             "%s:%zu: expected a host and then its %s, or "
                             "headings above that include '%s'",
                             file->name, place->line, grouping->noun, grouping->noun);
        /* It would look like another line's zone, and yet differ from it. */
        if (line_matches("[\\x01-\\x1f\\x7f]|\ufffd|\u200b|\ufeff", zone))
            return fail_with(error, ERROR_INPUT,
                             "%s:%zu: the %s's name has a character that is invisible or not "
                             "UTF-8; type it again, and save the file in UTF-8",
                             file->name, place->line, grouping->noun);
        for (size_t column = 0; column < place->width; column++) {
            struct listing listing = {
                arena_printf(file->arena, "%s", table_cell(table, row, column)), zone, place->line};
            if (column != zone_column && *listing.host)
                g_array_append_val(listings, listing);
        }
    }
    return listings->len > 0 ||
           fail_with(error, ERROR_INPUT, "%s: lists no host; add lines such as '192.0.2.11 %s'",
                     file->name, grouping->example);
}

static int compare_hosts(const void *a, const void *b)
{
    return names_compare(((const struct listing *)a)->host, ((const struct listing *)b)->host);
}

static const void *import(const struct grouping *grouping, struct param_file *file, GError **error)
{
    struct transcript lines;
    g_autofree char *text = transcript_open(&lines, file->name, file->text, error)
                                ? transcript_whole(&lines, TRANSCRIPT_HEAD_MB, error)
                                : NULL;
    if (!transcript_close(&lines, error) || !text)
        return NULL;
    g_autofree char *separated = as_table(text);
    struct table *table = table_parse(separated);
    g_autoptr(GArray) listings = g_array_new(FALSE, FALSE, sizeof(struct listing));
    bool read = read_listings(grouping, file, table, listings, error);
    table_free(table);
    g_array_sort(listings, compare_hosts);
    if (!read)
        return NULL;
    struct imported_zones *zones = arena_allocate(file->arena, 1, sizeof *zones);
    zones->grouping = grouping;
    zones->file = file->name;
    zones->listings = arena_keep(file->arena, g_array_steal(listings, &zones->count));
    return zones;
}

const void *zones_import(struct param_file *file, GError **error)
{
    return import(&by_zone, file, error);
}

const void *machines_import(struct param_file *file, GError **error)
{
    return import(&by_machine, file, error);
}

/* Adds the listings of one name for a host. */
static void find_listings(const struct imported_zones *zones, const char *host, GPtrArray *found)
{
    const struct listing *first = zones->listings, *end = first + zones->count;
    const struct listing *listing =
        bsearch(&(struct listing){.host = host}, first, zones->count, sizeof *first, compare_hosts);
    while (listing && listing > first && names_match(listing[-1].host, host))
        listing--;
    for (; listing && listing < end && names_match(listing->host, host); listing++)
        g_ptr_array_add(found, (void *)listing);
}

static const char *zone_of(const struct imported_zones *zones, const struct imported_node *node,
                           const char *machine, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    find_listings(zones, node->name, found);
    find_listings(zones, node->address, found);
    g_autofree char *hostname = g_strdup(node->hostname); /* It may be listed without its domain. */
    for (char *end = strchr(hostname, '\0'); end; end = strrchr(hostname, '.')) {
        *end = '\0';
        find_listings(zones, hostname, found);
    }
    if (!found->len && machine)
        find_listings(zones, machine, found);
    if (!found->len) {
        fail_with(error, ERROR_INPUT, "%s: %s has no %s; add a line such as '%s %s'", zones->file,
                  node->name, zones->grouping->noun, node->address, zones->grouping->example);
        return NULL;
    }
    const struct listing *first = found->pdata[0];
    for (guint i = 1; i < found->len; i++) {
        const struct listing *other = found->pdata[i];
        if (!names_match(first->zone, other->zone)) {
            fail_with(error, ERROR_INPUT, "%s:%zu: %s already has another %s, on line %zu",
                      zones->file, MAX(first->line, other->line), node->name, zones->grouping->noun,
                      MIN(first->line, other->line));
            return NULL;
        }
    }
    return first->zone;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

char **zones_assign(const struct imported_zones *zones, const struct imported_nodes *cluster,
                    const char *const *machines, int *zone_of_node, GError **error)
{
    g_autofree const char **name_of_node = g_new(const char *, cluster->count);
    g_autofree const char **names = g_new0(const char *, cluster->count + 1);
    size_t count = 0;
    for (int node = 0; node < cluster->count; node++) {
        name_of_node[node] =
            zone_of(zones, &cluster->nodes[node], machines ? machines[node] : NULL, error);
        if (!name_of_node[node])
            return NULL;
        if (names_find(names, name_of_node[node]) < 0)
            names[count++] = name_of_node[node];
    }
    qsort(names, count, sizeof *names, compare_names);
    for (int node = 0; node < cluster->count; node++)
        zone_of_node[node] = names_find(names, name_of_node[node]);
    return g_strdupv((char **)names);
}
