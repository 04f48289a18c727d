/* wording.h: a node's notices in plain words. */
#pragma once
#include "models/redis/common/notice.h"

enum { NOTICE_KINDS = NOTICE_FULL_SYNC_DONE + 1 };

/* A short name for the kind of step, or NULL if it only repeats what other steps say. */
const char *wording_kind(enum notice_kind kind);
/* What the node did, to follow its name: "suspects node-2 (PFAIL)". Free it. */
char *wording_text(const struct notice *notice, const char *peer_name);
