/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns a graph of direct stores into one that goes through ring buffers. */
#ifndef GRAPH_STAGING_STAGING_H
#define GRAPH_STAGING_STAGING_H

#include "graph/move.h"

/* Whether staging_apply() may change @graph, whose strands must then be written out first. */
bool staging_applies(const struct graph *graph, struct rank_map map);

/*
 * Rewrites @graph as the keys "staging" and "nic.path" and its own protocol say. The same bytes go
 * between the same GPUs, and the expectations still hold. A failure leaves it fit to be freed.
 */
int staging_apply(struct graph *graph, struct rank_map map, struct error *error);

/*
 * For a workload of many graphs. The one that is placed but never run gets a ring of the
 * full size for each pair of GPUs that needs one, which all graphs and channels then share.
 */
int staging_register(struct graph *placed, struct rank_map map, struct error *error);
int staging_apply_registered(struct graph *graph, struct rank_map map, struct error *error);

#endif /* GRAPH_STAGING_STAGING_H */
