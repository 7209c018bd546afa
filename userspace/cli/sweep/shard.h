/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Splitting work among processes that do not talk to each other. */
#ifndef CLI_SWEEP_SHARD_H
#define CLI_SWEEP_SHARD_H

#include <stdint.h>

#include "util/array.h"
#include "util/error.h"

#define MAX_SHARDS 10000

struct point {
	size_t number; /* in the grid */
	double cost;
};

ARRAY_STRUCT(points, struct point);

struct shard {
	uint32_t number; /* from 1 */
	uint32_t count;
};

/* From "K/N". */
int shard_parse(const char *text, struct shard *shard, struct error *error);

/* Keeps the shard's part of @points, by rising number. The parts are near equal in cost. */
int shard_select(const struct shard *shard, struct points *points, struct error *error);

#endif /* CLI_SWEEP_SHARD_H */
