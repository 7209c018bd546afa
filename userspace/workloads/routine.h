/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * One iteration of a workload, as phases and which must wait for which. A phase computes, and
 * may then run a graph. It starts as soon as all that it waits for has ended, so phases overlap
 * and meet at no barrier. The next iteration starts when the last phase has ended.
 *
 * Phases that run the same graph share a shape. Its graph is built when it comes due, and kept
 * only while there is room, so memory follows what is in flight.
 */
#ifndef WORKLOADS_ROUTINE_H
#define WORKLOADS_ROUTINE_H

#include "graph/graph.h"

#define ROUTINE_MAX_PHASES (1U << 28)
#define ROUTINE_MAX_BUFFER_SETS (1U << 16)

/* Of a phase that only computes. */
#define NO_SHAPE UINT32_MAX

/* The set of buffers that the workload's own graph lays out. */
#define OWN_BUFFERS 0

struct routine_phase {
	uint64_t compute_ps; /* before its graph. It holds no resource: chain what shares a GPU */
	uint32_t shape;
	uint32_t end_wait; /* its waits are those from the end of the phase before up to here */
};

/*
 * Each set of buffers is memory of its own, on the GPUs that use it. A shape in OWN_BUFFERS is
 * built anew in each iteration, and stays inside what the workload's graph uses. Any other is
 * always the same graph, and its set is laid out to hold all of its shapes.
 */
struct routine_shape {
	uint32_t buffers;
};

struct routine_ops {
	/*
	 * Starts @graph on all the workload's GPUs, and fills it. The caller frees it, also after
	 * a failure. Shapes in OWN_BUFFERS are asked for in the order in which they come due.
	 */
	int (*build)(void *state, uint32_t iteration, uint32_t shape, struct graph *graph,
		     struct error *error);
	void (*free)(void *state);
};

/* All zeros is an empty one. */
struct routine {
	const struct routine_ops *ops; /* NULL if the one shape is the workload's own graph */
	void *state;
	ARRAY(struct routine_phase) phases;
	ARRAY(uint32_t) waits;
	ARRAY(struct routine_shape) shapes;
	uint32_t buffer_sets; /* beside OWN_BUFFERS */
	/* Whether an iteration's time includes the compute. If not, graphs must start in order. */
	bool times_compute;
	bool counts_pages; /* that its graphs touch, which takes time */
	/* The first failure of a call below. Later calls do nothing. */
	struct error error;
};

/* When a phase's graph ran, or its compute if it has none, from the start of the iteration. */
struct phase_span {
	uint64_t start_ps;
	uint64_t end_ps;
};

/* These return the new one's number. Check for failure once, with routine_finish(). */
uint32_t routine_add_shape(struct routine *routine, uint32_t buffers);
uint32_t routine_add_phase(struct routine *routine, uint64_t compute_ps, uint32_t shape);

/* Makes the latest phase wait for an earlier one, which rules out cycles. */
void routine_wait(struct routine *routine, uint32_t earlier);

/* Adds a phase that waits for the one before it. */
void routine_append(struct routine *routine, uint64_t compute_ps, uint32_t shape);

int routine_finish(const struct routine *routine, struct error *error);
void routine_free(struct routine *routine);

static inline uint32_t routine_first_wait(const struct routine *routine, uint32_t phase)
{
	return phase ? routine->phases.items[phase - 1].end_wait : 0;
}

#endif /* WORKLOADS_ROUTINE_H */
