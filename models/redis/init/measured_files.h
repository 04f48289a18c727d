/* measured_files.h: the parts of a draft that come from files of measurements. */
#pragma once
#include "models/redis/init/draft.h"
#include "sim/draft/page.h"

/* The network's round trips and loss; assumed where there is no file. */
bool draft_links(struct page *page, const struct draft_sources *files, int zones);
/* The fault `stall`, from one node's log. */
bool draft_logged_stalls(struct page *page, const struct draft_sources *files);
