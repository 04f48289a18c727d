/* servers.h: the settings of a draft's `redis` section that describe each server. */
#pragma once
#include "models/redis/init/evidence.h"

/* Their version, settings, data and load. `section` is the table of the model's `redis` section. */
bool draft_servers(struct page *page, const struct evidence *evidence, const struct param *section,
                   bool is_cluster);
/* A comment on the requests that were measured, as a `workload` that the user may switch on. */
void draft_workload_hint(struct page *page, const struct evidence *evidence, int shards);
