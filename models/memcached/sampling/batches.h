/* batches.h: what all ways of driving the cache agree on. */
#pragma once

enum { BATCH_OPERATIONS = 1 << 17 };
enum { STREAM_OPERATIONS, STREAM_PROBES, STREAM_ARRIVALS, STREAM_KEYS };

/* The chance, at most, that something taken as forgotten still shows. */
#define REMEMBERED 1e-4
