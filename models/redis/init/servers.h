/* servers.h: the settings of a draft's `redis` section that describe each server. */
#pragma once
#include "models/redis/init/evidence.h"

/* Their version, settings, data and load. */
bool draft_servers(struct page *page, const struct evidence *evidence, bool is_cluster);
/* A comment on the requests that were measured, as a `workload` that the user may switch on. */
void draft_workload_hint(struct page *page, const struct evidence *evidence, int shards);
