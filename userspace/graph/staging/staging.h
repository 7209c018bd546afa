/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns a graph of direct stores into one that goes through ring buffers. */
#ifndef GRAPH_STAGING_STAGING_H
#define GRAPH_STAGING_STAGING_H

#include "graph/graph.h"

/* Each becomes up to four operations. */
#define STAGING_MAX_SLICES (1U << 21)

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

/* Whether staging_apply() may change @graph, whose strands must then be written out first. */
bool staging_applies(const struct graph *graph, struct rank_map map);

/*
 * Rewrites @graph as the keys "staging" and "nic.path" and its own protocol say. The same bytes go
 * between the same GPUs, and the expectations still hold. A failure leaves it fit to be freed.
 */
int staging_apply(struct graph *graph, struct rank_map map, struct error *error);

/*
 * For a workload in phases. The graph that is placed but never run gets a ring of the
 * full size for each pair of GPUs that needs one, which all phases and channels then share.
 */
int staging_register(struct graph *placed, struct rank_map map, struct error *error);
int staging_apply_to_phase(struct graph *phase, struct rank_map map, struct error *error);

#endif /* GRAPH_STAGING_STAGING_H */
