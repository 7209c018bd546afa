/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which operations wait for which, and for how many each still waits. */
#ifndef POD_FABRIC_GRAPH_H
#define POD_FABRIC_GRAPH_H

#include "pod/schedule/schedule.h"

/* A transfer that something waits for. */
struct delivery {
	uint64_t bytes;
	uint64_t last_stored_ps;
};

/*
 * The dependents of operation i are dependents[first_dependent[i]] up to those of i + 1.
 * All is NULL for a schedule without dependencies.
 */
struct graph {
	uint32_t *unmet; /* of each operation's dependencies */
	uint32_t *first_dependent;
	uint32_t *dependents;
	struct delivery *deliveries;
};

/* @graph starts as zeros. Call graph_free() also after a failure. */
int graph_init(struct graph *graph, const struct schedule *schedule, struct error *error);
void graph_free(struct graph *graph);

static inline bool op_is_waiting(const struct graph *graph, uint32_t op)
{
	return graph->unmet && graph->unmet[op];
}

static inline bool op_is_awaited(const struct graph *graph, uint32_t op)
{
	return graph->first_dependent &&
	       graph->first_dependent[op] != graph->first_dependent[op + 1];
}

#endif /* POD_FABRIC_GRAPH_H */
