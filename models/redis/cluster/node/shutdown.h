/* shutdown.h: what a cluster adds to a server's shutdown (V16). See struct server_context. */
#pragma once
#include <stdbool.h>

bool shutdown_is_unsafe(void *cluster, int host);
void shutdown_hand_over(void *cluster, int host);
