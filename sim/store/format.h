/* format.h: the tables of each format, and the steps between formats. Private to the store. */
#pragma once
#include "sim/store/sql.h"

#define FORMAT_APPLICATION_ID 0x43514B45 /* "CQKE" */
enum { FORMAT_LATEST = 2 };

/* Inside a transaction: brings the database to the latest format. An empty one is of format 0. */
void format_upgrade(struct store *store, int64_t from);
