/* shard_option.h: --shard, and the file that a shard writes to. */
#pragma once
#include "sim/study/outcome.h"

/* "K/N", or "auto" for what Open MPI and Slurm put in the environment. NULL is the whole study. */
bool shard_option_read(const char *text, struct shard *shard, GError **error);
/* `database` with its "{shard}" replaced by the shard's number. Free it. */
char *shard_database(const char *database, struct shard shard);
