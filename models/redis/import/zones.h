/* zones.h: a list of hosts and their zones. It has a host and a zone on each line, or is a table
 * with headings such as "host" or "ip", and "zone" or "az". A list of machines is the same, with
 * the heading "machine" or "node". Either may be in aligned columns, as kubectl prints them. */
#pragma once
#include "models/redis/import/nodes.h"

/* Both return a struct imported_zones. */
const void *zones_import(struct param_file *file, GError **error);
const void *machines_import(struct param_file *file, GError **error);

struct imported_zones;

/* Numbers the zones that hold nodes, in the order of their names, and fills in each node's. A node
 * is found by its address with or without the port, by its host name, or by its entry in
 * `machines`, which may be NULL. Returns the zones' names, to free with g_strfreev; or NULL if a
 * node is not listed. */
char **zones_assign(const struct imported_zones *zones, const struct imported_nodes *cluster,
                    const char *const *machines, int *zone_of_node, GError **error);
