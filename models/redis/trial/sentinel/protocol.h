/* protocol.h: Sentinel, as a trial sees it. */
#pragma once
#include "models/redis/trial/protocol.h"

extern const struct protocol sentinel_protocol;

/* Two of its members. */
extern const struct vocabulary sentinel_vocabulary;
struct backend sentinel_backend(void *group, const struct setup *setup);
