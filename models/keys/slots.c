#include "models/keys/slots.h"

#include <string.h>

enum { POLYNOMIAL = 0x1021, STRIDE = 4 };

/* remainders[z][b] is the CRC of byte b followed by z zero bytes. A CRC is linear, so the bytes of
 * a stride are looked up side by side instead of each waiting for the last. */
static uint16_t remainders[STRIDE][256];

__attribute__((constructor)) static void fill_remainders(void)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        unsigned crc = byte << 8;
        for (int zeros = 0; zeros < STRIDE; zeros++) {
            for (int bit = 0; bit < 8; bit++)
                crc = (crc << 1) ^ (crc & 0x8000 ? POLYNOMIAL : 0);
            remainders[zeros][byte] = (uint16_t)crc;
        }
    }
}

uint16_t slot_crc16(const void *bytes, size_t length)
{
    const uint8_t *next = bytes;
    uint16_t crc = 0;
    for (; length >= STRIDE; length -= STRIDE, next += STRIDE)
        crc = remainders[3][next[0] ^ (crc >> 8)] ^ remainders[2][next[1] ^ (crc & 0xff)] ^
              remainders[1][next[2]] ^ remainders[0][next[3]];
    for (; length > 0; length--, next++)
        crc = (uint16_t)(crc << 8) ^ remainders[0][*next ^ (crc >> 8)];
    return crc;
}

uint16_t slot_of_key(const char *key, size_t length)
{
    const char *open = memchr(key, '{', length);
    if (open) {
        const char *tag = open + 1;
        const char *close = memchr(tag, '}', length - (size_t)(tag - key));
        if (close && close > tag)
            return slot_crc16(tag, (size_t)(close - tag)) % SLOT_COUNT;
    }
    return slot_crc16(key, length) % SLOT_COUNT;
}

void slot_ranges(size_t count, struct slot_range *ranges)
{
    /* Single precision on purpose: its rounding decides where the real tool draws a boundary. */
    const float step = (float)SLOT_COUNT / (float)count;
    float cursor = 0;
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t halves = (size_t)(2 * (cursor + step - 1));
        size_t last = (halves + 1) / 2;
        /* Over thousands of ranges the cursor drifts; each later range must still get a slot. */
        const size_t limit = SLOT_COUNT - (count - i);
        if (last > limit || i == count - 1)
            last = limit;
        if (last < first)
            last = first;
        ranges[i] = (struct slot_range){(uint16_t)first, (uint16_t)last};
        first = last + 1;
        cursor += step;
    }
}
