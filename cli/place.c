#include <stdio.h>

#include "cli/common/command.h"
#include "cli/common/keys.h"
#include "models/keys/placement.h"
#include "sim/base/pattern.h"

struct server_list {
    char **names;
    struct placement *placement;
};

static void print_server(const char *key, size_t length, void *context)
{
    const struct server_list *servers = context;
    puts(servers->names[placement_locate(servers->placement, key, length)]);
}

static bool check_names(char **names, GError **error)
{
    if (!names[0] || g_strv_length(names) > PLACEMENT_MAX_SERVERS)
        return fail_with(error, ERROR_INPUT, "--servers: expected from 1 to %d servers",
                         PLACEMENT_MAX_SERVERS);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **name = names; *name; name++) {
        if (!line_matches("^([^:\\s]+|\\[\\S+\\])(:[1-9][0-9]{0,4})?$", g_strstrip(*name)))
            return fail_with(error, ERROR_INPUT,
                             "--servers: expected HOST or HOST:PORT between the commas, not '%s'; "
                             "weights are not modelled",
                             *name);
        if (!g_hash_table_add(seen, *name))
            return fail_with(error, ERROR_INPUT, "--servers: '%s' is listed twice", *name);
    }
    return true;
}

static void print_servers(enum placement_scheme scheme, const char *list, char **keys,
                          GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    if (!check_names(names, error))
        return;
    struct server_list servers = {
        names, placement_new(scheme, (const char *const *)names, g_strv_length(names))};
    if (servers.placement)
        print_for_each_key(keys, print_server, &servers, error);
    else
        fail_with(error, ERROR_ENVIRONMENT, "out of memory");
    placement_free(servers.placement);
}

static int place(char **argv, GError **error)
{
    g_autofree char *scheme_name = NULL;
    g_autofree char *servers = NULL;
    g_autofree char *schemes = g_strjoinv(", ", (char **)placement_scheme_names);
    const GOptionEntry options[] = {
        /* The man page reads the options after this has returned. */
        TEXT_OPTION("scheme", &scheme_name, g_intern_string(schemes), "SCHEME"),
        TEXT_OPTION("servers", &servers, "The client's server list, such as a:11211,b:11211",
                    "LIST"),
        {0},
    };
    g_auto(GStrv) keys = command_parse(&place_command, options, argv, error);
    int scheme = 0;
    if (!keys || !command_choice("--scheme", scheme_name, placement_scheme_names, &scheme, error))
        return ERROR_INPUT;
    if (scheme_name && servers)
        print_servers(scheme, servers, keys, error);
    else
        fail_with(error, ERROR_INPUT,
                  "place needs both options, as in --scheme ketama --servers a:11211,b:11211");
    return EXIT_SUCCESS;
}

const struct command place_command = {
    "place", "[KEY...]", "Print the server that a real client picks for each key", place};
