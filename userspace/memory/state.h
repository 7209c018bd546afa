/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a placement holds, for the files that make it up. */
#ifndef MEMORY_STATE_H
#define MEMORY_STATE_H

#include "memory/pieces.h"
#include "memory/placement.h"
#include "memory/plan.h"
#include "memory/ranges.h"

/* One for each network that the GPUs have. All placements of a run share them. */
struct pods {
	struct linkmmu_pod *of[NETWORKS];
	uint64_t registered_bytes[POD_MAX_GPUS]; /* with each NIC */
};

/* By frames_provide(). */
struct pinned {
	struct linkmmu *mmu;
	uint64_t spa;
	uint64_t bytes;
};

struct placement {
	const struct graph *graph;
	const struct settings *settings;
	struct pods *pods;
	struct placement *next; /* in those */
	struct target *targets;
	struct ranges ranges; /* for strands, or once another graph has been resolved */
	struct pieces *buffers; /* at buffer_index(), or NULL without data */
	ARRAY(struct pinned) pinned;
	uint64_t pinned_bytes;
};

#endif /* MEMORY_STATE_H */
