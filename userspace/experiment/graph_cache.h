/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A replica's buffers in a pod, and its graphs while they run or are worth keeping. */
#ifndef EXPERIMENT_GRAPH_CACHE_H
#define EXPERIMENT_GRAPH_CACHE_H

#include "experiment/tenant.h"

/* A shape's graph, with all that a submission needs of it. */
struct cached_graph {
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

struct graph_cache {
	const struct replica *replica;
	struct placement **placements; /* by set of buffers */
	struct cached_graph **by_shape;
	ARRAY(uint32_t) kept; /* shapes that have been built and do not vary */
	uint64_t kept_bytes;
};

/* Places the buffers beside those of @request. Call graph_cache_free() also after a failure. */
int graph_cache_init(struct graph_cache *cache, const struct replica *replica,
		     struct placement_request request, struct error *error);
void graph_cache_free(struct graph_cache *cache);

/* NULL after a failure. Its sparse buffers have memory until the next is taken. */
struct cached_graph *graph_cache_take(struct graph_cache *cache, uint32_t iteration, uint32_t shape,
				      struct error *error);
void graph_cache_return(struct graph_cache *cache, struct cached_graph *cached);

#endif /* EXPERIMENT_GRAPH_CACHE_H */
