/* slots.h: Redis Cluster's hash slots, on real bytes. Needs the C library alone. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { SLOT_COUNT = 16384 };

struct slot_range {
    uint16_t first, last; /* Both included. */
};

/* CRC-16/XMODEM: polynomial 0x1021, starting from 0, not reflected. */
uint16_t slot_crc16(const void *bytes, size_t length);

/* What CLUSTER KEYSLOT answers. If any bytes lie between the key's first `{` and the next `}`,
 * they alone are hashed. A key may hold NUL bytes. */
uint16_t slot_of_key(const char *key, size_t length);

/* Fills ranges[0 .. count) as `redis-cli --cluster create` does: in order, none empty, covering
 * every slot. `count` is from 1 to SLOT_COUNT. */
void slot_ranges(size_t count, struct slot_range *ranges);
