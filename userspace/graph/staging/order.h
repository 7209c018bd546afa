/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The order in which messages take their slots: that in which they would start on an
 * empty fabric. Nothing comes before what it waits for, so a wait for the slot of an
 * earlier message cannot close a cycle; nor does a late message hold up an early one.
 */
#ifndef GRAPH_STAGING_ORDER_H
#define GRAPH_STAGING_ORDER_H

#include "graph/move.h"

struct turn {
	uint64_t start_ps;
	uint32_t op;
	/* What it waits for: a range of the graph's dependencies. */
	uint32_t first_dependency;
	uint32_t end_dependency;
};

/* One for each operation, or NULL without memory. Sorts the graph's dependencies. */
struct turn *order_turns(struct graph *graph, struct rank_map map);

/* The least time in which its GPU can send @bytes of @transfer. */
uint64_t sending_ps(struct rank_map map, const struct op *transfer, uint64_t bytes);

#endif /* GRAPH_STAGING_ORDER_H */
