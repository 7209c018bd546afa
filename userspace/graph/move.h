/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which GPUs a graph runs on. Moves a finished one there, or to other places in its buffers. */
#ifndef GRAPH_MOVE_H
#define GRAPH_MOVE_H

#include "graph/graph.h"

/* Where a graph runs. */
struct rank_map {
	const struct settings *settings;
	const uint32_t *rank_gpus; /* the pod's GPU of each rank; NULL if rank i is on GPU i */
};

static inline enum network rank_map_network(struct rank_map map, uint32_t from, uint32_t to)
{
	return map.rank_gpus ?
		       network_between(map.settings, map.rank_gpus[from], map.rank_gpus[to]) :
		       network_between(map.settings, from, to);
}

/* Rank i goes to GPU @rank_gpus[i] of @pod_gpus. Check for failure with graph_finish(). */
void graph_map_ranks(struct graph *graph, const uint32_t *rank_gpus, uint32_t pod_gpus);

/* All that rank i has in @buffer lies @offsets[i] further on. */
void graph_shift(struct graph *graph, enum buffer buffer, const uint64_t *offsets);

#endif /* GRAPH_MOVE_H */
