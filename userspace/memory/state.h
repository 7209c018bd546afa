/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a placement holds, for the files that make it up. */
#ifndef MEMORY_STATE_H
#define MEMORY_STATE_H

#include "memory/pieces.h"
#include "memory/placement.h"
#include "memory/plan.h"
#include "memory/ranges.h"

struct pinned_frame {
	uint64_t spa;
	uint32_t gpu;
};

struct placement {
	const struct graph *graph;
	struct linkmmu_pod *pod;
	struct placement *next; /* in that pod */
	struct target *targets;
	struct ranges ranges; /* for strands, or once another graph has been resolved */
	struct pieces *buffers; /* at buffer_index(), or NULL without data */
	ARRAY(struct pinned_frame) frames; /* of sparse buffers */
	uint64_t pinned_bytes;
};

#endif /* MEMORY_STATE_H */
