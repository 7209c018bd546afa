/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How a graph's buffers divide into parts, and what each sender imports of them.
 *
 * A part is what the library allocates and exports. In the shared layout it is a whole
 * buffer. In the per-source layout it reaches from the first to the last byte that one
 * source stores to, and parts that overlap become one. A buffer without stores has none.
 * In either layout each ring of BUFFER_RING or BUFFER_FIFO is a part, as NCCL allocates each.
 */
#ifndef MEMORY_PLAN_H
#define MEMORY_PLAN_H

#include <linkmmu_pod.h>

#include "graph/graph.h"
#include "config/settings.h"

struct plan_store {
	uint64_t offset;
	uint64_t end;
	uint32_t source;
	uint32_t transfer;
};

struct plan_part {
	uint64_t offset;
	uint64_t end;
	/* For the plan's user to fill in. */
	uint32_t numbers[NETWORKS]; /* of the library's buffer, or 0 */
	struct linkmmu_buffer_handle handles[NETWORKS];
};

/* Consecutive pages of one part, and the stores of one source that use them. */
struct plan_import {
	struct plan_part *part;
	uint64_t offset; /* in the part */
	uint64_t length;
	uint32_t source;
	enum network network;
	size_t first_store;
	size_t end_store;
};

struct plan_buffer {
	uint64_t used_bytes; /* by operations, so that --verify moves no address */
	uint64_t bytes; /* by expectations too */
	uint32_t first_transfer;
	uint32_t transfer_count;
};

struct plan {
	const struct graph *graph;
	const struct settings *settings;
	bool with_data;
	size_t loaded; /* a buffer_index() */
	struct plan_buffer *buffers; /* at buffer_index() */
	uint32_t *transfers; /* grouped by the buffer that they go to */
	uint64_t pinned_bytes; /* with data; known after plan_check() */
	/* One buffer at a time, since a large pod has a million parts. */
	ARRAY(struct plan_store) stores; /* by source, then offset */
	ARRAY(struct plan_part) parts; /* by offset */
};

static inline size_t buffer_index(uint32_t gpu, enum buffer buffer)
{
	return (size_t)gpu * BUFFER_COUNT + buffer;
}

static inline size_t count_buffers(const struct graph *graph)
{
	return (size_t)graph->gpus * BUFFER_COUNT;
}

static inline bool crosses_nodes(const struct settings *settings, uint32_t from, uint32_t to)
{
	return from / settings->node_gpus != to / settings->node_gpus ||
	       network_between(settings, from, to) == NETWORK_SCALE_OUT;
}

/* Of the loaded buffer. */
static inline bool plan_is_sparse(const struct plan *plan)
{
	return plan->loaded % BUFFER_COUNT == BUFFER_FIFO ||
	       (plan->graph->sparse_bytes && plan->stores.count);
}

/* Call plan_free() also after a failure. */
int plan_init(struct plan *plan, const struct graph *graph, const struct settings *settings,
	      bool with_data, struct error *error);
void plan_free(struct plan *plan);

/* Fills in the stores and the parts of one buffer. */
void plan_load(struct plan *plan, size_t index);

/* Steps through the loaded buffer's imports in source order, from an @import of zeros. */
bool plan_next_import(const struct plan *plan, struct plan_import *import);

#endif /* MEMORY_PLAN_H */
