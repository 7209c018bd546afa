/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Splitting work among processes that do not talk to each other. */
#ifndef CLI_SWEEP_SHARD_H
#define CLI_SWEEP_SHARD_H

#include <stdint.h>

#include "util/array.h"
#include "util/error.h"

#define MAX_SHARDS 10000

struct sweep_job {
	size_t point;
	double cost;
};

ARRAY_STRUCT(jobs, struct sweep_job);

struct shard {
	uint32_t number; /* from 1 */
	uint32_t count;
};

/* From "K/N". */
int shard_parse(const char *text, struct shard *shard, struct error *error);

/* Keeps the shard's part of @jobs, by rising point. The parts are near equal in cost. */
int shard_select(const struct shard *shard, struct jobs *jobs, struct error *error);

#endif /* CLI_SWEEP_SHARD_H */
