/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The ways to carry out a collective. collectives.c says which serves what. */
#ifndef BUILTIN_ALGORITHMS_H
#define BUILTIN_ALGORITHMS_H

#include "workloads/workload.h"

/*
 * Adds the operations to a workload that has its size and an empty graph. The caller adds
 * the expectations, ends the graph, and frees it after a failure.
 */
typedef int algorithm_builder(const struct workload_request *request, struct workload *workload,
			      struct error *error);

algorithm_builder ring_allreduce, ring_allgather, ring_reducescatter;
algorithm_builder direct_allreduce, direct_allgather, direct_reducescatter;
algorithm_builder tree_allreduce;
algorithm_builder switch_allreduce;
algorithm_builder ring_broadcast;

#endif /* BUILTIN_ALGORITHMS_H */
