/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A replica's buffers in a pod, and its graphs while they run or are worth keeping. */
#ifndef EXPERIMENT_STOCK_H
#define EXPERIMENT_STOCK_H

#include "experiment/cast.h"

/* A shape's graph, with all that a job needs of it. */
struct built {
	const struct graph *graph;
	const struct target *targets;
	struct placement *placement;
	struct page_uses uses; /* once it has been warmed */
	uint64_t bytes_sent;
	uint32_t shape;
	uint32_t users;

	/* Unless it is the workload's own. */
	struct graph own_graph;
	struct targets own_targets;
};

struct stock {
	const struct replica *replica;
	struct placement **placements; /* by set of buffers */
	struct built **by_shape;
	ARRAY(uint32_t) kept; /* shapes that have been built and do not vary */
	uint64_t kept_bytes;
};

/* Places the buffers beside those of @pod. Call stock_free() also after a failure. */
int stock_init(struct stock *stock, const struct replica *replica, struct placement_request pod,
	       struct error *error);
void stock_free(struct stock *stock);

/* NULL after a failure. Its sparse buffers have memory until the next is taken. */
struct built *stock_take(struct stock *stock, uint32_t iteration, uint32_t shape,
			 struct error *error);
void stock_return(struct stock *stock, struct built *built);

#endif /* EXPERIMENT_STOCK_H */
