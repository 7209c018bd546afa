/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where the time of one iteration of a trace went. */
#ifndef WORKLOADS_TRACE_COST_H
#define WORKLOADS_TRACE_COST_H

#include "workloads/trace/trace.h"

#define COSTLIEST_OPERATIONS 10

/* As the lowest rank sees it. Its compute, exposed communication and idle time make the step. */
struct step_parts {
	uint64_t step_ps;
	uint64_t compute_ps;
	uint64_t exposed_ps; /* communication while it does not compute */
	uint64_t hidden_ps;
	uint64_t idle_ps; /* waiting for its host or for other ranks */
};

struct operation_cost {
	uint64_t time_ps;
	uint64_t ideal_ps;
	uint64_t measured_ps; /* or 0 */
};

struct trace_cost {
	struct step_parts real;
	struct step_parts ideal;
	struct operation_cost kinds[CALL_KINDS]; /* summed over the lowest rank's operations */
	/* Of all ranks, those to which translation adds most first. */
	const struct operation *costliest[COSTLIEST_OPERATIONS];
	struct operation_cost costs[COSTLIEST_OPERATIONS];
	uint32_t nr_costliest;
};

/* From the spans of the @workload's phases, with the Link MMUs and without. False without memory. */
bool trace_cost(const struct workload *workload, const struct phase_span *real,
		const struct phase_span *ideal, struct trace_cost *cost);

/* Neighbours may hold an operation up less once they are slower themselves. */
static inline int64_t operation_added_ps(const struct operation_cost *cost)
{
	return (int64_t)(cost->time_ps - cost->ideal_ps);
}

#endif /* WORKLOADS_TRACE_COST_H */
