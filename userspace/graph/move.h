/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Moves a finished graph, strands too, to other GPUs or to other places in its buffers. */
#ifndef GRAPH_MOVE_H
#define GRAPH_MOVE_H

#include "graph/graph.h"

/* Rank i goes to GPU @rank_gpus[i] of @pod_gpus. Check for failure with graph_finish(). */
void graph_map_ranks(struct graph *graph, const uint32_t *rank_gpus, uint32_t pod_gpus);

/* All that rank i has in @buffer lies @offsets[i] further on. */
void graph_shift(struct graph *graph, enum buffer buffer, const uint64_t *offsets);

#endif /* GRAPH_MOVE_H */
