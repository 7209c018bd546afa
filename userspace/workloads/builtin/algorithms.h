/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The ways to carry out a collective. collectives.c says which serves what. */
#ifndef BUILTIN_ALGORITHMS_H
#define BUILTIN_ALGORITHMS_H

#include "workloads/collective.h"
#include "workloads/workload.h"

/*
 * Adds the operations to a workload that has its size and an empty graph. The caller adds
 * the expectations, ends the graph, and frees it after a failure.
 */
typedef int algorithm_builder(const struct collective *collective,
			      const struct workload_request *request, struct workload *workload,
			      struct error *error);

/* These two serve an all-reduce, and either of its rounds alone. */
algorithm_builder ring_collective, direct_collective;
algorithm_builder tree_allreduce;
algorithm_builder switch_allreduce;
algorithm_builder ring_broadcast;

#endif /* BUILTIN_ALGORITHMS_H */
