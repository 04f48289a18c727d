/* zones.h: a list of hosts and their zones. It has a host and a zone on each line, or is a table
 * with headings such as "host" or "ip", and "zone" or "az". */
#pragma once
#include "models/redis/import/nodes.h"

/* Returns a struct imported_zones. */
const void *zones_import(struct param_file *file, GError **error);

struct imported_zones;

/* Numbers the zones that hold nodes, in the order of their names, and fills in each node's. A node
 * is found by its address with or without the port, or by its host name. Returns the zones' names,
 * to free with g_strfreev; or NULL if a node is not listed. */
char **zones_assign(const struct imported_zones *zones, const struct imported_nodes *cluster,
                    int *zone_of_node, GError **error);
