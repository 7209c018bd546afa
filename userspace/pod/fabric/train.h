/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A port that serves some transfers in turn sends each of them a burst at even
 * intervals. Those of one transfer in one window travel as one record, a train,
 * and only their destination deals with them one by one, as keys.
 */
#ifndef POD_FABRIC_TRAIN_H
#define POD_FABRIC_TRAIN_H

#include <stdint.h>

#include "util/array.h"

#define BURST_MAX_REQUESTS 32768
#define PROBE_BYTES 4 /* UALink's smallest request */
#define TRAIN_MAX_BURSTS UINT16_MAX

enum train_flags {
	TRAIN_TRANSLATED = 1 << 0,
	TRAIN_AWAITED = 1 << 1, /* some operation waits for its transfer */
	TRAIN_PROBE = 1 << 2, /* one request that only has a page translated; no other flag */
	/* See group.h. */
	TRAIN_LOAD = 1 << 3, /* its requests carry no data */
	TRAIN_LEG = 1 << 4, /* one of the copies that the switch makes of a burst */
	TRAIN_SUM = 1 << 5, /* a contribution, and past the switch the sum */
	TRAIN_OWN = 1 << 6, /* reaches the GPU that started its group, and so no Link MMU */
};

/* Most runs have no others. The loops over bursts are compiled once more for those runs. */
#define TRAIN_PLAIN_FLAGS (TRAIN_TRANSLATED | TRAIN_AWAITED)
#define TRAIN_ALL_FLAGS UINT8_MAX

struct train {
	uint64_t time_ps; /* when its first burst starts to leave; in a backlog, when it arrives */
	uint64_t address;
	uint32_t period_ps; /* from one burst to the next */
	uint32_t transfer;
	uint32_t requests; /* in each burst */
	uint16_t bytes; /* of each request */
	uint16_t station;
	uint16_t source;
	uint16_t bursts;
	uint8_t flags;
	uint32_t debt : 24; /* of a leg: which of its port's */
};

static inline uint64_t train_burst_bytes(const struct train *train)
{
	return (uint64_t)train->requests * train->bytes;
}

ARRAY_STRUCT(train_array, struct train);

/*
 * A burst at its destination, as a number that sorts by time, source and station:
 *
 *   | 63..42 ps into the window | 41..32 source | 31..24 station | 23..0 train |
 */
#define KEY_TIME_SHIFT 42
#define KEY_SOURCE_SHIFT 32
#define KEY_STATION_SHIFT 24
#define KEY_MAX_TIME_PS (UINT64_MAX >> KEY_TIME_SHIFT)
#define KEY_MAX_TRAINS (1U << KEY_STATION_SHIFT)

ARRAY_STRUCT(key_array, uint64_t);

static inline uint64_t key_make(uint64_t time_ps, const struct train *train, uint32_t index)
{
	return time_ps << KEY_TIME_SHIFT | (uint64_t)train->source << KEY_SOURCE_SHIFT |
	       (uint64_t)train->station << KEY_STATION_SHIFT | index;
}

static inline uint64_t key_time_ps(uint64_t key)
{
	return key >> KEY_TIME_SHIFT;
}

static inline uint64_t key_delay(uint64_t key, uint64_t delay_ps)
{
	return key + (delay_ps << KEY_TIME_SHIFT);
}

static inline uint32_t key_train(uint64_t key)
{
	return key & (KEY_MAX_TRAINS - 1);
}

#endif /* POD_FABRIC_TRAIN_H */
