/* cluster.h: the draft of a Redis Cluster, down to its network's zones. */
#pragma once
#include "models/redis/init/evidence.h"

/* Also tells the history's nodes what the scenario calls them. */
bool draft_cluster(struct page *page, struct evidence *evidence, struct outline *outline);
