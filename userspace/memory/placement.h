/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A graph's buffers in a pod: each GPU's Link MMU is opened, and its NIC's, each buffer is
 * allocated and exported, and each sender imports what it writes to.
 *
 * After placement_create(), threads may call the functions below at once, as long
 * as no two of them write the same bytes.
 */
#ifndef MEMORY_PLACEMENT_H
#define MEMORY_PLACEMENT_H

#include "config/settings.h"
#include "memory/target.h"

struct placement;

struct placement_request {
	const struct graph *graph; /* this and the next must outlive the placement */
	const struct settings *settings;
	/* If the Link MMUs' page size is not that of these buffers. */
	const struct settings *mmu_settings;
	enum linkmmu_backend backend;
	/* Memory behind every byte of every buffer but a sparse one, pinned where other GPUs use it. */
	bool with_data;
	/* Shares the pod of this one, which has not run yet, and goes with the first in that pod. */
	struct placement *beside;
};

/* Leaves every Link MMU cold, with its clock and counters at zero. Refuses a run that cannot fit. */
struct placement *placement_create(const struct placement_request *request, struct error *error);
void placement_destroy(struct placement *placement);

uint64_t placement_page_size(const struct placement *placement, enum network network);

/* Those of the placed graph. */
const struct target *placement_targets(const struct placement *placement);

/* What it has imported, if it has strands. */
const struct ranges *placement_ranges(const struct placement *placement);

/*
 * Finds those of another graph, each of whose remote operations lies inside one of the placed graph,
 * between the same GPUs. Sparse buffers then have memory where this graph needs it.
 */
int placement_resolve(struct placement *placement, const struct graph *graph,
		      struct targets *targets, struct error *error);

/* Another in the same pod. From the first on, these are all. */
const struct placement *placement_next(const struct placement *placement);

const struct graph *placement_graph(const struct placement *placement);
uint32_t placement_gpus(const struct placement *placement);
uint32_t placement_networks(const struct placement *placement);
struct linkmmu *placement_mmu_of(const struct placement *placement, uint32_t gpu,
				 enum network network);

/* The GPU's own. */
static inline struct linkmmu *placement_mmu(const struct placement *placement, uint32_t gpu)
{
	return placement_mmu_of(placement, gpu, NETWORK_SCALE_UP);
}

/* The SPA behind an address of an untranslated target; good up to the end of its page. */
uint64_t placement_spa(const struct placement *placement, uint32_t sender, uint64_t address);

/* The rest is a GPU's access to its own memory, and only for a placement with data. */
uint64_t placement_buffer_bytes(const struct placement *placement, uint32_t gpu,
				enum buffer buffer);

/* The memory at @at, or NULL in a sparse buffer's gap. Lowers *@bytes to the next break. */
uint8_t *placement_memory(const struct placement *placement, struct location at, uint64_t *bytes);

void placement_read(const struct placement *placement, struct location from, void *to,
		    uint64_t bytes);
void placement_write(const struct placement *placement, struct location to, const void *from,
		     uint64_t bytes);

#endif /* MEMORY_PLACEMENT_H */
